"""The row model of a version 1 group, with the constants that its release kept in the code."""

from typing import Any


def row_model(group: Any) -> dict[str, Any]:
    plan, held_out = group["model"]["plan"], group["held_out"]
    for levels in plan["levels"]:
        levels["is_closed"] = 1 not in levels["counts"] and not levels["unlisted"]
    detectors = _detectors(group["model"], held_out)
    return {
        **{key: group[key] for key in ("name", "n_rows", "n_broken")},
        "model": {"plan": plan, "detectors": detectors, "shares": [1] * len(detectors)},
        "n_held_out": held_out["n"],
        "n_sampled": group["distribution"]["n"],
        "n_gross": held_out["n_gross"] + group["n_infinite"] + max(group["n_broken"], default=0),
    }


def _detectors(model: Any, held_out: Any) -> list[dict[str, Any]]:
    plan, ranges = model["plan"], model["ranges"]
    d, n_sparse = len(plan["measured"]), len(plan["sparse"])
    rarity = 6 * (n_sparse + (d if d > 2 else 0))
    scale = {**model["scale"], "short_reach": 2}
    joint = {
        "distance": {"scale": scale, "gaussian": model["gaussian"], "cell_rarity": rarity}
        if d
        else None,
        "tail": held_out,
        **{key: [column[key] for column in plan["sparse"]] for key in ("reach", "steepness")},
        "rarest": 1e-4,
        "sparse_rarity": rarity if d else n_sparse,
        "level_rarity": 3 * len(plan["levels"]),
    }
    n_ranges = len(ranges["positions"])
    detectors: dict[str, tuple[Any, dict[str, Any]]] = {
        "odd_cell": (True, {"trusts_codes": True, "with_text": []}),
        "broken_relation": (plan["relations"], {}),
        "version_1": (True, joint),
        "cell_range": (n_ranges, {**ranges, "tail": ranges, "n_tests": n_ranges / 0.2}),
        # For its rules alone: the joint score already counts rare levels.
        "rare_level": (plan["levels"], {"n_tests": "Infinity"}),
    }
    return [{"detector": name, **state} for name, (used, state) in detectors.items() if used]
