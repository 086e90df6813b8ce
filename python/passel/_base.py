"""What the estimators share: fitting through the library, margins, and saving."""

import numbers
import sys
import warnings
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from . import _core
from ._design import Design, load_design
from ._files import Path, encoded
from ._machine import machine_for
from ._matrix import Doubles, Matrix, as_matrix, flat, is_sparse, validated

Fields = dict[str, Any]

# In products of a value and a weight. Less takes about a millisecond on one thread.
LEAST_PARALLEL_PREDICTION = 1_500_000

# The fields of passel_options that follow from an estimator's parameters and data.
OWN_FIELDS = {"loss", "c", "l1_ratio", "row_weights", "class_weights", "balanced", "initial"}
OWN_FIELDS |= {"intercept", "tolerance", "max_epochs", "seed", "deterministic", "prove_every_epoch"}
OWN_FIELDS |= {"checkpoint"}


class Fit(NamedTuple):
    """A model of the library's, copied out."""

    about: Fields  # the fields of passel_model_view that are not the weights
    weights: Doubles  # a row for each vector
    intercepts: Doubles

    @staticmethod
    def of(model: "_core.Model", columns: int, first_index: int = 0) -> "Fit":
        about, vectors, _ = _core.describe_model(model)
        for name in ("labels", "class_weights"):
            about[name] = np.frombuffer(about[name] or b"").copy()
        weights, intercepts = np.empty((vectors, columns)), np.empty(vectors)
        _core.model_to_weights(model, first_index, (weights, intercepts))
        return Fit(about, weights, intercepts)


def row_weights(sample_weight: ArrayLike | None, rows: int) -> Doubles | None:
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.shape not in ((), (rows,)):
        raise ValueError(f"sample_weight.shape == {weights.shape}, expected {(rows,)}")
    if not 0 <= weights.min() <= weights.max() < np.inf:
        raise ValueError("sample_weight must be finite, and cannot be negative")
    if not weights.any():
        raise ValueError("sample_weight must hold at least one weight that is not zero")
    return flat(weights) if weights.ndim else np.full(rows, weights)


def require_y(estimator: object, y: object) -> None:
    if y is None:
        name = type(estimator).__name__
        raise ValueError(f"{name} requires y to be passed, but the target y is None")


@dataclass(repr=False, eq=False)
class LinearModel(BaseEstimator):  # type: ignore[misc]
    """The fields are parameters of every estimator. docs/python.md describes them."""

    if TYPE_CHECKING:
        coef_: Any = field(init=False)
        intercept_: Any = field(init=False)
        trace_: list[Fields] = field(init=False)

    _ignores_later_columns = False  # as a model file does, which knows no width

    _: KW_ONLY
    fit_intercept: bool = True
    tol: float = 1e-4
    max_iter: int | None = None
    warm_start: bool = False
    random_state: int | np.random.RandomState | None = None
    n_jobs: int | None = None
    verbose: int = 0
    deterministic: bool = False
    trace: bool = False
    checkpoint: Path | None = None
    options: Fields | None = None

    def _machine(self, matrix: Matrix) -> "_core.Machine":
        options = self.options or {}
        xml, replicas = options.get("machine"), options.get("replicas", 0)
        return machine_for(self.n_jobs, matrix.values.size, self.deterministic, xml, replicas)

    def _seed(self) -> int:
        if self.random_state is None or isinstance(self.random_state, numbers.Integral):
            return int(self.random_state or 0)
        return int(check_random_state(self.random_state).randint(2**31))

    def _settings(self) -> Fields:
        """The fields of passel_options that are not about the objective."""
        if self.max_iter is not None and self.max_iter < 1:
            raise ValueError(f"max_iter must be None or at least 1, not {self.max_iter}")
        further = {name: value for name, value in (self.options or {}).items() if name != "machine"}
        if taken := further.keys() & OWN_FIELDS:
            raise ValueError(f"the estimator sets {', '.join(sorted(taken))}; options cannot")
        if (design := further.get("design")) is not None:
            design = design if isinstance(design, Design) else load_design(design)
            further["design"] = design._handle
        if self.checkpoint is not None:
            further["checkpoint"] = encoded(self.checkpoint)
        return {
            "intercept": self.fit_intercept,
            "tolerance": self.tol,
            "max_epochs": self.max_iter or 0,
            "seed": self._seed(),
            "deterministic": self.deterministic,
            "prove_every_epoch": self.trace,
            **further,
        }

    def _own_checkpoint(self, suffix: object) -> Fields:
        """For one of several jobs in a call of `fit`."""
        if self.checkpoint is None:
            return {}
        return {"checkpoint": encoded(self.checkpoint) + f".{suffix}".encode()}

    def _listen(self, epoch: Fields) -> None:
        if self.trace:
            self.trace_.append(epoch)
        if self.verbose:
            owner = "class {label:g}, " if is_classifier(self) else ""
            line = owner + "epoch {epoch}: gap {gap:.1e}, {passes:.0f} passes"
            print(line.format_map(epoch), file=sys.stderr)

    def _train(
        self, machine: "_core.Machine", data: "_core.Data", columns: int, objective: Fields
    ) -> tuple[Fit, Fields]:
        listener = self._listen if self.trace or self.verbose else None
        model, report = _core.train(machine, data, self._settings() | objective, listener)
        self._warn_unless_converged(report)
        return Fit.of(model, columns), report

    def _warn_unless_converged(self, report: Fields) -> None:
        if not report["converged"]:
            message = f"Passel stopped at a proven gap of {report['gap']:.2e}, above tol={self.tol}"
            warnings.warn(message, ConvergenceWarning, stacklevel=4)

    def _start_fit(self, X: Any) -> Any:
        if self.trace:
            self.trace_ = []
        return validated(self, X, fitting=True)

    def _is_warm(self, columns: int) -> bool:
        return self.warm_start and hasattr(self, "coef_") and self.coef_.shape[-1] == columns

    def _weights(self) -> tuple[Doubles, Doubles]:
        """From `coef_` and `intercept_`, which are the model: a user may set or change them."""
        if not hasattr(self, "coef_"):
            check_is_fitted(self, "coef_")
        coef: Any = self.coef_.toarray() if is_sparse(self.coef_) else self.coef_
        weights = flat(np.atleast_2d(coef))
        intercepts = np.empty(len(weights))
        intercepts[:] = self.intercept_
        return weights, intercepts

    def _margins(self, X: Any) -> Doubles:
        """A row for each row of X, and a column for each vector."""
        weights, intercepts = self._weights()
        matrix = as_matrix(validated(self, X, fitting=False))
        if self._ignores_later_columns and matrix.columns > weights.shape[1]:
            weights = np.pad(weights, ((0, 0), (0, matrix.columns - weights.shape[1])))
        large = matrix.values.size * len(weights) >= LEAST_PARALLEL_PREDICTION
        margins = np.empty((matrix.rows, len(weights)))
        machine = machine_for(self.n_jobs) if large else None
        _core.predict(machine, (weights, intercepts), matrix, margins)
        return margins

    def _about_model(self) -> Fields:
        """For `model_from_weights`."""
        raise NotImplementedError

    def _as_model(self, first_index: int = 0) -> "_core.Model":
        return _core.model_from_weights(self._weights(), first_index, self._about_model())

    def save(self, path: Path, *, zero_based: bool = True) -> None:
        """Writes a model file for the `passel` command and for `load_model`.

        Column j becomes index j, or with `zero_based=False` index j + 1, as in
        `load_svmlight_file`. Labels that are not numbers become their positions in `classes_`.
        """
        _core.save_model(self._as_model(0 if zero_based else 1), encoded(path))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coef_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
