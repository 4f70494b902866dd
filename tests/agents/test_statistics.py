import numpy as np
import pytest
from scipy.stats import binomtest

from solitaire_agents._evaluation.statistics import deal_margins, exact_paired_p
from solitaire_env._plumbing.intervals import paired_counts, paired_interval, wilson_interval


@pytest.mark.parametrize(("won", "played"), [(0, 1), (0, 100), (1, 100), (81, 263), (819, 1000), (50, 50)])
def test_the_margins_of_wins_and_losses_are_wilsons(won, played):
    assert won / played + deal_margins(np.arange(played) < won) == pytest.approx(wilson_interval(won, played))


@pytest.mark.parametrize(("first_only", "second_only"), [(0, 1), (12, 2), (5, 5), (0, 40), (480, 520)])
def test_the_exact_test_agrees_with_scipy(first_only, second_only):
    expected = binomtest(first_only, first_only + second_only).pvalue
    assert exact_paired_p(first_only, second_only) == pytest.approx(expected)


def test_deals_are_counted_by_who_won_them():
    first, second = np.repeat([[False, True, False, True], [False, False, True, True]], [4, 2, 3, 1], axis=1)
    assert paired_counts(first, second) == [1, 2, 3, 4]
    assert paired_counts(first[:4], second[:4]) == [0, 0, 0, 4]


def test_agents_that_never_differ_have_no_difference():
    low, high = paired_interval(30, 0, 0, 70)
    assert exact_paired_p(0, 0) == 1 and low < 0 < high


@pytest.mark.parametrize("shares", [(0.3, 0.1, 0.05, 0.55), (0.9, 0.06, 0.02, 0.02), (0.0, 0.3, 0.02, 0.68)])
def test_the_paired_interval_covers_the_true_difference_95_times_in_100(shares):
    tables = np.random.default_rng(0).multinomial(200, shares, 4000).tolist()
    covered = [low <= shares[1] - shares[2] <= high for low, high in (paired_interval(*table) for table in tables)]
    assert 0.935 < np.mean(covered) < 0.975
