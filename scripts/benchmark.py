"""Files in to masks out, as a user runs it.

    benchmark.py speed [--interfaces] [--also OPTIONS]... [--peer NAME='COMMAND {images} {out}']...
    benchmark.py scale [--counts 300 3000]

`speed` gives seconds an image, as the slope between a short and a long run, and the time for one image from a cold
start. Each folder of `--photographs` is one size; by default they are a sample photograph at 1 and 8 megapixels.
`scale` gives the time and the peak memory of whole cohorts.
"""

import argparse
import itertools
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import skimage.data

from retina_monai.bundle.locate import SHIPPED
from retina_monai.io.files import find_images

PYTHON = shlex.quote(sys.executable)
OURS = f"{PYTHON} -m retina_monai segment {{images}} --out {{out}}"
CALL = f"{PYTHON} -c 'import glob, sys, retina_monai; _, images, out = sys.argv\n%s' {{images}} {{out}}"
INTERFACES = {
    "bundle command": f"{PYTHON} -m monai.bundle run inference --dataset_dir {{images}} --output_dir {{out}} "
    f"--config_file {shlex.quote(str(SHIPPED / 'vessel_lite/configs/inference.json'))}",
    "Python, segment_cohort": CALL % "retina_monai.segment_cohort(images, out)",
    "Python, a loop over segment": CALL % 'for path in glob.glob(images + "/*"): retina_monai.segment(path).save(out)',
}
SAMPLE_SIDES = {"1 MP": 1000, "8 MP": 2830}
SHORT = 2


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float


def cost_of(words: list[str]) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: {shlex.join(words)}")
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000)


def sample(folder: Path, side: int) -> list[Path]:
    pixels = cv2.resize(skimage.data.retina()[..., ::-1], (side, side), interpolation=cv2.INTER_CUBIC)
    cv2.imwrite(str(folder / f"{side}.jpg"), pixels)
    return [folder / f"{side}.jpg"]


def run(command: str, photographs: list[Path], count: int, repeats: int = 1) -> Cost:
    """The median of the repeats."""
    costs = []
    with tempfile.TemporaryDirectory() as scratch:
        (images := Path(scratch, "images")).mkdir()
        for number, path in zip(range(count), itertools.cycle(photographs)):
            shutil.copy(path, images / f"{number:05}{path.suffix}")
        for out in (Path(scratch, f"out{number}") for number in range(repeats)):
            costs.append(cost_of([word.format(images=images, out=out) for word in shlex.split(command)]))
            if len(list(out.glob("*.png"))) < count:
                sys.exit(f"This did not write a mask for every image: {command}")
    return Cost(*np.median(costs, axis=0))


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def speed(ours: dict[str, str], peers: dict[str, str], sizes: dict[str, list[Path]], long: int, repeats: int) -> None:
    titles = ["photographs", "tool", "s an image", "CPU s an image", *(f"times as fast as {name}" for name in peers)]
    print_row(*titles, "cold start, s", "peak memory, MB")
    print_row(*["---"] * (len(titles) + 2))
    for place, (size, photographs) in enumerate(sizes.items()):
        slopes = {}
        for name, command in (peers | ours).items():
            count = SHORT + max(4, len(photographs)) if name in peers else long
            cold = "" if place else f"{run(command, photographs, 1, repeats).seconds:.1f}"
            short, whole = (run(command, photographs, images, repeats) for images in (SHORT, count))
            slopes[name], cpu, _ = np.subtract(whole, short) / (count - SHORT)
            ratios = ["" if name in peers else f"{slopes[peer] / slopes[name]:.1f}" for peer in peers]
            print_row(size, name, f"{slopes[name]:.3f}", f"{cpu:.3f}", *ratios, cold, f"{whole.peak_mb:.0f}")


def scale(command: str, photographs: list[Path], counts: list[int]) -> None:
    print("| images | seconds | CPU seconds | peak memory, MB |\n| --- | --- | --- | --- |")
    for count in counts:
        print_row(*(f"{figure:.0f}" for figure in (count, *run(command, photographs, count))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["speed", "scale"])
    parser.add_argument("--ours", default=OURS)
    parser.add_argument("--interfaces", action="store_true", help="time the bundle command and the Python calls too")
    parser.add_argument("--also", action="append", default=[], help="time ours with these too: 'anatomy measure'")
    parser.add_argument("--other", action="append", default=[], help="NAME=COMMAND, timed as ours is: another release")
    parser.add_argument("--peer", action="append", default=[], help="its long run adds each photograph once")
    parser.add_argument("--photographs", nargs="+", type=Path, default=[])
    parser.add_argument("--long", type=int, default=82, help="images in our long run")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--counts", nargs="+", type=int, default=[300, 3000])
    arguments = parser.parse_args()
    options = ["".join(f" --{name}" for name in names.split()) for names in ("", *arguments.also)]
    ours = {f"segment{words}": arguments.ours + words for words in options}
    others, peers = (dict(word.split("=", 1) for word in words) for words in (arguments.other, arguments.peer))
    ours |= (INTERFACES if arguments.interfaces else {}) | others
    with tempfile.TemporaryDirectory() as scratch:
        sizes = {folder.name: list(find_images(folder)) for folder in arguments.photographs}
        sizes = sizes or {name: sample(Path(scratch), side) for name, side in SAMPLE_SIDES.items()}
        if arguments.what == "speed":
            speed(ours, peers, sizes, arguments.long, arguments.repeats)
        else:
            scale(arguments.ours, next(iter(sizes.values())), arguments.counts)


if __name__ == "__main__":
    main()
