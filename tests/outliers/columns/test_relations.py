import curvecheck as cc


def test_a_close_regression_on_collinear_columns_is_no_rule(rng):
    for _ in range(12):
        rows = rng.normal(size=(3000, 5)) @ rng.normal(size=(5, 30))
        rows += rng.normal(0, 0.1, rows.shape)
        assert "rule" not in set(cc.find_outliers(rows).flagged["kind"])
