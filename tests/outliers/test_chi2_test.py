import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import curvecheck as cc


def test_distances_agree_with_r(notes):
    measured = notes.iloc[:, 1:]
    result = cc.chi2_test(notes, measured.mean(), cov=measured.cov(), alpha=0.025)
    # R 4.2.2: mahalanobis(X, colMeans(X), cov(X)), and the rows above qchisq(0.975, 6)
    assert_allclose(result.statistic[:3], [24.1822329518127, 4.45548152979663, 3.38623493479154])
    flagged = np.flatnonzero(result.rows["outlier"]) + 1
    assert list(flagged) == [1, 5, 13, 40, 50, 160, 161, 162, 167, 171, 180]
    assert_allclose(result.pvalue, stats.chi2.sf(result.statistic, 6))


@pytest.mark.parametrize("d", [3, 4])
def test_envelopes(d):
    envelope, bound = cc.chi2_test(np.ones(d), 0, sigma=2).envelope, stats.chi2.isf(0.05, d)
    assert_allclose(envelope["upper"] ** 2, cc.curve_variance(d, sigma=2) * bound)
    assert_allclose(envelope["constant"] ** 2, 4 * (d + 1) / 2 * bound)


def test_units_do_not_matter(rng):
    rows, units = rng.normal(size=(9, 3)), np.array([1e9, 1, 1e-9])
    scaled = cc.chi2_test(rows * units, 0, cov=np.diag(units**2))
    assert_allclose(scaled.pvalue, cc.chi2_test(rows, 0, sigma=1).pvalue)


def test_the_plot_marks_the_flagged_rows(figure_text):
    ax = cc.chi2_test([[0, 0], [1, 0], [9, 9]], 0, sigma=1).plot()
    assert "beyond the bound (1)" in figure_text(ax)
    assert ax.collections[1].get_segments()[0][:, 1].max() == pytest.approx(9 + 9 / np.sqrt(2))
