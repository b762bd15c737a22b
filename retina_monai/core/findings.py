"""What one step has to say in a photograph's row."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from retina_monai.core.columns import Row


@dataclass(frozen=True, slots=True)
class Findings:
    values: Row = field(default_factory=dict)  # by column, with None for what could not be found
    flags: dict[str, str] = field(default_factory=dict)  # a stable code for each doubt, and what it means here
    notes: list[str] = field(default_factory=list)  # why a value is None, where that puts nothing else in doubt

    def __or__(self, other: "Findings") -> "Findings":
        return Findings.joined((self, other))

    @classmethod
    def joined(cls, parts: Iterable["Findings"]) -> "Findings":
        whole = cls()
        for part in parts:
            whole.values.update(part.values)
            whole.flags.update(part.flags)
            whole.notes.extend(part.notes)
        return whole

    @property
    def message(self) -> str:
        return "; ".join([*self.flags.values(), *self.notes])
