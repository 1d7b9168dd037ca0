import numpy as np
import pandas as pd
import pytest

import curvecheck as cc


def on_a_curve(rng, n):
    age = rng.uniform(0, 10, n)
    return pd.DataFrame({"age": age, "size": 100 + 20 * np.sin(age) + rng.normal(0, 0.5, n)})


def test_a_row_off_a_curve_is_told_what_its_neighbours_have(rng):
    screen, batch = cc.Screen.fit(on_a_curve(rng, 3000)), on_a_curve(rng, 100)
    batch.loc[0] = np.pi / 2, 92
    worst = screen.find_outliers(batch).flagged.iloc[0]
    assert worst.name == 0
    assert "rows like this one have about" in worst["reason"]
    if worst["column"] == "size":
        assert worst["expected"] == pytest.approx(120, abs=2)
    else:
        assert 20 * np.sin(worst["expected"]) == pytest.approx(-8, abs=3)


@pytest.mark.parametrize("levels", [["car", "van"], [0, 1]])
def test_text_and_two_valued_columns_count_in_the_distance(rng, levels):
    def vehicles(n):
        heavy = rng.integers(0, 2, n)
        weight = np.where(rng.random(n) < 0.1, np.nan, rng.normal(1000 + 1000 * heavy, 30))
        return pd.DataFrame({"kind": np.array(levels)[heavy], "weight": weight})

    screen, batch = cc.Screen.fit(vehicles(1000)), vehicles(50)
    batch.loc[0] = levels[0], 2000
    assert list(screen.find_outliers(batch).flagged.index[:1]) == [0]


def test_more_columns_than_a_covariance_can_take(rng):
    rows = rng.normal(size=(63, 2308))
    rows[7, 3], rows[9] = 30, rows[9] + 2
    assert set(cc.find_outliers(rows).flagged.index) == {7, 9}
    assert {7, 9} <= set(cc.Screen.fit(rows[10:]).find_outliers(rows[:10]).flagged.index)


def test_one_table_ranks_a_crowd_of_mild_anomalies_high(rng):
    rows = rng.normal(size=(600, 8))
    rows[:90] += 2
    result = cc.find_outliers(rows)
    assert result.rows["pvalue"][:90].median() < 0.15


def test_the_ends_of_a_long_thin_table_are_not_outliers(rng):
    tables = rng.normal(size=(12, 2000, 1)) + rng.normal(0, 0.2, (12, 2000, 30))
    assert sum(len(cc.find_outliers(rows).flagged) > 0 for rows in tables) <= 3
