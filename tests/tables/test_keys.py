from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from curvecheck.tables.keys import canonical_order, evenly_spaced


@pytest.mark.parametrize("d", [1, 2, 5])
@pytest.mark.parametrize("decimals", [0, 6])
def test_order_ignores_row_order_column_order_and_units(rng, d, decimals):
    values = rng.normal(size=(60, d)).round(decimals)
    columns = rng.permutation(d)
    other = values[rng.permutation(60)][:, columns] * 1000 + 7
    np.testing.assert_array_equal(
        other[canonical_order(other)], values[canonical_order(values)][:, columns] * 1000 + 7
    )


def test_order_is_unrelated_to_the_values(rng):
    values = rng.normal(size=(5000, 1))
    assert abs(np.corrcoef(values[canonical_order(values), 0], np.arange(5000))[0, 1]) < 0.05


@given(
    st.lists(st.sampled_from([-np.inf, -1.5, -0.0, 0.0, 1, 2]) | st.floats(-9, 9), min_size=1),
    st.data(),
)
def test_an_even_sample_takes_the_rows_at_even_ranks(keys, draw):
    keys, size = np.array(keys, float), draw.draw(st.integers(1, len(keys)))
    ranks = ((np.arange(size) + 0.5) * (len(keys) / size)).astype(int)
    with patch("curvecheck.tables.keys._FITS_IN_CACHE", 0):
        taken = evenly_spaced(keys, size)
    assert taken.tolist() == np.argsort(keys, kind="stable")[ranks].tolist()
