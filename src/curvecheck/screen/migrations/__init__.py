"""From a file of any earlier version to the present one, a version at a time, as plain JSON."""

from typing import Any

from curvecheck.screen.migrations import v1_gate, v1_rows


def _from_version_1(screen: Any) -> Any:
    row_models = list(map(v1_rows.row_model, screen["groups"]))
    return {**v1_gate.gate(screen), "row_models": row_models}


_STEPS = [_from_version_1]


def migrated(screen: Any, version: int) -> Any:
    for step in _STEPS[version - 1 :]:
        screen = step(screen)
    return screen
