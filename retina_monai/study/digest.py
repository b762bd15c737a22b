"""A study's main figures, as text for a terminal."""

import textwrap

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


def _mean(row: Row) -> str:
    return "-" if row["mean"] is None else f"{row['mean']:.4g}" + ("" if row["sd"] is None else f" ({row['sd']:.2g})")


def _difference(row: Row) -> list[str]:
    estimate = f"{row['difference']:+.3g}", f"{row['ci_low']:+.3g} to {row['ci_high']:+.3g}"
    ps = (f"{p:.3f}" if p >= 0.001 else "<0.001" for p in (row["p"], row["p_holm"]))
    return [row["measurement"], f"{row['group']} - {row['reference']}", *estimate, *ps]


def _table(lines: list[list[str]], texts: int = 1) -> str:
    """The first `texts` columns are set to the left."""
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join(cell.ljust(widths[n]) if n < texts else cell.rjust(widths[n]) for n, cell in enumerate(line))
        for line in lines
    )
