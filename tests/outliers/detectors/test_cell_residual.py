import numpy as np
import pandas as pd
import pytest

import curvecheck as cc


def test_a_cell_that_is_usual_only_for_another_level(rng):
    size = rng.integers(0, 6, 2000)
    data = pd.DataFrame(rng.normal(size=(2000, 2)), columns=["a", "b"]).assign(
        c=rng.standard_t(3, 2000)
    )
    data["size"], data["weight"] = np.array(list("ABCDEF"))[size], rng.normal(100 + 10 * size, 3)
    data.loc[0, ["size", "weight"]] = "A", 150
    worst = cc.find_outliers(data).flagged.loc[0]
    assert worst["column"] == "weight"
    assert worst["expected"] == pytest.approx(100, abs=2)
