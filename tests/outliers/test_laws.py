import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

import curvecheck as cc

seeds = st.integers(0, 2**32 - 1)


def messy(seed, n):
    """Skew, ties, a sparse column, levels, missing cells, a minority and a few errors."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "a": rng.normal(size=n) + 30 * (rng.random(n) < rng.choice([0, 0.15])),
            "b": rng.lognormal(2, 0.6, n),
            "c": rng.normal(0, 6, n).round(),
            "d": rng.gamma(2, 3, n) * (rng.random(n) < 0.3),
            "e": rng.integers(0, 2, n) * 1.0,
        }
    )
    table["a"] = table["a"].mask(rng.random(n) < 0.03)
    table.loc[rng.random(n) < 0.02, "b"] *= rng.uniform(5, 40)
    return table.assign(kind=rng.choice(list("xyz"), n))


def disguised(table, seed):
    rng = np.random.default_rng(seed)
    units = {name: (table[name] + 100) * 10.0 ** rng.integers(-4, 5) for name in "abcde"}
    return table.assign(**units).iloc[rng.permutation(len(table)), ::-1]


def flags(result):
    return set(result.flagged.index)


@settings(max_examples=12)
@given(seeds, st.sampled_from([40, 300, 1500]))
def test_flags_ignore_row_order_column_order_and_units(seed, n):
    table = messy(seed, n)
    assert flags(cc.find_outliers(disguised(table, seed))) == flags(cc.find_outliers(table))


@settings(max_examples=2)
@given(seeds)
def test_so_do_those_of_a_table_too_large_to_fit_whole(seed):
    table = messy(seed, 25_000)
    other = disguised(table, seed)
    for screen in (cc.find_outliers, lambda t, **k: cc.Screen.fit(t).find_outliers(t, **k)):
        assert flags(screen(other, control="row")) == flags(screen(table, control="row"))


@settings(max_examples=12)
@given(seeds, st.sampled_from(["fdr", "fwer", "row"]), st.floats(0.001, 0.3))
def test_a_smaller_alpha_flags_a_subset(seed, control, alpha):
    table = messy(seed, 200)
    for find in (cc.find_outliers, cc.Screen.fit(messy(seed + 1, 200)).find_outliers):
        strict, lenient = (find(table, alpha=a, control=control) for a in (alpha / 3, alpha))
        assert flags(strict) <= flags(lenient)


@settings(max_examples=8)
@given(seeds)
def test_a_higher_score_never_has_a_larger_p_value(seed):
    rows = cc.find_outliers(messy(seed, 300)).rows.sortby("score")
    assert (np.diff(rows["pvalue"]) <= 0).all()


def test_the_score_is_the_chi2_value_of_the_p_value(rng):
    rows = cc.find_outliers(rng.normal(size=(200, 4))).rows.where(
        lambda r: r.pvalue < 0.99, drop=True
    )
    assert_allclose(rows["score"], stats.chi2.isf(rows["pvalue"], 4), rtol=2e-3)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("laws") / "screen.json"


@settings(max_examples=8)
@given(seeds, st.sampled_from([None, "kind"]))
def test_saving_and_loading_changes_nothing(path, seed, by):
    screen, batch = cc.Screen.fit(messy(seed, 200), by=by), messy(seed + 1, 60)
    screen.save(path)
    again = cc.Screen.load(path).find_outliers(batch, control="row")
    assert again.to_dict() == screen.find_outliers(batch, control="row").to_dict()
