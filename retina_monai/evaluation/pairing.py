"""Which prediction belongs to which photograph: by its pixels where they were recorded, else by name."""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from retina_monai.core.case import Case
from retina_monai.datasets.pairing import LABEL_ENDING, MASK_ENDING, ending, pair, without_endings
from retina_monai.errors import InputError, listing
from retina_monai.evaluation.predictions import PredictionFiles
from retina_monai.io.files import without_suffix

PROBABILITY_ENDING = ending("(probs?|proba|probability|probabilities|soft)([ _-]?map)?")


@dataclass(frozen=True)
class Pairing:
    prediction: PredictionFiles | None
    seen: str | None  # how the weights have seen the photograph, if they have


def pair_predictions(cases: list[Case], predictions: list[PredictionFiles]) -> list[Pairing]:
    """One for each case. Cases need their `pixel_hash` if any prediction has a run."""
    runs = list({one.run: None for one in predictions if one.run})
    pairings = []
    by_pixels = _by_pixels(cases, predictions)
    for case, same, (masks, maps) in zip(cases, by_pixels, _by_name(cases, predictions), strict=True):
        found = same or _joined(_only(case, masks), _only(case, maps))
        if found:
            seen = found.run.way_seen(case, found.pixel_hash) if found.run else None
        else:  # what would be left out need not have been segmented
            ways = [run.way_seen(case) for run in runs]
            seen = ways[0] if ways and all(ways) else None
        pairings.append(Pairing(found, seen))
    return pairings


def check_complete(cases: list[Case], predictions: list[PredictionFiles | None], folder: Path) -> list[PredictionFiles]:
    """Refuse to score a smaller test set, or one mask for two photographs."""
    missing, owners = [], dict[tuple[Path, str], Case]()
    for case, found in zip(cases, predictions, strict=True):
        if found and found.row.get("status") == "failed":
            missing.append(f"{case.input} (segmenting it failed: {found.row['message']})")
        elif not found or not found.path.exists():
            missing.append(case.input)
        elif _photograph(owner := owners.setdefault((found.path, found.stem), case)) != _photograph(case):
            raise InputError(f"{found.path} could be the prediction of {owner.input} or of {case.input}")
    if missing:
        raise InputError(f"{folder} has no prediction for {len(missing)} of {len(cases)} images: {listing(missing)}")
    return list(filter(None, predictions))


def _photograph(case: Case) -> object:
    return case.pixel_hash or case.image


def _by_pixels(cases: list[Case], predictions: list[PredictionFiles]) -> list[PredictionFiles | None]:
    """A run gives copies of a photograph the same mask, so only the masks of different runs are rivals."""
    hashed = defaultdict(list)
    for one in (one for one in predictions if one.pixel_hash):
        hashed[one.pixel_hash].append(one)

    def of(case: Case) -> PredictionFiles | None:
        names = {Path(name).name.casefold() for name in _names(case)}
        found = sorted(
            hashed[case.pixel_hash], key=lambda one: (one.path.exists(), Path(one.stem).name.casefold() in names)
        )
        return _only(case, list({one.run: one for one in found}.values()))

    return list(map(of, cases))


def _by_name(cases: list[Case], predictions: list[PredictionFiles]) -> list[tuple[list[PredictionFiles], ...]]:
    """The masks and the probability maps that are named after each case."""
    photographs = {case.pixel_hash for case in cases if case.pixel_hash}
    inputs = {path.resolve() for case in cases for path in (case.image, case.region) if path}
    free = [one for one in predictions if one.pixel_hash not in photographs and one.path.resolve() not in inputs]
    names = {place: _names(case) for place, case in enumerate(cases)}

    def paired(is_map: bool) -> list[list[PredictionFiles]]:
        stems = {
            n: [one.stem] if one.row else without_endings(one.stem, (PROBABILITY_ENDING, LABEL_ENDING, MASK_ENDING))
            for n, one in enumerate(free)
            if is_map == (not one.row and bool(PROBABILITY_ENDING.search(one.stem)))
        }
        found = pair(names, stems, anywhere=True)
        return [[free[n] for n in found.get(place, [])] for place in names]

    return list(zip(paired(is_map=False), paired(is_map=True), strict=True))


def _joined(mask: PredictionFiles | None, scores: PredictionFiles | None) -> PredictionFiles | None:
    return replace(mask or scores, probability=scores.path) if scores else mask


def _names(case: Case) -> list[str]:
    return [case.id, without_suffix(case.input), without_suffix(case.image.name)]


def _only(case: Case, found: list[PredictionFiles]) -> PredictionFiles | None:
    if len(found) > 1:
        paths = sorted(one.path for one in found)
        raise InputError(f"{listing(paths)} could each be the prediction of {case.input}; keep one")
    return found[0] if found else None
