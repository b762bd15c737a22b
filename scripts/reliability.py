"""How the default bundle's measurements move when a photograph is changed, and whether its flags notice.

    reliability.py DATA [--split test] [--every 3]

The first table is each measurement's mean drift. The second counts, under graded blur, haze and shadow, the
photographs whose vessel density moved by over 20%, and how many of those were flagged.
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np

import retina_monai
from retina_monai.core.threads import progress_bar
from retina_monai.datasets import scoring_cases, training_cases
from retina_monai.io.photograph import read_photograph

SETS = ("CHASE_DB1", "HRF", "STARE", "IOSTAR", "ARIA")
MEASURES = (
    "vessel_density",
    "length_fov",
    "mean_width_fov",
    "large_vessel_width_fov",
    "tortuosity",
    "fractal_dimension",
    "junctions",
)
Change = Callable[[np.ndarray, np.ndarray], np.ndarray]  # of a photograph, given its field of view


def rotate(rgb: np.ndarray, fov: np.ndarray, degrees: float) -> np.ndarray:
    height, width = fov.shape
    side = int(np.hypot(height, width))
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    matrix[:, 2] += (side - width) / 2, (side - height) / 2
    return cv2.warpAffine(rgb, matrix, (side, side), flags=cv2.INTER_CUBIC)


def inside(rgb: np.ndarray, fov: np.ndarray, changed: np.ndarray) -> np.ndarray:
    """The eye's optics spoil the retina, and leave the camera's rim as it is."""
    return cv2.copyTo(cv2.convertScaleAbs(changed), fov.view(np.uint8), rgb.copy())


def blur(rgb: np.ndarray, fov: np.ndarray, thousandths: float) -> np.ndarray:
    sigma = thousandths * np.count_nonzero(fov.any(axis=0)) / 1000
    return inside(rgb, fov, cv2.GaussianBlur(rgb, None, sigma))


def haze(rgb: np.ndarray, fov: np.ndarray, share: float) -> np.ndarray:
    return inside(rgb, fov, rgb * np.float32(1 - share) + np.float32(share) * np.array([200, 170, 140], np.float32))


def shadow(rgb: np.ndarray, fov: np.ndarray, depth: float) -> np.ndarray:
    across = np.linspace(-6, 6, fov.shape[1], dtype=np.float32)[:, None]
    return inside(rgb, fov, rgb * (1 - depth / (1 + np.exp(across))))


CHANGES: dict[str, Change] = {
    "rotated 90°": lambda rgb, _: np.rot90(rgb),
    "rotated 30°": partial(rotate, degrees=30),
    "mirrored": lambda rgb, _: rgb[:, ::-1],
    "enlarged 1.5 times": lambda rgb, _: cv2.resize(rgb, None, fx=1.5, fy=1.5, interpolation=cv2.INTER_CUBIC),
    "blur 1": partial(blur, thousandths=1),
}
DAMAGE: dict[str, Change] = {
    **{f"blur {size}": partial(blur, thousandths=size) for size in (2, 3, 5, 8)},
    **{f"haze {share}": partial(haze, share=share) for share in (0.5, 0.8, 0.95)},
    **{f"shadow {depth}": partial(shadow, depth=depth) for depth in (0.7, 0.9, 1)},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=["train", "test"], default="test")
    parser.add_argument("--every", type=int, default=3, help="take every nth photograph of each set")
    arguments = parser.parse_args()
    find = scoring_cases if arguments.split == "test" else training_cases
    cases = [case for name in SETS for case in find(arguments.data / name)[:: arguments.every]]
    drifts: dict[str, list[np.ndarray]] = {name: [] for name in CHANGES | DAMAGE}
    flagged: dict[str, list[bool]] = {name: [] for name in drifts}
    for case in progress_bar("Photographs", cases):
        rgb = read_photograph(case.image).pixels
        plain = retina_monai.segment(rgb)
        before = np.array([*map(plain.measure().values.get, MEASURES)], float)
        for name, change in (CHANGES | DAMAGE).items():
            result = retina_monai.segment(change(rgb, plain.fov))
            drifts[name].append(np.abs(np.array([*map(result.measure().values.get, MEASURES)], float) / before - 1))
            flagged[name].append(bool(result.quality.flags))

    print(f"Mean drift in per cent, over {len(cases)} photographs\n\n| change |", " | ".join(MEASURES), "|")
    for name in [*CHANGES, "blur 2", "blur 3"]:
        print(f"| {name} |", " | ".join(f"{100 * drift:.1f}" for drift in np.nanmean(drifts[name], axis=0)), "|")
    print("\n| damage | density moved | of those, flagged | flagged in all |")
    for name in DAMAGE:
        moved = ~(np.array(drifts[name])[:, 0] <= 0.2)
        print(f"| {name} | {moved.sum()} | {(moved & flagged[name]).sum()} | {sum(flagged[name])} |")


if __name__ == "__main__":
    main()
