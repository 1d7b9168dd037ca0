import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.oneway import anova_oneway
from statsmodels.stats.weightstats import ttost_ind

import curvecheck as cc
from curvecheck.significance.means.hotelling import TSquared


@pytest.fixture
def data(rng):
    g = np.repeat(list("abc"), [25, 30, 45])
    values = rng.normal(size=(100, 3)) * np.repeat([3, 1, 2], [25, 30, 45])[:, None]
    values[:25, 0] += 3
    frame = pd.DataFrame(values, columns=["y", "u", "v"])
    return frame.assign(g=g, h=rng.choice(["p", "q"], 100), x=rng.normal(size=100) + (g == "a"))


@pytest.mark.parametrize("formula", ["g * h + x", "g * x", "g + h + x"])
def test_one_column_is_a_type_two_anova(data, formula):
    expected = anova_lm(ols(f"y ~ {formula}", data).fit(), typ=2)["PR(>F)"]
    terms = cc.manova(data, formula, columns=["y"], equal_cov=True).terms
    assert_allclose(terms["pvalue"], expected[terms.index], rtol=1e-9)


def test_an_adjusted_difference_has_hc2_errors(data):
    fit = ols("y ~ h + x + g", data).fit(cov_type="HC2")
    result = cc.compare(data, by="h", adjust=["x", "g"], columns=["y"], method="parametric")
    assert result.drivers["difference"].item() == pytest.approx(-fit.params["h[T.q]"])
    assert result.statistic == pytest.approx(fit.tvalues["h[T.q]"] ** 2)


def test_fdr_has_one_brown_forsythe_test_for_each_column(data):
    columns = ["y", "u", "v"]
    drivers = cc.compare(data, by="g", columns=columns, correction="fdr").drivers.loc[columns]
    expected = [anova_oneway(data[name], data["g"], use_var="bf").pvalue for name in columns]
    assert_allclose(drivers["pvalue"], expected, rtol=1e-9)
    assert_allclose(drivers["pvalue_adjusted"], multipletests(expected, method="fdr_bh")[1])


@pytest.mark.parametrize(("margin", "equivalent"), [(0.4, False), (2.5, True)])
def test_equivalence_is_two_one_sided_tests(data, margin, equivalent):
    a, b = (data.loc[data.h == side, ["u", "v"]] for side in "pq")
    result = cc.compare(a, b, margin={"u": margin, "v": 3}, method="parametric")
    expected = ttost_ind(a.u, b.u, -margin, margin, usevar="unequal")[0]
    assert result.equivalence["pvalue"]["u"] == pytest.approx(expected)
    assert result.equivalent is equivalent


def test_mckeons_approximation():
    from statsmodels.multivariate.multivariate_ols import multivariate_stats

    roots, d, q, df = np.array([0.3, 0.1]), 4, 2, 25
    trace = (roots / (1 - roots)).sum()
    test = TSquared(trace * df, np.array(d), q, np.array(q), np.array(df), None, None).f_test()
    expected = multivariate_stats(roots, d, q, df).loc["Hotelling-Lawley trace", "Pr > F"]
    assert test.pvalue == pytest.approx(expected)
