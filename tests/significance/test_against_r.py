"""Values from R 4.2.2 (rrcov 1.7-2, psych 2.2.9) and R 4.5.3 (rstatix 0.7.3).

X holds the measurements and g the groups.
"""

import numpy as np
import pytest
from scipy import stats

import curvecheck as cc


def close(expected):
    return pytest.approx(expected, rel=1e-8, abs=0)


def test_two_sample_hotelling(notes):
    # rrcov::T2.test(X[g == "genuine", ], X[g == "counterfeit", ]), with p from pf()'s upper tail
    result = cc.compare(notes, by="Status", equal_cov=True)
    assert (result.statistic, result.pvalue) == close((2412.45068552327, 3.3788870201871e-105))
    assert result.df == (6, 193)


def test_one_sample_hotelling(notes):
    # rrcov::T2.test(X[g == "genuine", ], mu = c(215, 130, 129.7, 8.3, 10.2, 141.5))
    result = cc.mean_test(notes[:100], [215, 130, 129.7, 8.3, 10.2, 141.5])
    assert (result.statistic, result.pvalue) == close((7.52175371372587, 0.31825551361202))


def test_pillai_and_pairs(iris):
    # summary(manova(X ~ g), test = "Pillai"), and rrcov::T2.test on each pair
    result = cc.compare(iris, by="Species", equal_cov=True)
    assert (result.statistic, result.pvalue) == close((1.19189882504148, 9.74216271942101e-53))
    assert list(result.pairs["statistic"]) == close(
        [2580.83854586282, 4879.63805598527, 355.472145199055]
    )
    assert result.pairs["pvalue_adjusted"][1] == close(3 * 4.48659645714405e-80)


def test_box_m(notes, iris):
    # rstatix::box_m(X, g)
    result = cc.covariance_test(notes, by="Status")
    assert (result.statistic, result.df, result.pvalue) == close(
        (121.899123479424, 21, 3.19834479308773e-16)
    )
    result = cc.covariance_test(iris, by="Species", method="parametric")
    assert (result.statistic, result.pvalue) == close((140.943049923498, 3.35203417831723e-20))


def test_mardia(notes):
    # psych::mardia(X, plot = FALSE); the last two values are rescaled to divisor n
    result = cc.normality_test(notes)
    assert result.mardia.iloc[0].to_dict() == close(
        {
            "b1p": 6.98256788086347,
            "b2p": 55.2714186831437,
            "skew": 232.752262695449,
            "p_skew": 2.0561216283023e-23,
            "small_skew": 237.255296300274,
            "p_small": 3.60999467340931e-24,
            "kurtosis": 5.24769441762938,
            "p_kurtosis": 1.54014482722786e-07,
        }
    )
    assert list(result.tests["statistic"][:2]) == close([7.08836257839128, 55.8283060358513])


def test_one_column_reduces_to_the_classical_tests(rng):
    a, b, c = (rng.normal(0, sd, (n, 1)) for n, sd in ((30, 1), (45, 3), (35, 2)))
    welch = stats.ttest_ind(a[:, 0], b[:, 0], equal_var=False)
    result = cc.compare(a, b, method="parametric")
    assert result.pvalue == close(welch.pvalue)
    assert result.curves["pvalue_adjusted"].values == close(welch.pvalue)
    assert tuple(result.drivers.iloc[0][["lower", "upper"]]) == close(
        tuple(welch.confidence_interval())
    )
    assert cc.compare(a, b[:30], paired=True).pvalue == close(stats.ttest_rel(a, b[:30]).pvalue[0])
    three = cc.compare(np.vstack([a, b, c]), by=np.repeat([0, 1, 2], [30, 45, 35]), equal_cov=True)
    anova = stats.f_oneway(a, b, c)
    assert (three.pvalue, three.curves["statistic"].item(0)) == close(
        (anova.pvalue[0], anova.statistic[0])
    )


def test_small_permutation_tests_are_exact(rng):
    a, b = rng.normal(size=5), rng.normal(1, 1, 7)
    exact = stats.permutation_test(
        (a, b), lambda a, b: abs(a.mean() - b.mean()), alternative="greater", vectorized=False
    )
    result = cc.compare(a[:, None], b[:, None], method="permutation", equal_cov=True)
    assert result.pvalue == close(exact.pvalue)
    assert "exact" in result.method


@pytest.fixture
def unbalanced(iris):
    i = np.arange(150)
    return iris.assign(half=np.where(i * i % 7 < 2, "u", "v"), plot=(i**3 + i // 9) % 13)


def test_type_two_terms(unbalanced):
    # car::Manova(lm(cbind(Sepal.Width, Petal.Length, Petal.Width) ~ the formula))
    data = unbalanced.drop(columns="plot")
    fit = cc.manova(data, "Species * half + Sepal.Length * Species", equal_cov=True)
    expected = {
        "Species": (1.15758448156715, 9.10953955839125e-50),
        "half": (0.00954679456980818, 0.720092746166751),
        "Sepal.Length": (0.66740387167682, 4.59987031258281e-33),
        "Species:half": (0.077689781995396, 0.083196676902636),
        "Species:Sepal.Length": (0.291740628834469, 5.99469895626574e-08),
    }
    by_statsmodels = fit.classical().xs("Pillai's trace", level="test")
    for term, values in expected.items():
        assert (fit[term].statistic, fit[term].pvalue) == close(values)
        assert tuple(by_statsmodels.loc[term, ["statistic", "pvalue"]]) == close(values)


def test_cluster_robust_slopes(unbalanced):
    # clubSandwich::coef_test(vcov = "CR2") after scaling each row by 1 / sqrt(its cluster's size)
    formula = "Sepal.Width ~ Petal.Length + Petal.Width"
    slope = cc.manova(unbalanced, formula, cluster="plot", method="parametric")["Petal.Length"]
    assert slope.drivers["difference"].item() == close(-0.261735342702467)
    assert (slope.df[1], slope.pvalue) == close((9.44575062897276, 6.62003705836424e-03))


def test_repeated_measures(iris):
    # The F of car::Anova(lm(matrix(iris$Sepal.Width[1:48], 12) ~ 1), idesign = ~visit)
    i = np.arange(48)
    data = iris[["Sepal.Width"]][:48]
    result = cc.compare(data, by=i // 12, id=i % 12, paired=True, method="parametric")
    assert result.statistic / 3 == close(1.35416666666666)
