"""CPU seconds of the commands that follow `segment`, and of MONAI Label:  benchmark_commands.py DATASET...

Each runs on two and on six of a labelled set's test images, which parts its fixed cost from that of an image.
MONAI Label is timed if `scripts/label.sh --help` has made its environment.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import psutil
from benchmark import cost_of, print_row

from retina_monai.core.case import Case
from retina_monai.datasets import scoring_cases
from retina_monai.io.files import split_suffix

LABEL_PYTHON = Path(__file__).absolute().parents[1] / ".venv-label/bin/python"
FEW, MORE = 2, 6
COMMANDS = (
    "segment set/images --out results",
    "evaluate results set --out evaluation",
    "measure set/labels --images set/images --out measured",
    "segment set/images --out results --anatomy --measure",
    "report results",
)


def time_commands(cases: list[Case]) -> list[float]:
    for number, case in enumerate(cases):
        for folder, path in (("set/images", case.image), ("set/labels", case.labels["vessels"])):
            Path(folder).mkdir(parents=True, exist_ok=True)
            shutil.copy(path, f"{folder}/eye{number}{split_suffix(path)[1]}")
    return [cost_of([sys.executable, "-m", "retina_monai", *command.split()]).cpu_seconds for command in COMMANDS]


def time_label(name: str) -> None:
    """The server's own CPU time. A model's first request loads it, and is left out."""
    command = [str(LABEL_PYTHON), "-m", "retina_monai.label", "set/images", "--port", "0"]
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            address = next(line for line in server.stdout if "3D Slicer at" in line).split()[-1]
            start = sum(server.cpu_times()[:2])
            for model in ("vessel_lite", "anatomy"):
                times = []
                for number in range(MORE):
                    build_opener(ProxyHandler({})).open(f"{address}/infer/{model}?image=eye{number}", b"").read()
                    times.append(sum(server.cpu_times()[:2]))
                print_row(name, f"MONAI Label, {model}", f"{start:.1f}", f"{(times[-1] - times[0]) / (MORE - 1):.2f}")
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("datasets", nargs="+", type=Path)
    print("| set | command | fixed, CPU s | an image, CPU s |\n| --- | --- | --- | --- |")
    for dataset in parser.parse_args().datasets:
        cases, seconds = scoring_cases(dataset.absolute()), {}
        for count in (FEW, MORE):
            with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
                seconds[count] = time_commands(cases[:count])
                if count == MORE and LABEL_PYTHON.exists():
                    time_label(dataset.name)
        for command, few, more in zip(COMMANDS, seconds[FEW], seconds[MORE], strict=True):
            slope = (more - few) / (MORE - FEW)
            print_row(dataset.name, f"`{command}`", f"{few - FEW * slope:.1f}", f"{slope:.2f}")


if __name__ == "__main__":
    main()
