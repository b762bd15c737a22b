import numpy as np
import pytest
import statsmodels.api as sm
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.weightstats import DescrStatsW

from retina_monai.study.statistics import OVERLAPPING, PAIRED, compare, holm
from tests.study.cohorts import analysed, messy_cohort


def two_samples(random, only_first, both, only_second, spread):
    a, b = random.multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], only_first + both + only_second).T
    a[only_first + both :] = b[:only_first] = np.nan
    return a, spread * b


def test_the_same_participants_twice_get_the_paired_test():
    a, b = two_samples(np.random.default_rng(0), 0, 12, 0, spread=2)
    found, truth = compare(a, b), DescrStatsW(a - b)
    assert found.test == PAIRED
    assert (found.p, found.df) == pytest.approx(truth.ttest_mean()[1:])
    assert (found.ci_low, found.ci_high) == pytest.approx(truth.tconfint_mean())


def test_overlapping_groups_agree_with_a_regression_clustered_by_participant():
    a, b = two_samples(np.random.default_rng(0), 500, 1500, 800, spread=1.5)
    values, is_first, person = np.r_[a, b], np.repeat([1, 0], len(a)), np.tile(np.arange(len(a)), 2)
    known = np.isfinite(values)
    model = sm.OLS(values[known], sm.add_constant(is_first[known]))
    truth, found = model.fit(cov_type="cluster", cov_kwds={"groups": person[known]}), compare(a, b)
    assert found.test == OVERLAPPING
    assert found.difference == pytest.approx(truth.params[1])
    assert found.ci_high - found.ci_low == pytest.approx(np.ptp(truth.conf_int()[1]), rel=0.02)


@pytest.mark.parametrize("sizes", [(8, 0, 30), (10, 10, 10), (5, 25, 0), (20, 1, 20)])
def test_one_in_twenty_true_nulls_is_rejected_however_the_groups_overlap(sizes):
    random = np.random.default_rng(1)
    ps = [compare(*two_samples(random, *sizes, spread=1.5)).p for _ in range(1500)]
    assert 0.035 < np.mean(np.less(ps, 0.05)) < 0.065


@pytest.mark.parametrize("shuffled", ["people", "eyes"])
def test_one_in_twenty_tests_of_shuffled_groups_is_significant_with_both_eyes_in(shuffled):
    random, ps, rows = np.random.default_rng(2), [], messy_cohort(0, people=45)
    for _ in range(150):
        labels = random.choice(["a", "b", "c"], (45, 2)).tolist()
        for row in rows:
            row["group"] = labels[int(row["subject"])][shuffled == "eyes" and row["eye"] == "left"]
        ps += [row["p"] for row in analysed(rows, by="group").differences]
    assert len(ps) == 1350
    assert 0.03 < np.mean(np.less(ps, 0.05)) < 0.07


def test_holm_agrees_with_statsmodels():
    ps = [0.04, 0.001, 0.9, 0.04, 0.011, 0.01, 0.3]
    assert holm(ps) == pytest.approx(multipletests(ps, method="holm")[1])


@pytest.mark.parametrize(
    ("a", "b"),
    [([0.1] * 3 + [None] * 3, [None] * 3 + [0.2] * 3), ([1.1, 2.3, 3.7], [2.1, 3.3, 4.7]), ([1, None], [2, 3])],
)
def test_what_cannot_be_tested_has_a_reason_and_no_p(a, b):
    found = compare(np.array(a, float), np.array(b, float))
    assert found.difference < 0 and found.p is None and found.ci_low is None and found.note
