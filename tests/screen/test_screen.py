import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import curvecheck as cc


def orders(rng, n):
    price, fee = rng.lognormal(4, 0.5, n), rng.gamma(5, 2, n)
    return pd.DataFrame(
        {
            "order": np.arange(n),
            "price": price.round(2),
            "fee": fee.round(2),
            "total": (price + fee).round(2),
            "weight": rng.normal(10, 2, n),
            "returns": rng.poisson(2, n) * (rng.random(n) < 0.3),
            "gift": rng.random(n) < 0.2,
            "rate": 0.19,
            "colour": rng.choice(["red", "green", "blue"], n),
            "model": [f"m{k}" for k in rng.zipf(1.5, n)],
            "shop": rng.choice(["north", "south"], n),
        }
    )


@pytest.fixture
def screen(rng):
    return cc.Screen.fit(orders(rng, 600), by="shop")


def test_the_plan(rng):
    screen = cc.Screen.fit(orders(rng, 400))
    assert screen.plan["role"].to_dict() == {
        **dict.fromkeys(["price", "fee", "weight", "returns"], "measured"),
        **dict.fromkeys(["gift", "colour", "model", "shop"], "category"),
        "total": "relation",
        "rate": "constant",
        "order": "set aside",
    }
    assert "total = price + fee" in str(screen)


def test_rounding_and_new_rare_levels_raise_no_flags(screen, rng):
    assert len(screen.find_outliers(orders(rng, 2000)).flagged) <= 1


@pytest.mark.parametrize(
    ("column", "change", "reason"),
    [
        ("total", lambda x: x + 1, "breaks total = price + fee"),
        ("rate", lambda x: 0.2, "constant at 0.19"),
        ("colour", lambda x: "pink", "'pink', a level not among"),
        ("shop", lambda x: "west", "unseen group 'west'"),
    ],
)
def test_rules(screen, rng, column, change, reason):
    batch = orders(rng, 50)
    batch.loc[7, column] = change(batch.loc[7, column])
    flagged = screen.find_outliers(batch).flagged
    assert flagged[["kind", "column"]].to_dict("index") == {7: {"kind": "rule", "column": column}}
    assert reason in flagged["reason"][7]


def test_an_exact_relation_still_allows_for_rounding(rng):
    reference = orders(rng, 300).assign(total=lambda t: t.price + t.fee)
    flagged = cc.Screen.fit(reference).find_outliers(orders(rng, 300)).flagged
    assert "rule" not in set(flagged["kind"])


def test_the_row_rate_holds_in_each_group_of_skewed_data(rng):
    rates = [
        cc.Screen.fit(orders(rng, 500), by="shop")
        .find_outliers(orders(rng, 1000), control="row")
        .rows["outlier"].groupby("group").mean()
        for _ in range(15)
    ]  # fmt: skip
    assert np.abs(np.mean(rates, axis=0) - 0.05).max() < 0.013


@pytest.mark.parametrize("dirty", [0, 1, 8])
def test_a_lone_gross_row_in_a_batch_larger_than_its_reference(rng, dirty):
    reference, batch = rng.normal(size=(100, 5)), rng.normal(size=(3000, 5))
    reference[:dirty, 1], batch[5, 2] = 1000, 50
    result = cc.Screen.fit(reference).find_outliers(batch)
    assert result.flagged["extrapolated"].to_dict() == {5: True}
    assert "extrapolated" in str(result)


def test_a_batch_follows_the_reference(screen, rng):
    batch = orders(rng, 30)
    expected = screen.find_outliers(batch).rows
    other = batch.iloc[:, ::-1].assign(order=5, note="new", rate=np.float32(0.19))
    xr.testing.assert_identical(screen.find_outliers(other).rows, expected)
    assert screen.find_outliers(batch[:1]).rows["pvalue"] == expected["pvalue"][0]
    with pytest.raises(ValueError, match="only reference has 'weight'"):
        screen.find_outliers(batch.drop(columns="weight"))
    with pytest.raises(ValueError, match="needs the column 'shop'"):
        screen.find_outliers(batch.drop(columns="shop"))


@pytest.mark.parametrize("kind", ["orders", "wide array", "text only"])
def test_results_are_identical_after_loading(rng, tmp_path, kind):
    reference, batch = {
        "orders": lambda: (orders(rng, 200), orders(rng, 50).assign(rate=0.2)),
        "wide array": lambda: rng.normal(size=(2, 30, 50)),
        "text only": lambda: (orders(rng, 200)[["colour", "model"]] for _ in range(2)),
    }[kind]()
    screen = cc.Screen.fit(reference)
    screen.save(tmp_path / "screen.json")
    loaded = cc.Screen.load(tmp_path / "screen.json")
    assert loaded.find_outliers(batch).to_dict() == screen.find_outliers(batch).to_dict()
    assert [path.name for path in tmp_path.iterdir()] == ["screen.json"]


def test_the_file_does_not_grow_with_the_reference(rng, tmp_path):
    for n in (5000, 200_000):
        cc.Screen.fit(rng.normal(size=(n, 5))).save(tmp_path / f"{n}")
    assert (tmp_path / "200000").stat().st_size < 1.2 * (tmp_path / "5000").stat().st_size


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:999], "damaged"),
        (lambda text: "", "damaged"),
        (lambda text: "[1]", "not a Screen file"),
        (lambda text: text.replace("0.19", "0.18"), "checksum"),
        (lambda text: text.replace('"screen"', '"other"'), "'screen' is missing"),
        (lambda text: text.replace('"version": 2', '"version": 3'), "newer.*Upgrade"),
    ],
)
def test_bad_files(screen, tmp_path, damage, message):
    path = tmp_path / "screen.json"
    screen.save(path)
    path.write_text(damage(path.read_text()))
    with pytest.raises(ValueError, match=message):
        cc.Screen.load(path)


def test_reformatting_the_file_does_no_harm(screen, tmp_path):
    path = tmp_path / "screen.json"
    screen.save(path)
    text = json.dumps(json.loads(path.read_text()), indent=2, sort_keys=True)
    path.write_text(text.replace(".0,", ","), encoding="utf-8-sig", newline="\r\n")
    assert str(cc.Screen.load(path)) == str(screen)


def test_a_failed_save_leaves_the_old_file(screen, tmp_path, monkeypatch):
    def disk_full(_):
        raise OSError("no space")

    (path := tmp_path / "screen.json").write_text("old")
    monkeypatch.setattr("os.fsync", disk_full)
    with pytest.raises(OSError, match="no space"):
        screen.save(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
