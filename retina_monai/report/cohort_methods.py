"""What a methods section needs: a paragraph, and a dictionary of the table's columns."""

from collections import Counter
from typing import Any

from retina_monai import anatomy
from retina_monai.imaging import quality
from retina_monai.measure import EYE_COLUMNS, METHODS, Column
from retina_monai.report.cohort_table import Table

DICTIONARY: dict[str, Column] = {
    "input": Column("", "The photograph or, for a mask from elsewhere, the mask."),
    "status": Column("", "ok; flagged, when the row needs a look; or failed, when it has no result."),
    "message": Column("", "Why the row is flagged or failed, or why a cell is empty."),
    "mask": Column("", "The mask's file, relative to this folder."),
    "flags": Column("", "A stable code for each reason to look, with spaces between."),
    "edited": Column("", "The masks that a person has corrected, if any."),
    "decision": Column("", "Empty, accepted or rejected, as a person has decided."),
    "made_by": Column("", "The model, engine and version that made the row's masks."),
    "photograph": Column("", "The photograph that the mask was paired with, relative to this folder."),
    "eye": Column("", "From the cohort table or the DICOM header."),
    "camera": Column("", "From the cohort table or the DICOM header."),
    "duplicate_of": Column("", "An earlier input with the same pixels."),
    **EYE_COLUMNS,
    **anatomy.COLUMNS,
    **quality.COLUMNS,
    "fov_diameter_px": Column("pixels", "The diameter of the field of view's whole circle."),
    "um_per_px": Column("micrometres a pixel", "The scale on the retina."),
    "um_per_px_source": Column("", "Where the scale came from: table, option or dicom."),
}
USERS_OWN = Column("", "From the cohort table, or typed into the results.")
SCALE_SOURCES = {"table": "the cohort table", "option": "one value given for the run", "dicom": "DICOM headers"}


def describe_columns(table: Table) -> dict[str, Column]:
    return {name: DICTIONARY.get(name, USERS_OWN) for name in table.columns}


def methods_paragraph(run: dict[str, Any], table: Table) -> str:
    counts = Counter(table["status"])
    makers = run.get("made_by", [model] if (model := run.get("segmented_with", run)) else [])
    sentences = [_segmentation(maker, is_alone=len(makers) == 1) for maker in makers]
    if edited := sum(map(bool, table["edited"])):
        sentences.append(
            f"The masks of {_images(edited)} were corrected by hand, and all figures follow the corrections."
        )
    if elsewhere := run.get("masks_from_elsewhere"):
        sentences.append(f"Masks made by other means ({elsewhere:,}) were taken as given.")
    sentences.append(
        f"Of {_images(len(table))}, {counts['failed']:,} could not be processed and {counts['flagged']:,} "
        f"{'was' if counts['flagged'] == 1 else 'were'} flagged for review."
    )
    if "vessel_density" in table.columns:
        version = run.get("versions", {}).get("retina_monai")
        sentences += [f"The masks were measured with retina-monai {version}."] * ("segmented_with" in run)
        sentences += [METHODS, *_scales(table)]
    return " ".join(sentences)


def _segmentation(run: dict[str, Any], *, is_alone: bool) -> str:
    versions, model = run["versions"], run["model"]
    vessels = "Vessels" if is_alone else f"In {_images(run['images'])}, vessels"
    return (
        f"{vessels} were segmented with retina-monai {versions['retina_monai']} (MONAI {versions['monai']}, PyTorch "
        f"{versions['torch']}), using the {run['bundle']} model (SHA-256 of its weights "
        f"{model['weights_sha256'][:12]}) in {run['precision']} precision, at a probability threshold of "
        f"{model['threshold']}."
    )


def _scales(table: Table) -> list[str]:
    sentences = []
    lengths = zip(table["length_px"], table["length_fov"], strict=True)
    if without_field := sum(bool(pixels) and not fields for pixels, fields in lengths):
        sentences.append(
            f"For {_images(without_field)} the field of view was unknown, so the frame's longer side stood in for D, "
            "and density and sizes relative to the field were not measured."
        )
    used = {source for source, length in zip(table["um_per_px_source"], table["length_um"], strict=True) if length}
    if sources := [words for source, words in SCALE_SOURCES.items() if source in used]:
        sentences.append(f"The scale in micrometres was taken from {' and '.join(sources)}.")
    return sentences


def _images(count: int) -> str:
    return f"{count:,} image{'s' * (count != 1)}"
