import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests

from curvecheck.core.multiplicity import benjamini_hochberg, holm


@pytest.mark.parametrize(("adjust", "name"), [(holm, "holm"), (benjamini_hochberg, "fdr_bh")])
def test_agrees_with_statsmodels(rng, adjust, name):
    pvalues = (rng.random(200) ** 6).round(5)
    np.testing.assert_allclose(adjust(pvalues), multipletests(pvalues, method=name)[1])
