"""Do the measurements follow the eye, and not the photograph? Prints tables in Markdown.

    reliability.py repeats COHORT.csv    # each column's ICC between two photographs of an eye
    reliability.py drift FOLDER...       # each column's change when a photograph is changed a little
    reliability.py flags DATA            # how many photographs the flags catch under graded damage

A cohort table says which photographs show one eye by the columns `subject` and `eye`, or `side`.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

import retina_monai
from retina_monai.core.prediction import DISC
from retina_monai.core.threads import progress_bar
from retina_monai.datasets import scoring_cases
from retina_monai.inference.segmenter import Segmentation
from retina_monai.io.files import find_images
from retina_monai.io.photograph import read_photograph
from retina_monai.io.tables import read_table
from retina_monai.measure import EYE_COLUMNS, agreement

SETS = ("CHASE_DB1", "HRF", "STARE", "IOSTAR", "ARIA")
# The others are these in other units, or describe the photograph.
MEASURES = [name for name in EYE_COLUMNS if not name.endswith(("_px", "_um", "_vessels", "_visible", "_method"))]
CALIBRE_PX = ["crae_px", "crve_px"]
MOST_DISC_SHARE = 0.165  # of the field's diameter, in a photograph of 45 degrees or more
Change = Callable[[np.ndarray, np.ndarray], np.ndarray]  # of a photograph, given its field of view


def diameter(fov: np.ndarray) -> int:
    return int(np.count_nonzero(fov.any(axis=0)))


def rotate(rgb: np.ndarray, fov: np.ndarray, degrees: float) -> np.ndarray:
    height, width = fov.shape
    side = int(np.hypot(height, width))
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    matrix[:, 2] += (side - width) / 2, (side - height) / 2
    return cv2.warpAffine(rgb, matrix, (side, side), flags=cv2.INTER_CUBIC)


def shrink(rgb: np.ndarray, fov: np.ndarray, pixels: int) -> np.ndarray:
    return cv2.resize(rgb, None, None, *[pixels / diameter(fov)] * 2, interpolation=cv2.INTER_AREA)


def jpeg(rgb: np.ndarray, _: np.ndarray, quality: int) -> np.ndarray:
    return cv2.imdecode(cv2.imencode(".jpg", rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])[1], 1)[..., ::-1]


def inside(rgb: np.ndarray, fov: np.ndarray, changed: np.ndarray) -> np.ndarray:
    """The eye's optics spoil the retina, and leave the camera's rim as it is."""
    return cv2.copyTo(cv2.convertScaleAbs(changed), fov.view(np.uint8), rgb.copy())


def blur(rgb: np.ndarray, fov: np.ndarray, thousandths: float) -> np.ndarray:
    return inside(rgb, fov, cv2.GaussianBlur(rgb, None, thousandths * diameter(fov) / 1000))


def haze(rgb: np.ndarray, fov: np.ndarray, share: float) -> np.ndarray:
    return inside(rgb, fov, rgb * np.float32(1 - share) + np.float32(share) * np.array([200, 170, 140], np.float32))


def shadow(rgb: np.ndarray, fov: np.ndarray, depth: float) -> np.ndarray:
    across = np.linspace(-6, 6, fov.shape[1], dtype=np.float32)[:, None]
    return inside(rgb, fov, rgb * (1 - depth / (1 + np.exp(across))))


def crop(rgb: np.ndarray, fov: np.ndarray, disc: np.ndarray) -> np.ndarray:
    """A round field of two thirds the diameter, as near to centred on the disc as the photograph allows."""
    radius, depth = diameter(fov) // 3, cv2.distanceTransform(np.pad(fov, 1).view(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1]
    places = np.argwhere(depth >= min(0.7 * radius, depth.max()))
    y, x = places[np.linalg.norm(places - np.argwhere(disc).mean(axis=0), axis=1).argmin()]
    half = radius + 8
    window = np.pad(rgb, ((half, half), (half, half), (0, 0)))[y : y + 2 * half, x : x + 2 * half]
    return window * cv2.circle(np.zeros_like(window), (half, half), radius, (1, 1, 1), cv2.FILLED)


CHANGES: dict[str, Change] = {
    "blur": partial(blur, thousandths=1.5),
    "700 px": partial(shrink, pixels=700),
    "JPEG": partial(jpeg, quality=80),
    "haze": partial(haze, share=0.3),
    "darker": lambda rgb, _: np.uint8(255 * (np.arange(256) / 255) ** 1.2 + 0.5).take(rgb),
    "turned": partial(rotate, degrees=30),
}
DAMAGE: dict[str, Change] = {
    **{f"blur {size}": partial(blur, thousandths=size) for size in (2, 3, 5)},
    **{f"haze {share}": partial(haze, share=share) for share in (0.5, 0.9)},
    **{f"shadow {depth}": partial(shadow, depth=depth) for depth in (0.8, 1)},
    **{f"JPEG {quality}": partial(jpeg, quality=quality) for quality in (10, 20)},
    **{f"{pixels} px": partial(shrink, pixels=pixels) for pixels in (200, 330)},
    "dark": lambda rgb, _: rgb // 12,
    "red alone": lambda rgb, _: rgb[..., 0],
}
GRADABLE_BANDS = (0, 0.2, 0.5, 0.8, 1)


def measured(result: Segmentation, names: list[str]) -> np.ndarray:
    return np.array([*map(result.measure().values.get, names)], float)


def print_table(titles: list[str], rows: Iterable[Iterable[object]]) -> None:
    for row in (titles, ["---"] * len(titles), *rows):
        print("|", " | ".join(map(str, row)), "|")


def repeats(cohort: Path) -> None:
    """Over the eyes with two photographs, neither of them flagged; and again over every second person's."""
    eyes = defaultdict(list)
    for row in read_table(cohort, ["path", "subject", "eye", "side"]).values():
        eyes[row["subject"], row.get("eye") or row["side"]].append(cohort.parent / row["path"])
    twice = {eye: paths for eye, paths in eyes.items() if len(paths) == 2}
    half, values = sorted({subject for subject, _ in twice})[1::2], {}
    for eye, paths in progress_bar("Eyes", twice.items()):
        results = [retina_monai.segment(path, anatomy=True) for path in paths]
        if not any(result.quality.flags for result in results):
            values[eye] = [measured(result, MEASURES) for result in results]
    pairs, in_half = np.array([*values.values()]).T, np.array([subject in half for subject, _ in values])

    def cells(name: str, pair: np.ndarray) -> list[object]:
        whole, change = agreement(*pair), np.nanmean(abs(pair[0] - pair[1]) / pair.mean(axis=0))
        iccs = (f"{found.icc or 0:.2f}" for found in (whole, agreement(*pair[:, in_half])))
        return [f"`{name}`", whole.n, *iccs, f"{100 * change:.1f}"]

    print(f"{len(values)} of {len(twice)} eyes have two unflagged photographs.\n")
    print_table(["column", "eyes", "ICC", "ICC in half", "difference, %"], map(cells, MEASURES, pairs))


def drift(photographs: list[Path]) -> None:
    """The mean change in per cent, without its sign. The crop compares only what is measured around the disc."""
    names, drifts = MEASURES + CALIBRE_PX, defaultdict(list)
    is_local = np.array([name.startswith(("crae", "crve", "avr")) or name.endswith("_zone_c") for name in names])
    for path in progress_bar("Photographs", photographs):
        plain = retina_monai.segment(rgb := read_photograph(path).pixels, anatomy=True)
        before, changes = measured(plain, names), dict(CHANGES)
        if 0 < 2 * np.sqrt(plain.layers[DISC].sum() / np.pi) < MOST_DISC_SHARE * diameter(plain.fov):
            changes["30° crop"] = partial(crop, disc=plain.layers[DISC])
        for name, change in changes.items():
            moved = abs(measured(retina_monai.segment(change(rgb, plain.fov), anatomy=True), names) / before - 1)
            compares = is_local if name not in CHANGES else ~np.isin(names, CALIBRE_PX * (name == "700 px"))
            drifts[name].append(np.ma.masked_invalid(np.where(compares, moved, np.nan)))
    means = [100 * np.ma.mean(np.ma.stack(found), axis=0).filled(np.nan) for found in drifts.values()]
    print(f"{len(photographs)} photographs, of which {len(drifts.get('30° crop', []))} were cropped.\n")
    rows = zip(names, np.transpose(means), strict=True)
    print_table(
        ["column", *drifts], ([f"`{name}`", *(f"{x:.1f}" * (x >= 0) for x in row.tolist())] for name, row in rows)
    )


def flags(photographs: list[Path]) -> None:
    """The copies whose density or width moved by over 15%, by their damage and by their `gradable`."""
    names, rows = ["vessel_density", "large_vessel_width_fov"], []
    for path in progress_bar("Photographs", photographs):
        plain = retina_monai.segment(rgb := read_photograph(path).pixels)
        before = measured(plain, names)
        for name, change in DAMAGE.items():
            result = retina_monai.segment(change(rgb, plain.fov))
            has_moved = not np.all(abs(measured(result, names) / before - 1) <= 0.15)
            rows.append((name, result.quality.values["gradable"], has_moved, bool(result.quality.flags)))
    damage, gradable, moved, flagged = map(np.array, zip(*rows, strict=True))
    bands = {f"{low} to {high}": (low <= gradable) & (gradable <= high) for low, high in pairwise(GRADABLE_BANDS)}
    print(f"{len(photographs)} photographs.")
    for title, groups in {"damage": {name: damage == name for name in DAMAGE}, "`gradable`": bands}.items():
        print()
        counts = (
            [name, *np.sum([own, own & moved, own & moved & flagged, own & flagged], 1)] for name, own in groups.items()
        )
        print_table([title, "copies", "moved", "of those, flagged", "flagged in all"], counts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["repeats", "drift", "flags"])
    parser.add_argument("sources", type=Path, nargs="+")
    parser.add_argument("--every", type=int, default=3, help="take every nth photograph, for drift and flags")
    arguments = parser.parse_args()
    sources, every = arguments.sources, arguments.every
    if arguments.what == "repeats":
        repeats(sources[0])
    elif arguments.what == "drift":
        drift(
            [path for source in sources for path in (sorted(find_images(source)) if source.is_dir() else [source])][
                ::every
            ]
        )
    else:
        flags([case.image for name in SETS for case in scoring_cases(sources[0] / name)[::every]])


if __name__ == "__main__":
    main()
