import statistics

import numpy as np
import pytest

from retina_monai.measure import Agreement, agreement


def icc_by_anova(table):
    n, k = table.shape
    rows = k * ((table.mean(axis=1) - table.mean()) ** 2).sum()
    columns = n * ((table.mean(axis=0) - table.mean()) ** 2).sum()
    error = (((table - table.mean()) ** 2).sum() - rows - columns) / ((n - 1) * (k - 1))
    rows, columns = rows / (n - 1), columns / (k - 1)
    return (rows - error) / (rows + (k - 1) * error + k * (columns - error) / n)


@pytest.mark.parametrize("n", [3, 8, 100])
def test_matches_a_two_way_anova(n):
    rng = np.random.default_rng(n)
    reference = rng.normal(10, 2, n)
    measured = 0.9 * reference + rng.normal(2, 1, n)
    differences = statistics.NormalDist.from_samples(measured - reference)
    result = agreement(measured, reference)
    assert result.icc == pytest.approx(icc_by_anova(np.column_stack([measured, reference])))
    assert result.bias == pytest.approx(differences.mean)
    assert result.lower_limit == pytest.approx(differences.inv_cdf(0.025), abs=1e-3)
    assert result.upper_limit == pytest.approx(differences.inv_cdf(0.975), abs=1e-3)


def test_a_shift_lowers_the_icc_of_perfectly_correlated_values():
    assert agreement([1, 2, 3], [1, 2, 3]) == Agreement(3, 0, 0, 0, 1)
    assert agreement([3, 4, 5], [1, 2, 3]) == Agreement(3, 2, 2, 2, pytest.approx(1 / 3))


def test_incomplete_pairs_are_left_out():
    assert agreement([1, None, 4, 9, 7], [2, 5, 3, float("nan"), 9]) == agreement([1, 4, 7], [2, 3, 9])


def test_what_the_pairs_do_not_define_is_none():
    assert agreement([], []) == agreement([None], [1]) == Agreement(0)
    assert agreement([3], [1]) == Agreement(1, 2)
    assert agreement([0.1] * 3, [0.1] * 3).icc is None


def test_unequal_lengths_are_refused():
    with pytest.raises(ValueError, match="shorter"):
        agreement([1, 2], [1])
