import numpy as np
import pandas as pd
import pytest

import curvecheck as cc
from curvecheck.outliers.columns.codes import find_codes
from curvecheck.outliers.columns.sparse import Sparse
from curvecheck.outliers.columns.ties import rounding_step, surplus_copies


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


@pytest.mark.parametrize(
    ("others", "repeated", "codes"),
    [
        (np.linspace(0, 100, 200), [-999, -99, -9], [-999, -99, -9]),
        (np.linspace(0, 70, 200), [99], []),
        (np.linspace(0, 30, 200), [99], [99]),
        (np.linspace(0, 100, 200), [200], []),
        (np.linspace(0, 100, 200), [500], [500]),
        (np.arange(200.0) % 5, [50], []),
    ],
    ids=["several", "nines nearby", "nines far", "a value nearby", "a value far", "among ratings"],
)
def test_what_counts_as_a_code(others, repeated, codes):
    ordered = np.sort(np.append(others, np.repeat(repeated, 6)))
    assert [code.value for code in find_codes(0, ordered)] == codes


def test_a_few_ties_at_one_end_do_not_make_a_column_sparse():
    assert Sparse.detect(0, np.array([0, 0, 0, 0, *range(1, 9)])) is None
    assert Sparse.detect(0, np.array([0] * 8 + [*range(1, 17)])).share == pytest.approx(2 / 3)


def test_a_rounding_step_is_found_among_values_far_apart(rng):
    assert rounding_step(rng.integers(0, 20_000_000, 200) / 100) == pytest.approx(0.01)


def test_copies_are_set_aside_only_if_enough_other_rows_remain(rng):
    tables = [np.vstack([np.ones((60, 2)), rng.normal(size=(n, 2))]) for n in (4, 30)]
    assert [surplus_copies(rows).sum() for rows in tables] == [0, 59]


def test_every_level_of_several_text_columns_counts(rng):
    table = pd.DataFrame({f"c{j}": rng.choice([*"abcdefgh"], 800) for j in range(8)})
    table["x"] = 3 * table["c0"].map(ord) + rng.normal(size=800)
    table.loc[0, ["c0", "x"]] = "a", 3.0 * ord("h")
    expected = cc.find_outliers(table).flagged["expected"].to_dict()
    assert expected == {0: pytest.approx(3 * ord("a"), abs=3)}
