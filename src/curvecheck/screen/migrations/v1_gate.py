"""The gate's part of a version 1 file."""

from typing import Any


def gate(screen: Any) -> dict[str, Any]:
    kept = {key: screen[key] for key in ("layout", "n_ungrouped")}
    return {**kept, "baselines": list(map(_baseline, screen["groups"]))}


def _baseline(group: Any) -> dict[str, Any]:
    plan = group["model"]["plan"]
    sparse = [column["position"] for column in plan["sparse"]]
    return {
        **{key: group[key] for key in ("name", "n_rows", "present", "distribution")},
        "tested": sorted([*group["distribution"]["correlated"], *sparse]),
        "sparse": plan["sparse"],
        "levels": plan["levels"],
    }
