"""The table's cells as they are now, which may be ahead of `results.csv`."""

from collections.abc import Iterator, Mapping

from retina_monai.core.memory import collecting_paused
from retina_monai.io.tables import as_text
from retina_monai.store import ResultFolder
from retina_monai.store.table import REASON, columns_of


class LiveTable(Mapping[str, list[str]]):
    """Its columns by name. Each is put into text only when it is asked for."""

    def __init__(self, folder: ResultFolder) -> None:
        self.folder = folder
        with collecting_paused():
            self.rows = dict(zip(folder.order, folder.rows(), strict=True))  # by id
        self.names = columns_of([*self.rows.values(), {REASON: ""}])

    def __getitem__(self, name: str) -> list[str]:
        if name not in self:
            raise KeyError(name)
        return [as_text(row.get(name)) for row in self.rows.values()]

    def __contains__(self, name: object) -> bool:
        return name in self.names

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)

    def cells(self, number: int) -> dict[str, str]:
        return {name: as_text(self.rows[number].get(name)) for name in self.names}

    def update(self, number: int) -> None:
        (row,) = self.folder.rows([self.folder.records[number]])
        self.rows[number] = row | {"duplicate_of": self.rows[number].get("duplicate_of")}
        self.names = columns_of([dict.fromkeys(self.names), row])
