import numpy as np
import pandas as pd
import pytest

import curvecheck as cc
from curvecheck.outliers.bulk import subgroups
from curvecheck.outliers.bulk.company import in_company


def test_each_far_cluster_is_one_finding_and_is_screened_on_its_own(orders):
    data = orders(1000)
    data.loc[:99, "weight"] += 5000
    data.loc[100:139, "price"] *= 100
    data.loc[7, "quantity"] = 70
    result = cc.find_outliers(data)
    assert [(s.size, s.column) for s in result.subgroups] == [(100, "weight"), (40, "price")]
    assert result.rows["subgroup"].values.tolist() == [1] * 100 + [2] * 40 + [0] * 860
    assert result.by_column.to_dict() == {"quantity": 1}
    assert result.flagged.index[0] == 7
    assert result.rows["pvalue"][:100].median() == pytest.approx(0.1, abs=0.05)


@pytest.mark.parametrize(("n", "size"), [(100, 15), (3000, 45)])
def test_a_smaller_clump_stays_flagged(orders, n, size):
    data = orders(n)
    data.loc[: size - 1, "weight"] += 5000
    result = cc.find_outliers(data)
    assert not result.subgroups
    assert set(result.flagged.index) >= set(range(size))


def test_rows_scattered_far_and_wide_keep_no_company(rng):
    rows = rng.normal(size=(1000, 2))
    rows[:50] = rng.uniform(-20, 20, (50, 2))
    assert cc.find_outliers(rows).rows["outlier"][:50].mean() > 0.9


def test_a_trend_is_no_finding(rng):
    t = np.linspace(0, 1, 600)
    late = np.maximum(t - 0.7, 0)
    series = np.column_stack([t, t + 6 * late**2, t - 2 * late]) + rng.normal(0, 0.004, (600, 3))
    assert cc.find_outliers(series, model="normal").rows["outlier"].mean() > 0.1
    result = cc.find_outliers(series)
    assert not result.subgroups
    assert result.rows["outlier"].mean() < 0.02


def test_a_relation_that_only_mostly_holds_flags_nothing(orders, rng):
    data = orders(1500).round()
    off = (rng.random(1500) < 0.08) * rng.choice([-1, 1], 1500)
    result = cc.find_outliers(data.assign(total=data.price + data.quantity + off))
    assert result.rows["outlier"].mean() < 0.01


@pytest.mark.parametrize("direction", [[1, 0, 0, 0], [0.5, 0.5, 0.5, 0.5]])
def test_a_lone_row_between_clusters_in_a_line(rng, direction):
    places = np.append(np.repeat([0, 20, 40], 200), 10)
    result = cc.find_outliers(rng.normal(size=(601, 4)) + np.outer(places, direction))
    assert result.flagged.index[0] == 600
    assert len(result.flagged) <= 2


def test_price_points_are_no_subgroups(orders, rng):
    data = orders(600).assign(price=rng.choice([4.99, 5.0, 9.99, 10.0, 14.99, 15.0], 600))
    assert not cc.find_outliers(data).subgroups


def test_a_rating_beside_a_gappy_column(rng):
    def has_flags():
        rating = rng.choice(range(1, 7), 500, p=[0.3, 0.33, 0.18, 0.09, 0.06, 0.04])
        size = np.where(rng.random(500) < 0.3, np.nan, rng.normal(size=500))
        return cc.find_outliers(pd.DataFrame({"rating": rating, "size": size})).has_findings

    assert sum(has_flags() for _ in range(20)) <= 3


def test_a_reference_vouches_for_its_minority(orders, rng):
    def mixed(n):
        return orders(n).eval(
            "weight = weight + 5000 * @heavy", local_dict={"heavy": rng.random(n) < 0.1}
        )

    reference = mixed(2000)
    screen, batch = cc.Screen.fit(reference), mixed(4000)
    assert cc.validate(reference, screen).passed
    assert len(screen.find_outliers(batch).flagged) <= 1
    rate = screen.find_outliers(batch, control="row").rows["outlier"].mean()
    assert rate == pytest.approx(0.05, abs=0.015)


@pytest.mark.parametrize("column", ["price", "weight", "refund", "total"])
def test_a_gross_reference_row_does_not_excuse_another(orders, rng, column):
    def damaged(n, value):
        data = orders(n).eval("total = price + quantity")
        data["refund"] = rng.gamma(2, 5, n) * (rng.random(n) < 0.2)
        data.loc[3, column] = value
        return data

    reference = damaged(1000, 2e6)
    screen = cc.Screen.fit(reference)
    assert cc.validate(reference, screen).passed
    assert not cc.validate(damaged(500, 1e6), screen).passed


def test_far_clusters_in_several_directions_are_each_found(rng):
    rows = rng.normal(size=(3000, 6))
    rows[:600] += 25 * np.repeat(np.vstack([np.ones(6), -np.eye(6)[:3]]), 150, axis=0)
    assert [s.size for s in cc.find_outliers(rows).subgroups] == [150] * 4


def test_a_few_strays_in_the_valley_do_not_join_a_cluster_to_the_bulk(rng):
    rows = rng.normal(size=(5000, 3))
    rows[:900, 0] += 40
    rows[900:908, 0] = np.linspace(6, 34, 8)
    assert [round(s.size, -2) for s in cc.find_outliers(rows).subgroups] == [900]


def test_a_small_cluster_in_line_with_the_bulk_is_found_in_a_large_table(rng):
    rows = rng.normal(size=(4000, 3))
    rows[:, 0] += np.repeat([0, 15, 30], [1900, 200, 1900])
    assert len(cc.find_outliers(rows).subgroups) == 2


def test_a_far_cluster_with_a_far_fringe_is_one_subgroup(rng):
    rows = rng.normal(size=(1000, 3))
    rows[:60] = rows[:60] * 3 + 60
    result = cc.find_outliers(rows)
    assert ([s.size for s in result.subgroups], len(result.flagged)) == ([60], 0)


def test_clusters_are_sought_in_one_direction_after_another(rng):
    points = rng.normal(size=(2000, 5))
    points[:500] += 30 * np.eye(5).repeat(100, axis=0)
    found = list(subgroups._far_clusters(points, np.arange(2000) < 500))
    assert sorted(direction.argmax() for direction, _ in found) == [0, 1, 2, 3, 4]


def test_a_valley_may_hold_one_stray_in_a_hundred():
    members = np.linspace(38, 42, 1000)
    valleys = [
        subgroups._valley(np.r_[np.linspace(-3, 3, 4000), strays, members], members)
        for strays in (np.geomspace(3.2, 36, 9 * 3)[9:], np.geomspace(3.2, 36, 200))
    ]
    assert [valley is None for valley in valleys] == [False, True]


def test_gross_rows_have_company_in_rows_that_are_merely_far(rng):
    points = rng.normal(size=(800, 2))
    points[:100] += 20
    pvalue = np.r_[np.full(8, 1e-200), np.full(92, 6e-4), rng.random(700)]
    assert in_company(points, pvalue, pvalue < 1e-3)[:100].all()
