"""What one step has to say in a photograph's row."""

from dataclasses import dataclass, field

from retina_monai.core.columns import Row


@dataclass(frozen=True, slots=True)
class Findings:
    values: Row = field(default_factory=dict)  # by column, with None for what could not be found
    flags: dict[str, str] = field(default_factory=dict)  # a stable code for each doubt, and what it means here
    notes: list[str] = field(default_factory=list)  # why a value is None, where that puts nothing else in doubt

    def __or__(self, other: "Findings") -> "Findings":
        return Findings(self.values | other.values, self.flags | other.flags, self.notes + other.notes)

    @property
    def message(self) -> str:
        return "; ".join([*self.flags.values(), *self.notes])
