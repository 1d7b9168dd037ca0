"""Which test is chosen, and the pieces that make the resampled ones."""

import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import curvecheck as cc
from curvecheck.significance.means.jackknife_and_shrinkage import _shrinkage
from curvecheck.significance.resampling import draws


def normal_scores(rng, n, d):
    """Normal columns with no skew at all."""
    return rng.permuted(np.tile(stats.norm.ppf((np.arange(n) + 0.5) / n), (d, 1)), axis=1).T


@pytest.mark.parametrize(
    ("sizes", "d", "reason"),
    [
        ((12, 12), 2, None),
        ((30, 90), 2, None),
        ((9, 40), 2, "a group is small"),
        ((10, 10), 8, "too few rows for the columns"),
        ((40, 40), 8, None),
    ],
)
def test_the_formula_gives_way_to_resampling_for_a_stated_reason(rng, sizes, d, reason):
    result = cc.compare(*(normal_scores(rng, n, d) for n in sizes))
    assert (result.df is None) == bool(reason)
    assert (reason or "Krishnamoorthy") in result.method


@pytest.mark.parametrize(
    ("n", "shape", "resamples"), [(60, 2, True), (4000, 2, False), (1500, 100, False)]
)
def test_skew_matters_only_where_it_is_large_beside_the_rows(rng, n, shape, resamples):
    assert (cc.mean_test(rng.gamma(shape, size=(n, 2)), shape).df is None) == resamples


def test_normal_rows_are_seldom_taken_for_skewed(rng):
    results = [cc.mean_test(rows, 0, n_resamples=19) for rows in rng.normal(size=(150, 25, 3))]
    assert 0 < np.mean([result.df is None for result in results]) < 0.1


def test_a_small_skewed_group_keeps_the_level_that_the_formula_loses(rng):
    tables = rng.lognormal(size=(100, 47, 3))
    default, formula = (
        np.mean([cc.compare(x[:7], x[7:], **options).pvalue <= 0.05 for x in tables])
        for options in ({"n_resamples": 99}, {"method": "parametric"})
    )
    assert default < 0.09 < formula


def test_signs_are_flipped_only_if_there_are_enough_patterns_to_reach_alpha(rng):
    flipped = [cc.mean_test(rng.normal(size=(n, 9)), 0).df is None for n in (5, 6)]
    assert flipped == [False, True]


def test_a_stated_method_keeps_t_squared_with_few_rows(rng):
    a, b = rng.normal(size=(2, 7, 5))
    gap = a.mean(axis=0) - b.mean(axis=0)
    expected = gap @ np.linalg.solve((np.cov(a.T) + np.cov(b.T)) / 7, gap)
    assert cc.compare(a, b, method="parametric").statistic == pytest.approx(expected)


def test_a_large_table_gets_fewer_resamples(rng):
    small, large = (cc.mean_test(rng.lognormal(size=(n, 24)), 1) for n in (100, 3000))
    assert "9,999 resamples" in small.method
    assert "(999 resamples" in large.method


@pytest.mark.parametrize("correlation", [0.15, 0.6])
def test_shrinkage_is_the_share_of_squared_correlations_that_is_noise(rng, correlation):
    cov = correlation + (1 - correlation) * np.eye(6)
    tables = stats.zscore(rng.multivariate_normal(np.zeros(6), cov, (400, 80)), axis=1) / 80**0.5
    matrices = tables.mT @ tables
    pairs = matrices[:, *np.triu_indices(6, 1)]
    found = [_shrinkage(*both) for both in zip(tables, matrices, strict=True)]
    assert np.median(found) == pytest.approx(pairs.var() / (pairs**2).mean(), rel=0.15)


def drawn(source, rng):
    return np.vstack(source.map(lambda batch, _: batch, 2**16, rng))


@pytest.mark.parametrize(("sizes", "count"), [((3, 3), 10), ((2, 2, 3), 105), ((2, 5), 21)])
def test_small_problems_list_each_other_partition_once(rng, sizes, count):
    observed = np.repeat(np.arange(len(sizes)), sizes)
    every = [observed, *drawn(draws.relabellings(sizes, 999, rng), rng)]
    assert len(every) == len({tuple(pd.factorize(labels)[0]) for labels in every}) == count


def test_random_draws_are_as_many_as_asked_and_even(rng):
    labels = drawn(draws.relabellings([10, 30], 999, rng), rng)
    signs = drawn(draws.sign_flips(40, 999, rng), rng)
    counts = drawn(draws.bootstrap_counts([10, 30], 999), rng)
    assert labels.shape == signs.shape == counts.shape == (999, 40)
    assert_allclose(labels.mean(axis=0), 0.75, atol=0.06)
    assert_allclose(signs.mean(axis=0), 0, atol=0.13)
    assert_allclose(counts.mean(axis=0), 1, atol=0.13)
    assert (counts[:, :10].sum(axis=1) == 10).all()


def test_one_huge_cell_does_not_hide_a_difference_in_the_other_columns(rng):
    a, b = rng.normal(1, 1, (10, 10)), rng.normal(size=(30, 10))
    a[0, 0] = 500
    assert cc.compare(a, b, n_resamples=999).pvalue < 0.01


def test_cells_too_small_for_a_covariance_are_pooled(rng):
    table = pd.DataFrame(
        itertools.product("ab", range(12), range(2)), columns=["arm", "block", "i"]
    )
    table["y"] = rng.normal(size=48) * np.where(table["arm"] == "a", 1, 1000)
    result = cc.compare(table, by="arm", adjust=["C(block)"], columns=["y"], method="parametric")
    assert 15 < result.df[1] <= 23  # the wide arm has 24 rows


@pytest.mark.parametrize(("sizes", "guarded"), [((20, 22), False), ((12, 30), True)])
def test_unequal_groups_add_a_wild_bootstrap_to_the_permutations(rng, sizes, guarded):
    method = cc.compare(*(rng.lognormal(0, 1.5, (n, 3)) for n in sizes)).method
    assert "permutation" in method
    assert ("wild bootstrap" in method) == ("whichever is less sure" in method) == guarded


def test_a_stated_method_gets_all_its_resamples(rng):
    result = cc.mean_test(rng.normal(size=(3000, 24)), 0, method="permutation")
    assert "9,999 resamples" in result.method
