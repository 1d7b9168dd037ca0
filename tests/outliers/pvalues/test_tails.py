"""Each model of a tail, on scores whose true tail is known."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, special, stats

from curvecheck.outliers.pvalues import fitted_tail
from curvecheck.outliers.pvalues.fitted_tail import fit_tail
from curvecheck.outliers.pvalues.held_out import HeldOut
from curvecheck.outliers.pvalues.lognormal_tail import LognormalTail
from curvecheck.outliers.pvalues.remoteness import reranked

LEVELS = np.array([0.05, 0.01, 0.001])


def quantiles(law, n):
    return law.isf((np.arange(n) + 0.5) / n)


@pytest.mark.parametrize(
    ("law", "words"),
    [
        (stats.chi2(5), "normal tails"),
        (stats.chi2(5, scale=1.6), "near-normal tails"),
        (stats.f(5, 4, scale=5), "like t with 4 d.f."),
        (stats.f(5, 10, scale=2), "like t with 10 d.f."),
    ],
)
def test_the_fitted_tail_is_the_true_one(law, words):
    tail = fit_tail(quantiles(law, 20_000), 5, 0.85).tail
    assert_allclose(np.log(tail.pvalues(law.isf(LEVELS))), np.log(LEVELS), atol=0.35)
    assert tail.description.removeprefix("heavy tails (").startswith(words)
    many = np.geomspace(0.1, 1000, 500)
    assert_allclose(tail.pvalues(many)[::9], tail.pvalues(many[::9]), rtol=0.01)


@pytest.mark.parametrize(("n", "n_outliers"), [(100, 1), (100, 35), (5000, 20), (5000, 1500)])
def test_a_clump_of_any_size_is_set_apart_from_the_tail(rng, n, n_outliers):
    sound = quantiles(stats.chi2(5), n - n_outliers)
    clump = 150 * np.exp(0.2 * rng.normal(size=n_outliers))
    fit = fit_tail(np.append(sound, clump), 5, 0.85)
    assert sound[2] <= fit.suspect_above < clump.min()
    assert fit.tail.pvalues(stats.chi2(5).isf([0.01])) == pytest.approx(0.01, abs=0.005)


def test_a_tail_is_learnt_from_enough_rows_to_be_steady(rng):
    law = stats.f(5, 6, scale=5)
    fits = [fit_tail(law.rvs(100_000, random_state=rng), 5, 0.85) for _ in range(12)]
    errors = np.log([fit.tail.pvalues(law.isf([1e-5])) / 1e-5 for fit in fits])
    assert np.sqrt(np.mean(errors**2)) < 0.55


def test_held_out_ranks_are_kept_finely(rng):
    scores = np.exp(rng.uniform(0, 30, 5000))
    tail = HeldOut.of(scores, np.ones(5000, bool))
    ranks = np.arange(5000, 0, -1)
    assert_allclose(5001 * tail.pvalues(np.sort(scores))[:-50], ranks[:-50], rtol=0.06, atol=5)


def test_gross_rows_do_not_hide_milder_ones():
    scores = [*quantiles(stats.chi2(5), 200), 33, 35, 38, 1e4, 1e8]
    assert fit_tail(np.array(scores), 5, 0.85).tail.pvalues(np.array([33.0])) < 1e-4


def test_the_likelihood_is_that_of_a_shifted_f():
    logs, degrees, shifts, scales = np.log([3.0, 9, 40]), [4.0, 20], [0, 1.5], [2.0, 0.7]
    found = fitted_tail._log_densities(logs, *np.array([degrees, shifts, np.log(scales)]), 5)
    for row, df, shift, scale in zip(found, degrees, shifts, scales, strict=True):
        assert_allclose(row, stats.f(5, df, shift, 5 * scale).logpdf(np.exp(logs)) + logs)


def test_a_clumps_weight_integrates_over_its_place():
    logs, n = np.array([5.2, 5.0, 4.5, 2.0]), 50
    found = fitted_tail._log_outlying(logs, np.ones(4, int), n, 0.8)
    places, widths = np.linspace(-15, 25, 4001), fitted_tail._CLUMP_WIDTHS[:, None, None]
    for k in (1, 2, 3):
        density = stats.norm.pdf(logs[:k], places[:, None], widths).prod(axis=2).mean(axis=0)
        prior = 0.2 / (k * np.log(n)) / special.comb(n, k) / fitted_tail._CLUMP_RANGE
        assert np.exp(found[k]) == pytest.approx(prior * integrate.trapezoid(density, places))
    assert np.exp(found[0]) == pytest.approx(0.8)


@pytest.mark.parametrize("n", [300, 20_000])
def test_held_out_p_values_are_ranks_and_then_a_pareto_tail(n):
    law = stats.pareto(3, scale=2)
    tail = HeldOut.of(quantiles(law, n), np.ones(n, bool))
    inside = np.array([0.9, 0.5, 0.2, 0.05])
    assert_allclose(tail.pvalues(law.isf(inside)), inside, rtol=0.1)
    assert len(tail.scores) <= 500
    beyond = np.array([0.1, 0.01]) / n
    ratios = tail.pvalues(law.isf(beyond)) / beyond
    assert ((ratios > 1) & (ratios < 5)).all()
    assert tail.is_gross(law.isf(0.5 / n) * np.array([3, 20])).tolist() == [False, True]


def test_tied_top_scores_leave_a_tail():
    tail = HeldOut.of(np.full(100, 4.0), np.ones(100, bool))
    assert 1e-3 < tail.pvalues(np.array([4.2]))[0] < 0.1


@pytest.mark.parametrize("sigma", [0.5, 1.5])
def test_the_lognormal_tail_of_lognormal_sizes_is_right_whatever_the_largest(sigma):
    law, levels = stats.lognorm(sigma), np.array([1e-3, 1e-5])
    sizes = quantiles(law, 40_000)
    sizes[:5] *= 1e6
    tail = LognormalTail.fit([sizes])
    assert_allclose(np.log(tail.pvalues(law.isf(levels))), np.log(levels), rtol=0.05)
    assert 1e-5 < tail.pvalues(tail.reach)[0] < 1e-3


def test_ordinary_rows_get_even_p_values_in_order_of_remoteness(rng):
    points = rng.normal(size=(400, 3))
    points[:12] = 4 + 0.01 * points[:12]
    before = np.append(rng.uniform(0.5, 1, 399), 1e-4)
    after = reranked(before, 0.01, points, np.arange(400)[::-1])
    assert after[-1] == 1e-4
    assert_allclose(np.sort(after[:-1]), np.linspace(0.01, 1, 400)[1:])
    assert after[:12].max() < 0.06
    assert stats.spearmanr(after, (points**2).sum(axis=1)).statistic < -0.8
