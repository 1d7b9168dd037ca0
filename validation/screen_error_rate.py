"""Screen on real tables: the rate on held-out rows, a lone gross row, and ranking of anomalies."""

import warnings

import numpy as np
from pyod.models.iforest import IForest
from pyod.models.mcd import MCD
from real_tables import ODDS, odds, sound_tables
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import StandardScaler
from study import options, rate, run, simulate

import curvecheck as cc


def split_trial(rng, table, groups):
    order = rng.permutation(len(table))
    half, third = len(table) // 2, len(table) // 3
    reference, batch = table.iloc[order[:half]], table.iloc[order[half:]]
    screen = cc.Screen.fit(reference)
    flagged = screen.find_outliers(batch, control="row").rows["outlier"].mean().item()
    any_flag = (screen.find_outliers(batch).flagged["kind"] != "rule").any()

    smaller, caught = cc.Screen.fit(table.iloc[order[:third]]), []
    measured = [name for name in table.select_dtypes("number") if table[name].nunique() > 20]
    for columns in (measured, [rng.choice(measured)]):
        larger = table.iloc[order[third:]].astype(dict.fromkeys(columns, float))
        larger.loc[larger.index[0], columns] = table[columns].mean() + 50 * table[columns].std()
        caught.append(smaller.find_outliers(larger).rows["outlier"].item(0))

    within = []
    if groups is not None:
        if groups.iloc[order[:half]].value_counts().min() < 20:
            return split_trial(rng, table, groups)
        screen = cc.Screen.fit(reference, by=groups.iloc[order[:half]])
        rows = screen.find_outliers(batch, by=groups.iloc[order[half:]], control="row").rows
        within = rows["outlier"].groupby("group").mean().values
    return [flagged, any_flag, *caught, *within]


def screen_level(args):
    for name, table, groups in sound_tables(args.data):
        flagged, any_flag, row, cell, *within = simulate(
            split_trial, args.runs, args.seed, table, groups
        ).T
        yield {
            "Table": f"{name}, {table.shape[0]:,}×{table.shape[1]}",
            '`control="row"` flags (%)': rate(flagged),
            "Within each group (%)": "; ".join(map(rate, within)),
            "Sound batches with a flag other than a rule, default (%)": rate(any_flag),
            "Lone 50-sd row caught (%)": rate(row),
            "Lone 50-sd cell caught (%)": rate(cell),
        }


def screen_ranking(args):
    table = {}
    for name in ODDS:
        features, anomalous = odds(args.data, name)
        learnt = np.zeros(len(features), bool)
        learnt[np.flatnonzero(~anomalous)[::2]] = True
        rows = cc.Screen.fit(features[learnt]).find_outliers(features[~learnt]).rows
        scores = [rows["score"].values]
        standard = StandardScaler().fit(features[learnt]).transform(features)
        with warnings.catch_warnings(action="ignore"):
            for peer in (IForest(random_state=args.seed), MCD(random_state=args.seed)):
                scores.append(peer.fit(standard[learnt]).decision_function(standard[~learnt]))
        table[name] = [roc_auc_score(anomalous[~learnt], score) for score in scores]
    table["mean"] = np.mean(list(table.values()), axis=0)
    for name, areas in table.items():
        methods = "`Screen`", "PyOD Isolation Forest", "PyOD MCD"
        yield {"ROC AUC": name} | {m: f"{area:.3f}" for m, area in zip(methods, areas, strict=True)}


if __name__ == "__main__":
    run(
        options(__doc__, runs=200, data=True),
        screen_level=screen_level,
        screen_ranking=screen_ranking,
    )
