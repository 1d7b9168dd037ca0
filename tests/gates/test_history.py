import json
import warnings

import numpy as np
import pandas as pd
import pytest

import curvecheck as cc


def some(batch, column, share, value):
    return batch.assign(**{column: batch[column].mask(batch.index < share * len(batch), value)})


def days_later(batch, days):
    return batch.assign(created=batch["created"] + pd.Timedelta(days=days))


def test_day_effects_weekends_a_trend_and_a_new_year_pass(nights, history):
    assert all(cc.validate(batch, history) for batch in nights[35:])
    undated = pd.concat(nights[:35])[["price", "weight"]]
    assert not cc.validate(nights[37][["price", "weight"]], undated)


def test_a_weekend_on_a_thursday_fails(nights, history):
    saturday = days_later(nights[37], -2)
    assert {"volume", "location"} <= set(cc.validate(saturday, history).findings["check"])


def test_undated_batches_may_be_any_day_of_the_week(nights):
    plain = [batch[["price", "weight", "size"]] for batch in nights]
    screen = cc.Screen.fit(plain[:35])
    assert all(cc.validate(batch, screen) for batch in plain[35:43])
    assert "very rows of the last batch" in str(cc.validate(plain[34], screen))


@pytest.mark.parametrize(
    ("fault", "check", "column", "words"),
    [
        (lambda t: t.drop(columns="created"), "schema", "created", "is absent"),
        (lambda t: t.drop(columns="order"), "schema", "order", "is absent"),
        (lambda t: t.assign(created="oops"), "schema", "created", "not a date, such as 'oops'"),
        (lambda t: t.assign(order="oops"), "schema", "order", "not a number"),
        (lambda t: t.assign(created=None), "missing", "created", "100% of created is missing"),
        (lambda t: t.assign(order=None), "missing", "order", "100% of order is missing"),
        (lambda t: t.assign(wait=60 * t.wait), "location", "wait", "change of unit"),
        (lambda t: pd.concat([t, t]), "duplicates", None, "loaded twice"),
        (lambda t: pd.concat([t, t[:30]]), "duplicates", None, "duplicates, up from none"),
        (lambda t: t.replace({"order": {350_001: 350_000}}), "duplicates", "order", "in 1 row"),
        (lambda t: t[:2], "volume", None, "has 2 rows"),
        (lambda t: t[:100], "volume", None, "has 100 rows"),
        (lambda t: days_later(t, -1), "freshness", "created", "stale"),
        (lambda t: days_later(t, 364), "freshness", "created", "ahead"),
        (lambda t: some(t, "created", 0.04, pd.Timestamp(0)), "freshness", "created", "no later"),
        (lambda t: some(t, "price", 0.1, 0), "point mass", "price", "10% of price is 0, up from"),
        (lambda t: some(t, "price", 0.005, -999), "point mass", "price", "is -999"),
        (lambda t: some(t, "price", 0.1, 50.12345), "point mass", "price", "is 50.12345"),
        (lambda t: some(t, "price", 0.03, np.nan), "missing", "price", "up from none"),
        (lambda t: some(t, "age", 0.05, -1), "bounds", "age", "of age is -1, up from none"),
        (lambda t: some(t, "weight", 0.05, -t.weight), "bounds", "weight", "weight is"),
        (lambda t: some(t, "weight", 0.001, 1e6), "gross outliers", "weight", "far beyond"),
        (lambda t: some(t, "weight", 0.001, np.inf), "gross outliers", "weight", "infinite"),
        (lambda t: t.assign(price=t.price.round()), "rounding", "price", "whole numbers"),
        (lambda t: t.replace({"status": {404: 403}}), "point mass", "status", "is 403"),
        (lambda t: t.replace({"size": {"S": "s"}}), "point mass", "size", "is 's', up from none"),
        (lambda t: t.replace({"size": {"S": "M"}}), "categories", "size", "size is"),
    ],
)  # fmt: skip
def test_each_fault_leads_the_report(nights, history, fault, check, column, words):
    report = cc.validate(fault(nights[35]), history)
    first = report.findings.iloc[0]
    assert (first["check"], first["column"]) == (check, column)
    assert words in report.summary().verdict
    json.dumps(report.to_dict(), allow_nan=False)


def test_a_tiny_batch_has_one_fault(nights, history):
    assert list(cc.validate(nights[35][:1], history).findings["check"]) == ["volume"]


def test_yesterdays_file_again(nights, history):
    report = cc.validate(nights[34], history)
    assert report.findings.iloc[0][["check", "column"]].tolist() == ["freshness", "created"]


def test_a_dated_table_is_cut_like_the_batch_in_hand(nights):
    table = pd.concat(nights[:35])
    screen = cc.Screen.fit(table)
    for days, n_batches in ((1, [35]), (7, [5]), (3, [5, 35])):
        report = cc.validate(pd.concat(nights[35 : 35 + days]), screen)
        assert report, days
        assert report.n_batches in n_batches
    assert not cc.validate(nights[35][:2], screen)
    for sample in (table, table.sample(500, random_state=0)):
        report = cc.validate(sample, screen)
        assert report
        assert not {"volume", "freshness"} & set(report.checks.index)
        assert "no history" in str(report)


def test_birth_dates_are_no_history(rng):
    born = pd.Timestamp("1950") + pd.to_timedelta(rng.integers(20_000, size=2000), "D")
    people = pd.DataFrame({"born": born, "height": rng.normal(170, 9, 2000)})
    assert cc.validate(people[:40], people[40:]).n_batches == 0
    assert cc.validate(people[:200], [people[k : k + 200] for k in range(200, 2000, 200)])


@pytest.mark.parametrize(
    ("prepare", "options"),
    [
        (lambda t: t, {"time": "created", "every": "D"}),
        (lambda t: t.set_index("created"), {"every": "D"}),
        (lambda t: t.assign(load=[f"load{k}" for k in t.order // 10_000]), {"batch": "load"}),
    ],
)
def test_each_way_to_cut_a_table(nights, prepare, options):
    screen = cc.Screen.fit(prepare(pd.concat(nights[:20])), **options)
    assert screen.n_batches == 20
    assert cc.validate(prepare(nights[20]), screen)
    assert not cc.validate(prepare(nights[19]), screen)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time": "creatd"}, "Did you mean 'created'"),
        ({"time": "size"}, "holds no dates"),
        ({"every": "fortnight"}, "is no period"),
        ({"ignore": ["prize"]}, "Did you mean 'price'"),
        ({"limits": {"size": (0, 5)}}, "text has no range"),
        ({"limits": {"age": (5, 0)}}, "least is above"),
    ],
)
def test_bad_options(nights, options, message):
    with pytest.raises(ValueError, match=message):
        cc.Screen.fit(pd.concat(nights[:2]), **options)


def test_a_list_of_rows_is_one_table(rng):
    rows = rng.normal(size=(40, 3)).tolist()
    for table in (rows, [dict(zip("abc", row, strict=True)) for row in rows]):
        assert cc.Screen.fit(table).n_batches == 0
    assert cc.Screen.fit([rows[:20], rows[20:]]).n_batches == 2


def test_a_short_history_has_wide_limits_and_says_so(nights, history):
    shifted = nights[35].assign(weight=nights[35]["weight"] + 500)
    assert not cc.validate(shifted, history)
    report = cc.validate(shifted, nights[32:35], ignore=["bounds"])
    assert report
    assert "3 past batches" in str(report)
    assert "limits are wide" in " ".join(str(report).split())
    assert not cc.validate(shifted.assign(weight=100 * shifted["weight"]), nights[32:35])


def test_one_wild_past_batch_hides_nothing(nights):
    past = [*nights[:20], nights[20].assign(weight=lambda t: 100 * t.weight), *nights[21:35]]
    assert not cc.validate(nights[35].assign(weight=lambda t: 2 * t.weight), past)


def test_nulls_are_seen_beside_a_column_that_shares_its_storms(rng):
    def day(cancelled, lost=0):
        rows = pd.DataFrame(rng.normal(size=(400, 3)), columns=list("abc"))
        rows.loc[rng.random(400) < cancelled, ["a", "b"]] = np.nan
        return rows.assign(a=rows["a"].mask(rng.random(400) < lost))

    screen = cc.Screen.fit([day(share) for share in rng.beta(0.7, 6, 30)])
    assert cc.validate(day(0.2), screen)
    assert "missing where b is not" in str(cc.validate(day(0.02, lost=0.15), screen))


def test_one_shop_of_forty_is_lost(rng):
    days = [
        pd.DataFrame({"shop": [f"shop {k}" for k in range(40)] * 3, "x": rng.normal(size=120)})
        for _ in range(21)
    ]
    assert "0% of shop is 'shop 7'" in str(
        cc.validate(days[20].query("shop != 'shop 7'"), days[:20])
    )


def test_groups_have_their_own_history(nights):
    screen = cc.Screen.fit(nights[:20], by="size")
    batch = nights[20].copy()
    assert cc.validate(batch, screen)
    batch.loc[batch["size"] == "L", "price"] += 30
    assert cc.validate(batch, screen).findings.iloc[0][["group", "column"]].tolist() == [
        "L",
        "price",
    ]


def test_updating_is_like_fitting_on_every_batch(nights, history, tmp_path):
    screen = cc.Screen.fit(nights[:28], id="order")
    for batch in nights[28:35]:
        screen = screen.update(batch)
    screen.save(tmp_path / "screen.json")
    loaded = cc.Screen.load(tmp_path / "screen.json")
    batch = nights[35].assign(price=lambda t: t.price + 20)
    fitted, updated = (cc.validate(batch, s).findings for s in (history, screen))
    pd.testing.assert_frame_equal(fitted, updated)
    assert cc.validate(batch, loaded).to_dict() == cc.validate(batch, screen).to_dict()


def test_a_failed_batch_never_becomes_normal(nights, history):
    screen = history
    for batch in nights[35:39]:
        with pytest.warns(UserWarning, match="left out.*price is higher"):
            screen = screen.update(batch.assign(price=100 * batch["price"]))
    assert screen.n_batches == 35
    assert cc.validate(nights[39], screen)


@pytest.mark.parametrize(
    ("change", "accept"),
    [
        (lambda t: t.assign(price=100 * t.price), "price"),
        (lambda t: t.assign(weight=t.weight + 800), "weight"),
        (lambda t: t.replace({"size": {"S": "small"}}), "size"),
        (lambda t: t.assign(age=np.where(t.age < 18, "child", "adult")), "age"),
        (lambda t: t.assign(tax=np.sqrt(t.age + 0.5)), "tax"),
        (lambda t: t[::3], "volume"),
    ],
)
def test_an_accepted_change_is_the_new_normal(nights, history, change, accept):
    assert not cc.validate(change(nights[35]), history)
    with warnings.catch_warnings(action="error"):
        screen = history.update(change(nights[35]), accept=[accept])
        assert not cc.validate(nights[36], screen)
        for batch in nights[36:40]:
            screen = screen.update(change(batch))
    assert screen.n_batches == 40


def test_an_accepted_column_may_leave(nights, history):
    screen = history.update(nights[35].drop(columns="age"), accept="age")
    assert cc.validate(nights[36].drop(columns="age"), screen)


def test_a_screen_without_a_history_gains_one(nights):
    plain = [batch[["weight", "size"]] for batch in nights]
    screen = cc.Screen.fit(plain[0]).update(plain[1], tolerance=1).update(plain[4])
    assert cc.validate(plain[5], screen).n_batches == 3


def test_the_file_is_bounded_and_keeps_no_row(make_night, tmp_path):
    sizes = []
    for n_batches, n in ((61, 150), (90, 600)):
        past = [make_night(day, n)[["created", "weight", "size"]] for day in range(n_batches)]
        past[-1].loc[0, "size"] = "a rare secret"
        cc.Screen.fit(past).save(path := tmp_path / "screen.json")
        gate = json.loads(path.read_text())["screen"]
        text = json.dumps([gate["baseline"], gate["histories"]])
        sizes.append(len(text))
    assert sizes[1] < 1.1 * sizes[0]
    assert "secret" not in text
    stored = []
    json.loads(text, parse_float=lambda number: stored.append(float(number)))
    rows = pd.concat(past)
    assert not np.isin(rows["weight"], stored).any()
    assert rows["created"].max().timestamp() not in stored


def test_dask_input(nights, history, monkeypatch):
    dd = pytest.importorskip("dask.dataframe")
    dask = pytest.importorskip("dask")
    batch = some(nights[35], "price", 0.1, 0)
    with dask.config.set(scheduler="synchronous"):
        lazy = dd.from_pandas(pd.concat(nights[:35], ignore_index=True), 3)
        screen = cc.Screen.fit(lazy, id="order", every="D")
        report = cc.validate(dd.from_pandas(batch, 3), screen)
        pd.testing.assert_frame_equal(report.findings, cc.validate(batch, history).findings)

        monkeypatch.setattr("curvecheck.gates.batches.reading.MOST_CELLS", 1500)
        gross = dd.from_pandas(some(nights[35], "weight", 0.001, 1e6), 3)
        report = cc.validate(gross, history, limits={"age": (1, None)})
    assert report.n_batch == len(batch)
    assert list(report.findings["check"]) == ["limits", "gross outliers"]
    assert f"({(batch['age'] == 0).sum()} row" in report.findings["message"][0]
