import numpy as np
import pytest
from scipy import stats

from cgp_gym.bench.statistics import bootstrap_interval, interquartile_mean, mann_whitney


def test_the_interquartile_mean_ignores_the_outer_quarters():
    assert interquartile_mean([1000, 2, 4, -50]) == 3


def test_an_interval_needs_three_runs():
    assert bootstrap_interval([1, 2]) is None
    # Each extreme is drawn three times with chance 1/27, which is over 2.5%.
    assert bootstrap_interval([1, 2, 6]) == (1, 6)
    assert bootstrap_interval([5, 5, 5]) == (5, 5)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ([5, 6, 7, 8], [1, 2, 3, 4], (0, 2 / 70, 1)),
        ([1, 2, 3, 5], [4, 6, 7, 8], (1, 4 / 70, 1 / 16)),
        ([500] * 4, [9] * 4, (0, 2 / 70, 1)),
        ([500] * 4, [500] * 4, (8, 1, 0.5)),
    ],
)
def test_mann_whitney_is_exact_with_and_without_ties(first, second, expected):
    assert mann_whitney(first, second) == pytest.approx(expected)


def test_ten_against_ten_gives_the_papers_p():
    test = mann_whitney([0, 1, 2, 3, 4, 5, 6, 7, 18, 19], range(8, 18))
    assert (test.u, round(test.p, 3)) == (20, 0.023)


@pytest.mark.parametrize("seed", range(4))
def test_with_ties_it_is_scipys_test_over_all_permutations(seed):
    first, second = np.split(np.random.default_rng(seed).integers(5, size=11), [4 + seed])
    every = stats.mannwhitneyu(first, second, method=stats.PermutationMethod())
    assert mann_whitney(first, second).p == pytest.approx(every.pvalue)


def test_three_against_three_is_too_few_for_a_test():
    assert mann_whitney([1, 2, 3], [4, 5, 6]) is None
