"""The normal model of the bulk, against refitting and against known distributions."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from curvecheck.outliers.bulk import growing
from curvecheck.outliers.bulk.chi2_scale import as_chi2
from curvecheck.outliers.bulk.gaussian import Gaussian
from curvecheck.outliers.bulk.skew import straightened
from curvecheck.robust.standardiser import Standardiser

COV = 0.6 + 0.4 * np.eye(4)


def plain_fit(z):
    (n, d), cov = z.shape, np.cov(z.T)
    return Gaussian(z.mean(axis=0), np.diag(cov), np.linalg.inv(cov), n, 0, d, n - 1, 1 + 1 / n)


def squared(gap, cov):
    return gap @ np.linalg.solve(cov, gap)


def test_a_fitted_rows_distances_are_those_from_a_fit_without_it(rng):
    z = rng.multivariate_normal(np.ones(4), COV, 15)
    own = plain_fit(z).distances(z, np.ones(15, bool))
    refitted = [plain_fit(np.delete(z, i, axis=0)).distances(z[[i]]) for i in range(15)]
    assert_allclose(own.whole, [each.whole[0] for each in refitted])
    assert np.median(own.cell / [each.cell[0] for each in refitted]) == pytest.approx(1)


def test_a_row_with_gaps_is_judged_by_the_marginal_of_its_cells(rng):
    model, row = plain_fit(rng.multivariate_normal(np.ones(4), COV, 30)), np.array([3, 0, -1, 2.0])
    cov, gap = np.linalg.inv(model.precision), row - model.center
    for kept in ([0, 1, 2, 3], [0, 2, 3], [1, 3]):
        whole = squared(gap[kept], cov[np.ix_(kept, kept)])
        fewer = itertools.combinations(kept, len(kept) - 1)
        least = min(squared(gap[[*rest]], cov[np.ix_(rest, rest)]) for rest in fewer)
        found = model.distances(np.where(np.isin(range(4), kept), row, np.nan)[None])
        assert_allclose([found.whole[0], found.cell[0]], [whole, whole - least])


def test_a_cells_score_is_the_prediction_t_of_its_regression(rng):
    z, row = rng.multivariate_normal(np.ones(4), COV, 20), np.array([4, 1, 0, 1.5])
    x, new = np.c_[np.ones(20), z[:, 1:]], np.r_[1, row[1:]]
    slopes, (squares,), *_ = np.linalg.lstsq(x, z[:, 0])
    t = (row[0] - new @ slopes) / np.sqrt(squares / 16 * (1 + squared(new, x.T @ x)))
    found = plain_fit(z).distances(row[None])
    score = plain_fit(z).cell_score(found.whole, found.cell)
    assert score[0] == pytest.approx(stats.chi2.isf(2 * stats.t.sf(t, 16), 1), rel=0.005)


def test_t_squared_goes_to_the_chi2_of_equal_tail_and_gross_values_stay_gross():
    levels = np.array([0.3, 1e-2, 1e-5])
    values = stats.f.isf(levels, 3, 18) * 3 * 20 / 18
    assert_allclose(as_chi2(values, 3, 20, 5), stats.chi2.isf(levels, 5), rtol=0.005)
    assert_allclose(as_chi2(values, 3, 20, 5, 2), stats.chi2.isf(2 * levels, 5), rtol=0.01)
    far = as_chi2(np.array([1e4, 1e6]), 3, 20, 5)
    assert far[1] == pytest.approx(100 * far[0])


@pytest.mark.parametrize(("n", "d", "gaps"), [(30, 3, 0), (200, 4, 0.2), (60, 40, 0), (25, 90, 0)])
def test_new_normal_rows_score_as_chi2(rng, n, d, gaps):
    pvalues = []
    for z in rng.normal(size=(40, n + 100, d)) + 0.3 * rng.normal(size=(40, n + 100, 1)):
        z[:, 1:][rng.random((n + 100, d - 1)) < gaps] = np.nan
        model = growing.grow_bulk(z[:n], growing.core_rows(z[:n], np.zeros(d))).gaussian
        pvalues.append(stats.chi2.sf(model.distance_score(model.distances(z[n:])), d))
    assert 0.45 < np.mean(pvalues) < (0.55 if n > d else 0.65)  # a wide table errs on the safe side
    assert 0.002 < np.mean(np.array(pvalues) < 0.05) < 0.08


def test_cells_missing_at_random_bias_no_moment(rng):
    z = rng.multivariate_normal(np.zeros(4), COV, 20_000)
    mean, cov = z.mean(axis=0), np.cov(z.T)
    z[(z[:, 0] > 0) & (rng.random(20_000) < 0.5), 1] = np.nan
    z[rng.random(20_000) < 0.2, 2] = np.nan
    model = growing.fit_gaussian(z, np.ones(20_000, bool), False)
    trimming = (1 - growing.TRIMMED_SHARE) / stats.chi2.cdf(
        stats.chi2.isf(growing.TRIMMED_SHARE, 4), 6
    )
    assert_allclose(model.center, mean, atol=0.02)
    assert_allclose(np.linalg.inv(model.precision), cov * trimming, atol=0.025)


def test_shrinkage_is_the_share_of_squared_correlations_that_is_noise(rng):
    tables = rng.multivariate_normal(np.zeros(8), 0.4 + 0.6 * np.eye(8), (500, 40))
    pairs = np.array([np.corrcoef(z.T)[np.triu_indices(8, 1)] for z in tables])
    found = [growing._shrinkage(np.cov(z.T), 40) for z in tables]
    assert np.median(found) == pytest.approx(pairs.var() / (pairs**2).mean(), rel=0.12)


@pytest.mark.parametrize("sigma", [0.1, 0.6, -1.0, 1.4])
def test_a_shifted_lognormal_is_straightened_to_its_normal_scores(sigma):
    scores = stats.norm.ppf((np.arange(50_000) + 0.5) / 50_000)[:, None]
    values = 7 + np.expm1(sigma * scores) / sigma
    scale = Standardiser.robust(values)
    straight = straightened(scale, scale.standardise(values), len(values))
    inner = np.abs(scores) < 1.9
    assert straight.skew[0] == pytest.approx(sigma, rel=0.005)
    assert_allclose(straight.standardise(values)[inner], scores[inner], atol=0.03)
    assert_allclose(straight.restore(straight.standardise(values * 3)), values * 3, atol=1e-9)


@pytest.mark.parametrize(
    ("draw", "least", "most"),
    [
        (lambda rng: rng.normal(size=(100, 4)), 0, 0.015),
        (lambda rng: rng.standard_t(4, (100, 4)), 0, 0.06),
        (lambda rng: rng.lognormal(0, 0.5, (100, 4)), 0.85, 1),
    ],
)
def test_only_skewed_tables_are_straightened(rng, draw, least, most):
    scale = Standardiser(np.zeros(4), np.ones(4), np.zeros(4))
    share = np.mean([straightened(scale, draw(rng), 100) is not None for _ in range(400)])
    assert least <= share <= most


def test_an_outlier_that_began_in_the_core_is_put_out(rng):
    z = rng.normal(size=(40, 3))
    z[0] = 5
    assert np.flatnonzero(~growing.grow_bulk(z, np.ones(40, bool)).fitted).tolist() == [0]


@pytest.mark.parametrize(
    ("n", "d", "shrinks"), [(15, 5, True), (16, 5, False), (79, 20, True), (80, 20, False)]
)
def test_correlations_are_shrunk_where_the_manual_says(n, d, shrinks):
    assert growing.needs_shrinkage(n, d) == shrinks
