import dataclasses
import json
import subprocess
import sys

import pandas as pd
import pytest

import curvecheck as cc
from curvecheck.core.optional import require

HOSTILE = "<script>alert(1)</script>"


@pytest.fixture
def result():
    rows = pd.DataFrame({"a": [9.0, 0.1], HOSTILE: ["x", "y"]}, index=[HOSTILE, "=1+1"])
    return cc.chi2_test(rows, 0, sigma=1)


def test_only_checks_have_a_truth_value(result, iris):
    with pytest.raises(TypeError, match="neither true nor false"):
        bool(result)
    assert cc.check_variance(iris)
    assert not cc.check_variance(iris, 2 * cc.andrews_curves(iris))


def test_results_are_frozen(result):
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.alpha = 0.5


def test_to_dict_is_plain_json(result):
    plain = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert plain["rows"]["obs"] == [HOSTILE, "=1+1"]
    assert plain["rows"]["outlier"] == [True, False]


def test_html_keeps_users_text_as_text(result):
    html = result._repr_html_()
    assert "<script>" not in html
    assert html.count("&lt;script&gt;") == 2


def test_a_missing_extra_is_named():
    with pytest.raises(ModuleNotFoundError, match=r"curvecheck\[embed\]"):
        require("no_such_engine", "embed")


def test_public_names_resolve_and_are_not_collected_by_pytest():
    for name in cc.__all__:
        assert getattr(cc, name) is not None
        assert name == "testing" or not name.lower().startswith("test")


def test_heavy_modules_load_only_when_needed():
    program = (
        "import sys, curvecheck as cc; assert 'pandas' not in sys.modules;"
        "cc.check_variance(cc.datasets.iris());"
        "assert not {'matplotlib', 'statsmodels', 'sklearn', 'scipy.stats'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
