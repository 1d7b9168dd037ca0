"""scikit-learn estimators over curvecheck's functions. They need the ``embed`` extra."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
import pandas as pd

from curvecheck.core.optional import require
from curvecheck.core.types import Array
from curvecheck.curves.basis import Basis, basis_matrix, grid
from curvecheck.curves.learning import learn_scaling
from curvecheck.outliers.batch import score_batch
from curvecheck.outliers.columns.plan import LEAST_ROWS
from curvecheck.outliers.pvalues.decision import check_decision
from curvecheck.screen.screen import Screen
from curvecheck.tables.read import read_table

_base = require("sklearn.base", "embed")
_validation = require("sklearn.utils.validation", "embed")

__all__ = ["AndrewsTransformer", "OutlierScreen"]


class AndrewsTransformer(
    _base.ClassNamePrefixFeaturesOutMixin,  # type: ignore[misc, name-defined]
    _base.TransformerMixin,  # type: ignore[misc, name-defined]
    _base.BaseEstimator,  # type: ignore[misc, name-defined]
):
    """A scikit-learn transformer from rows to their curves' values on the grid ``t_``.

    ``fit`` learns the scale and order; ``order="separation"`` takes its groups from ``y``.
    ``transform`` returns one column for each t.

    Parameters
    ----------
    t, n_points, scale, order, basis
        As for ``andrews_curves``.

    References
    ----------
    Andrews (1972), Biometrics 28, 125-136.

    Examples
    --------
    >>> AndrewsTransformer(n_points=5).fit_transform([[0, 0, 1], [1, 0, 0]]).round(2)[1]
    array([0.71, 0.71, 0.71, 0.71, 0.71])
    """

    def __init__(
        self,
        *,
        t: Any = None,
        n_points: int | None = None,
        scale: str | None = None,
        order: str | None = None,
        basis: Basis = "andrews",
    ) -> None:
        self.t, self.n_points, self.scale, self.order, self.basis = t, n_points, scale, order, basis

    def fit(self, X: Any, y: Any = None) -> Self:
        least = 2 if self.scale or self.order else 1
        values = _validation.validate_data(self, X, dtype=np.float64, ensure_min_samples=least)
        by = np.asarray(y) if self.order == "separation" and y is not None else None
        self.scaling_ = learn_scaling(read_table(values, by=by), self.scale, self.order)
        self.t_ = grid(values.shape[1], self.t, self.n_points)
        self.terms_ = basis_matrix(self.t_, values.shape[1], self.basis)
        self._n_features_out = len(self.t_)
        return self

    def transform(self, X: Any) -> Array:
        _validation.check_is_fitted(self)
        values = _validation.validate_data(self, X, dtype=np.float64, reset=False)
        return np.asarray(self.scaling_.apply(values, tuple(range(values.shape[1]))) @ self.terms_)


class OutlierScreen(_base.OutlierMixin, _base.BaseEstimator):  # type: ignore[misc, name-defined]
    """A ``Screen`` as an outlier detector: ``predict`` gives −1 for outliers and 1 for the rest.

    For one rate over a whole batch, and for reasons, call ``screen_.find_outliers``. Missing cells
    are allowed; a row with none to score is an outlier.

    Parameters
    ----------
    alpha
        The chance that each sound row is flagged (``control="row"``), because scikit-learn expects
        a row's label not to depend on the other rows.

    References
    ----------
    Bates, Candès, Lei, Romano and Sesia (2023), Annals of Statistics 51, 149-178.

    Examples
    --------
    >>> rows = np.random.default_rng(0).normal(size=(200, 3))
    >>> OutlierScreen(alpha=0.01).fit(rows).predict([[0, 0, 0], [0, 9, 0]])
    array([ 1, -1])
    """

    def __init__(self, *, alpha: float = 0.05) -> None:
        self.alpha = alpha

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _checked(self, X: Any, **options: Any) -> pd.DataFrame:
        values = _validation.validate_data(
            self, X, dtype=np.float64, ensure_all_finite="allow-nan", **options
        )
        return pd.DataFrame(values, columns=getattr(self, "feature_names_in_", None), copy=False)

    def fit(self, X: Any, y: Any = None) -> Self:
        check_decision(self.alpha, "row")
        self.screen_ = Screen.fit(self._checked(X, ensure_min_samples=LEAST_ROWS))
        self.offset_ = float(np.log10(self.alpha) + 1e-12)
        return self

    def score_samples(self, X: Any) -> Array:
        """log₁₀ of each row's p-value, and −300 for a broken rule: lower is more abnormal."""
        _validation.check_is_fitted(self)
        batch = self.screen_.read_batch(self._checked(X, reset=False))
        scored = score_batch(batch, self.screen_.row_models).scored
        pvalues = np.where(scored.broken, 0, np.nan_to_num(scored.pvalue))
        return np.asarray(np.log10(np.maximum(pvalues, 1e-300)))

    def decision_function(self, X: Any) -> Array:
        """Negative for outliers."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Any) -> Array:
        return np.where(self.decision_function(X) < 0, -1, 1)
