import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import curvecheck as cc


def frame(values, **design):
    return pd.DataFrame(values).add_prefix("y").assign(**design)


def advice(result):
    return [(caution.option, *caution.columns) for caution in result.cautions]


@pytest.fixture
def trial(rng):
    """Patients in two arms, with 2 to 9 visits each."""
    patient = np.repeat(np.arange(40), rng.integers(2, 10, 40))
    values = rng.normal(size=(len(patient), 3)) + 2 * rng.normal(size=(40, 3))[patient]
    return frame(
        values, arm=np.where(patient % 2, "drug", "placebo"), patient=[f"p{p}" for p in patient]
    )


@pytest.fixture
def islands(rng):
    """Species differ, and islands hold different mixes of them."""
    island = np.arange(240) % 3
    species = np.where(rng.random(240) < np.array([0.1, 0.5, 0.9])[island], "big", "small")
    values = rng.normal(size=(240, 3)) + 3 * (species == "big")[:, None]
    return frame(values, island=np.array(list("ABC"))[island], species=species)


def test_a_repeating_id_is_a_cluster_that_counts_once(trial):
    means = trial.groupby(["patient", "arm"], as_index=False).mean()
    expected = cc.compare(means, by="arm").pvalue
    sides = [trial[trial.arm == arm].drop(columns="arm") for arm in ("drug", "placebo")]
    for result in (
        cc.compare(trial, by="arm", id="patient"),
        cc.compare(trial, by="arm", cluster="patient"),
        cc.compare(dd.from_pandas(trial, 3), by="arm", id="patient"),
        cc.compare(*sides, id="patient"),
    ):
        assert (result.pvalue, result.n_clusters) == (pytest.approx(expected), 40)
    numbers = ["y0", "y1", "y2"]
    clustered = cc.mean_test(trial, 0, id="patient", columns=numbers)
    assert clustered.pvalue == pytest.approx(cc.mean_test(means[numbers], 0).pvalue)


def test_a_cluster_that_is_left_out_is_named(trial):
    for rows in (trial, trial.sample(frac=1, random_state=0), dd.from_pandas(trial, 3)):
        assert advice(cc.compare(rows, by="arm")) == [("cluster", "patient")]
    coded = trial.assign(patient=pd.factorize(trial.patient)[0])
    assert advice(cc.compare(coded, by="arm", columns=["y0", "y1"])) == [("cluster", "patient")]


def test_a_confounder_is_named_and_can_be_adjusted_for(islands):
    for rows in (islands, islands.sort_values("species"), dd.from_pandas(islands, 4)):
        result = cc.compare(rows, by="island")
        assert advice(result) == [("adjust", "species")]
        assert "may explain the difference" in result.cautions[0]
    adjusted = cc.compare(islands, by="island", adjust="species")
    assert result.pvalue < 1e-10 < 0.05 < adjusted.pvalue
    assert (adjusted.cautions, adjusted.set_aside) == ((), {})
    assert advice(cc.manova(islands, "island")["island"]) == [("adjust", "species")]


def test_a_factor_that_the_rows_are_sorted_by_is_named(rng):
    sex = np.repeat(["f", "m"], 60)
    values = rng.normal(size=(120, 3)) + 2 * (sex == "m")[:, None]
    data = frame(values, arm=["a", "b"] * 60, sex=sex, note=rng.choice(list("xyz"), 120))
    assert advice(cc.compare(data, by="arm")) == [("adjust", "sex")]


def test_numbers_as_groups_point_to_a_slope(rng):
    data = frame(rng.normal(size=(105, 2)), age=np.arange(105) % 21 + 20)
    assert 'manova(data, "age")' in cc.compare(data, by="age").cautions[0]
    with pytest.raises(ValueError, match="test its slope with manova"):
        cc.compare(data[:25], by="age")


def test_several_rows_for_a_subject_and_side_make_one_pair(rng):
    data = frame(rng.normal(size=(180, 2)), who=np.arange(180) // 10, side=["l", "r"] * 90)
    left, right = (data[data.side == side].drop(columns="side") for side in "lr")
    expected = cc.mean_test(left.groupby("who").mean() - right.groupby("who").mean(), 0).pvalue
    for result in (
        cc.compare(data, by="side", id="who", paired=True),
        cc.compare(left, right, id="who", paired=True),
        cc.compare(left.set_index("who"), right.set_index("who"), paired=True),
    ):
        assert (result.pvalue, set(result.groups.values())) == (pytest.approx(expected), {18})
    # The sandwich for clusters comes to the same test.
    assert cc.compare(data, by="side", cluster="who").pvalue == pytest.approx(expected)


def test_visits_are_compared_within_patients(rng):
    visit, patient = np.tile(range(4), 15), np.repeat(range(15), 4)
    data = frame(
        rng.normal(size=(60, 2)) + (visit == 3)[:, None] * 2.0, visit=visit, patient=patient
    )
    options = {"by": "visit", "id": "patient", "paired": True, "n_resamples": 199}
    result = cc.compare(data, control=0, **options)
    assert result.pairs[["first", "second"]].to_numpy().tolist() == [[1, 0], [2, 0], [3, 0]]
    assert list(result.pairs["pvalue_adjusted"] <= 0.05) == [False, False, True]
    alone = cc.compare(data[data.visit.isin([0, 1])], **options)
    assert result.pairs["pvalue"][0] == pytest.approx(alone.pvalue)
    missed, moved = data.drop([3, 9]), data.assign(y0=data.y0 + 100.0 * patient).drop([3, 9])
    assert cc.compare(moved, **options).pvalue == cc.compare(missed, **options).pvalue


@pytest.mark.parametrize("options", [{}, {"adjust": "x"}, {"id": "who", "paired": True}])
def test_the_control_comes_second(rng, options):
    data = frame(rng.normal(size=(40, 1)) + [[0], [5]] * 20, arm=["a", "b"] * 20)
    data = data.assign(x=rng.normal(size=40), who=np.arange(40) // 2)
    result = cc.compare(data, by="arm", control="a", columns=["y0"], **options)
    assert result.contrast == "b − a"
    assert result.drivers["lower"].item() > 3
    assert (result.curves["lower"] > 0).all()
    with pytest.raises(cc.OptionError, match="Did you mean 'a'"):
        cc.compare(data, by="arm", control="A", columns=["y0"], **options)


def test_a_list_of_columns_compares_their_combinations(islands):
    result = cc.compare(islands, by=["island", "species"], method="parametric")
    labels = islands.island + ", " + islands.species
    expected = cc.compare(islands[["y0", "y1", "y2"]], by=labels, method="parametric")
    assert (result.groups, result.pvalue) == (expected.groups, pytest.approx(expected.pvalue))


def test_ranks_take_ordered_categories_and_ignore_monotone_changes(rng):
    arm = np.repeat(["a", "b"], 40)
    places = (rng.integers(0, 3, 80) + (arm == "b")).clip(0, 2)
    pain = pd.Categorical.from_codes(places, ["none", "mild", "bad"], ordered=True)
    data = frame(rng.normal(size=(80, 1)), pain=pain, arm=arm)
    result = cc.compare(data, by="arm", method="rank")
    other = cc.compare(data.assign(y0=np.exp(5 * data.y0), pain=places), by="arm", method="rank")
    assert result.pvalue == other.pvalue < 0.05
    above = np.sign(places[:40, None] - places[None, 40:]).mean() / 2
    assert result.drivers["difference"]["pain"] == pytest.approx(above)


def test_a_difference_that_only_ranks_find_is_mentioned(rng):
    a, b = rng.normal(size=(2, 60, 2))
    b += 1
    b[:2] -= 30
    result = cc.compare(a, b)
    assert result.pvalue > 0.05
    assert "The ranks do differ" in result.cautions[0]


def test_equivalence_needs_every_pair_and_column(rng):
    data = frame(rng.normal(size=(900, 2)) * [1, 100], arm=list("abc") * 300)
    assert cc.compare(data, by="arm").equivalent is None
    result = cc.compare(data, by="arm", margin=0.5)
    assert result.equivalent
    assert_allclose(result.equivalence["margin"].sort_index(), [0.5, 50], rtol=0.1)
    data.loc[data.arm == "c", "y1"] += 50
    assert "Not shown to be equivalent: 'y1'" in str(cc.compare(data, by="arm", margin=0.5))
    partial = cc.compare(data, by="arm", margin={"y0": 0.5})
    assert partial.equivalent
    assert "No margin was given for 'y1'" in str(partial)
    assert not cc.compare(data[:12], by="arm", margin=0.5).equivalent


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"adjust": "patient"}, "'arm' cannot be tested.*cluster="),
        ({"adjust": "arm"}, "is what is compared"),
        ({"adjust": "patent"}, "Did you mean 'patient'"),
        ({"cluster": "arm"}, "at least 2 clusters"),
        ({"id": "patient", "paired": True}, "no partner"),
        ({"margin": -1}, "positive number"),
        ({"margin": {"y9": 1}}, "not compared"),
        ({"margin": 1, "method": "rank"}, "ranks do not have"),
        ({"correction": "holm"}, "'fdr'"),
    ],
)
def test_bad_designs(trial, options, message):
    with pytest.raises(cc.CurvecheckError, match=message):
        cc.compare(trial, by="arm", **options)
