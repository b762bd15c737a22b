"""A paragraph for a paper's methods: the models, what people corrected and excluded, and the measurements."""

from collections import Counter
from itertools import compress
from typing import Any

from retina_monai import anatomy
from retina_monai.core.prediction import ARTERIES, DISC, VEINS
from retina_monai.errors import listing
from retina_monai.measure import METHODS, eye_methods
from retina_monai.report.cohort_models import images, model_sentences
from retina_monai.report.cohort_table import ACCEPTED, REJECTED, Table
from retina_monai.store.record import ANATOMY

SCALE_SOURCES = {"table": "the cohort table", "option": "one value given for the run", "dicom": "DICOM headers"}
LAYER_COLUMNS = {ARTERIES: "artery_length_px", VEINS: "vein_length_px", DISC: "zone_b_visible"}
MOST_REASONS = 8


def methods_paragraph(run: dict[str, Any], table: Table) -> str:
    """`run` is the folder's `run.json`. A photograph that is there twice counts once."""
    sentences = model_sentences(run)
    if any(maker.get("step") == ANATOMY for maker in run.get("made_by", [])):
        sentences.append(anatomy.METHODS)
    if elsewhere := run.get("masks_from_elsewhere"):
        sentences.append(f"Masks made by other means ({elsewhere:,}) were taken as given.")
    sentences += [*_counts(table), *_decisions(table), *_corrections(table)]
    if "vessel_density" in table.columns:
        version = run.get("versions", {}).get("retina_monai")
        sentences += [f"The masks were measured with retina-monai {version}."] * ("segmented_with" in run)
        layers = [layer for layer, column in LAYER_COLUMNS.items() if column in table.columns]
        sentences += [eye_methods(layers) if "tortuosity_density" in table.columns else METHODS, *_scales(table)]
    return " ".join(sentences)


def _counts(table: Table) -> list[str]:
    counts = Counter(table.counted("status"))
    sentences = [
        f"Of {images(counts.total())}, {counts['failed']:,} could not be processed and {_were(counts['flagged'])} "
        "flagged for review."
    ]
    if copies := len(table) - counts.total():
        sentences.append(f"Duplicates of these ({copies:,}) were not counted.")
    return sentences


def _decisions(table: Table) -> list[str]:
    decisions = list(compress(table.decisions(), table.is_counted))
    rows = list(zip(decisions, table.counted("status"), table.counted("decision_reason"), strict=True))
    sentences = []
    if reasons := Counter(reason for decision, _, reason in rows if decision == REJECTED):
        named = [f"{reason or 'no reason given'}: {count:,}" for reason, count in reasons.most_common()]
        why = f" ({listing(named, MOST_REASONS)})" if any(reasons) else ""
        sentences.append(f"On visual review, {_were(reasons.total())} rejected and excluded{why}.")
    if accepted := Counter(status for decision, status, _ in rows if decision == ACCEPTED):
        flagged = f", including {accepted['flagged']:,} of those flagged" * bool(accepted["flagged"])
        sentences.append(f"On visual review, {_were(accepted.total())} accepted{flagged}.")
    return sentences


def _corrections(table: Table) -> list[str]:
    if not (edited := list(filter(None, table.counted("edited")))):
        return []
    parts = Counter(part for cell in edited for part in cell.split())
    each = ", ".join(f"{part} in {count:,}" for part, count in parts.most_common())
    return [f"The results of {images(len(edited))} were corrected by hand ({each}), and all figures follow that."]


def _scales(table: Table) -> list[str]:
    sentences = []
    lengths = zip(table.counted("length_px"), table.counted("length_fov"), strict=True)
    if without_field := sum(bool(pixels) and not fields for pixels, fields in lengths):
        sentences.append(
            f"For {images(without_field)} the field of view was unknown, so the frame's longer side stood in for D, "
            "and density and sizes relative to the field were not measured."
        )
    used = {source for source, length in zip(table["um_per_px_source"], table["length_um"], strict=True) if length}
    if sources := [words for source, words in SCALE_SOURCES.items() if source in used]:
        sentences.append(f"The scale in micrometres was taken from {' and '.join(sources)}.")
    return sentences


def _were(count: int) -> str:
    return f"{count:,} {'was' if count == 1 else 'were'}"
