"""Each check from both sides: an odd but sound batch passes it, and a broken one fails it."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

import curvecheck as cc


class Case(NamedTuple):
    """``draw(rng, day)`` makes a usual batch. The two changes are applied to tonight's."""

    check: str
    draw: object
    sound: object
    broken: object
    n_past: int = 20
    """Zero for one undated reference table."""
    tolerance: float = 0.1


def column(law, n=400):
    return lambda rng, day: pd.DataFrame({"x": law(rng, n), "other": rng.normal(size=n)})


def first(count, value, name="x"):
    return lambda t: t.assign(**{name: t[name].mask(t.index < count, value)})


def changed(change):
    return lambda t: t.assign(x=change(t["x"]))


def distinct(count):
    """Only so many of the values are kept, and they stand in for the others."""
    return changed(lambda x: np.resize(x[:count], len(x)))


def levels(count):
    return column(lambda rng, n: np.char.add("v", rng.integers(count, size=n).astype(str)))


def dated(rng, day):
    start = pd.Timestamp("2026-01-01") + pd.Timedelta(days=day)
    return NORMAL(rng, day).assign(
        when=start + pd.to_timedelta(rng.integers(86_400, size=400), "s")
    )


def snapshot(rng, day):
    """All accounts so far, so only the newest date moves on."""
    ages = pd.to_timedelta(np.append(np.zeros(8), rng.integers(900, size=392)), "D")
    return NORMAL(rng, day).assign(when=pd.Timestamp("2026-01-01") + pd.Timedelta(days=day) - ages)


def later(days, count=400):
    return lambda t: first(count, t["when"] + pd.Timedelta(days=days), "when")(t)


def correlated(rng, day):
    other = rng.normal(size=400)
    return pd.DataFrame({"x": other + rng.normal(size=400), "other": other})


def with_total(rng, day):
    table = NORMAL(rng, day)
    return table.assign(total=table["x"] + table["other"])


def with_slips(rng, day):
    return first(6, 40, "total")(with_total(rng, day))


def wide(rng, day):
    return NORMAL(rng, day).join(pd.DataFrame(rng.normal(size=(400, 4))).add_prefix("c"))


def gappy(rng, day):
    table = NORMAL(rng, day)
    together = rng.random((400, 1)) < rng.uniform(0.02, 0.4)
    is_missing = together | (rng.random((400, 2)) < [0.02, 0])
    return table.mask(is_missing).assign(third=rng.normal(size=400))


def sometimes_capped(rng, day):
    return changed(lambda x: x.clip(upper=62 + 3 * (day % 2)))(LARGER(rng, day))


def sinking(rng, day):
    return changed(lambda x: x - x.min() + 30 - 1.45 * day)(NORMAL(rng, day))


def mostly_codes(rng, day):
    return first(8, rng.integers(1000, 9000, 400))(CODES(rng, day))


def overlapping(rng, day):
    """Each load has a window of dates, which moves on only every second day."""
    return dated(rng, day // 2 * 2 if day < 19 else 18)


def same(table):
    return table


NORMAL = column(lambda rng, n: rng.normal(50, 5, n))
LARGE = column(lambda rng, n: rng.normal(50, 5, n), 20_000)
CENTS = column(lambda rng, n: rng.normal(50 + 2 * rng.normal(), 5, n).round(1))
PERCENT = column(lambda rng, n: rng.normal(90, 10, n).clip(0, 100))
WAITS = column(lambda rng, n: rng.exponential(20, n))
CODES = column(lambda rng, n: rng.choice([200, 404, 500], n))
SPARSE = column(lambda rng, n: rng.lognormal(size=n) * (rng.random(n) < 0.3))
LARGER = column(lambda rng, n: rng.normal(55, 5, n), 1000)
GAPS = column(lambda rng, n: np.where(rng.random(n) < 0.05, np.nan, rng.normal(size=n)))
HALVES = column(lambda rng, n: rng.integers(90, size=n) + 0.5 * (rng.random(n) < 0.1), 4000)
RARE = column(lambda rng, n: rng.choice(["a", "b", "rare"], n, p=[0.5, 0.47, 0.03]))
CASES = {
    "a short history, location": Case(
        "location", NORMAL, changed(lambda x: x + 5), changed(lambda x: x + 40), 2
    ),
    "a short history, spread": Case(
        "spread", NORMAL, changed(lambda x: 1.7 * x - 35), changed(lambda x: 40 * x - 1950), 2
    ),
    "a short history, volume": Case("volume", LARGE, lambda t: t[:9000], lambda t: t[:100], 2),
    "a short history, variety": Case("variety", NORMAL, distinct(220), distinct(15), 2),
    "a short history, shares": Case("categories", levels(5), first(100, "v0"), first(400, "v0"), 4),
    "a short history, correlation": Case(
        "correlation",
        correlated,
        lambda t: t.assign(x=t["x"] - 0.55 * t["other"]),
        changed(np.negative),
        3,
    ),
    "one sample, correlation": Case(
        "correlation",
        correlated,
        lambda t: t.assign(x=t["x"] - 0.3 * t["other"]),
        lambda t: t.assign(x=t["x"] - 0.75 * t["other"]),
        0,
    ),
    "a holiday in a steady feed": Case("volume", NORMAL, lambda t: t[:320], lambda t: t[:240]),
    "a narrow day": Case(
        "spread", NORMAL, changed(lambda x: 0.85 * x + 7.5), changed(lambda x: 0.3 * x + 35)
    ),
    "fewer distinct values": Case("variety", NORMAL, distinct(350), distinct(150)),
    "a long tail": Case("bounds", WAITS, first(8, 215 + np.arange(400.0)), first(30, 500.5)),
    "a ceiling": Case("bounds", PERCENT, first(1, 100.4), first(20, 100.4)),
    "a floor at zero": Case("bounds", WAITS, first(8, 1e-9), first(20, -0.01 * np.arange(1, 401))),
    "a few strays in a large batch": Case("bounds", LARGE, first(20, 110.5), first(1500, 110.5), 9),
    "a gross cell": Case("gross outliers", NORMAL, first(1, 100), first(1, 600)),
    "a sentinel": Case("point mass", NORMAL, first(1, 0), first(2, 0)),
    "a filled-in mean": Case("point mass", CENTS, first(3, 50.1234), first(24, 50.1234)),
    "a sentinel in one sample": Case("point mass", NORMAL, first(2, 29.0), first(25, 29.0), 0),
    "a new level": Case("unseen levels", levels(3), first(5, "new"), first(60, "new")),
    "a new level in a large batch": Case(
        "unseen levels",
        column(lambda rng, n: rng.choice(["a", "b"], n), 20_000),
        first(100, "new"),
        first(3000, "new"),
        9,
    ),
    "a new code": Case("unseen levels", CODES, first(2, 301), first(60, 301)),
    "a level's share": Case("categories", levels(4), first(40, "v0"), first(280, "v0")),
    "missing together": Case("missing", gappy, same, first(110, np.nan)),
    "an export that cuts digits": Case(
        "rounding", NORMAL, changed(lambda x: x.round(2)), changed(np.round)
    ),
    "a conversion": Case(
        "rounding", CENTS, changed(lambda x: x * 1.0001), changed(lambda x: x * 1.12123)
    ),
    "the other values of a sparse column": Case(
        "location", SPARSE, changed(lambda x: 1.3 * x), changed(lambda x: 10 * x)
    ),
    "a ceiling that few batches reach": Case(
        "bounds", sometimes_capped, first(20, 65.3), first(120, 90.5)
    ),
    "a drift to below zero": Case("bounds", sinking, changed(lambda x: x - x.quantile(0.04)), None),
    "a zero under a steady floor": Case(
        "point mass", column(lambda rng, n: 3 + rng.gamma(2, 9, n).round()), same, first(20, 0)
    ),
    "a count with a few rare values": Case("unseen levels", mostly_codes, same, first(120, 301)),
    "a large tolerance": Case("missing", GAPS, first(100, np.nan), first(320, np.nan), 0, 5),
    "a lone far sentinel": Case("point mass", NORMAL, first(3, 29.0), first(2, -9.0), 8),
    "a column that goes constant": Case("spread", NORMAL, same, changed(lambda x: 0 * x + 50), 6),
    "a few prices that lose their halves": Case("rounding", HALVES, changed(np.ceil), None, 0),
    "few values, all rounded": Case(
        "rounding", column(lambda rng, n: rng.integers(2, 18, n) / 2), same, changed(np.floor), 0
    ),
    "a rare level that is lost": Case(
        "categories", RARE, same, changed(lambda x: x.replace("rare", "a"))
    ),
    "a storm": Case("missing", GAPS, first(25, np.nan), first(125, np.nan)),
    "snapshots that sometimes follow on": Case("freshness", overlapping, same, None, 19),
    "a wider sample": Case("bounds", LARGE, changed(lambda x: 1.5 * x - 25), first(900, 99.5), 0),
    "a sum that the reference broke too": Case(
        "rules", with_slips, first(12, 40, "total"), first(70, 40, "total"), 0
    ),
    "two sentinels after two batches": Case("point mass", wide, same, first(2, -99.0), 2),
    "a broken total": Case("rules", with_total, first(1, 40, "total"), first(40, 40, "total")),
    "late rows": Case("freshness", dated, later(-3, 2), later(-3, 30)),
    "rows from the future": Case("freshness", dated, later(4, 30), later(40, 30)),
    "a pause": Case("freshness", dated, later(30), later(300)),
    "a snapshot": Case("freshness", snapshot, same, later(-1)),
}


@pytest.mark.parametrize("name", CASES)
def test_the_check_tells_them_apart(rng, name):
    case = CASES[name]
    *past, tonight = (case.draw(rng, day) for day in range(max(case.n_past, 1) + 1))
    screen = cc.Screen.fit(past if case.n_past else past[0], tolerance=case.tolerance)
    for change, fails in ((case.sound, False), (case.broken, True)):
        if change is not None:
            report = cc.validate(change(tonight), screen)
            assert (case.check in set(report.findings["check"])) == fails, str(report)


def test_a_lost_sign_is_named_with_its_rows(rng):
    *past, tonight = (NORMAL(rng, day) for day in range(13))
    findings = cc.validate(first(3, -tonight["x"])(tonight), past).findings
    (rows,) = findings.query("check == 'bounds'")["rows"]
    assert sorted(rows) == [0, 1, 2]
