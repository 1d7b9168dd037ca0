import pickle

import pytest

import curvecheck as cc


@pytest.mark.parametrize(
    ("call", "kind", "column", "option"),
    [
        (lambda t: cc.compare(t, by="species"), cc.TableError, "species", "by"),
        (lambda t: cc.find_outliers(t, alpha=5), cc.OptionError, None, "alpha"),
        (
            lambda t: cc.compare(t, t.drop(columns="Petal.Width")),
            cc.TableError,
            "Petal.Width",
            None,
        ),
    ],
)
def test_an_error_carries_what_is_at_fault_between_processes(iris, call, kind, column, option):
    with pytest.raises(kind) as caught:
        call(iris)
    error = pickle.loads(pickle.dumps(caught.value))
    assert isinstance(error, ValueError)
    assert (error.column, error.option, str(error)) == (column, option, str(caught.value))


def test_a_caution_names_the_option_that_helps(iris):
    cautions = cc.compare(iris, by="Species", equal_cov=True).cautions
    assert "equal_cov" in [caution.option for caution in cautions]


def test_the_gate_does_not_take_its_own_failure_for_the_batchs(iris, monkeypatch):
    def broken(*_, **__):
        raise ValueError("a bug")

    screen = cc.Screen.fit(iris)
    monkeypatch.setattr("curvecheck.summaries.distribution.Shape.of", broken)
    with pytest.raises(ValueError, match="a bug"):
        cc.validate(iris, screen)
