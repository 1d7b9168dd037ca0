import numpy as np
import pandas as pd
import pytest

import curvecheck as cc


def night(day, n=300, seed=0):
    """Orders with a day effect of 0.2 sd, a weekly cycle, a trend and calendar columns."""
    rng = np.random.default_rng([seed, day])
    date = pd.Timestamp("2025-11-20") + pd.Timedelta(days=day)
    is_weekend = date.weekday() >= 5
    n = int(n * (0.4 if is_weekend else 1) * rng.uniform(0.9, 1.1))
    effect = 0.2 * rng.normal(size=2)
    return pd.DataFrame(
        {
            "order": 10_000 * day + np.arange(n),
            "created": date + pd.to_timedelta(rng.integers(86_400, size=n), "s"),
            "year": date.year,
            "month": date.month_name(),
            "serial": 1000.5 * day + rng.random(n),
            "price": (50 + 5 * (rng.normal(size=n) + effect[0] + 2 * is_weekend)).round(2),
            "weight": 1500 + 200 * (rng.normal(size=n) + effect[1] + 0.03 * day),
            "age": rng.integers(90, size=n),
            "status": rng.choice([200, 404, 500], n, p=[0.65, 0.3, 0.05]),
            "size": rng.choice(["S", "M", "L"], n),
            "wait": pd.to_timedelta(rng.gamma(3, 20, n).round(), "s"),
        }
    )


@pytest.fixture(scope="session")
def nights():
    return [night(day) for day in range(50)]


@pytest.fixture(scope="session")
def history(nights):
    """Of days 0 to 34. Day 35 is a Thursday."""
    return cc.Screen.fit(nights[:35], id="order")


@pytest.fixture(scope="session")
def make_night():
    return night
