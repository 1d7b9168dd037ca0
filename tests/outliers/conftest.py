import pandas as pd
import pytest


@pytest.fixture
def orders(rng):
    def draw(n):
        means, spreads = [50, 20, 1500], [5, 3, 200]
        return pd.DataFrame(
            rng.normal(means, spreads, (n, 3)), columns=["price", "quantity", "weight"]
        )

    return draw
