import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import curvecheck as cc

VERSION_1 = ["groups", "levels", "missing", "orders", "relations", "shrinkage", "sparse"]


@pytest.fixture(params=VERSION_1)
def released(request, data_folder):
    """A version 1 screen, a batch, and what the release made of that batch."""
    stem = data_folder / "screens" / f"v1-{request.param}"
    expected = json.loads(stem.with_name(f"{stem.name}-expected.json").read_text())
    return cc.Screen.load(f"{stem}.json"), pd.read_csv(f"{stem}-batch.csv"), expected


def test_a_version_1_file_judges_rows_as_it_did(released):
    screen, batch, expected = released
    result = screen.find_outliers(batch)
    assert_allclose(result.rows["pvalue"], np.array(expected["pvalue"], float), rtol=1e-6)
    flagged = result.flagged[["position", "kind", "column"]].to_numpy().tolist()
    assert sorted(flagged) == sorted(expected["flagged"])
    assert screen.plan["role"].tolist() == expected["roles"]


def test_a_version_1_file_gates_as_it_did(released):
    screen, batch, expected = released
    report = cc.validate(batch, screen)
    assert report.passed == expected["passed"]
    assert_allclose(report.changes["reference"].tolist(), expected["reference_means"], rtol=1e-6)


def test_a_version_1_file_loses_nothing_when_saved_again(released, tmp_path):
    screen, batch, _ = released
    screen.save(tmp_path / "again.json")
    again = cc.Screen.load(tmp_path / "again.json")
    assert again.find_outliers(batch).to_dict() == screen.find_outliers(batch).to_dict()
    assert cc.validate(batch, again).to_dict() == cc.validate(batch, screen).to_dict()
