"""Logistic regression and linear support vector machines."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_matrix
from sklearn.base import ClassifierMixin
from sklearn.utils import assert_all_finite, column_or_1d, compute_class_weight
from sklearn.utils.multiclass import check_classification_targets

from . import _core
from ._base import Fields, Fit, LinearModel, require_y, row_weights
from ._matrix import Array, Doubles, as_matrix, flat

Self = TypeVar("Self", bound="LinearClassifier")
ClassWeight = dict[Any, float] | str | None
LARGEST_EXACT_INTEGER = 2**53


def _are_whole_numbers(labels: Array) -> bool:
    """Which float64 holds exactly."""
    if labels.dtype.kind not in "biuf" or not labels.size:
        return False
    fit = float(labels.min()) >= -LARGEST_EXACT_INTEGER and labels.max() < LARGEST_EXACT_INTEGER
    return bool(fit and (labels.dtype.kind != "f" or (labels == np.trunc(labels)).all()))


class Labels(NamedTuple):
    """The library's labels are numbers. Others become their positions among the classes."""

    given: Array
    numbers: Doubles
    classes: Array | None  # None where the labels are their own numbers, which saves a sort

    @staticmethod
    def of(y: ArrayLike) -> "Labels":
        given = y if type(y) is np.ndarray and y.ndim == 1 else column_or_1d(y, warn=True)
        classes, numbers = None, given
        if not _are_whole_numbers(given):
            assert_all_finite(given, input_name="y")
            check_classification_targets(given)
            classes, numbers = np.unique(given, return_inverse=True)
        if len(given) and numbers.min() == numbers.max():
            raise ValueError(f"y has only one class, {given[0]}; a classifier needs two or more")
        return Labels(given, flat(numbers), classes)

    def decode(self, numbers: ArrayLike) -> Array:
        if self.classes is None:
            return np.array(numbers).astype(self.given.dtype)
        return self.classes[np.array(numbers, dtype=np.intp)]

    def weighing(self, class_weight: ClassWeight) -> Fields:
        if class_weight is None or class_weight == "balanced":
            return {"balanced": class_weight is not None}
        numbers = np.unique(self.numbers)
        weights = compute_class_weight(class_weight, classes=self.decode(numbers), y=self.given)
        return {"class_weights": np.column_stack([numbers, weights])}

    def present(self, weights: Doubles | None, weighing: Fields) -> Doubles:
        """The numbers of the classes that have any weight, which are those of a model."""
        numbers = np.unique(self.numbers if weights is None else self.numbers[weights > 0])
        pairs = weighing.get("class_weights", np.empty((0, 2)))
        return np.setdiff1d(numbers, pairs[pairs[:, 1] == 0, 0])


@dataclass(repr=False, eq=False)
class LinearClassifier(ClassifierMixin, LinearModel):  # type: ignore[misc]
    _: KW_ONLY
    class_weight: ClassWeight = None
    multi_class: str = "ovr"
    # Taken so that existing code runs. Passel chooses the solver, and has a true intercept.
    dual: bool | str = "auto"
    intercept_scaling: float = 1

    def _objective(self) -> Fields:
        """The loss, C and the share of L1."""
        raise NotImplementedError

    def _settings(self) -> Fields:
        if self.multi_class not in ("ovr", "auto"):
            raise ValueError(f"multi_class must be 'ovr' or 'auto', not {self.multi_class!r}")
        return super()._settings()

    def fit(self: Self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fits until the objective is proven within `tol` of the optimum; one-vs-rest."""
        require_y(self, y)
        objective = self._objective()
        matrix, labels = as_matrix(self._start_fit(X)), Labels.of(y)
        objective |= labels.weighing(self.class_weight)
        objective["row_weights"] = row_weights(sample_weight, matrix.rows)
        if self._is_warm(matrix.columns):
            objective["initial"] = self._as_model()
        machine = self._machine(matrix)
        data = _core.data_from_matrix(machine, matrix, labels.numbers)
        self._keep(*self._train(machine, data, matrix.columns, objective), labels)
        return self

    def _keep(self, fit: Fit, report: Fields, labels: Labels) -> None:
        self._adopt(fit)
        self.classes_ = labels.decode(fit.about["labels"])
        self.report_ = report
        self.n_iter_: Any = np.array([report["epochs"]])

    def _adopt(self, fit: Fit) -> None:
        self._about, self.coef_, self.intercept_ = fit
        self.classes_ = fit.about["labels"].copy()
        self.gap_: float = fit.about["gap"]
        self.objective_: float = fit.about["objective"]

    def _about_model(self) -> Fields:
        classes = np.asarray(self.classes_)
        own_numbers = classes.dtype.kind == "f" or _are_whole_numbers(classes)
        labels = flat(classes if own_numbers else np.arange(len(classes)))
        return (getattr(self, "_about", None) or self._objective()) | {"labels": labels}

    def decision_function(self, X: Any) -> Doubles:
        """w·x + b: for two classes that of `classes_[1]`, and else a column for each class."""
        margins = self._margins(X)
        return margins[:, 0] if margins.shape[1] == 1 else margins

    def predict(self, X: Any) -> Array:
        """The class with the largest margin."""
        margins = self.decision_function(X)
        best = (margins > 0).view(np.uint8) if margins.ndim == 1 else margins.argmax(axis=1)
        return self.classes_.take(best)

    def sparsify(self: Self) -> Self:
        """Makes `coef_` a sparse matrix, for smaller pickles."""
        self.coef_ = csr_matrix(self._weights()[0])
        return self

    def densify(self: Self) -> Self:
        """Makes `coef_` an array again."""
        self.coef_ = self._weights()[0]
        return self


class Probabilities(LinearClassifier):
    def predict_proba(self, X: Any) -> Doubles:
        """A column for each of `classes_`: the sigmoids of the margins, scaled to sum to 1."""
        margins = self._margins(X)
        rows, vectors = margins.shape
        probabilities = np.empty((rows, max(2, vectors)))
        _core.probabilities(margins, rows, vectors, probabilities)
        return probabilities

    def predict_log_proba(self, X: Any) -> Doubles:
        """The logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))


def share_of_l1(penalty: str | None, l1_ratio: float | None) -> float:
    """`penalty` is scikit-learn's older way to say it, and wins where it is given."""
    if penalty in ("l1", "l2"):
        return float(penalty == "l1")
    if penalty not in ("deprecated", "elasticnet"):
        raise ValueError(
            f"penalty must be 'l1', 'l2' or 'elasticnet', not {penalty!r}; "
            "for almost no penalty, give a large C"
        )
    if penalty == "elasticnet" and l1_ratio is None:
        raise ValueError("penalty='elasticnet' needs an l1_ratio")
    return l1_ratio or 0.0


@dataclass(repr=False, eq=False)
class LogisticRegression(Probabilities):
    """Minimises C Σ s·log(1 + exp(-y(w·x + b))) + l1_ratio ‖w‖₁ + (1 - l1_ratio) ‖w‖²/2.

    The parameters are scikit-learn's, but `tol` is the relative distance from the optimum that is
    to be proven, and more than two classes train one-vs-rest. `solver` has no effect.
    After `fit`, `gap_` is the proven distance.
    """

    penalty: str | None = "deprecated"
    _: KW_ONLY
    C: float = 1.0
    l1_ratio: float | None = 0.0
    solver: str = "auto"

    def _objective(self) -> Fields:
        l1_ratio = share_of_l1(self.penalty, self.l1_ratio)
        return {"loss": "logistic", "c": self.C, "l1_ratio": l1_ratio}


@dataclass(repr=False, eq=False)
class LinearSVC(LinearClassifier):
    """Minimises C Σ s·max(0, 1 - y(w·x + b))² + ‖w‖²/2, or with `loss="hinge"` not squared.

    The parameters are scikit-learn's, but `tol` is the relative distance from the optimum that is
    to be proven, and the intercept is not penalised. `penalty` is "l2", "l1", or "elasticnet" with
    `l1_ratio`. After `fit`, `gap_` is the proven distance.
    """

    penalty: str = "l2"
    loss: str = "squared_hinge"
    _: KW_ONLY
    C: float = 1.0
    l1_ratio: float | None = None

    def _objective(self) -> Fields:
        if self.loss not in ("hinge", "squared_hinge"):
            raise ValueError(f"loss must be 'hinge' or 'squared_hinge', not {self.loss!r}")
        l1_ratio = share_of_l1(self.penalty, self.l1_ratio)
        return {"loss": self.loss.replace("_", "-"), "c": self.C, "l1_ratio": l1_ratio}

    def _keep(self, fit: Fit, report: Fields, labels: Labels) -> None:
        super()._keep(fit, report, labels)
        self.n_iter_ = report["epochs"]
