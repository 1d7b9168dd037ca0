"""Public tables for the studies. Those without a licence are read from a folder."""

import pandas as pd
from sklearn import datasets

ODDS = ("thyroid", "cardio", "vowels", "glass")


def odds(folder, name):
    """The features, and which rows the ODDS library labels as anomalies."""
    table = pd.read_csv(folder / f"odds_{name}.csv")
    return table.drop(columns="outlier"), table["outlier"].to_numpy(bool)


def sound_tables(folder):
    """Each table, and its group labels if it has any."""
    for name, load in (
        ("wine", datasets.load_wine),
        ("breast cancer", datasets.load_breast_cancer),
    ):
        yield name, *load(return_X_y=True, as_frame=True)
    cars = pd.read_csv(folder / "sportscars_features.csv")
    yield "sports cars", cars.drop(columns="tau_class"), cars["tau_class"]
    yield "sports cars, raw file", pd.read_csv(folder / "SportsCars_raw.csv", sep=";"), None
    for name in ODDS:
        features, anomalous = odds(folder, name)
        yield name, features[~anomalous], None
