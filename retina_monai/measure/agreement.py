"""How well two sets of measurements of the same eyes agree."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Agreement:
    """Bland and Altman's bias and 95% limits, and ICC(2,1), over `n` pairs; None where the pairs don't define one."""

    n: int
    bias: float | None = None
    lower_limit: float | None = None
    upper_limit: float | None = None
    icc: float | None = None


def agreement(measured: Iterable[float | None], reference: Iterable[float | None]) -> Agreement:
    """Compare paired values as `measured - reference`, leaving out the pairs in which either is missing."""
    pairs = np.array(list(zip(measured, reference, strict=True)), dtype=float).reshape(-1, 2)
    pairs = pairs[np.isfinite(pairs).all(axis=1)]
    if not len(pairs):
        return Agreement(0)
    differences = pairs[:, 0] - pairs[:, 1]
    bias = float(differences.mean())
    if len(pairs) == 1:
        return Agreement(1, bias)
    margin = 1.96 * float(differences.std(ddof=1))
    return Agreement(len(pairs), bias, bias - margin, bias + margin, _icc(pairs))


def _icc(pairs: np.ndarray) -> float | None:
    """Two-way random effects, absolute agreement, single measurement: unlike a correlation, a shift lowers it."""
    if not np.ptp(pairs, axis=0).any():
        return None
    n = len(pairs)
    differences = pairs[:, 0] - pairs[:, 1]
    between_eyes = pairs.sum(axis=1).var(ddof=1) / 2
    between_raters = n * differences.mean() ** 2 / 2
    residual = differences.var(ddof=1) / 2
    total = between_eyes + residual + 2 * (between_raters - residual) / n
    return float((between_eyes - residual) / total) if total > 0 else None
