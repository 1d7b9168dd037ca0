"""The gate's part of a version 1 file: a baseline with no history.

That version kept nothing of dates, keys and free text, so only their presence is checked. Its
slices of 0.5% are too coarse for bounds, which stay unknown.
"""

from typing import Any

import numpy as np

from curvecheck.core.privacy import LEAST_ROWS, stored_level

_SLICES, _PICTURED = 200, 20


def gate(screen: Any) -> dict[str, Any]:
    layout, groups = screen["layout"], screen["groups"]
    parts = {group["name"]: _part(group, layout) for group in groups}
    n_rows = sum(group["n_rows"] for group in groups) + screen["n_ungrouped"]
    kinds = [(name, "numbers") for name in layout["numbers"]]
    kinds += [(name, "text") for name in layout["categories"]]
    kinds += [(name, "empty") for name, _ in layout["set_aside"]]
    kinds += [(layout["id"], "empty")] if layout["id"] is not None else []
    if "" not in parts:
        by = "(group)" if layout["by"] is None else layout["by"]
        sizes = _counted({group["name"]: group["n_rows"] for group in groups}, 0)
        parts[""] = {"n": n_rows, "columns": [[by, sizes]]}
        kinds.append((by, "text"))
    return {
        "layout": layout,
        "roles": [[name, {"kind": kind}] for name, kind in kinds],
        "baseline": {"n_rows": n_rows, "parts": list(map(list, parts.items()))},
    }


def _part(group: Any, layout: Any) -> dict[str, Any]:
    """Counts that were taken in a sample of the rows are scaled up to them all."""
    plan, sample, numbers = group["model"]["plan"], group["distribution"], layout["numbers"]
    names = [*numbers, *layout["categories"]]
    columns = {name: {"present": n} for name, n in zip(names, group["present"], strict=True)}
    for levels in plan["levels"]:
        counts = dict(zip(levels["values"], levels["counts"], strict=True))
        columns[levels["column"]] = _counted(counts, levels["unlisted"])
    slices = np.reshape(sample["slices"], (-1, _SLICES))
    for place in (*sample["correlated"], *(sparse["position"] for sparse in plan["sparse"])):
        column, n = columns[numbers[place]], sample["present"][place]
        pieces = np.array_split(slices[place], min(_PICTURED, max(1, n // LEAST_ROWS)))
        column |= {"shape": _shape(slices[place], n), "slices": [p.mean() for p in pieces]}
        column["ceiling"] = column["present"]
    for sparse in plan["sparse"]:
        column = columns[numbers[sparse["position"]]]
        at_mode = round((1 - sparse["share"]) * column["present"])
        column |= {"values": [sparse["mode"]], "counts": [at_mode]}
    d = len(sample["correlated"])
    return {
        "n": group["n_rows"],
        "columns": list(map(list, columns.items())),
        "correlated": [numbers[place] for place in sample["correlated"]],
        "correlation": np.reshape(sample["correlation"], (d, d))[np.triu_indices(d, 1)].tolist(),
    }


def _counted(counts: dict[Any, int], unlisted: int) -> dict[str, Any]:
    listed = [
        (stored_level(value, n, len(counts)) if isinstance(value, str) else value, n)
        for value, n in sorted(counts.items(), key=lambda level: -level[1])
        if isinstance(value, str) or n >= LEAST_ROWS
    ]
    return {
        "present": sum(counts.values()) + unlisted,
        "values": [value for value, _ in listed],
        "counts": [n for _, n in listed],
        "ceiling": min(counts.values()) if unlisted or len(listed) < len(counts) else 0,
    }


def _shape(slices: Any, n: int) -> dict[str, Any]:
    distances = np.sort(np.abs(slices - np.median(slices)))
    return {
        "n": n,
        "middle": slices[10:-10].mean(),
        "middle_error": slices.clip(slices[10], slices[-11]).std() / 0.9,
        "width": distances[:-10].mean(),
        "width_error": distances.clip(max=distances[-11]).std() / 0.95,
        "sd": slices.clip(slices[1], slices[-2]).std(),
    }
