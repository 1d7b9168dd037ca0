import numpy as np
import pandas as pd
import pytest
from scipy import stats

import curvecheck as cc
from curvecheck.outliers.bulk.gaussian import Gaussian
from curvecheck.outliers.detectors.blame import _find_blame


def test_the_row_rate_is_neither_above_nor_below_its_level(rng):
    rates = []
    for rows in rng.standard_t(4, (4, 12_000, 3)):
        pvalues = cc.Screen.fit(rows[:6000]).find_outliers(rows[6000:]).rows["pvalue"]
        rates.append((pvalues <= 0.05).mean())
    assert np.mean(rates) == pytest.approx(0.05, abs=0.005)


def test_a_large_reference_resolves_small_p_values_by_rank(rng):
    screen = cc.Screen.fit(rng.normal(size=(9000, 2)))
    flagged = screen.find_outliers(rng.normal(size=(9000, 2)), alpha=8e-4, control="row").flagged
    assert not flagged["extrapolated"].all()


@pytest.mark.parametrize(("size", "fails"), [(20, False), (30, True)])
def test_one_cell_fails_a_batch_only_if_it_is_several_times_any_before(rng, size, fails):
    reference, batch = rng.uniform(-4, 4, (2, 300, 30))
    batch[0, 0] = size
    assert cc.validate(batch, reference).passed != fails


def test_a_few_stretched_reference_rows_do_not_blunt_a_narrow_direction(rng):
    rows = rng.normal(size=(2000, 1)) + rng.normal(0, 0.05, (2000, 2))
    rows[:16] += np.outer(np.resize([1, -1], 16), [0.17, -0.17])
    distance = cc.Screen.fit(rows).row_models[0].model.distance
    assert 1 - distance.correlations[0, 1] == pytest.approx(0.05**2, rel=0.08)


@pytest.mark.parametrize(("far", "n_gross"), [(5.5, 0), (6, 1)])
def test_a_reference_row_is_gross_only_if_hardly_any_such_table_has_one(rng, far, n_gross):
    rows = rng.normal(size=(500, 3))
    rows[0] = far, 0, 0
    assert cc.Screen.fit(rows).row_models[0].n_gross == n_gross


def test_a_far_row_of_a_small_lognormal_table_gets_a_cautious_but_useful_p_value(rng):
    logs = rng.normal(size=(80, 4))
    logs[0, 0] = 5.5
    known = 4 * 2 * stats.norm.sf(5.5)
    assert known < cc.find_outliers(np.exp(logs)).rows["pvalue"][0] < 30 * known


def blame(row, correlation):
    cov = np.eye(4) + correlation * np.array([[0, 1, 0, 0], [1, 0, 0, 0], [0] * 4, [0] * 4])
    model = Gaussian(np.full(4, 5.0), np.ones(4), np.linalg.inv(cov), 999, 0, 4, 998, 1)
    return _find_blame(model, 5 + np.array([row], float))


@pytest.mark.parametrize(
    ("row", "columns", "rival", "ordinary_alone"),
    [
        ([1.3, -1, 0, 0], [0], 1, True),
        ([4, 0, 0, 0], [0], -1, False),
        ([3.6, -2.4, 0, 0], [0], 1, False),
        ([0, 0, 9, 8], [2, 3], -1, False),
    ],
)
def test_blame(row, columns, rival, ordinary_alone):
    found = blame(row, 0.9)
    assert [c for c in found.columns[0] if c >= 0] == columns
    assert (found.rival[0], found.is_ordinary_alone[0]) == (rival, ordinary_alone)


def test_a_sparse_column_predicts_a_cell_over_its_whole_range(rng):
    table = pd.DataFrame(rng.normal(size=(2000, 2)), columns=["x", "y"])
    table["bonus"] = rng.uniform(0, 2, 2000) * (rng.random(2000) < 0.45)
    table["x"] += 100 * table["y"] + 10 * table["bonus"]
    table.loc[0] = [0, 0, 2]
    (row,) = cc.find_outliers(table).flagged.itertuples()
    assert row.expected == pytest.approx({"x": 20, "y": -0.2}[row.column], rel=0.05)


def test_small_tables_with_many_levels_raise_no_flags(rng):
    def flags(_):
        table = pd.DataFrame(rng.normal(size=(40, 6))).add_prefix("x")
        levels = {f"c{j}": rng.permutation([*"abcde"] * 8) for j in range(6)}
        return len(cc.find_outliers(table.assign(**levels)).flagged) > 0

    assert np.mean(list(map(flags, range(30)))) <= 0.1


def test_a_row_off_a_long_curve_is_flagged_in_one_table(rng):
    t = rng.uniform(0, 6 * np.pi, 3000)
    rows = np.column_stack([np.cos(t), np.sin(t), t / 6]) + rng.normal(0, 0.01, (3000, 3))
    rows[0, :2] *= 0.3
    assert cc.find_outliers(rows).flagged.index.tolist() == [0]
