import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from retina_monai.metrics import coarsen, count_scores, curves, ranking_figures


def scored(seed, levels=2**16):
    random = np.random.default_rng(seed)
    truth, region = random.random((40, 50)) < 0.2, random.random((40, 50)) < 0.8
    probability = 1 / (1 + np.exp(-random.normal(4 * truth - 3, 3)))
    return (np.rint(probability * (levels - 1)) * (65535 // (levels - 1))).astype(np.uint16), truth, region


@given(st.integers(0, 1000), st.sampled_from([2, 4, 256, 2**16]))
def test_agrees_with_sklearn_whatever_the_ties(seed, levels):
    scores, truth, region = scored(seed, levels)
    assert ranking_figures(count_scores(scores, truth, region)) == pytest.approx(
        {
            "auc": metrics.roc_auc_score(truth[region], scores[region]),
            "pr_auc": metrics.average_precision_score(truth[region], scores[region]),
        },
        abs=1e-12,
    )


def test_curves_are_sklearns():
    scores, truth, _ = scored(0, 256)
    ours = curves(count_scores(scores, truth))
    false, true, _ = metrics.roc_curve(truth.ravel(), scores.ravel(), drop_intermediate=False)
    assert ours["false_positive_rate"] == pytest.approx(false[1:])
    assert ours["sensitivity"] == pytest.approx(true[1:])
    assert ours["precision"] == pytest.approx(metrics.precision_recall_curve(truth.ravel(), scores.ravel())[0][-2::-1])


def test_empty_and_full_labels_and_a_constant_score():
    scores, truth, _ = scored(0)
    empty, full = (ranking_figures(count_scores(scores, np.full_like(truth, value))) for value in (False, True))
    assert np.isnan([empty["auc"], empty["pr_auc"], full["auc"]]).all()
    assert full["pr_auc"] == pytest.approx(1)
    assert ranking_figures(count_scores(0 * scores, truth)) == pytest.approx({"auc": 0.5, "pr_auc": truth.mean()})


def test_counts_stay_exact_past_what_float32_holds():
    shape = (4099, 4099)
    assert count_scores(np.zeros(shape, np.uint16), np.ones(shape, bool))[:, 0].tolist() == [0, 4099**2]


def test_coarse_histograms_give_nearly_the_same_figures_in_a_batch():
    histograms = np.array([count_scores(*scored(seed)) for seed in range(3)])
    for name, rough in ranking_figures(coarsen(histograms)).items():
        assert rough == pytest.approx([ranking_figures(one)[name] for one in histograms], abs=1e-3)
