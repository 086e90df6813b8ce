"""Least squares with L2, L1 or both penalties."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_matrix
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.utils import check_array

from . import _core
from ._base import Fields, Fit, LinearModel, require_y, row_weights
from ._matrix import Doubles, as_matrix, flat

Self = TypeVar("Self", bound="LinearRegressor")


def _one_or_all(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else np.array(values)


@dataclass(repr=False, eq=False)
class LinearRegressor(MultiOutputMixin, RegressorMixin, LinearModel):  # type: ignore[misc]
    alpha: Any = 1.0
    _: KW_ONLY
    positive: bool = False
    copy_X: bool = True  # has no effect: X is never changed

    def _objective(self, alpha: float, total_weight: float) -> Fields:
        """C and the share of L1, which make Passel's objective a multiple of scikit-learn's."""
        raise NotImplementedError

    def _alphas(self, targets: int) -> list[float]:
        if self.positive:
            raise ValueError("positive=True is not supported")
        alphas = np.asarray(self.alpha, dtype=np.float64).ravel()
        if len(alphas) not in (1, targets) or not all(0 < alpha < math.inf for alpha in alphas):
            raise ValueError(
                f"alpha must be a number above 0, or one for each target, not {self.alpha!r}"
            )
        return [float(alpha) for alpha in np.broadcast_to(alphas, targets)]

    def _starts(self, targets: int, columns: int) -> list["_core.Model | None"]:
        if not self._is_warm(columns) or len(np.atleast_2d(self.coef_)) != targets:
            return [None] * targets
        weights, intercepts = self._weights()
        pairs = zip(weights, intercepts[:, np.newaxis], strict=True)
        return [_core.model_from_weights(pair, 0, {"loss": "squared"}) for pair in pairs]

    def fit(self: Self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fits each column of y until its objective is proven within `tol` of the optimum."""
        require_y(self, y)
        matrix = as_matrix(self._start_fit(X))
        y = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
        targets = np.atleast_2d(np.transpose(y))
        weights = row_weights(sample_weight, matrix.rows)
        total_weight = matrix.rows if weights is None else float(weights.sum())
        alphas, starts = self._alphas(len(targets)), self._starts(len(targets), matrix.columns)
        machine, results = self._machine(matrix), []
        for column, (target, alpha, start) in enumerate(zip(targets, alphas, starts, strict=True)):
            objective = {"loss": "squared", "row_weights": weights, "initial": start}
            objective |= self._objective(alpha, total_weight)
            if len(targets) > 1:
                objective |= self._own_checkpoint(column)
            data = _core.data_from_matrix(machine, matrix, flat(target))
            results.append(self._train(machine, data, matrix.columns, objective))
        self._adopt(*(fit for fit, _ in results))
        if np.ndim(y) == 2:
            self.intercept_ = np.atleast_1d(self.intercept_)
        self.report_ = results[0][1] if len(results) == 1 else [report for _, report in results]
        self.n_iter_ = _one_or_all([report["epochs"] for _, report in results])
        return self

    def _adopt(self, *fits: Fit) -> None:
        self._about = fits[0].about
        self.coef_ = _one_or_all([fit.weights[0] for fit in fits])
        self.intercept_ = _one_or_all([fit.intercepts[0] for fit in fits])
        self.gap_ = _one_or_all([fit.about["gap"] for fit in fits])
        self.objective_ = _one_or_all([fit.about["objective"] for fit in fits])

    def _about_model(self) -> Fields:
        if np.ndim(self.coef_) > 1:
            raise ValueError("a model file holds one target; pickle a model of several")
        return getattr(self, "_about", {"loss": "squared"})

    def predict(self, X: Any) -> Doubles:
        """w·x + b, with a column for each target if there are several."""
        margins = self._margins(X)
        return margins[:, 0] if np.ndim(self.coef_) == 1 else margins


@dataclass(repr=False, eq=False)
class Ridge(LinearRegressor):
    """Minimises Σ s·(y - w·x - b)² + alpha ‖w‖².

    The parameters are scikit-learn's, but `tol` is the relative distance from the optimum that is
    to be proven. `solver` has no effect. After `fit`, `gap_` is the proven distance.
    """

    _: KW_ONLY
    solver: str = "auto"

    def _objective(self, alpha: float, total_weight: float) -> Fields:
        return {"c": 1 / (2 * alpha)}


@dataclass(repr=False, eq=False)
class SparseRegressor(LinearRegressor):
    _: KW_ONLY
    # Taken so that existing code runs.
    precompute: Any = False
    selection: str = "cyclic"

    def _objective(self, alpha: float, total_weight: float) -> Fields:
        return {"c": 1 / (2 * alpha * total_weight), "l1_ratio": getattr(self, "l1_ratio", 1)}

    def _adopt(self, *fits: Fit) -> None:
        super()._adopt(*fits)
        self.dual_gap_ = self.gap_ * self.objective_ * np.squeeze(self.alpha)

    @property
    def sparse_coef_(self) -> Any:
        """`coef_` as a sparse matrix."""
        return csr_matrix(self.coef_)


@dataclass(repr=False, eq=False)
class Lasso(SparseRegressor):
    """Minimises Σ s·(y - w·x - b)² / (2 Σ s) + alpha ‖w‖₁.

    The parameters are scikit-learn's, but `tol` is the relative distance from the optimum that is
    to be proven. After `fit`, `gap_` is the proven distance.
    """


@dataclass(repr=False, eq=False)
class ElasticNet(SparseRegressor):
    """Minimises Σ s·(y - w·x - b)² / (2 Σ s) + alpha (l1_ratio ‖w‖₁ + (1 - l1_ratio) ‖w‖²/2).

    The parameters are scikit-learn's, but `tol` is the relative distance from the optimum that is
    to be proven. After `fit`, `gap_` is the proven distance.
    """

    _: KW_ONLY
    l1_ratio: float = 0.5
