import numpy as np
import pytest

import curvecheck as cc


@pytest.mark.parametrize("n", [60, 500, 6000])
def test_normality(rng, n):
    rows = rng.normal(size=(n, 3))
    result = cc.normality_test(rows)
    assert result.pvalue > 0.01
    assert "No evidence" in str(result)
    redundant = np.c_[rows * [1e9, 1, 1e-3], rows[:, 1] + rows[:, 2], np.ones(n)]
    assert cc.normality_test(redundant).pvalue == pytest.approx(result.pvalue, rel=1e-9)
    assert cc.normality_test(np.exp(rows)).pvalue < 1e-3


def test_henze_zirkler_follows_its_definition(rng):
    rows = rng.normal(size=(30, 2))
    z = (rows - rows.mean(0)) @ np.linalg.cholesky(np.linalg.inv(np.cov(rows.T, bias=True)))
    # n times the weighted squared distance between characteristic functions, by quadrature.
    beta = (30 * 5 / 4) ** (1 / 6) / np.sqrt(2)
    nodes, weights = np.polynomial.hermite_e.hermegauss(120)
    t = beta * np.stack(np.meshgrid(nodes, nodes), -1).reshape(-1, 2)
    gap = np.exp(1j * t @ z.T).mean(1) - np.exp(-(t**2).sum(1) / 2)
    expected = 30 * np.outer(weights, weights).ravel() @ np.abs(gap) ** 2 / (2 * np.pi)
    assert cc.normality_test(rows).tests["statistic"]["Henze-Zirkler"] == pytest.approx(expected)


def test_normality_by_group(iris, figure_text):
    result = cc.normality_test(iris, by="Species")
    assert len(result.tests) == 9
    assert result.pvalue > 0.05
    assert "virginica" in figure_text(result.plot())
    with pytest.raises(ValueError, match=r"'versicolor' has 5 rows.*at least 8"):
        cc.normality_test(iris[:55], by="Species")


def test_heavy_tails_alone_do_not_make_covariances_differ(rng):
    rows, by = rng.standard_t(3, (300, 4)), np.arange(300) % 2
    result = cc.covariance_test(rows, by=by)
    assert result.pvalue_chi2 < 0.01 < result.pvalue
    assert cc.covariance_test(rows * (1 + 2 * by[:, None]), by=by).pvalue < 0.001


def test_covariance_result(notes, figure_text):
    result = cc.covariance_test(notes, by="Status", method="permutation", n_resamples=99)
    assert result.pvalue == 0.01
    assert result.spreads.iloc[0].to_dict() == pytest.approx(
        notes.groupby("Status")["Bottom"].std().to_dict()
    )
    assert "genuine" in figure_text(result.plot())
    with pytest.raises(ValueError, match=r"at least 7 rows.*'counterfeit'"):
        cc.covariance_test(notes[:104], by="Status")
