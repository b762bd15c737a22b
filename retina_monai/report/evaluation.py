"""An evaluation as people read it: a few lines for the terminal, and a page with curves and difference images."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from retina_monai.io.png import encode_few_values
from retina_monai.measure import EYE_COLUMNS, KEY_COLUMNS
from retina_monai.metrics import curves
from retina_monai.report.pages import embed, write_page

TITLES = {
    "dice": "Dice",
    "cldice": "clDice",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "precision": "Precision",
    "accuracy": "Accuracy",
    "iou": "IoU",
    "mcc": "MCC",
    "kappa": "Kappa",
    "auc": "ROC AUC",
    "pr_auc": "PR AUC",
}
ANATOMY_TITLES = {
    "artery_dice": "Artery Dice",
    "vein_dice": "Vein Dice",
    "av_accuracy": "Centreline of the right kind",
    "av_found": "Centreline given a kind",
    "disc_dice": "Disc Dice",
    "disc_error": "Disc error, % of the width",
    "disc_found": "Disc found",
    "fovea_error": "Fovea error, % of the width",
    "fovea_found": "Fovea found",
    "eye_right": "Side correct",
    "eye_wrong": "Side wrong",
}
SOURCES = {"predictions": "Predictions", "against": "Against", "second_observer": "Second observer"}
REGIONS = {"fov": "Inside the field of view", "whole_image": "Over the whole image"}
# The MSR-GAN paper's colours, indexed by 2 * label + mask.
COLOURS = {
    "true negative": (255, 255, 255),
    "false positive": (255, 0, 0),
    "false negative": (0, 0, 255),
    "true positive": (0, 200, 0),
}
OUTSIDE = (225, 225, 225)  # a true negative outside the field of view
# White, orange, blue and near black, which differ in lightness as well as in hue.
COLOUR_BLIND = ((255, 255, 255), (230, 159, 0), (0, 114, 220), (25, 25, 25))


def encode_difference(mask: np.ndarray, label: np.ndarray, region: np.ndarray) -> bytes:
    indices = 2 * label.view(np.uint8) + mask
    indices[~(region | label | mask)] = len(COLOURS)
    return encode_few_values(indices, bytes(value for colour in (*COLOURS.values(), OUTSIDE) for value in colour))


def describe(summary: dict[str, Any]) -> str:
    lines = _vessel_lines(summary) if summary["images"] or summary["left_out"]["total"] else []
    lines += _anatomy_lines(summary["anatomy"]) if summary["anatomy"] else []
    return "\n".join(lines + (_group_lines(summary["by"]) if summary["by"] else []))


def _group_lines(by: dict[str, Any]) -> list[str]:
    sizes = ", ".join(f"{name} ({group['images']})" for name, group in by["groups"].items())
    lines = [f"Bias by {by['column']}, in per cent of the labels' mean, for {sizes}:"]
    for name in filter(by["p_same_bias"].__contains__, KEY_COLUMNS):
        found = [group["agreement"].get(name, {}) for group in by["groups"].values()]
        biases = [100 * one["bias"] / one["label_mean"] if one.get("label_mean") else None for one in found]
        cells = "".join(f"{_number(bias, '+.1f'):>8}" for bias in biases)
        lines.append(f"  {name:26}{cells}  p = {_number(by['p_same_bias'][name], '.2g')}")
    return lines


def _vessel_lines(summary: dict[str, Any]) -> list[str]:
    lines = [_what_was_scored(summary)]
    lines += ["Pooled inside the field of view, with Dice's 95% interval:"] * bool(summary["images"])
    for source, part in _parts(summary).items():
        low, high = map(_number, part["intervals"]["fov"]["dice"])
        others = [name for name in ("cldice", "sensitivity", "precision", "auc") if name in part["fov"]]
        figures = "".join(f"  {TITLES[name]} {_number(part['fov'][name])}" for name in others)
        lines.append(f"  {SOURCES[source]:16} Dice {_number(part['fov']['dice'])} ({low} to {high}){figures}")
    if summary["paired_test"]:
        test = summary["paired_test"]["fov"]["dice"]
        images, subjects = (_number(test[unit]["p"], ".2g") for unit in ("over_images", "over_subjects"))
        difference = _number(test["over_images"]["mean_difference"], "+.4f")
        lines.append(f"Paired t-test of Dice: {difference}, p = {images} over images and {subjects} over subjects.")
    return [*lines, *(f"Note: {note}" for note in summary["notes"])]


def _anatomy_lines(anatomy: dict[str, Any]) -> list[str]:
    lines = [f"Anatomy. {_what_was_scored(anatomy)}"]
    for name, count in anatomy["images_of"].items():
        low, high = map(_number, anatomy["intervals"][name])
        lines.append(f"  {ANATOMY_TITLES[name]:29} {_number(anatomy[name])} ({low} to {high}) in {count} images")
        if name in (anatomy["against"] or {}):
            test = anatomy["paired_test"][name]["over_subjects"]
            lines[-1] += f"; against {_number(anatomy['against'][name])}, p = {_number(test['p'], '.2g')}"
    return [*lines, *(f"Note: {note}" for note in anatomy["notes"])]


def write_evaluation_page(
    path: Path, summary: dict[str, Any], images: list[dict[str, Any]], histograms: dict[str, np.ndarray]
) -> None:
    """`histograms` has the scores inside the field of view, for each source that has probabilities."""
    parts = _parts(summary)
    write_page(
        path,
        "evaluation.html",
        summary=summary,
        scored=_what_was_scored,
        parts=parts,
        images=sorted(
            (row for row in images if "dice" in row), key=lambda row: 1 if row["dice"] is None else row["dice"]
        ),
        anatomy_images=[row for row in images if any(row.get(name) is not None for name in ANATOMY_TITLES)],
        anatomy_titles=ANATOMY_TITLES,
        plot=embed(_plot(parts, histograms)) if histograms else None,
        titles={name: title for name, title in TITLES.items() if any(name in part["fov"] for part in parts.values())},
        sources=SOURCES,
        regions=REGIONS,
        colours=COLOURS | {"true negative outside the field of view": OUTSIDE},
        columns=EYE_COLUMNS,
        recolouring=_recolouring(),
        number=_number,
    )


def _recolouring() -> str:
    """The SVG colour matrix that turns `COLOURS` into `COLOUR_BLIND`, as four colours fix an affine map."""
    before = np.column_stack([np.array([*COLOURS.values()]) / 255, np.ones(4)])
    matrix = np.insert(np.linalg.solve(before, np.array(COLOUR_BLIND) / 255).T, 3, 0, axis=1)
    return " ".join(f"{value:.4f}" for value in [*matrix.ravel(), 0, 0, 0, 1, 0])


def _parts(summary: dict[str, Any]) -> dict[str, dict[str, Any]]:
    others = {source: summary[source] for source in ("against", "second_observer") if summary[source]}
    return {"predictions": summary} | others if summary["images"] else {}


def _what_was_scored(summary: dict[str, Any]) -> str:
    left_out = summary["left_out"]
    text = f"Images scored: {summary['images']}. Subjects: {summary['subjects']}. Left out: {left_out['total']}"
    ways = f" ({left_out['learned_from']} that the weights learned from, {left_out['chosen_on']} they were chosen on)"
    split = "This is the data set's test split, without its training images. " * (summary["split"] == "test")
    return f"{split}{text}{ways if left_out['total'] else ''}."


def _number(value: float | None, style: str = ".4f") -> str:
    return "n/a" if value is None else format(value, style)


def _plot(parts: dict[str, dict[str, Any]], histograms: dict[str, np.ndarray]) -> Figure:
    figure = Figure(figsize=(10, 4.6), layout="constrained")
    roc, pr = figure.subplots(1, 2)
    for place, (source, part) in enumerate(parts.items()):
        colour, point = f"C{place}", {name: np.nan if value is None else value for name, value in part["fov"].items()}
        if source in histograms:
            rates = curves(histograms[source])
            sensitivity = np.append(0, rates["sensitivity"])
            roc.plot(np.append(0, rates["false_positive_rate"]), sensitivity, colour)
            pr.step(sensitivity, np.append(rates["precision"][0], rates["precision"]), colour)
        roc.plot(1 - point["specificity"], point["sensitivity"], "o", color=colour, label=SOURCES[source])
        pr.plot(point["sensitivity"], point["precision"], "o", color=colour)
    limits = {"xlim": (-0.01, 1.01), "ylim": (-0.01, 1.01)}
    roc.set(title="ROC", xlabel="1 - specificity", ylabel="Sensitivity", **limits)
    pr.set(title="Precision and recall", xlabel="Sensitivity (recall)", ylabel="Precision", **limits)
    roc.legend(loc="lower right")
    for axes in (roc, pr):
        axes.grid(alpha=0.3)
    return figure
