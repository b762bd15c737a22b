"""Evaluation's memory on a labelled set, and its metrics' speed beside scikit-learn's.

    python scripts/benchmark_metrics.py HRF [--timed_images 2] [--cores 64]

The probability maps are the labels, blurred and with noise, so that no weights are needed and every 16-bit level
occurs. `--cores` makes the evaluation share its work as it would on a machine with that many.
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cv2
import numpy as np

from retina_monai.core import threads
from retina_monai.core.case import Case
from retina_monai.datasets import scoring_cases
from retina_monai.evaluation import evaluate
from retina_monai.io.labels import read_mask
from retina_monai.metrics import Traced, count_overlap, count_scores, overlap_figures, ranking_figures

HALF = 2**15


def drawn_scores(label: np.ndarray) -> np.ndarray:
    noise = np.random.default_rng(0).standard_normal([side // 4 for side in label.shape], np.float32)
    logits = 9 * cv2.GaussianBlur(label.astype(np.float32), None, 2) - 5 + 2 * cv2.resize(noise, label.shape[::-1])
    return (65535 / (1 + np.exp(-logits))).astype(np.uint16)


def evaluate_alone(maps: Path, dataset: Path, core_count: int) -> tuple[float, float]:
    """Peak memory in MB and CPU seconds, of a process that does nothing else."""
    threads.usable_cores = lambda: core_count
    evaluate(maps, dataset, maps / "evaluation")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return peak / 1e6, time.process_time()


def measure_memory(dataset: Path, cases: list[Case], core_count: int) -> None:
    # Started before this process grows, since Linux passes the peak on to a child.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool, tempfile.TemporaryDirectory() as maps:
        pool.submit(int).result()
        pixels = 0
        for case in cases:
            scores = drawn_scores(read_mask(case.labels["vessels"]))
            cv2.imwrite(f"{maps}/{case.id}_probability.png", scores)
            pixels += scores.size
        peak, seconds = pool.submit(evaluate_alone, Path(maps), dataset, core_count).result()
    print(f"{len(cases)} images, {pixels / 1e6:.0f} MP, {core_count} cores: {peak:.0f} MB, {seconds:.0f} s CPU")


def ours(labels: list[np.ndarray], maps: list[np.ndarray]) -> dict[str, np.ndarray]:
    """With clDice, which scikit-learn does not have."""
    pairs = list(zip(labels, maps, strict=True))
    overlap = np.sum([count_overlap(Traced.of(scores >= HALF), Traced.of(label)) for label, scores in pairs], axis=0)
    histogram = np.sum([count_scores(scores, label) for label, scores in pairs], axis=0)
    return overlap_figures(overlap) | ranking_figures(histogram)


def compare_speed(cases: list[Case]) -> None:
    from sklearn import metrics  # here, to keep it out of the process whose memory is measured

    labels = [read_mask(case.labels["vessels"]) for case in cases]
    maps = [drawn_scores(label) for label in labels]
    truth, scores = (np.concatenate(arrays, axis=None) for arrays in (labels, maps))
    start = time.process_time()
    figures = ours(labels, maps)
    middle = time.process_time()
    found = scores >= HALF
    theirs = {
        "dice": metrics.f1_score(truth, found),
        "accuracy": metrics.accuracy_score(truth, found),
        "sensitivity": metrics.recall_score(truth, found),
        "specificity": metrics.recall_score(truth, found, pos_label=False),
        "precision": metrics.precision_score(truth, found),
        "iou": metrics.jaccard_score(truth, found),
        "mcc": metrics.matthews_corrcoef(truth, found),
        "kappa": metrics.cohen_kappa_score(truth, found),
        "auc": metrics.roc_auc_score(truth, scores),
        "pr_auc": metrics.average_precision_score(truth, scores),
    }
    our_time, their_time = middle - start, time.process_time() - middle
    print(f"{len(cases)} images, {truth.size / 1e6:.0f} MP: {our_time:.2f} s CPU, scikit-learn {their_time:.1f} s")
    largest = max(abs(figures[name] - value) for name, value in theirs.items())
    print(f"{their_time / our_time:.0f} times as fast; the figures differ by at most {largest:.0e}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--timed_images", type=int, default=2)
    parser.add_argument("--cores", type=int, default=threads.usable_cores())
    options = parser.parse_args()
    cv2.setNumThreads(1)
    cases = scoring_cases(options.dataset)
    measure_memory(options.dataset, cases, options.cores)
    compare_speed(cases[: options.timed_images])


if __name__ == "__main__":
    main()
