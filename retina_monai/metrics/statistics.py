"""How far a figure can be trusted."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import stdtr

from retina_monai.metrics.overlap import Figures

RESAMPLES, AT_ONCE, SEED = 2000, 100, 0


def sum_by_subject(values: np.ndarray, subjects: Sequence[str]) -> np.ndarray:
    names, places = np.unique(subjects, return_inverse=True)
    sums = np.zeros((len(names), *values.shape[1:]))
    np.add.at(sums, places, values)
    return sums


def bootstrap_intervals(
    figures: Callable[[np.ndarray], Figures], counts: np.ndarray, subjects: Sequence[str]
) -> dict[str, np.ndarray]:
    """95% percentile intervals of pooled figures. `counts` has a row for each image; whole subjects are drawn."""
    sums = sum_by_subject(counts, subjects)
    random, size = np.random.default_rng(SEED), len(sums)
    draws = (random.multinomial(size, np.full(size, 1 / size), AT_ONCE) for _ in range(RESAMPLES // AT_ONCE))
    batches = [figures(np.tensordot(times_drawn, sums, 1)) for times_drawn in draws]
    intervals = {}
    for name in batches[0]:
        values = np.concatenate([batch[name] for batch in batches])
        values = values[np.isfinite(values)]
        intervals[name] = np.percentile(values, [2.5, 97.5]) if size > 1 and len(values) else np.full(2, np.nan)
    return intervals


def paired_test(first: np.ndarray, second: np.ndarray, subjects: Sequence[str] | None = None) -> dict[str, float]:
    """A two-sided t-test of `first - second` where both are defined; with `subjects`, of each subject's mean."""
    differences = first - second
    defined = np.isfinite(differences)
    differences = differences[defined]
    if subjects is not None:
        owners = np.array(subjects)[defined].tolist()
        differences = sum_by_subject(differences, owners) / sum_by_subject(np.ones(len(owners)), owners)
    n = len(differences)
    mean = differences.mean() if n else np.nan
    t = mean / differences.std(ddof=1) * np.sqrt(n) if n and np.ptp(differences) > 1e-12 else np.nan
    return {"n": n, "mean_difference": mean, "t": t, "p": 2 * stdtr(n - 1, -abs(t))}
