"""The steps of a row that follow from its masks, and need no model."""

from retina_monai.anatomy import describe_landmarks, redivide
from retina_monai.anatomy.landmarks import with_reasons
from retina_monai.core.case import Point
from retina_monai.core.findings import Findings
from retina_monai.core.prediction import ARTERIES, DISC, LAYERS, VEINS, VESSELS, Layers
from retina_monai.measure import EyeMeasurements, measure_eye
from retina_monai.store import Draft
from retina_monai.store.record import ANATOMY, DIVISION, LANDMARKS, MEASUREMENTS, PROVISIONAL, SEGMENTATION, Result


def layers_of(draft: Draft) -> Layers:
    return {layer: draft.layer(layer) for layer in LAYERS if draft.result.mask(layer)}


def points_of(result: Result) -> dict[str, Point]:
    return {name: (x, y) for name, (x, y) in result.places.items()}


def is_behind(result: Result) -> bool:
    return _needs_dividing(result) or _needs_landmarks(result)


def follow_anatomy(draft: Draft) -> None:
    """Arteries and veins follow the vessel mask, and the landmarks follow the disc."""
    result = draft.result
    for layer in [layer for layer in result.proposed if layer != VESSELS and not draft.has(layer)]:
        del result.proposed[layer]  # its file was deleted, and only the model can make it again
        result.bases.pop(ANATOMY, None)
    if _needs_dividing(result):
        parts = redivide(*map(draft.layer, (VESSELS, ARTERIES, VEINS)))
        for layer, mask in zip((ARTERIES, VEINS), parts, strict=True):
            draft.propose(layer, mask)
        result.bases[DIVISION] = result.mask(VESSELS)
    if _needs_landmarks(result):
        result.findings[LANDMARKS] = _landmarks(draft) if result.mask(DISC) else Findings()
        result.bases[LANDMARKS] = result.mask(DISC)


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
    result.findings[MEASUREMENTS], result.zones = found.findings, [list(zone) for zone in found.zones]
    result.bases[MEASUREMENTS] = result.state + PROVISIONAL * (draft.photograph is None)
    draft.segments = found.segments
    return found
