import subprocess
import sys

import numpy as np
import pytest

import curvecheck as cc
from curvecheck import testing


def test_assertions_pass_on_sound_input(iris):
    testing.assert_valid(iris[::2], iris[1::2])
    testing.assert_no_drift(iris[::2], iris[1::2])
    testing.assert_no_outliers(iris, by="Species")
    testing.assert_no_outliers(iris[::2], iris[1::2], by="Species")
    testing.assert_andrews_properties(iris)
    with pytest.raises(AssertionError, match=r"(?s)Distance law FAILS.*Variance law FAILS"):
        testing.assert_andrews_properties(iris, 2 * cc.andrews_curves(iris))


@pytest.mark.parametrize("assertion", [testing.assert_valid, testing.assert_no_drift])
def test_a_failure_says_what_moved(notes, assertion):
    batch = notes[:100:2].assign(Top=lambda t: t["Top"] + 1.5)
    with pytest.raises(AssertionError) as failure:
        assertion(batch, notes[1:100:2])
    message = " ".join(str(failure.value).split())
    for part in (
        "Top is higher by 1.",
        "(interval ",
        "the limit is 10.",
        "50 batch rows against 50",
    ):
        assert part in message
    assert f"Rows: {batch['Top'].idxmax()}," in message


def test_outliers_subgroups_and_unscored_rows_all_fail(notes, iris):
    holed = iris[:50].copy()
    holed.iloc[3] = np.nan
    for table, words in ((notes[100:], "Diagonal is"), (iris, "subgroup"), (holed, "Unscored")):
        with pytest.raises(AssertionError, match=words):
            testing.assert_no_outliers(table)


def test_embedding_floors_and_baseline(iris, rng, tmp_path):
    z = cc.embed(iris, method="pca").values
    testing.assert_embedding_quality(iris, z, trustworthiness=0.95, stress=0.01)
    with pytest.raises(
        AssertionError, match=r"recall is 0.80.*below the limit of 0.9000. Worst rows"
    ):
        testing.assert_embedding_quality(iris, z, recall=0.9)
    with pytest.raises(ValueError, match="Give a floor"):
        testing.assert_embedding_quality(iris, z)

    *runs, another = z + rng.normal(0, 0.03, (6, *z.shape))
    testing.embedding_baseline(iris, runs, path=tmp_path / "baseline.json", k=10)
    testing.assert_embedding_quality(iris, another, baseline=tmp_path / "baseline.json")
    with pytest.raises(AssertionError, match="over 5 runs"):
        testing.assert_embedding_quality(iris, z[:, :1], baseline=tmp_path / "baseline.json")


def test_the_traceback_ends_in_the_users_test(tmp_path):
    (tmp_path / "test_user.py").write_text(
        "import curvecheck as cc\n"
        "def test_batch():\n"
        "    cc.testing.assert_valid(cc.datasets.iris()[:0], cc.datasets.iris())\n"
    )
    run = subprocess.run(
        [sys.executable, "-m", "pytest"], cwd=tmp_path, capture_output=True, text=True
    )
    assert "test_user.py:3: AssertionError" in run.stdout
    assert "testing.py" not in run.stdout
