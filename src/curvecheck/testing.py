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

    Parameters
    ----------
    batch, reference
        The table to judge, and a sound table, a list of past batches or a ``Screen``.
    **options
        Any of those of ``validate``.

    Returns
    -------
    None
        On failure it raises ``AssertionError`` with the report.

    References
    ----------
    See ``validate``.

    Examples
    --------
    >>> import curvecheck as cc
    >>> iris = cc.datasets.iris()
    >>> cc.testing.assert_valid(iris[::2], iris[1::2], required=["Species"])
    """
    if not (report := validate(batch, reference, **options)):
        raise AssertionError(str(report))


def assert_no_drift(
    batch: TableLike, reference: TableLike | Screen, *, alpha: float = 0.01, **options: Any
) -> None:
    """Fail if ``drift_test`` finds that a column has moved.

    Parameters
    ----------
    batch, reference
        The table to judge, and a sound table, a list of past batches or a ``Screen``.
    alpha
        The most often that a sound batch should fail.
    **options
        Any of those of ``drift_test``.

    Returns
    -------
    None
        On failure it raises ``AssertionError`` with the columns that moved.

    References
    ----------
    See ``drift_test``.

    Examples
    --------
    >>> import curvecheck as cc
    >>> iris = cc.datasets.iris()
    >>> cc.testing.assert_no_drift(iris[::2], iris[1::2], tolerance=0.2)
    """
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

    Parameters
    ----------
    data
        The table to screen.
    reference
        A sound table or a ``Screen``. Without one, the rows are judged against each other.
    alpha, control, **options
        As for ``find_outliers``.

    Returns
    -------
    None
        On failure it raises ``AssertionError`` with the rows and their reasons.

    References
    ----------
    See ``find_outliers`` and ``Screen.find_outliers``.

    Examples
    --------
    >>> import curvecheck as cc
    >>> iris = cc.datasets.iris()
    >>> cc.testing.assert_no_outliers(iris, by="Species")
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
    """Fail unless the curves have the mean identity, the distance law and the variance law.

    Parameters
    ----------
    data, curves, **options
        As for ``check_mean_identity``.

    Returns
    -------
    None
        On failure it raises ``AssertionError`` with each law that is broken, and where.

    References
    ----------
    Andrews (1972), Biometrics 28, 125-136.

    Examples
    --------
    >>> import curvecheck as cc
    >>> iris = cc.datasets.iris()
    >>> cc.testing.assert_andrews_properties(iris, cc.andrews_curves(iris, scale="robust"))
    """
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

    Parameters
    ----------
    data, z
        A table, and anyone's map of it.
    baseline, false_alarm
        From ``embedding_baseline``, or its file; and about how often a run like the baseline's may
        fail.
    **options
        Name a measure to set its floor, as in ``trustworthiness=0.95``; for losses such as ``kl``
        it is a ceiling. Other options go to ``embedding_quality``.

    Returns
    -------
    None
        On failure it raises ``AssertionError`` with the scores and the worst rows.

    References
    ----------
    See ``embedding_quality`` and ``embedding_baseline``.

    Examples
    --------
    >>> import curvecheck as cc
    >>> iris = cc.datasets.iris()
    >>> z = cc.embed(iris, method="pca")
    >>> cc.testing.assert_embedding_quality(iris, z, trustworthiness=0.95, stress=0.01)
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
