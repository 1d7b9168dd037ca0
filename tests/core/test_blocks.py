import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from curvecheck.core.algebra import column_max

FORKS = """
import multiprocessing
from curvecheck.core.blocks import map_blocks

def total(n):
    return sum(map_blocks(abs, range(n)))

total(50)
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply_async(total, [5]).get(20))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_blocks_still_run_in_a_forked_process():
    assert subprocess.check_output([sys.executable, "-c", FORKS], text=True).strip() == "10"


@given(st.integers(1, 300), st.integers(1, 5), st.integers(0, 2**32 - 1))
def test_column_max_is_the_max(n, d, seed):
    values = np.random.default_rng(seed).normal(size=(n, d))
    assert column_max(values).tolist() == values.max(axis=0).tolist()
