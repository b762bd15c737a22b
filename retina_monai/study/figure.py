"""The key measurements by group, as a figure for a paper."""

import io
import math
import textwrap

import matplotlib.style
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from retina_monai.measure import EYE_COLUMNS
from retina_monai.study.comparison import Samples
from retina_monai.study.statistics import describe

# Okabe and Ito's, which the colour-blind can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
MOST_DOTS, PANELS_ACROSS, WIDTH_INCHES, LONGEST_NAME = 300, 3, 7.2, 40
TITLES = {"crae_dd": "CRAE", "crve_dd": "CRVE", "avr": "AVR", "large_vessel_width_fov": "Width of the large vessels"}
TITLES |= {"artery_vessel_density": "Artery density", "vein_vessel_density": "Vein density"}
STYLE = {
    "figure.constrained_layout.h_pad": 0.08,
    "font.size": 7.5,
    "svg.fonttype": "none",
    "svg.hashsalt": "retina-monai",
    "text.parse_math": False,
}


def draw(leading: dict[str, Samples]) -> tuple[dict[str, bytes], str]:
    """The figure by file format, and its caption."""
    groups = list(next(iter(leading.values())))
    labels = [name if _can_be_set(name) else f"Group {number}" for number, name in enumerate(groups, 1)]
    across = min(PANELS_ACROSS, len(leading))
    down = math.ceil(len(leading) / across)
    with matplotlib.style.context(["default", STYLE]):
        size = WIDTH_INCHES * (across + 0.5) / (PANELS_ACROSS + 0.5), down * (0.8 + 0.3 * len(groups))
        figure = Figure(size, layout="constrained")
        for place, (name, by_group) in enumerate(leading.items()):
            axes = figure.add_subplot(down, across, place + 1)
            _panel(axes, name, by_group)
            shown = [textwrap.fill(label, 20) if place % across == 0 else "" for label in labels]
            axes.set_yticks(range(len(groups)), shown)
        files = {"svg": _encode(figure, "svg", Date=None), "png": _encode(figure, "png")}
    return files, _caption(leading, {label: name for label, name in zip(labels, groups, strict=True) if label != name})


def _panel(axes: Axes, name: str, by_group: Samples) -> None:
    random = np.random.default_rng(0)
    for line, values in enumerate(by_group.values()):
        found, dots = describe(values), random.permutation(values[np.isfinite(values)])[:MOST_DOTS]
        heights, is_crowded = line + random.uniform(-0.3, 0.1, len(dots)), len(dots) > 60
        colour = COLOURS[line % len(COLOURS)]
        axes.scatter(dots, heights, 4 if is_crowded else 10, colour, alpha=0.4 if is_crowded else 0.75, linewidths=0)
        if found["sd"] is not None:
            axes.plot([found["ci_low"], found["ci_high"]], [line + 0.28] * 2, color="black", linewidth=1.1)
            axes.plot(found["mean"], line + 0.28, "D", color="black", markersize=3)
        axes.text(1.01, line, f"{found['n']:,}", transform=axes.get_yaxis_transform(), va="center", color="0.4", size=6)
    axes.text(1.01, 1, "n", transform=axes.transAxes, va="bottom", color="0.4", size=6, style="italic")
    axes.set_title(TITLES.get(name, name.replace("_", " ").capitalize()), loc="left", size=8, weight="bold")
    axes.set(xlabel=EYE_COLUMNS[name].unit, ylim=(len(by_group) - 0.4, -0.55))
    axes.locator_params(axis="x", nbins=4)
    axes.ticklabel_format(axis="x", useOffset=False)
    axes.tick_params(left=False)
    axes.spines[["left", "top", "right"]].set_visible(False)


def _can_be_set(name: str) -> bool:
    """Matplotlib's font lacks the letters of many languages."""
    font = font_manager.get_font(font_manager.findfont("DejaVu Sans"))
    return len(name) <= LONGEST_NAME and all(font.get_char_index(ord(letter)) for letter in name)


def _encode(figure: Figure, file_format: str, **metadata: None) -> bytes:
    figure.savefig(file := io.BytesIO(), format=file_format, dpi=300, metadata=metadata)
    return file.getvalue()


def _caption(leading: dict[str, Samples], renamed: dict[str, str]) -> str:
    most = max(np.isfinite(values).sum() for by_group in leading.values() for values in by_group.values())
    return " ".join(
        [
            "Figure: retinal vessel measurements. Each dot is a participant, and n is their number. Diamonds and bars "
            "are means with their 95% confidence intervals.",
            *[f"Of a larger group, a random {MOST_DOTS} are drawn; the means are of all."] * int(most > MOST_DOTS),
            *(f"{label} is {name}." for label, name in renamed.items()),
        ]
    )
