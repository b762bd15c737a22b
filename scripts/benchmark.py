"""Files in to masks out, as a user runs it.

    benchmark.py speed [--also OPTIONS]... [--peer NAME='COMMAND {images} {out}']... [--photographs FOLDER...]
    benchmark.py scale [--counts 300 3000]

`speed` gives seconds an image, as the slope between a short and a long run, and the time for one image from a cold
start. Each folder of photographs is one size; by default they are a sample photograph at 1 and 8 megapixels.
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

import cv2
import numpy as np
import skimage.data

from retina_monai.io.files import find_images

OURS = f"{shlex.quote(sys.executable)} -m retina_monai segment {{images}} --out {{out}}"
SAMPLE_SIDES = {"1 MP": 1000, "8 MP": 2830}
SHORT = 2


def sample(folder: Path, side: int) -> list[Path]:
    pixels = cv2.resize(skimage.data.retina()[..., ::-1], (side, side), interpolation=cv2.INTER_CUBIC)
    cv2.imwrite(str(folder / f"{side}.jpg"), pixels)
    return [folder / f"{side}.jpg"]


def run(command: str, photographs: list[Path], count: int) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    with tempfile.TemporaryDirectory() as scratch:
        images, out = Path(scratch, "images"), Path(scratch, "out")
        images.mkdir()
        for number, path in zip(range(count), itertools.cycle(photographs)):
            shutil.copy(path, images / f"{number:05}{path.suffix}")
        words = [word.format(images=images, out=out) for word in shlex.split(command)]
        start = time.perf_counter()
        process = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status or len(list(out.glob("*.png"))) < count:
            sys.exit(f"This did not write a mask for every image: {command}")
    return seconds, usage.ru_maxrss / 1000


def speed(commands: dict[str, str], sizes: dict[str, list[Path]], long: int, repeats: int) -> None:
    print("| photographs | tool | seconds an image | over ours | cold start, seconds | peak memory, MB |")
    print("| --- " * 6 + "|")
    for size, photographs in sizes.items():
        slopes = {}
        for name, command in commands.items():
            count = long if name.startswith("ours") else max(3 * SHORT, long // 8)
            cold, short, whole = (
                np.median([run(command, photographs, images) for _ in range(repeats)], axis=0)
                for images in (1, SHORT, count)
            )
            slopes[name] = (whole[0] - short[0]) / (count - SHORT)
            figures = f"{slopes[name]:.3f} | {slopes[name] / slopes['ours']:.2f} | {cold[0]:.1f} | {whole[1]:.0f}"
            print(f"| {size} | {name} | {figures} |", flush=True)


def scale(command: str, photographs: list[Path], counts: list[int]) -> None:
    print("| images | seconds | peak memory, MB |\n| --- | --- | --- |")
    for count in counts:
        print("| {} | {:.0f} | {:.0f} |".format(count, *run(command, photographs, count)), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["speed", "scale"])
    parser.add_argument("--ours", default=OURS)
    parser.add_argument("--peer", action="append", default=[])
    parser.add_argument("--also", action="append", default=[], help="time ours with these too: 'anatomy measure'")
    parser.add_argument("--photographs", nargs="+", type=Path, default=[])
    parser.add_argument("--long", type=int, default=80, help="images in our long run; a peer gets an eighth")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--counts", nargs="+", type=int, default=[300, 3000])
    arguments = parser.parse_args()
    options = ["".join(f" --{name}" for name in names.split()) for names in ("", *arguments.also)]
    commands = {f"ours{words}": arguments.ours + words for words in options}
    commands |= dict(peer.split("=", 1) for peer in arguments.peer)
    with tempfile.TemporaryDirectory() as scratch:
        sizes = {folder.name: list(find_images(folder)) for folder in arguments.photographs}
        sizes = sizes or {name: sample(Path(scratch), side) for name, side in SAMPLE_SIDES.items()}
        if arguments.what == "speed":
            speed(commands, sizes, arguments.long, arguments.repeats)
        else:
            scale(arguments.ours, next(iter(sizes.values())), arguments.counts)


if __name__ == "__main__":
    main()
