"""From a model file to the estimator that would have fitted it."""

import math

from . import _core
from ._base import Fields, Fit
from ._classifiers import LinearSVC, LogisticRegression
from ._files import Path, existing
from ._regressors import ElasticNet, Lasso, Ridge

Estimator = LogisticRegression | LinearSVC | Ridge | Lasso | ElasticNet


def _known(number: float, otherwise: float) -> float:
    return number if math.isfinite(number) and number > 0 else otherwise


def _estimator(about: Fields) -> Estimator:
    c, l1_ratio = _known(about["c"], 1.0), _known(about["l1_ratio"], 0.0)
    shared: Fields = {
        "fit_intercept": bool(about["intercept"]),
        "tol": _known(about["tolerance"], 1e-4),
    }
    if about["loss"] == "squared":
        alpha = 1 / (2 * c * _known(about["data_rows"], 1))
        if l1_ratio == 0:
            return Ridge(1 / (2 * c), **shared)
        if l1_ratio == 1:
            return Lasso(alpha, **shared)
        return ElasticNet(alpha, l1_ratio=l1_ratio, **shared)
    if len(about["class_weights"]):
        shared["class_weight"] = dict(zip(about["labels"], about["class_weights"], strict=True))
    elif about["balanced"]:
        shared["class_weight"] = "balanced"
    if about["loss"] == "logistic":
        return LogisticRegression(C=c, l1_ratio=l1_ratio, **shared)
    penalty = {0.0: "l2", 1.0: "l1"}.get(l1_ratio, "elasticnet")
    return LinearSVC(penalty, about["loss"].replace("-", "_"), C=c, l1_ratio=l1_ratio, **shared)


def load_model(path: Path, *, n_features: int | None = None, zero_based: bool = True) -> Estimator:
    """Reads a model that the command, `save` or LIBLINEAR wrote, as a fitted estimator.

    Index j becomes column j, or with `zero_based=False` column j - 1, as in `load_svmlight_file`.
    The estimator takes `n_features` columns. Without that it takes any matrix that reaches its
    largest index, and like the command ignores the columns beyond.
    """
    model = _core.load_model(existing(path))
    largest_index, first_index = _core.describe_model(model)[2], 0 if zero_based else 1
    columns = max(1, largest_index + 1 - first_index) if n_features is None else n_features
    if columns > _core.MAX_COLUMNS:
        raise ValueError(f"coef_ would have {columns} columns; the most is {_core.MAX_COLUMNS}")
    fit = Fit.of(model, columns, first_index)
    estimator = _estimator(fit.about)
    estimator._adopt(fit)
    if n_features is None:
        estimator._ignores_later_columns = True
    else:
        estimator.n_features_in_ = columns
    return estimator
