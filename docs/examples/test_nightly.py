import pandas as pd
import pytest

import curvecheck as cc
from curvecheck.testing import assert_no_outliers, assert_valid


@pytest.fixture
def screen():
    return cc.Screen.load("screen.json")


@pytest.fixture
def batch():
    return pd.read_csv("batch.csv")


def test_the_batch_is_like_the_reference(batch, screen):
    assert_valid(batch, screen, required=["Length"], warn=["correlation"])


def test_no_row_stands_out(batch, screen):
    assert_no_outliers(batch, screen)
