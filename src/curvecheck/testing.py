"""Assertions for test suites. A failure raises ``AssertionError`` with the result's own text."""

import os
from collections.abc import Mapping
from typing import Any

from curvecheck.core.errors import OptionError
from curvecheck.core.types import TableLike
from curvecheck.core.words import count, names
from curvecheck.embedding.measures import LOWER_IS_BETTER, MEASURES
from curvecheck.embedding.scores.baseline import baseline_limits, embedding_baseline, read_baseline
from curvecheck.embedding.scores.embedding_quality import embedding_quality
from curvecheck.gates.validate import drift_test, validate
from curvecheck.outliers.find_outliers import find_outliers
from curvecheck.properties.distance import check_distance_preservation
from curvecheck.properties.mean import check_mean_identity
from curvecheck.properties.variance import check_variance
from curvecheck.screen.screen import Screen

__all__ = [
    "assert_andrews_properties",
    "assert_embedding_quality",
    "assert_no_drift",
    "assert_no_outliers",
    "assert_valid",
    "embedding_baseline",
]

# pytest and unittest leave this module's frames out, so a traceback ends in the user's test.
__tracebackhide__ = __unittest = True


def assert_valid(batch: TableLike, reference: TableLike | Screen, **options: Any) -> None:
    """Fail unless ``validate(batch, reference, **options)`` passes.

    ``reference`` may be a list of past batches, and every option of ``validate`` applies.
    """
    if not (report := validate(batch, reference, **options)):
        raise AssertionError(str(report))


def assert_no_drift(
    batch: TableLike, reference: TableLike | Screen, *, alpha: float = 0.01, **options: Any
) -> None:
    """Fail if ``drift_test`` finds drift; ``alpha`` is the false-alarm rate."""
    if (result := drift_test(batch, reference, alpha=alpha, **options)).drifted:
        raise AssertionError(str(result))


def assert_no_outliers(
    data: TableLike,
    reference: TableLike | Screen = None,
    *,
    alpha: float = 0.01,
    control: str = "fdr",
    **options: Any,
) -> None:
    """Fail on a flagged row, a subgroup, or a row that could not be scored.

    Without ``reference`` this is ``find_outliers``; with one, ``Screen.find_outliers``.
    """
    if reference is None:
        result = find_outliers(data, alpha=alpha, control=control, **options)
    else:
        screen = reference if isinstance(reference, Screen) else Screen.fit(reference, **options)
        batch_options = options if screen is reference else {}
        result = screen.find_outliers(data, alpha=alpha, control=control, **batch_options)
    if result.has_findings:
        raise AssertionError(str(result))


def assert_andrews_properties(data: TableLike, curves: Any = None, **options: Any) -> None:
    """Fail unless the curves have the mean identity, the distance law and the variance law."""
    checks = check_mean_identity, check_distance_preservation, check_variance
    failed = [str(result) for check in checks if not (result := check(data, curves, **options))]
    if failed:
        raise AssertionError("\n".join(failed))


def assert_embedding_quality(
    data: TableLike,
    z: Any,
    *,
    baseline: Mapping[str, Any] | str | os.PathLike[str] | None = None,
    false_alarm: float = 0.01,
    **options: Any,
) -> None:
    """Fail if the map scores worse than stated limits, or than a baseline allows.

    Name a measure to set its floor, as in ``trustworthiness=0.95``; for losses such as ``kl`` it
    is a ceiling. ``baseline`` is from ``embedding_baseline``, or its file: a run like the
    baseline's fails with probability about ``false_alarm``. Other options go to
    ``embedding_quality``.
    """
    limits = {name: options.pop(name) for name in MEASURES if name in options}
    sources = dict.fromkeys(limits, "")
    if baseline is not None:
        stored = read_baseline(baseline)
        if options.setdefault("k", stored["k"]) != stored["k"]:
            raise OptionError(f"The baseline was scored at k={stored['k']}, not k={options['k']}.")
        limits, runs = baseline_limits(stored, false_alarm) | limits, count(stored["runs"], "run")
        for name, score in stored["scores"].items():
            sources.setdefault(
                name, f" (baseline {score['mean']:.4f} ± {score['sd']:.4f} over {runs})"
            )
    if not limits:
        raise OptionError("Give a floor, such as trustworthiness=0.95, or baseline=.")
    quality, failures = embedding_quality(data, z, measures=limits, **options), []
    for name, limit in limits.items():
        sign = 1 if name in LOWER_IS_BETTER else -1
        if not (score := float((sign * quality.scores[name]).max())) <= sign * limit:
            rows = sign * quality.points[name]
            worst = (
                rows.max([dim for dim in rows.dims if dim != "obs"]).to_series().nlargest(5).index
            )
            failures.append(
                f"{name} is {sign * score:.4f}, {'above' if sign > 0 else 'below'} the limit of "
                f"{limit:.4f}{sources[name]}. Worst rows: {names(worst)}."
            )
    if failures:
        raise AssertionError("\n".join([*failures, str(quality)]))
