"""Which prediction belongs to which photograph: by its pixels where they were recorded, else by name."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from retina_monai.core.case import Case
from retina_monai.datasets.layouts import LABEL_ENDING, MASK_ENDING, SPLIT_NAMES
from retina_monai.errors import InputError, listing
from retina_monai.evaluation.predictions import PredictionFiles
from retina_monai.io.files import split_suffix

PROBABILITY_ENDING = re.compile(r"[ _.-](probs?|proba|probability|probabilities|soft)([ _-]?map)?$", re.IGNORECASE)


@dataclass(frozen=True)
class Pairing:
    prediction: PredictionFiles | None
    seen: str | None  # how the weights have seen the photograph, if they have


def pair_predictions(cases: list[Case], predictions: list[PredictionFiles]) -> list[Pairing]:
    """One for each case. Cases need their `pixel_hash` if any prediction has a run."""
    index, runs = _Index(cases, predictions), list({one.run: None for one in predictions if one.run})
    pairings = []
    for case in cases:
        found = index.by_pixels(case) or index.by_name(case)
        digest = case.pixel_hash
        if found:
            seen = found.run.seen.get(digest, found.run.seen.get(found.pixel_hash)) if found.run else None
        else:  # what would be left out need not have been segmented
            ways = [run.seen.get(digest) for run in runs]
            seen = ways[0] if ways and all(ways) else None
        pairings.append(Pairing(found, seen))
    return pairings


def check_complete(cases: list[Case], predictions: list[PredictionFiles | None], folder: Path) -> list[PredictionFiles]:
    """Refuse to score a smaller test set, or one mask for two photographs."""
    missing, owners = [], dict[Path, Case]()
    for case, found in zip(cases, predictions, strict=True):
        if found and found.row.get("status") == "failed":
            missing.append(f"{case.input} (segmenting it failed: {found.row['message']})")
        elif not found or not found.path.exists():
            missing.append(case.input)
        elif _photograph(owner := owners.setdefault(found.path, case)) != _photograph(case):
            raise InputError(f"{found.path} could be the prediction of {owner.input} or of {case.input}")
    if missing:
        raise InputError(f"{folder} has no prediction for {len(missing)} of {len(cases)} images: {listing(missing)}")
    return list(filter(None, predictions))


def _photograph(case: Case) -> object:
    return case.pixel_hash or case.image


class _Index:
    def __init__(self, cases: list[Case], predictions: list[PredictionFiles]) -> None:
        self.hashed, self.named = (
            defaultdict[str, list[PredictionFiles]](list),
            defaultdict[str, list[PredictionFiles]](list),
        )
        self.folders = set[str]().union(*map(_folders_of, cases))
        photographs = {case.pixel_hash for case in cases if case.pixel_hash}
        inputs = {path.resolve() for case in cases for path in (case.image, case.region) if path}
        for prediction in predictions:
            if prediction.pixel_hash in photographs:
                self.hashed[prediction.pixel_hash].append(prediction)
            elif prediction.path.resolve() not in inputs:
                name = _name(prediction.stem)
                for key in [name] if prediction.row else _without_endings(name):
                    self.named[key].append(prediction)

    def by_pixels(self, case: Case) -> PredictionFiles | None:
        """A run gives copies of a photograph the same mask, so only the masks of different runs are rivals."""
        found = self.hashed.get(case.pixel_hash, [])
        found = sorted(found, key=lambda one: (one.path.exists(), _name(one.stem) in _names(case)))
        return _only(case, list({one.run: one for one in found}.values()))

    def by_name(self, case: Case) -> PredictionFiles | None:
        found = {one.path: one for name in _names(case) for one in self.named.get(name, [])}
        folders = _folders_of(case)
        fitting = [one for one in found.values() if not self._belongs_elsewhere(_folders(one.stem), folders)]
        maps = [one for one in fitting if _is_named_probability(one)]
        mask = _only(case, _closest([one for one in fitting if not _is_named_probability(one)], folders))
        probability = _only(case, _closest(maps, folders))
        if probability is None:
            return mask
        return replace(mask or probability, probability=probability.path)

    def _belongs_elsewhere(self, its_folders: set[str], folders: set[str]) -> bool:
        """`visit2/eye` is not `visit1/eye`, nor is `train/1_A` the `test/1_A` of FIVES."""
        is_of_another_split = bool(_splits(folders) and _splits(its_folders) - _splits(folders))
        return is_of_another_split or bool(its_folders & self.folders - folders)


def _is_named_probability(prediction: PredictionFiles) -> bool:
    return not prediction.row and bool(PROBABILITY_ENDING.search(prediction.stem))


def _name(stem: str) -> str:
    return PurePosixPath(stem).name.casefold()


def _names(case: Case) -> set[str]:
    return {_name(case.id), _name(split_suffix(case.image)[0])}


def _without_endings(name: str) -> Iterator[str]:
    """`a_vessels_prob`, then `a_vessels`, then `a`."""
    yield name
    if ending := PROBABILITY_ENDING.search(name) or LABEL_ENDING.search(name) or MASK_ENDING.search(name):
        yield from _without_endings(name[: ending.start()])


def _folders(name: str) -> set[str]:
    return set(PurePosixPath(name.replace("\\", "/").casefold()).parts[:-1])


def _folders_of(case: Case) -> set[str]:
    return _folders(case.input) | _folders(case.id)


def _splits(folders: set[str]) -> set[str]:
    return {SPLIT_NAMES[name] for name in folders if name in SPLIT_NAMES}


def _closest(found: list[PredictionFiles], folders: set[str]) -> list[PredictionFiles]:
    """Among files of one name, those whose subfolders are most like the photograph's."""
    shared = [len(folders & _folders(one.stem)) for one in found]
    return [one for one, count in zip(found, shared, strict=True) if count == max(shared)]


def _only(case: Case, found: list[PredictionFiles]) -> PredictionFiles | None:
    if len(found) > 1:
        paths = sorted(one.path for one in found)
        raise InputError(f"{listing(paths)} could each be the prediction of {case.input}; keep one")
    return found[0] if found else None
