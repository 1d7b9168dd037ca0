import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import curvecheck as cc

RESPONSES = ["y0", "y1", "y2"]


def factorial(rng, n=60, skewed=False):
    values = rng.lognormal(size=(n, 3)) if skewed else rng.normal(size=(n, 3))
    a, b = np.arange(n) % 3, rng.permutation(n) % 2
    frame = pd.DataFrame(values + 0.5 * a[:, None], columns=RESPONSES)
    return frame.assign(a=np.array(list("uvw"))[a], b=np.array(list("pq"))[b], x=rng.normal(size=n))


@st.composite
def studies(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    data = factorial(rng, draw(st.integers(45, 70)), draw(st.booleans()))
    options = {"equal_cov": draw(st.booleans()), "n_resamples": 99}
    if draw(st.booleans()):
        data["tank"], options["cluster"] = rng.integers(0, 20, len(data)), "tank"
    return data, options, rng


def pvalues(data, formula="a * b + x", **options):
    fit = cc.manova(data, formula, **options)
    return [fit[term].pvalue for term in ("a", "b", "a:b", "x")]


@settings(max_examples=12)
@given(studies())
def test_terms_ignore_coding_row_order_and_units(study):
    data, options, rng = study
    other = data.sample(frac=1, random_state=rng).assign(
        a=lambda t: t.a.map({"u": 7, "v": 2, "w": 5}),
        b=lambda t: t.b == "p",
        x=lambda t: 1e6 - 300 * t.x,
        y0=lambda t: t.y0 * 1e-5 + 3,
    )
    assert_allclose(pvalues(other, "x + b * C(a)", **options), pvalues(data, **options), rtol=1e-5)


@settings(max_examples=12)
@given(studies(), st.floats(-50, 50))
def test_a_multiple_of_a_covariate_changes_no_other_term(study, multiple):
    data, options, _ = study
    other = data.assign(y1=data.y1 + multiple * data.x)
    assert_allclose(pvalues(other, **options)[:3], pvalues(data, **options)[:3], rtol=1e-6)


@settings(max_examples=8)
@given(studies())
def test_one_row_for_each_cluster_is_no_clusters(study):
    data, options, rng = study
    options = options | {"cluster": None, "columns": RESPONSES}
    alone = options | {"cluster": rng.permutation(len(data))}
    assert_allclose(pvalues(data, **alone), pvalues(data, **options), rtol=1e-9)


@pytest.mark.parametrize("skewed", [False, True])
def test_one_factor_is_compare(rng, skewed):
    data = factorial(rng, 90, skewed)[[*RESPONSES, "a"]]
    term, plain = cc.manova(data, "a")["a"], cc.compare(data, by="a")
    assert (term.pvalue, term.effect.size) == pytest.approx((plain.pvalue, plain.effect.size))
    pd.testing.assert_frame_equal(term.drivers, plain.drivers)
    assert_allclose(term.curves["statistic"], plain.curves["statistic"])


def test_drivers_are_slopes_and_differences_of_differences(rng, assert_band_is_coherent):
    data = factorial(rng, 600).query("a != 'w'")
    data["x"] *= 1000
    data["y1"] += 0.004 * data.x
    data["y2"] += 5 * ((data.a == "u") & (data.b == "p"))
    fit = cc.manova(data, "a * b + x")
    for term, column, size in (("x", "y1", 0.004), ("b:a", "y2", 5)):
        top = fit[term].drivers.iloc[0]
        assert top.name == column
        assert top.lower < size < top.upper
        assert_band_is_coherent(fit[term])
    assert fit["a:b"].contrast == "u (p − q) − v (p − q)"
    assert "per unit of x" in str(fit["x"])
    assert pickle.loads(pickle.dumps(fit)).to_dict() == fit.to_dict()


def test_an_empty_cell_leaves_the_contrasts_that_can_be_seen(rng):
    data = factorial(rng, 90).query("a != 'w' or b != 'p'")
    assert cc.manova(data, "a * b").terms["df"].to_dict() == {"a": 2, "b": 1, "a:b": 1}


def test_any_column_name_works_and_none_is_run(rng, tmp_path):
    data, code = factorial(rng), f"open({str(tmp_path / 'ran')!r}, 'w')"
    odd = data.rename(columns={"a": "dose (mg/kg)", "b": code, "x": "age + 1"})
    fit = cc.manova(odd, f"dose (mg/kg) * {code} + `age + 1`")
    assert_allclose(fit.terms["pvalue"], cc.manova(data, "a * b + x").terms["pvalue"])
    with pytest.raises(cc.TableError, match="is not a column"):
        cc.manova(data, f"a + {code}")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("a + X", "Did you mean 'x'"),
        ("a + np.log(x)", "make any other predictor a column"),
        ("a *", "incomplete"),
        ("a - a", "no term"),
        ("a + copy", "'a' cannot be tested"),
        ("a + gap", "'gap' is missing in 1 row"),
        ("C(x)", "fits its 60 rows exactly"),
    ],
)
def test_bad_formulas(rng, formula, message):
    data = factorial(rng).assign(copy=lambda t: t.a, gap=[None] + ["k", "l"] * 29 + ["k"])
    with pytest.raises(cc.CurvecheckError, match=message):
        cc.manova(data, formula)


def test_the_plot_has_a_panel_for_each_term(rng, figure_text):
    ax = cc.manova(factorial(rng).rename(columns={"x": "$x$"}), "a * b + $x$").plot()
    titles = [panel.get_title("left").split(" (")[0] for panel in ax.figure.axes]
    assert titles == ["a", "b", r"\$x\$", "a:b"]
    assert "per sd of $x$" in figure_text(ax)


def test_statsmodels_and_patsy_load_on_first_use():
    code = (
        "import sys, curvecheck as cc; cc.compare(cc.datasets.iris(), by='Species'); cc.manova; "
        "assert not {'statsmodels', 'patsy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
