import numpy as np
import pytest


@pytest.fixture(scope="session")
def assert_band_is_coherent():
    """The band, the regions and the adjusted p-values mark the same values of t."""

    def check(result):
        curves, t = result.curves, result.curves["t"].values
        marked = curves["pvalue_adjusted"].values <= result.alpha
        inside = np.zeros(len(t), bool)
        for start, stop in result.regions:
            inside |= (t >= start) & (t <= stop) if start <= stop else (t >= start) | (t <= stop)
        np.testing.assert_array_equal(inside, marked)
        assert (curves["pvalue"] <= curves["pvalue_adjusted"] + 1e-12).all()
        if "lower" in curves:
            np.testing.assert_array_equal((curves["lower"] > 0) | (curves["upper"] < 0), marked)

    return check
