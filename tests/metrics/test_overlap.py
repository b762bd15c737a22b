import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from retina_monai.metrics import Traced, count_overlap, overlap_figures

pytestmark = pytest.mark.filterwarnings("ignore:::sklearn")
SHARES = [0, 0.1, 0.6, 1]


def figures(found, truth, region=None):
    return overlap_figures(count_overlap(Traced.of(found), Traced.of(truth), region))


def by_sklearn(found, truth, weights=None):
    """Where a ratio is 0/0, scikit-learn gives Jaccard and MCC as 0, and we as undefined."""
    given, undefined = {"sample_weight": weights}, {"sample_weight": weights, "zero_division": np.nan}
    is_constant = len(set(found)) == 1 or len(set(truth)) == 1
    return {
        "dice": metrics.f1_score(truth, found, **undefined),
        "accuracy": metrics.accuracy_score(truth, found, **given),
        "sensitivity": metrics.recall_score(truth, found, **undefined),
        "specificity": metrics.recall_score(~truth, ~found, **undefined),
        "precision": metrics.precision_score(truth, found, **undefined),
        "iou": metrics.jaccard_score(truth, found, **given) if (truth | found).any() else np.nan,
        "mcc": np.nan if is_constant else metrics.matthews_corrcoef(truth, found, **given),
        "kappa": metrics.cohen_kappa_score(truth, found, labels=[False, True], **given),
    }


@pytest.mark.parametrize("marked", SHARES)
@pytest.mark.parametrize("true", SHARES)
def test_agrees_with_sklearn_from_empty_to_full(marked, true):
    found, truth, region = np.random.default_rng(0).random((3, 20, 30)) < np.reshape([marked, true, 0.7], (3, 1, 1))
    for where, chosen in ((region, region), (None, np.ones_like(region))):
        ours, theirs = figures(found, truth, where), by_sklearn(found[chosen], truth[chosen])
        assert {name: ours[name] for name in theirs} == pytest.approx(theirs, nan_ok=True)


def test_counts_of_a_whole_cohort_do_not_overflow():
    counts = np.array([3, 1, 2, 40, 1, 1, 1, 1]) * 10**10
    theirs = by_sklearn(np.array([1, 1, 0, 0], bool), np.array([1, 0, 1, 0], bool), counts[:4] / 10**10)
    assert {name: overlap_figures(counts)[name] for name in theirs} == pytest.approx(theirs)


def test_cldice_ignores_width_but_not_a_missed_vessel():
    truth, wide, one_of_two, empty = np.zeros((4, 40, 100), bool)
    truth[[10, 30], 10:90] = one_of_two[10, 10:90] = wide[8:13, 8:92] = wide[28:33, 8:92] = True
    assert figures(wide, truth)["dice"] < 0.4
    assert figures(wide, truth)["cldice"] > 0.97
    assert figures(one_of_two, truth)["cldice"] == pytest.approx(2 / 3)
    assert figures(one_of_two, truth, np.indices(truth.shape)[0] < 20)["cldice"] == 1
    assert figures(empty, truth)["cldice"] == figures(truth, empty)["cldice"] == 0
    assert np.isnan(figures(empty, empty)["cldice"])


@given(st.integers(0, 1000))
def test_counts_of_a_region_and_the_rest_add_up(seed):
    *masks, region = np.random.default_rng(seed).random((3, 16, 16)) < 0.4
    traced = [Traced.of(mask) for mask in masks]
    assert (count_overlap(*traced, region) + count_overlap(*traced, ~region) == count_overlap(*traced)).all()
