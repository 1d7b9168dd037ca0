import numpy as np
import pytest

import curvecheck as cc


@pytest.mark.parametrize(
    ("n", "grouped", "lines", "images"),
    [(50, True, 0, 0), (2000, True, 2, 0), (2000, False, 0, 1)],
)
def test_auto_picks_by_size(rng, n, grouped, lines, images):
    by = np.arange(n) % 2 if grouped else None
    ax = cc.plot_curves(cc.andrews_curves(rng.normal(size=(n, 4)), by=by))
    assert (len(ax.lines), len(ax.images)) == (lines, images)


@pytest.mark.parametrize("kind", ["lines", "bands", "density"])
def test_ticks_and_legend_show_text_as_it_is(rng, kind, figure_text):
    groups = ["$a_b$", "$5 to $10", "_hidden", r"$\oops$"]
    ax = cc.plot_curves(cc.andrews_curves(rng.normal(size=(8, 3)), by=groups * 2), kind=kind)
    shown = figure_text(ax).splitlines()
    assert {"−π", "−π/2", "0", "π/2", "π", *(f"{group} (2)" for group in groups)} <= set(shown)


def test_bands_follow_the_quantiles(iris):
    curves = cc.andrews_curves(iris)
    ax = cc.plot_curves(curves, kind="bands")
    np.testing.assert_allclose(ax.lines[0].get_ydata(), curves.median("obs"))
    outer = ax.collections[0].get_paths()[0].vertices[:, 1]
    assert outer.max() == pytest.approx(curves.quantile(0.95, "obs").max())


def test_density_shows_a_lone_curve(rng):
    rows = np.append(rng.normal(size=(20000, 1)), [[50]], axis=0)
    opacity = cc.plot_curves(cc.andrews_curves(rows)).images[0].get_array()[..., 3]
    assert opacity[-2:].max(axis=0).min() > 40
    assert opacity[len(opacity) // 2].max() == 0


def test_bad_curves_are_explained(iris):
    with pytest.raises(ValueError, match="call andrews_curves first"):
        cc.plot_curves(iris)
    curves = cc.andrews_curves(iris)
    curves[7, 3] = np.nan
    with pytest.raises(ValueError, match="row 7"):
        cc.plot_curves(curves, kind="density")
