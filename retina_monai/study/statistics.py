"""Means and their differences, with 95% intervals. Each value is one participant's."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from retina_monai.core.columns import Row

UPPER = 0.975
WELCH, PAIRED, OVERLAPPING = "Welch's t-test", "paired t-test", "partially overlapping samples t-test"


def describe(values: np.ndarray) -> Row:
    """Of the values that are known."""
    values = values[np.isfinite(values)]
    n = len(values)
    found: Row = dict.fromkeys(("mean", "sd", "ci_low", "ci_high", "median", "q1", "q3"))
    if n:
        mean, (q1, median, q3) = float(values.mean()), np.percentile(values, [25, 50, 75]).tolist()
        found |= {"mean": mean, "median": median, "q1": q1, "q3": q3}
    if n > 1:
        sd = float(values.std(ddof=1))
        reach = float(stdtrit(n - 1, UPPER)) * sd / n**0.5
        found |= {"sd": sd, "ci_low": mean - reach, "ci_high": mean + reach}
    return {"n": n} | found


@dataclass(frozen=True)
class Difference:
    n: int
    n_reference: int
    n_both: int
    difference: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    test: str | None = None
    df: float | None = None
    p: float | None = None
    note: str | None = None  # why there is no test


def compare(first: np.ndarray, reference: np.ndarray) -> Difference:
    """The mean of `first` less that of `reference`. Both have a place for every participant, with NaN for the absent.

    This is the partially overlapping samples t-test for unequal variances (Derrick, Russ, Toher and White 2017). It
    is Welch's test where nobody is in both groups, and the paired test where everybody is.
    """
    in_first, in_reference = np.isfinite(first), np.isfinite(reference)
    in_both = in_first & in_reference
    a, b = first[in_first], reference[in_reference]
    counts = len(a), len(b), (pairs := int(in_both.sum()))
    difference = float(a.mean() - b.mean()) if len(a) and len(b) else None
    if difference is None or min(len(a), len(b)) < 2:
        return Difference(*counts, difference, note="a group has fewer than two values")
    va, vb = a.var(ddof=1) / len(a), b.var(ddof=1) / len(b)
    shared = pairs * _correlation(first[in_both], reference[in_both]) * np.sqrt(va * vb / (len(a) * len(b)))
    variance = va + vb - 2 * shared
    if variance <= 1e-12 * (va + vb) or not (np.ptp(a) or np.ptp(b)):
        return Difference(*counts, difference, note="the values do not vary")
    welch_df = (va + vb) ** 2 / (va**2 / (len(a) - 1) + vb**2 / (len(b) - 1))
    unpaired = 1 - 2 * pairs / (len(a) + len(b))
    df, error = float(unpaired * welch_df + (1 - unpaired) * (pairs - 1)), float(np.sqrt(variance))
    reach, p = float(stdtrit(df, UPPER)) * error, float(2 * stdtr(df, -abs(difference) / error))
    test = WELCH if not pairs else OVERLAPPING if unpaired else PAIRED
    return Difference(*counts, difference, difference - reach, difference + reach, test, df, p)


def _correlation(a: np.ndarray, b: np.ndarray) -> float:
    return float(np.corrcoef(a, b)[0, 1]) if len(a) > 1 and np.ptp(a) and np.ptp(b) else 0


def holm(ps: list[float]) -> list[float]:
    """Adjusted so that the chance of any false finding among them all is the nominal one."""
    order, adjusted = np.argsort(ps), np.empty(len(ps))
    adjusted[order] = np.maximum.accumulate(np.array(ps)[order] * np.arange(len(ps), 0, -1))
    return np.minimum(adjusted, 1).tolist()
