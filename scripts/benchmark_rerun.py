"""A rerun that has nothing to do, on a large result folder:  benchmark_rerun.py FOLDER [--rows 100000] [--all]

The first run would take hours, so the models and the measuring run once, and every row gets that result. The folder is
kept, and made only if it is missing. `--all` adds `--anatomy --measure`, whose rows are the widest.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import cv2
import skimage.data

from retina_monai import cli
from retina_monai.inference import Anatomist, Segmenter
from retina_monai.workflows import steps

SIDE_PX = 300


def once(owner: Any, name: str) -> Any:
    function: Callable[..., Any] = getattr(owner, name)
    results: list[Any] = []

    def first(*arguments: Any, **options: Any) -> Any:
        if not results:
            results.append(function(*arguments, **options))
        return results[0]

    return mock.patch.object(owner, name, first)


def fill(folder: Path, rows: int, is_wide: bool) -> None:
    pixels = cv2.resize(skimage.data.retina()[..., ::-1], (SIDE_PX, SIDE_PX), interpolation=cv2.INTER_AREA)
    data = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 70])[1].tobytes()
    for number in range(rows):
        path = folder / f"photographs/{number // 1000:03}/{number:06}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    with once(Segmenter, "__call__"), once(Anatomist, "__call__"), once(steps, "measure_eye"):
        cli.segment(str(folder / "photographs"), out=str(folder / "results"), anatomy=is_wide, measure=is_wide)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--all", action="store_true")
    arguments = parser.parse_args()
    if not arguments.folder.exists():
        fill(arguments.folder, arguments.rows, arguments.all)
    command = [sys.executable, "-m", "retina_monai", "segment", "photographs", "--out", "results"]
    start = time.perf_counter()
    process = subprocess.Popen(command + ["--anatomy", "--measure"] * arguments.all, cwd=arguments.folder)
    _, _, usage = os.wait4(process.pid, 0)
    seconds, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    print(f"{seconds:.1f} s, of which {cpu:.1f} s on the CPU, and {usage.ru_maxrss / 1000:.0f} MB at the peak")


if __name__ == "__main__":
    main()
