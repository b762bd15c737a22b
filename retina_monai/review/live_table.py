"""The table's cells as they are now, which may be ahead of `results.csv`."""

from collections.abc import Iterator, Mapping

from retina_monai.core.memory import collecting_paused
from retina_monai.io.tables import as_text
from retina_monai.store import ResultFolder
from retina_monai.store.table import REASON, columns_of, rows_of


class LiveTable(Mapping[str, list[str]]):
    """Its columns by name. Each is put into text only when it is asked for."""

    def __init__(self, folder: ResultFolder) -> None:
        self.folder, self.places = folder, {number: place for place, number in enumerate(folder.order)}
        self._columns: dict[str, list[object]] = {}
        self._add([REASON])
        with collecting_paused():
            for place, row in enumerate(rows_of(folder.listed(), folder.maker_texts())):
                self._put(place, row)

    def __getitem__(self, name: str) -> list[str]:
        return list(map(as_text, self._columns[name]))

    def __contains__(self, name: object) -> bool:
        return name in self._columns

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def cells(self, number: int) -> dict[str, str]:
        return {name: as_text(column[self.places[number]]) for name, column in self._columns.items()}

    def update(self, number: int) -> None:
        (row,) = self.folder.rows([self.folder.records[number]])
        row = dict.fromkeys(self._columns) | row
        row.pop("duplicate_of", None)  # which the other rows decide
        self._put(self.places[number], row)

    def _put(self, place: int, row: Mapping[str, object]) -> None:
        if not row.keys() <= self._columns.keys():
            self._add([*row])
        for name, value in row.items():
            self._columns[name][place] = value

    def _add(self, names: list[str]) -> None:
        ordered = columns_of([dict.fromkeys([*self._columns, *names])])
        self._columns = {name: self._columns.get(name) or [None] * len(self.places) for name in ordered}
