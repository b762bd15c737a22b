"""What the report and the review page share: the counts, the filters and the order of the images."""

from collections import Counter
from dataclasses import dataclass
from itertools import compress
from typing import Any

from retina_monai.report.cohort_table import (
    DECISIONS,
    STATUSES,
    Groups,
    Table,
    is_text,
    mixing_warnings,
    split_by_camera,
)
from retina_monai.report.flags import FLAGS, UNKNOWN, Flag


@dataclass(frozen=True)
class Gallery:
    """The content of `gallery.html`. Every count is of distinct photographs."""

    statuses: dict[str, int]
    decisions: dict[str, int]
    flags: list[tuple[str, int, Flag]]
    groups: Groups
    duplicates: int
    warnings: list[str]
    data: dict[str, Any]  # for the script, which gets the cells themselves in its own way

    @classmethod
    def of(cls, table: Table) -> "Gallery":
        statuses, decisions = Counter(table.counted("status")), Counter(compress(table.decisions(), table.is_counted))
        codes = Counter(code for cell in table.counted("flags") for code in cell.split())
        groups = split_by_camera(table)
        return cls(
            statuses={status: statuses[status] for status in STATUSES},
            decisions={decision: decisions[decision] for decision in DECISIONS},
            flags=[(code, count, FLAGS.get(code, UNKNOWN)) for code, count in codes.most_common()],
            groups=groups,
            duplicates=int((~table.is_counted).sum()),
            warnings=mixing_warnings(table),
            data={
                "names": list(table.columns),
                "texts": list(filter(is_text, table.columns)),
                "searched": table.searched(),
                "order": table.worst_first(),
                "groupNames": groups.names,
                "groups": groups.of_row.tolist(),
                "flags": FLAGS,
            },
        )
