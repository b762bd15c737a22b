"""One record while it is worked on. Nothing in the folder changes until the store keeps the draft."""

import copy
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from retina_monai.core.columns import Row
from retina_monai.errors import InputError, unburied
from retina_monai.io.files import read_picture, write_atomically
from retina_monai.io.labels import as_mask, check_no_other_paint, check_sized, read_mask
from retina_monai.io.outputs import decode_png, encode_png
from retina_monai.io.photograph import pixel_hash, read_photograph
from retina_monai.io.picture import Picture
from retina_monai.store.names import CORRECTIONS, LAYER_OF
from retina_monai.store.record import File, Record, Result
from retina_monai.store.segments import pack
from retina_monai.store.stamps import digest, output_stamp
from retina_monai.store.transit import in_transit


@dataclass(frozen=True)
class Update:
    record: Record
    staged: list[str]  # the endings of its files in transit
    segments: bytes | None = None  # packed; None if they are as they were


def has_changed_files(root: Path, record: Record) -> bool:
    start = f"{root}/{record.stem}"
    return any(output_stamp(start + ending) != file.stamp or not file.stamp for ending, file in record.files.items())


class Draft:
    """Any thread or process may have one. A file's stamp is empty while it is missing or unreadable."""

    def __init__(self, root: Path, record: Record) -> None:
        self.root, self.record = root, copy.deepcopy(record)
        self.segments: list[Row] | None = None
        self.is_new = record.result is None
        self.refused: dict[str, str] = {}  # by ending: why a person's file is no mask of this photograph
        self._masks: dict[str, tuple[np.ndarray, bytes]] = {}
        self._written: dict[str, bytes] = {}
        self._kept: dict[Path, bytes] = {}

    @classmethod
    def as_edited(cls, root: Path, record: Record) -> "Draft":
        """A draft that has taken in what people did to the record's files."""
        draft = cls(root, record)
        draft.notice_edits()
        return draft

    def continued(self, record: Record) -> "Draft":
        """A draft of a later record of the same photograph, which need not read again what this one has read."""
        draft = Draft(self.root, record)
        draft.photograph = self.photograph
        draft._masks = {name: self._masks[name] for name in draft.result.state.split() if name in self._masks}
        return draft

    @property
    def result(self) -> Result:
        assert self.record.result
        return self.record.result

    def path(self, ending: str) -> Path:
        return self.root / (self.record.stem + ending)

    def kept_copy(self, layer: str, mask: str) -> Path:
        """Named by digests alone, so that it can outlive a participant's row."""
        return self.root / CORRECTIONS / f"{self.result.pixel_hash}-{layer}-{mask}.png"

    def is_there(self, ending: str) -> bool:
        return ending in self._written or (ending in self.record.files and bool(self.record.files[ending].stamp))

    def is_current(self, ending: str, shows: str) -> bool:
        return self.is_there(ending) and self.record.files[ending].shows == shows

    @cached_property
    def photograph(self) -> Picture | None:
        """None if it is gone, or another has taken its place."""
        try:
            picture = read_photograph(self.record.location)
        except InputError:
            return None
        return picture if pixel_hash(picture.pixels) == self.result.pixel_hash else None

    def notice_edits(self) -> None:
        """Take in what people have done to the files. Of two edits of one layer, the later counts."""
        stamps = {ending: output_stamp(str(self.path(ending))) for ending in self.record.files}
        for ending, stamp in sorted(stamps.items(), key=lambda item: item[1][1:2]):
            file = self.record.files[ending]
            if not stamp:
                file.stamp = []
            elif stamp != file.stamp:
                file.stamp = stamp if self._take_in(ending, file) else []

    def _take_in(self, ending: str, file: File) -> bool:
        path = self.path(ending)
        if (found := digest(path.read_bytes())) == file.digest:
            return True
        try:
            picture = read_picture(path)
        except InputError:
            return False
        if layer := LAYER_OF.get(ending):
            try:
                with unburied(path.name):
                    check_no_other_paint(picture, mask := as_mask(check_sized(picture, tuple(self.result.shape))))
                self.correct(layer, mask, unless=file.shows, at_ns=path.stat().st_mtime_ns)
            except InputError as error:
                self.refused[ending] = str(error)
                return False
            file.shows = self.result.mask(layer)
        file.digest = found
        return True

    def has(self, layer: str) -> bool:
        return self._source(layer, self.result.mask(layer)) is not None

    def require(self, layer: str) -> None:
        if not self.has(layer):
            raise self._missing(layer)

    def _missing(self, layer: str) -> InputError:
        return InputError(f"{self.path(f'_{layer}{self.result.suffix}').name} is missing or damaged; segment again")

    def layer(self, layer: str) -> np.ndarray:
        return self._load(layer, self.result.mask(layer))[0]

    def png(self, layer: str) -> bytes:
        mask, data = self._load(layer, self.result.mask(layer))
        return data or encode_png(mask)

    def _load(self, layer: str, name: str) -> tuple[np.ndarray, bytes]:
        if (source := self._source(layer, name)) is None:
            raise self._missing(layer)
        if isinstance(source, Path) and digest(data := source.read_bytes()) == name:  # as it was written here
            self._masks[name] = decode_png(data), data
        elif isinstance(source, Path):
            with unburied(source.name):
                self._masks[name] = read_mask(source, tuple(self.result.shape)), b""
        return self._masks[name]

    def _source(self, layer: str, name: str) -> Path | str | None:
        return name if name in self._masks else self._file_of(layer, name)

    def _file_of(self, layer: str, name: str) -> Path | None:
        for ending, file in self.result.files.items():
            if LAYER_OF.get(ending) == layer and file.stamp and file.shows == name:
                return self.path(ending)
        return path if (path := self.kept_copy(layer, name)).is_file() else None

    def propose(self, layer: str, mask: np.ndarray) -> bool:
        """Set the model's mask, and say if that changed it."""
        earlier, self.result.proposed[layer] = self.result.proposed.get(layer), self._hold(mask)
        if layer in self.result.corrected:
            self.keep_proposal(layer)
        return earlier != self.result.proposed[layer]

    def correct(self, layer: str, mask: np.ndarray, unless: str = "", at_ns: int | None = None) -> None:
        """Set a person's mask, of which a copy is kept for good."""
        if (name := self._hold(mask)) == unless == self.result.mask(layer):  # it was only saved again
            return
        self.result.is_inherited, self.result.corrected_ns = False, time.time_ns() if at_ns is None else at_ns
        if name == self.result.proposed.get(layer):
            self.result.corrected.pop(layer, None)
        else:
            self.result.corrected[layer] = name
            self._kept[self.kept_copy(layer, name)] = self._masks[name][1]

    def inherit(self, masks: Mapping[str, str]) -> None:
        """Take the corrections, by layer, that were made on another copy of the photograph."""
        corrected = {layer: mask for layer, mask in masks.items() if self.kept_copy(layer, mask).is_file()}
        for layer in corrected:
            self.keep_proposal(layer)
        self.result.corrected, self.result.is_inherited = corrected, bool(corrected) or self.result.is_inherited

    def restore(self, layer: str, name: str) -> None:
        """Go back to a mask of which a copy was kept."""
        self.correct(layer, self._load(layer, name)[0])

    def proposal(self, layer: str) -> Path | None:
        """A file with the model's own mask, unless a person has corrected that in place."""
        return self._file_of(layer, self.result.proposed.get(layer, ""))

    def keep_proposal(self, layer: str) -> None:
        """Before a correction from elsewhere takes its place, so that the model can still be scored."""
        name = self.result.proposed.get(layer, "")
        if self._source(layer, name) is not None and not self.kept_copy(layer, name).is_file():
            mask, data = self._load(layer, name)
            self._kept[self.kept_copy(layer, name)] = data or encode_png(mask)

    def forget_lost_corrections(self) -> None:
        """Deleting a corrected mask and its kept copy is how a person asks for the model's again."""
        if result := self.record.result:
            result.corrected = {layer: mask for layer, mask in result.corrected.items() if self.has(layer)}

    def _hold(self, mask: np.ndarray) -> str:
        """Keep a mask at hand, and return its digest."""
        name = digest(data := encode_png(mask))
        self._masks[name] = mask, data
        return name

    def write(self, ending: str, data: bytes, shows: str) -> None:
        self._written[ending], self.result.files[ending] = data, File(digest(data), shows)

    def stage(self) -> Update:
        for path, data in self._kept.items():
            write_atomically(path, data)
        for ending, data in self._written.items():
            in_transit(self.root, self.record, ending).write_bytes(data)
        return Update(self.record, list(self._written), None if self.segments is None else pack(self.segments))
