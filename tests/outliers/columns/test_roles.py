import numpy as np
import pytest

import curvecheck as cc


@pytest.mark.parametrize("n_coded", [5, 100, 175, 350])
def test_a_far_code_is_named_at_any_share(orders, n_coded):
    data = orders(500)
    data.loc[: n_coded - 1, "weight"] = -999
    result = cc.find_outliers(data)
    coded = result.flagged[result.flagged["kind"] == "code"]
    assert list(coded.index) == list(range(n_coded))
    assert len(result.flagged) <= n_coded + 1
    assert f"weight is -999 in {n_coded} flagged rows" in str(result)
    assert str(result).count("a code\n") == 1


def test_minus_nines_are_a_code_however_wide_the_column(orders, rng):
    data = orders(400).assign(income=rng.lognormal(10, 1, 400))
    data.loc[:29, "income"] = -99
    assert cc.find_outliers(data).by_column["income"] >= 30


def test_zeros_are_no_code(orders):
    data = orders(500)
    data.loc[:199, "weight"] = 0
    assert "code" not in set(cc.find_outliers(data).flagged["kind"])


def test_a_code_that_the_reference_often_has_is_a_missing_cell(orders):
    reference, batch = orders(500), orders(100)
    reference.loc[:99, "weight"], batch.loc[:19, "weight"] = -999, -999
    batch.loc[50, "weight"] = 3500
    assert list(cc.Screen.fit(reference).find_outliers(batch).flagged.index) == [50]


def test_text_among_numbers_flags_its_row_alone(orders):
    data = orders(200).astype(object)
    data.loc[5, "weight"], data.loc[6, "price"] = "ERR", 500
    for result in (cc.find_outliers(data), cc.Screen.fit(orders(300)).find_outliers(data)):
        found = result.flagged[["kind", "observed"]][:2].to_numpy().tolist()
        assert found == [["text", "ERR"], ["cell", 500]]


def test_a_relation_that_a_real_share_of_the_reference_breaks_is_no_rule(orders, rng):
    def totals(n):
        off = (rng.random(n) < 0.15) * rng.normal(0, 5, n)
        return orders(n).assign(total=lambda t: t.price + t.quantity + off)

    screen = cc.Screen.fit(totals(100))
    assert "relation" not in set(screen.plan["role"])
    assert len(screen.find_outliers(totals(300)).flagged) < 10


def test_single_precision_breaks_no_relation(orders):
    def totals(n):
        return (orders(n) + 1e4).eval("total = price + quantity")

    screen = cc.Screen.fit(totals(500))
    assert screen.plan.loc["total", "role"] == "relation"
    assert "rule" not in set(screen.find_outliers(totals(500).astype("float32")).flagged["kind"])


@pytest.mark.parametrize("seen", [[0, 1], [0]])
def test_a_new_count_is_rare_and_breaks_no_rule(orders, rng, seen):
    screen = cc.Screen.fit(orders(500).assign(returns=rng.choice(seen, 500)))
    batch = orders(20).assign(returns=np.append(2, np.zeros(19)))
    assert screen.find_outliers(batch, alpha=1e-9).flagged.empty
    assert screen.find_outliers(batch).rows["pvalue"][0] < 0.2
