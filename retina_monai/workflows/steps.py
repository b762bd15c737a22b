"""The steps of a row that follow from its masks, and need no model."""

from retina_monai.anatomy import describe_landmarks, redivide
from retina_monai.anatomy.landmarks import with_reasons
from retina_monai.core.case import Point
from retina_monai.core.findings import Findings
from retina_monai.core.prediction import ARTERIES, DISC, LAYERS, VEINS, VESSELS, Layers
from retina_monai.io.optics import doubt_scale
from retina_monai.measure import EyeMeasurements, measure_eye
from retina_monai.store import Draft
from retina_monai.store.record import (
    ANATOMY,
    DIVISION,
    LANDMARKS,
    MEASUREMENTS,
    MENDED_KINDS,
    PROVISIONAL,
    SEGMENTATION,
    Result,
)


def layers_of(draft: Draft) -> Layers:
    return {layer: draft.layer(layer) for layer in LAYERS if draft.result.mask(layer)}


def points_of(result: Result) -> dict[str, Point]:
    return {name: (x, y) for name, (x, y) in result.places.items()}


def is_behind(result: Result) -> bool:
    return _needs_dividing(result) or _has_left_mended_kinds(result) or _needs_landmarks(result)


def follow_anatomy(draft: Draft) -> None:
    """Arteries and veins follow the vessel mask, and the landmarks follow the disc."""
    result = draft.result
    for layer in [layer for layer in result.proposed if layer != VESSELS and not draft.has(layer)]:
        del result.proposed[layer]  # its file was deleted, and only the model can make it again
        result.bases.pop(ANATOMY, None)
    if _has_left_mended_kinds(result):
        for layer, mask in _redivided(draft).items():
            if layer in result.corrected:
                draft.correct(layer, mask)
        note_mended_kinds(result)
    if _needs_dividing(result):
        for layer, mask in _redivided(draft).items():
            draft.propose(layer, mask)
        result.bases[DIVISION] = result.mask(VESSELS)
    if _needs_landmarks(result):
        result.findings[LANDMARKS] = _landmarks(draft) if result.mask(DISC) else Findings()
        result.bases[LANDMARKS] = result.mask(DISC)


def _redivided(draft: Draft) -> Layers:
    return dict(zip((ARTERIES, VEINS), redivide(*map(draft.layer, (VESSELS, ARTERIES, VEINS))), strict=True))


def note_mended_kinds(result: Result) -> None:
    """Arteries and veins that were mended in review are parts of the vessel mask, and go on following it."""
    result.bases[MENDED_KINDS] = f"{result.mask(VESSELS)} {_corrected_kinds(result)}"


def _has_left_mended_kinds(result: Result) -> bool:
    vessels, _, kinds = result.bases.get(MENDED_KINDS, "").partition(" ")
    return bool(kinds) and kinds == _corrected_kinds(result) and vessels != result.mask(VESSELS)


def _corrected_kinds(result: Result) -> str:
    return " ".join(result.corrected[layer] for layer in (ARTERIES, VEINS) if layer in result.corrected)


def _needs_dividing(result: Result) -> bool:
    return result.proposed.keys() >= {ARTERIES, VEINS} and result.bases.get(DIVISION) != result.mask(VESSELS)


def _needs_landmarks(result: Result) -> bool:
    return result.bases.get(LANDMARKS, "") != result.mask(DISC)


def _landmarks(draft: Draft) -> Findings:
    result = draft.result
    found = describe_landmarks(draft.layer(DISC), points_of(result).get("fovea"), result.fov)
    return found if result.has_mended_landmarks else with_reasons(found, result.findings.get(ANATOMY, Findings()))


def needs_measuring(result: Result, is_wished: bool) -> bool:
    if (basis := result.bases.get(MEASUREMENTS)) is None:
        return is_wished
    return (basis if is_wished else basis.removesuffix(PROVISIONAL)) != result.state


def measurements_of(draft: Draft) -> EyeMeasurements:
    result, photograph = draft.result, draft.photograph
    return measure_eye(
        layers_of(draft),
        field=result.fov,
        fovea=points_of(result).get("fovea"),
        pixels=photograph.pixels if photograph else None,
        um_per_px=result.findings[SEGMENTATION].values["um_per_px"],
    )


def measure(draft: Draft) -> EyeMeasurements:
    result, found = draft.result, measurements_of(draft)
    source = result.findings[SEGMENTATION].values["um_per_px_source"]
    doubt = doubt_scale(result.fov, is_given=source in ("table", "option"))
    result.findings[MEASUREMENTS], result.zones = found.findings | doubt, [list(zone) for zone in found.zones]
    result.bases[MEASUREMENTS] = result.state + PROVISIONAL * (draft.photograph is None)
    draft.segments = found.segments
    return found
