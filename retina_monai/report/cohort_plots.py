"""Each numeric column's distribution, a line for each camera."""

from dataclasses import dataclass

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from retina_monai.report.cohort_columns import DICTIONARY
from retina_monai.report.cohort_table import REJECTED, Groups, Table
from retina_monai.report.pages import embed

MOST_COHORT_COLUMNS = 12  # a clinical table can have thousands
BINS = 40


@dataclass(frozen=True)
class Plot:
    name: str
    unit: str
    count: int
    quartiles: list[float]
    src: str


def colour(group: int) -> str:
    return to_hex(colormaps["tab10"](group))


def plot_columns(table: Table, groups: Groups) -> list[Plot]:
    """Without duplicates and rejected images."""
    is_used = table.is_counted & (np.array(table.decisions()) != REJECTED)
    numbers = {name: np.where(is_used, values, np.nan) for name, values in table.numbers().items()}
    numbers = {name: values for name, values in numbers.items() if np.isfinite(values).any()}
    ours = [name for name in DICTIONARY if name in numbers]
    theirs = [name for name in numbers if name not in DICTIONARY]
    axes = _axes(len(groups.names))
    return [_plot(axes, name, numbers[name], groups) for name in ours + theirs[:MOST_COHORT_COLUMNS]]


def _axes(count: int) -> Axes:
    """All plots share them, as making axes takes longer than drawing on them."""
    height = 0.8 + 0.3 * count
    axes = Figure((3, height)).add_axes((0.08, 0.42 / height, 0.86, 1 - 0.45 / height), ylim=(-0.2, count - 0.1))
    axes.set_yticks(np.arange(count) + 0.3, [str(number) for number in range(count, 0, -1)])
    axes.locator_params(axis="x", nbins=4)
    axes.ticklabel_format(axis="x", useOffset=False)
    axes.tick_params(labelsize=8, left=False)
    axes.spines[["left", "top", "right"]].set_visible(False)
    return axes


def _plot(axes: Axes, name: str, column: np.ndarray, groups: Groups) -> Plot:
    """Names stay out of the picture: Matplotlib reads `$` as mathematics, and lacks the letters of many languages."""
    is_known, count = np.isfinite(column), len(groups.names)
    values, of_value = column[is_known], groups.of_row[is_known]
    margin = 0.02 * np.ptp(values) + 1e-4 * np.abs(values).max() or 1
    edges = np.linspace(values.min() - margin, values.max() + margin, BINS + 1)
    for earlier in [*axes.patches, *axes.lines]:
        earlier.remove()
    axes.set_xlim(*edges[[0, -1]])
    for group in np.unique(of_value):
        own, floor = values[of_value == group], count - 1 - group
        counts = np.histogram(own, edges)[0]
        bars = np.where(counts, 0.05 + 0.75 * counts / counts.max(), 0)  # one outlier among thousands still shows
        axes.stairs(floor + bars, edges, baseline=floor, fill=True, color=colour(group), linewidth=0)
        axes.plot(np.median(own), floor - 0.06, "k^", markersize=3.5)
    unit = DICTIONARY[name].unit if name in DICTIONARY else ""
    return Plot(name, unit, len(values), np.percentile(values, [25, 50, 75]).tolist(), embed(axes.figure.figure))
