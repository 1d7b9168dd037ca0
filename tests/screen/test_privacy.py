import json

import numpy as np
import pandas as pd
import pytest

import curvecheck as cc


def saved(table, tmp_path):
    cc.Screen.fit(table).save(tmp_path / "screen.json")
    return (tmp_path / "screen.json").read_text()


@pytest.mark.parametrize("n_customers", [60, 900])
def test_a_column_of_many_levels_is_not_saved_in_clear(rng, tmp_path, n_customers):
    emails = [f"customer{k}@example.com" for k in rng.integers(0, n_customers, 5000)]
    table = pd.DataFrame({"email": emails, "price": rng.normal(50, 5, 5000)})
    assert "example.com" not in saved(table, tmp_path)
    screen = cc.Screen.load(tmp_path / "screen.json")
    assert "rule" not in set(screen.find_outliers(table[:200]).flagged["kind"])


def test_a_rare_level_or_value_is_not_saved_in_clear(rng, tmp_path):
    table = pd.DataFrame(
        {
            "illness": ["common cold"] * 97 + ["rare illness"] * 3,
            "bonus": [0] * 98 + [87654.25] * 2,
            "age": rng.normal(40, 9, 100),
        }
    )
    text = saved(table, tmp_path)
    assert "common cold" in text
    assert "rare illness" not in text
    assert "87654.2" not in text


@pytest.mark.parametrize("n", [15, 61, 301])
@pytest.mark.parametrize("skew", [0.05, 0.8])
def test_no_cell_is_in_the_file(rng, tmp_path, n, skew):
    table = pd.DataFrame(rng.lognormal(11, skew, (n, 2)), columns=["salary", "pension"])
    table["bonus"] = rng.lognormal(9, skew, n) * (rng.random(n) < 0.4)
    table.loc[0, "salary"] *= 1000
    numbers = []
    json.loads(saved(table, tmp_path), parse_float=lambda text: numbers.append(float(text)))
    cells = table.to_numpy()[table.to_numpy() > 0]
    assert np.abs(np.array(numbers)[:, None] / cells - 1).min() > 1e-8
