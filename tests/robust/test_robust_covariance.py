import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import curvecheck as cc
from curvecheck.core.distributions import t_squared_quantile
from curvecheck.robust import finite_sample


@pytest.mark.parametrize(
    ("n", "d", "share", "expected"),
    [
        (50, 5, 0.56, (1.76998097, 1.20384756, 13.38364346, 31.24271299)),
        (100, 2, 0.51, (3.17839083, 1.08620406, 8.90343975, 13.74123633)),
        (100, 5, 0.75, (1.41207106, 1.06385389, 40.94748961, 16.25618916)),
        (200, 10, 0.525, (1.49913120, 1.08122965, 55.93198082, 27.83113062)),
    ],
)
def test_finite_sample_constants(n, d, share, expected):
    df = finite_sample.wishart_df(n, d, share)
    factors = (
        finite_sample.consistency_factor(share, d),
        finite_sample.small_sample_factor(n, d, share),
    )
    assert_allclose([*factors, df, t_squared_quantile(0.025, d, df)], expected, rtol=1e-7)


@pytest.mark.parametrize(
    ("name", "d", "crit"),
    # robustbase 0.99-7: covMcd(X, nsamp = "deterministic")$crit
    [
        ("hbk", 3, -1.04550059413521),
        ("bushfire", 5, 18.1358096004907),
        ("starsCYG", 2, -8.02871798781604),
    ],
)
def test_objective_is_as_low_as_in_r(data_folder, name, d, crit):
    rows = pd.read_csv(data_folder / f"{name}.csv").to_numpy()[:, :d]
    result = cc.robust_covariance(rows)
    assert result.raw_logdet <= crit + 1e-9
    assert result.raw_support.sum() == (len(rows) + d + 1) // 2
    assert result.raw_logdet == pytest.approx(
        np.linalg.slogdet(np.cov(rows[result.raw_support].T))[1]
    )


def test_a_tiny_table_reaches_the_true_minimum(rng):
    rows = rng.normal(size=(12, 2))
    subsets = itertools.combinations(rows, 7)
    best = min(np.linalg.slogdet(np.cov(np.transpose(subset)))[1] for subset in subsets)
    assert cc.robust_covariance(rows).raw_logdet == pytest.approx(best)


@pytest.mark.parametrize("n", [300, 20_000])
def test_recovers_the_bulk_whatever_the_order_and_units(rng, n):
    cov = np.array([[4, 1.5, 0], [1.5, 1, 0], [0, 0, 9]])
    rows = rng.multivariate_normal([1, 2, 3], cov, n)
    rows[: n // 3] += [0, 9, 0]
    result = cc.robust_covariance(rows)
    assert_allclose(result.location, [1, 2, 3], atol=10 / np.sqrt(n))
    assert_allclose(result.covariance, cov, rtol=0.1, atol=30 / np.sqrt(n))
    assert not result.support[: n // 3].any()
    order = rng.permutation(n)
    moved = cc.robust_covariance(rows[order] * [1e8, 1, 1e-4] + 1000)
    assert_array_equal(moved.raw_support, result.raw_support[order])


def test_an_exact_fit_is_named_and_still_gives_a_covariance(iris, figure_text):
    result = cc.robust_covariance(iris[:50])
    assert (result.singular, result.raw_logdet) == (("Petal.Width",), -np.inf)
    assert np.linalg.eigvalsh(result.covariance).min() > 1e-3
    assert "Petal.Width" in str(result)
    assert "left out" in figure_text(result.plot())


def test_too_few_rows():
    with pytest.raises(ValueError, match="at least 7 rows"):
        cc.robust_covariance(np.eye(5))


def test_a_line_that_most_rows_lie_on_is_stated(rng):
    a, other = rng.normal(size=(2, 100))
    data = pd.DataFrame({"a": a, "b": np.where(np.arange(100) < 60, 2 * a, other)})
    assert cc.robust_covariance(data).exact_fits == ("b = 2 × a",)


def test_column_order_does_not_matter_in_a_large_table(rng):
    rows = rng.standard_t(4, (12_000, 4))
    first, second = (cc.robust_covariance(x).raw_support for x in (rows, rows[:, ::-1]))
    assert_array_equal(first, second)


def test_small_tables_nearly_always_reach_the_true_minimum(rng):
    subsets = np.array(list(itertools.combinations(range(16), 10)))
    gaps = []
    for rows in rng.standard_t(3, (60, 16, 4)):
        centred = rows[subsets] - rows[subsets].mean(axis=1, keepdims=True)
        best = np.linalg.slogdet(centred.mT @ centred / 9)[1].min()
        gaps.append(cc.robust_covariance(rows).raw_logdet - best)
    assert np.mean(np.array(gaps) < 1e-9) >= 0.9


def test_a_large_tables_core_is_a_fixed_point(rng):
    rows = rng.standard_t(4, (30_000, 4)) @ rng.normal(size=(4, 4))
    result = cc.robust_covariance(rows)
    gaps = rows - result.raw_location.to_numpy()
    distances = np.vecdot(gaps, np.linalg.solve(result.raw_covariance, gaps.T).T)
    nearest = np.argsort(distances)[: result.raw_support.sum()]
    assert result.raw_support[nearest].mean() > 0.999


def test_following_only_the_best_random_starts_costs_little(rng, monkeypatch):
    tables = rng.standard_t(3, (30, 80, 5))
    usual = np.mean([cc.robust_covariance(rows).raw_logdet for rows in tables])
    monkeypatch.setattr("curvecheck.robust.mcd._FINALISTS", 60)
    assert usual < np.mean([cc.robust_covariance(rows).raw_logdet for rows in tables]) + 0.015
