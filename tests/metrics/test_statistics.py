import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from retina_monai.metrics import bootstrap_intervals, paired_test


def interval(counts, subjects):
    return bootstrap_intervals(lambda sums: {"ratio": sums[..., 0] / sums[..., 1]}, counts, subjects)["ratio"]


def test_interval_is_scipys_and_a_second_eye_like_the_first_does_not_narrow_it():
    counts = np.random.default_rng(0).uniform([50, 100], [100, 200], (30, 2))
    names = list(map(str, range(30)))
    theirs = stats.bootstrap(
        counts.T,
        lambda hits, total, axis: hits.sum(axis) / total.sum(axis),
        paired=True,
        method="percentile",
        random_state=0,
    ).confidence_interval
    assert interval(counts, names) == pytest.approx(theirs, abs=0.04 * np.ptp(theirs))
    assert interval(np.tile(counts, (2, 1)), names * 2) == pytest.approx(interval(counts, names))


def test_one_subject_has_no_interval():
    assert np.isnan(interval(np.array([[1, 2], [1, 3]]), ["a", "a"])).all()


@given(st.integers(0, 1000), st.integers(2, 20))
def test_paired_test_is_scipys(seed, people):
    first, second = np.random.default_rng(seed).random((2, 2, people))
    subjects = list(map(str, range(people))) * 2
    for ours, theirs in (
        (paired_test(first.ravel(), second.ravel()), stats.ttest_rel(first.ravel(), second.ravel())),
        (paired_test(first.ravel(), second.ravel(), subjects), stats.ttest_rel(first.mean(0), second.mean(0))),
    ):
        assert (ours["t"], ours["p"], ours["n"]) == pytest.approx((theirs.statistic, theirs.pvalue, theirs.df + 1))


@pytest.mark.parametrize(("values", "n"), [([0.5, 0.7], 2), ([0.5, np.nan], 1), ([np.nan, np.nan], 0)])
def test_no_p_without_differences_that_vary(values, n):
    found = paired_test(np.array(values), np.array(values), ["a", "b"])
    assert found["n"] == n
    assert np.isnan(found["p"])
