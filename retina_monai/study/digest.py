"""A study's main figures, as text for a terminal."""

import textwrap

import numpy as np

from retina_monai.core.columns import Row
from retina_monai.study.methods import count_of_tests

WIDTH = 110
MOST_DIFFERENCES = 40


def digest(flow: list[Row], groups: list[Row], differences: list[Row], warnings: list[str], leading: list[str]) -> str:
    steps = [[step.replace("_", " "), *(f"{row[step]:,}" for row in flow)] for step in list(flow[0])[1:]]
    parts = [_table([["", *(row["group"] for row in flow)], *(line for line in steps if line[-1] != "0")])]
    means = {name: [row for row in groups if row["measurement"] == name] for name in leading}
    heading = ["mean (SD)", *(row["group"] for row in means[leading[0]])]
    parts.append(_table([heading, *([name, *map(_mean, rows)] for name, rows in means.items())]))
    if tested := [row for row in differences if row["measurement"] in leading and row["p"] is not None]:
        heading = ["difference", "groups", "estimate", "95% interval", "p", "p (Holm)"]
        rest = f"differences.csv has all. {count_of_tests(differences)}"
        table = [_table([heading, *map(_difference, tested)], texts=2)] * (len(tested) <= MOST_DIFFERENCES)
        parts += [*table, textwrap.fill(rest, WIDTH)]
    parts += [textwrap.fill(f"Warning: {warning}", WIDTH, subsequent_indent="  ") for warning in warnings]
    return "\n\n".join(parts)


def _rounded(value: float, digits: int, *, sign: bool = False) -> str:
    return np.format_float_positional(value, digits, unique=False, fractional=False, trim="-", sign=sign)


def _mean(row: Row) -> str:
    spread = "" if row["sd"] is None else f" ({_rounded(row['sd'], 2)})"
    return "-" if row["mean"] is None else _rounded(row["mean"], 4) + spread


def _difference(row: Row) -> list[str]:
    middle, low, high = (_rounded(row[name], 2, sign=True) for name in ("difference", "ci_low", "ci_high"))
    ps = (f"{p:.3f}" if p >= 0.001 else "<0.001" for p in (row["p"], row["p_holm"]))
    return [row["measurement"], f"{row['group']} - {row['reference']}", middle, f"{low} to {high}", *ps]


def _table(lines: list[list[str]], texts: int = 1) -> str:
    """The first `texts` columns are set to the left."""
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join(cell.ljust(widths[n]) if n < texts else cell.rjust(widths[n]) for n, cell in enumerate(line))
        for line in lines
    )
