"""What a column of a table means, in words for a report and a paper."""

from dataclasses import dataclass
from typing import Any

Row = dict[str, Any]


@dataclass(frozen=True)
class Column:
    unit: str
    definition: str
