"""The row model of a version 1 group, with the constants that its release kept in the code."""

from typing import Any


def row_model(group: Any) -> dict[str, Any]:
    plan = group["model"]["plan"]
    plan["sparse"] = [{**column, "rarest": 1e-4} for column in plan["sparse"]]
    for levels in plan["levels"]:
        levels["is_closed"] = 1 not in levels["counts"] and not levels["unlisted"]
    return {
        **{key: group[key] for key in ("name", "n_rows", "held_out", "n_broken", "n_infinite")},
        "model": {"plan": plan, "detectors": _detectors(group["model"])},
        "n_sampled": group["distribution"]["n"],
    }


def _detectors(model: Any) -> list[dict[str, Any]]:
    plan = model["plan"]
    d, n_sparse = len(plan["measured"]), len(plan["sparse"])
    rarity = 6 * (n_sparse + (d if d > 2 else 0))
    distance = {"scale": {**model["scale"], "short_reach": 2}, "gaussian": model["gaussian"]}
    detectors: dict[str, tuple[Any, dict[str, Any]]] = {
        "broken_relation": (plan["relations"], {}),
        "mahalanobis": (d, {**distance, "cell_rarity": rarity}),
        "sparse_cell": (n_sparse, {"rarity": rarity if d else n_sparse}),
        "rare_level": (plan["levels"], {"rarity": 3 * len(plan["levels"])}),
        "cell_range": (model["ranges"]["positions"], {**model["ranges"], "share_of_alpha": 0.2}),
    }
    return [{"detector": name, **state} for name, (used, state) in detectors.items() if used]
