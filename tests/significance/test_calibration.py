import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import curvecheck as cc
from curvecheck.significance.design.design import Design
from curvecheck.significance.model.linear_model import LinearModel
from curvecheck.significance.resampling.freedman_lane import Refit


@st.composite
def awkward_groups(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    sizes = draw(st.lists(st.integers(6, 60), min_size=2, max_size=3))
    by = np.repeat(range(len(sizes)), sizes)
    rows = rng.lognormal(size=(len(by), 4)) * (rng.random((len(by), 4)) < [1, 1, 0.5, 0.1])
    rows[:, 0] += draw(st.sampled_from([0, 1.0])) * (by == 0)
    return rows, by


@settings(max_examples=15)
@given(awkward_groups())
def test_nothing_is_named_beside_no_evidence(study):
    rows, by = study
    result = cc.compare(rows, by=by, n_resamples=99)
    named = [result.drivers["pvalue_adjusted"].min() <= 0.05, result.regions, result.effect.lower]
    if result.pairs is not None:
        curves = result.pair_curves
        named.append(result.pairs["pvalue_adjusted"].min() <= 0.05)
        named.append(((curves["lower"] > 0) | (curves["upper"] < 0)).any())
    assert result.pvalue <= 0.05 or not any(named)
    if result.n_resamples:
        assert result.pvalue >= cc.compare(rows, by=by, n_resamples=99, method="permutation").pvalue


@pytest.mark.parametrize("joint", [True, False])
@pytest.mark.parametrize("kind", ["groups", "covariate", "clusters"])
def test_a_resample_is_a_refit_of_its_rows(rng, kind, joint):
    design = Design(
        24,
        (("g",),) if kind == "groups" else (("g",), ("x",)),
        {"g": pd.Categorical(np.repeat([0, 1, 2], [5, 8, 11]))},
        {} if kind == "groups" else {"x": rng.normal(size=24)},
        np.arange(24) % 7 if kind == "clusters" else None,
    )
    model = LinearModel(rng.normal(size=(24, 2)), "ab", design)
    null = model.term(("g",), False).null_model(None)
    refit, units = Refit(null, null.restricted, joint), null.clusters
    units = np.arange(24) if units is None else units
    signs, order = rng.choice([-1, 1], units.max() + 1), rng.permutation(24)
    cases = [(refit.flipped(signs[None]), null.restricted * signs[units, None])]
    if kind != "clusters":
        labels = null.cells[np.argsort(order)]
        cases.append((refit.relabelled(labels[None]), null.restricted[order]))
    for (effects, noise), rows in cases:
        residuals = rows - null.basis @ (null.basis.T @ rows)
        scores = np.vstack([null.weights[units == u].T @ residuals[units == u] for u in set(units)])
        assert_allclose(effects[0], null.basis[:, :2].T @ rows)
        assert_allclose(noise[0], scores.T @ scores if joint else (scores**2).sum(axis=0))


def test_power_has_no_cliff_as_a_group_shrinks_through_the_columns(rng):
    def crabs(n):
        return rng.normal(size=(n, 1)) + 0.1 * rng.normal(size=(n, 5))

    for n in range(3, 10):
        assert (
            cc.compare(crabs(n) + np.array([0, 0.6, 0, 0, 0]), crabs(40), n_resamples=199).pvalue
            < 0.05
        )


def test_one_strong_column_among_a_thousand_is_found(rng):
    a, b = rng.normal(size=(2, 15, 1000))
    a[:, 7] += 4
    drivers = cc.compare(a, b, n_resamples=199).drivers
    assert list(drivers.index[drivers["pvalue_adjusted"] <= 0.05]) == [7]


def test_small_groups_far_apart_have_a_small_p_value_and_a_floor_says_so(rng):
    by = np.arange(48) // 8
    assert cc.compare(rng.normal(size=(48, 4)) + 1000 * by[:, None], by=by).pvalue < 1e-100
    result = cc.compare(rng.lognormal(size=(48, 4)) + 1000 * by[:, None], by=by, n_resamples=999)
    assert result.pvalue_is_bound
    assert "(p ≤ 0.001)" in str(result)


def test_triplicates_can_differ_although_no_permutation_could_show_it(rng):
    a, b = rng.normal(size=(2, 3, 40))
    assert cc.compare(a, b).pvalue > 0.05 > cc.compare(a + 2, b).pvalue


def test_a_pairs_interval_rests_on_its_own_rows(rng):
    by = np.repeat(range(4), [2, 9, 9, 9])
    rows = rng.normal(size=(29, 200)) + 8 * (by == 1)[:, None]
    drivers = cc.compare(rows, by=by, n_resamples=99).drivers.query("first > 0")
    assert len(drivers) > 150
    assert (drivers["upper"] - drivers["lower"]).max() < 12


def test_sparse_counts_in_tiny_groups_are_finite_and_calibrated(rng):
    results = [
        cc.compare(rng.poisson(0.15, (45, 6)), by=np.arange(45) // 3, n_resamples=99)
        for _ in range(30)
    ]
    assert sum(result.pvalue <= 0.05 for result in results) <= 4
    assert max(result.effect.size for result in results) < 5
    assert min(result.drivers["pvalue_adjusted"].min() for result in results) > 1e-3


def test_heavy_tails_are_not_called_skew(rng):
    def blames_skew(draw):
        return np.mean(
            ["skewed" in cc.mean_test(draw(), 0, n_resamples=19).method for _ in range(30)]
        )

    assert blames_skew(lambda: rng.standard_t(5, (60, 5))) < 0.15
    assert blames_skew(lambda: rng.lognormal(size=(60, 5))) > 0.85


def test_skew_in_many_columns_does_not_pass_for_a_difference(rng):
    def rejects():
        few, many = (rng.lognormal(size=(n, 80)) - np.exp(0.5) for n in (12, 36))
        return cc.compare(2 * few, many, n_resamples=39, method="permutation").pvalue <= 0.05

    # Without scaling each row by the others, about 30% are rejected.
    assert sum(rejects() for _ in range(50)) <= 5


def test_many_groups_get_a_band_for_each_pair(iris):
    result = cc.compare(iris, by="Species")
    curves, means = result.pair_curves, result.mean_curves
    assert_allclose(curves["difference"][0], means[0] - means[1], atol=1e-12)
    titles = [ax.get_title("left") for ax in result.plot().figure.axes]
    assert set(curves["pair"].values) < set(titles)


def test_thousands_of_columns_stay_readable(rng, figure_text):
    a, b = rng.normal(size=(2, 10, 2000))
    a[:, :100] += 3
    result = cc.compare(a, b, n_resamples=99, correction="fdr")
    assert "% of the range of t" in str(result)
    named = int((result.drivers["pvalue_adjusted"] <= 0.05).sum())
    assert 95 <= named <= 115
    assert f"differs ({named})" in figure_text(result.plot())
