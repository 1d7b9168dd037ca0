import io
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, settings

import curvecheck as cc

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.register_profile(
    "thorough", settings.get_profile("seeded"), derandomize=False, max_examples=1500
)
settings.register_profile("unshrunk", settings.get_profile("seeded"), phases=[Phase.generate])
settings.load_profile("seeded")


@pytest.fixture
def rng():
    return np.random.default_rng(20)


@pytest.fixture
def notes():
    return cc.datasets.banknotes()


@pytest.fixture
def iris():
    return cc.datasets.iris()


@pytest.fixture
def figure_text():
    """Render the figure of an Axes, and return all the text on it as it is shown."""
    from matplotlib.text import Text

    def render(ax):
        ax.figure.savefig(io.BytesIO(), format="png", dpi=40)
        return "\n".join(text.get_text().replace(r"\$", "$") for text in ax.figure.findobj(Text))

    return render


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    if "matplotlib.pyplot" in sys.modules:
        sys.modules["matplotlib.pyplot"].close("all")


@pytest.fixture(scope="session")
def data_folder():
    return Path(__file__).parent / "data"
