"""Is the field of view still found when photographs are squashed, framed or paired? Prints a table in Markdown.

    check_fields.py PHOTOGRAPH...

The truth is the field that is found in the unchanged photograph.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from retina_monai.errors import InputError
from retina_monai.imaging.fov import find_fov
from retina_monai.io.photograph import read_photograph

OUTCOMES = ("right", "no_rim", "refused", "wrong")
TOLERANCE = 0.05
Copy = tuple[
    str, np.ndarray, tuple[float, float] | None
]  # its name, pixels, and true aspect and diameter if it has one


def copies(rgb: np.ndarray, other: np.ndarray) -> Iterator[Copy]:
    field = find_fov(rgb)
    (left, top), (right, bottom) = field.outline.min(axis=0).astype(int), field.outline.max(axis=0).astype(int)
    tight, cut = rgb[top:bottom, left:right], (bottom - top) // 10

    def resized(name: str, source: np.ndarray, size: tuple[int, int]) -> Copy:
        across, down = np.divide(size, source.shape[1::-1])
        pixels = cv2.resize(source, size, interpolation=cv2.INTER_AREA)
        return name, pixels, (across / down, field.diameter * max(across, down))

    yield "Unchanged", rgb, (1, field.diameter)
    yield resized("Squashed to 512 px square", rgb, (512, 512))
    yield resized("The same, with the top and bottom cut off", tight[cut:-cut], (512, 512))
    yield resized("Stretched by 40%", rgb, (round(1.4 * rgb.shape[1]), len(rgb)))
    bars = np.pad(tight[cut:-cut], ((cut, cut), (0, 0), (0, 0)), constant_values=255)
    yield "Cut by white bars", bars, (1, field.diameter)
    yield "Stacked on its mirror image", np.vstack([tight, tight[:, ::-1]]), None
    beside = cv2.resize(other, (other.shape[1] * len(tight) // len(other), len(tight)))
    yield "Beside another eye", np.hstack([tight, beside]), None


def outcome(rgb: np.ndarray, truth: tuple[float, float] | None) -> str:
    try:
        field = find_fov(rgb)
    except InputError:
        return "refused"
    if not field.is_scale_known:
        return "no_rim"
    return "right" if truth and np.allclose((field.aspect, field.diameter), truth, rtol=TOLERANCE) else "wrong"


def reduced(path: Path) -> np.ndarray:
    rgb = read_photograph(path).pixels
    return cv2.resize(rgb, None, None, *[min(1, 1000 / max(rgb.shape))] * 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("photographs", type=Path, nargs="+")
    paths = parser.parse_args().photographs
    counts, other = defaultdict[str, Counter[str]](Counter), reduced(paths[-1])
    for rgb in map(reduced, paths):
        for name, pixels, truth in copies(rgb, other):
            counts[name][outcome(pixels, truth)] += 1
        other = rgb
    rows = [[name, *(str(found[one]) for one in OUTCOMES)] for name, found in counts.items()]
    for row in [["copy", *OUTCOMES], ["---"] * 5, *rows]:
        print("|", " | ".join(row), "|")


if __name__ == "__main__":
    main()
