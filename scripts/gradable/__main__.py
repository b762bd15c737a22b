"""Fit the judgement behind the `gradable` column, and write retina_monai/imaging/gradability.npz.

    python -m scripts.gradable DATA

DATA holds CHASE_DB1, HRF, FIVES, and the table anatomy.csv with IDRiD's photographs, as for scripts/retrain.sh. Only
photographs that the default vessel weights may learn from are used. Fit again when those weights or the signs change.
"""

import argparse
from pathlib import Path

import numpy as np

from retina_monai.core.threads import progress_bar
from retina_monai.imaging.gradability import WEIGHTS, Weights
from scripts.gradable.examples import Examples
from scripts.gradable.fitting import fit


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rounds", type=int, default=250, help="each damages one photograph in seven ways")
    parser.add_argument("--steps", type=int, default=5000)
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    arguments = parser.parse_args()
    source, examples = Examples(arguments.data), []
    for number in progress_bar("Rounds", range(arguments.rounds)):
        examples += source.damaged(number) + source.good(number) + source.diseased(number) + source.others(number)
        examples += source.lashed(number) if number % 3 == 0 else []
    weights: Weights = fit(examples, arguments.steps)
    np.savez(arguments.out, **weights)


if __name__ == "__main__":
    main()
