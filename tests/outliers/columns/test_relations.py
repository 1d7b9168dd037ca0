import numpy as np
import pandas as pd
import pytest

import curvecheck as cc


def test_a_close_regression_on_collinear_columns_is_no_rule(rng):
    for _ in range(12):
        rows = rng.normal(size=(3000, 5)) @ rng.normal(size=(5, 30))
        rows += rng.normal(0, 0.1, rows.shape)
        assert "rule" not in set(cc.find_outliers(rows).flagged["kind"])


@pytest.mark.parametrize(
    ("blur", "is_rule"),
    [
        (lambda total, rng: total.round(), True),
        (lambda total, rng: 10 * (total / 10).round(), False),
        (lambda total, rng: total + rng.normal(0, 1e-5, len(total)), True),
        (lambda total, rng: total + rng.normal(0, 1e-4, len(total)), False),
    ],
    ids=["finely rounded", "coarsely rounded", "single precision", "measured"],
)
def test_a_relation_must_be_exact_apart_from_fine_rounding(rng, blur, is_rule):
    parts = rng.normal(100, 20, (300, 2))
    plan = cc.find_outliers(np.c_[parts, blur(parts.sum(axis=1), rng)]).plan
    assert ("relation" in set(plan["role"])) == is_rule


def test_a_rounded_relation_gives_its_formula_and_holds_far_from_its_rows(rng):
    def sales(scale):
        table = pd.DataFrame(rng.uniform(0, scale, (300, 3)), columns=["net", "post", "other"])
        return table.assign(gross=1.2 * table["net"] + table["post"] + 3).round(2)

    screen, batch = cc.Screen.fit(sales(100)), sales(20_000)
    batch.loc[4, "gross"] += 50
    broken = screen.find_outliers(batch).flagged.query("kind == 'rule'")
    assert broken.index.tolist() == [4]
    assert broken["expected"][4] == pytest.approx(batch["gross"][4] - 50, abs=2)
