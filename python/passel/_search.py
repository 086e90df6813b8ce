"""Logistic regression that chooses its own C by cross-validation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.metrics import check_scoring
from sklearn.model_selection import check_cv

from . import _core
from ._base import Fields, Fit, require_y, row_weights
from ._classifiers import Labels, LogisticRegression, Probabilities, share_of_l1
from ._matrix import Array, Doubles, as_matrix, flat, is_sparse

Split = tuple[NDArray[np.intp], NDArray[np.intp]]
ALWAYS_TRAINS = -1
DEFAULT_FOLDS = 5


class Round(NamedTuple):
    """One call of the library: splits that weigh the rows alike and hold out different ones."""

    splits: Sequence[int]
    fold_of_row: NDArray[np.int32]
    weights: Doubles | None


def _splits(cv: Any, X: Any, labels: Labels, groups: ArrayLike | None) -> list[Split]:
    if cv is None:
        largest_class = np.unique(labels.numbers, return_counts=True)[1].max()
        cv = int(np.clip(largest_class, 2, DEFAULT_FOLDS))
    splits = check_cv(cv, labels.numbers, classifier=True).split(X, labels.given, groups)
    rows = np.arange(X.shape[0])
    return [(rows[train], rows[test]) for train, test in splits]


def _rounds(splits: list[Split], labels: Doubles, weights: Doubles | None) -> Iterator[Round]:
    """One for K-fold splits. Any others, such as those of a time series, go one at a time."""
    rows = len(labels)
    # The library holds out no class that it cannot also train on.
    learnable = [np.isin(labels[test], labels[train]) for train, test in splits]
    fold_of_row = np.full(rows, ALWAYS_TRAINS, np.int32)
    for fold, (_, test) in enumerate(splits):
        fold_of_row[test] = fold
    uses = (np.bincount(train, minlength=rows) for train, _ in splits)
    is_partition = all(np.array_equal(used, fold_of_row != fold) for fold, used in enumerate(uses))
    if is_partition and all(map(np.all, learnable)):
        yield Round(range(len(splits)), fold_of_row, weights)
        return
    for position, (train, test) in enumerate(splits):
        used = np.bincount(train, minlength=rows).astype(np.float64)
        if used[test].any():
            raise ValueError(f"split {position} of cv tests on rows that it trains on")
        fold_of_row = np.full(rows, ALWAYS_TRAINS, np.int32)
        fold_of_row[test] = 0
        used[test] = learnable[position]
        yield Round([position], fold_of_row, used if weights is None else used * weights)


class Paths:
    """What the fits gave, by fold, share of L1 and C. A vector ends with its intercept."""

    def __init__(self, search: "LogisticRegressionCV", X: Any, labels: Labels, weights: Any):
        self.labels, self.columns = labels, X.shape[1]
        self.numbers = labels.present(weights, labels.weighing(search.class_weight))
        self.scorer = check_scoring(LogisticRegression(), search.scoring)
        self.search, self.row_weights = search, weights
        self.X = X.tocsr() if is_sparse(X) and X.format == "coo" else X

    def start(self, splits: list[Split], ratios: int, steps: int) -> None:
        shape = len(splits), ratios, steps
        vectors = len(self.numbers) if len(self.numbers) > 2 else 1
        self.scores, self.epochs = np.empty(shape), np.empty(shape, np.int64)
        self.weights = np.zeros((*shape, vectors, self.columns + 1))
        self.held_out = [(self.X[test], self.labels.given[test], test) for _, test in splits]

    def add(self, place: tuple[int, int, int], model: "_core.Model", report: Fields) -> None:
        self.search._warn_unless_converged(report)
        fit = Fit.of(model, self.columns)
        estimator = LogisticRegression(n_jobs=self.search.n_jobs)
        estimator._keep(fit, report, self.labels)
        X, y, rows = self.held_out[place[0]]
        weighing = {} if self.row_weights is None else {"sample_weight": self.row_weights[rows]}
        self.scores[place] = self.scorer(estimator, X, y, **weighing)
        self.epochs[place] = report["epochs"]
        # A fold may lack a class, whose weights then stay 0.
        target = self.weights[place]
        vectors = np.column_stack([fit.weights, fit.intercepts])
        if len(target) == 1:
            target[:] = vectors
        else:
            by_class = vectors if len(vectors) > 1 else np.vstack([-vectors, vectors])
            target[np.searchsorted(self.numbers, fit.about["labels"])] = by_class


@dataclass(repr=False, eq=False, kw_only=True)
class LogisticRegressionCV(Probabilities):
    """`LogisticRegression` at the best of `Cs` and `l1_ratios`, by warm-started cross-validation.

    The parameters and attributes are scikit-learn's. `scoring=None` is accuracy, and `n_jobs` is
    the workers of each fit. `fit` also takes the `groups` that `cv` may need.
    """

    Cs: int | ArrayLike = 10
    l1_ratios: ArrayLike | None = None
    penalty: str = "deprecated"
    cv: Any = None
    scoring: Any = None
    refit: bool = True
    solver: str = "auto"
    use_legacy_attributes: bool = True

    def _grid(self) -> tuple[Doubles, Doubles]:
        counted = isinstance(self.Cs, int | np.integer)
        cs = np.array(self.Cs, np.float64)
        cs = np.logspace(-4, 4, int(cs)) if counted else cs
        given = [None] if self.l1_ratios is None else np.ravel(self.l1_ratios).tolist()
        ratios = list(dict.fromkeys(float(share_of_l1(self.penalty, ratio)) for ratio in given))
        if cs.ndim != 1 or not len(cs) or not ratios:
            raise ValueError("Cs and l1_ratios must each give at least one value")
        return cs, np.array(ratios)

    def _objective(self) -> Fields:
        c, l1_ratio = np.ravel(self.C_)[0], np.ravel(self.l1_ratio_)[0]
        return {"loss": "logistic", "c": c, "l1_ratio": l1_ratio}

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> "LogisticRegressionCV":
        """Fits every fold at every C, and then all the rows at the best."""
        require_y(self, y)
        self.Cs_, self.l1_ratios_ = self._grid()
        X, labels = self._start_fit(X), Labels.of(y)
        matrix = as_matrix(X)
        weights = row_weights(sample_weight, matrix.rows)
        machine = self._machine(matrix)
        data = _core.data_from_matrix(machine, matrix, labels.numbers)
        splits = _splits(self.cv, X, labels, groups)
        paths = Paths(self, X, labels, weights)
        paths.start(splits, len(self.l1_ratios_), len(self.Cs_))
        weighing = labels.weighing(self.class_weight)
        for own in _rounds(splits, labels.numbers, weights):
            for ratio in range(len(self.l1_ratios_)):
                self._walk(machine, data, weighing, own, ratio, paths)
        mean = self._choose(paths)
        if self.refit:
            start = _core.model_from_weights(mean[1:], 0, mean.about)
            objective = self._objective() | weighing | {"row_weights": weights, "initial": start}
            self._keep(*self._train(machine, data, matrix.columns, objective), labels)
        else:
            self._keep(mean, {"epochs": 0}, labels)
        self._publish(paths)
        return self

    def _walk(
        self,
        machine: "_core.Machine",
        data: "_core.Data",
        weighing: Fields,
        own: Round,
        ratio: int,
        paths: Paths,
    ) -> None:
        """Along C in ascending order, so that each fit starts near its end."""
        order = np.argsort(self.Cs_, kind="stable")

        def on_fit(fold: int, step: int, model: "_core.Model", report: Fields) -> None:
            paths.add((own.splits[fold], ratio, int(order[step])), model, report)

        options = {"l1_ratio": self.l1_ratios_[ratio], "row_weights": own.weights}
        options |= weighing | self._settings() | {"prove_every_epoch": False}
        options |= self._own_checkpoint(f"{own.splits[0]}-{ratio}")
        _core.cross_validate(machine, data, options, on_fit, self.Cs_[order], own.fold_of_row)

    def _choose(self, paths: Paths) -> Fit:
        """Sets C and the share of L1, and returns the mean of the folds' models there.

        Without `refit` each fold has its own best, as in scikit-learn.
        """
        folds = np.arange(len(paths.scores))
        scores = np.where(np.isnan(paths.scores), -np.inf, paths.scores).reshape(len(folds), -1)
        if self.refit:
            scores = np.nansum(paths.scores, axis=0).reshape(1, -1)
        ratio, step = np.divmod(scores.argmax(axis=1), len(self.Cs_))
        self.C_: Any = float(self.Cs_[step].mean())
        self.l1_ratio_: Any = float(self.l1_ratios_[ratio].mean())
        mean = paths.weights[folds, ratio, step].mean(axis=0)
        unproven = {"labels": paths.numbers, "gap": np.nan, "objective": np.nan}
        return Fit(self._objective() | unproven, flat(mean[:, :-1]), flat(mean[:, -1]))

    def _publish(self, paths: Paths) -> None:
        self._path_scores, self._path_weights = paths.scores, paths.weights
        self.n_iter_ = paths.epochs
        if self.use_legacy_attributes:
            self.n_iter_ = self._in_legacy_order(paths.epochs)[np.newaxis]
            self.C_ = np.full(len(self.coef_), self.C_)
            self.l1_ratio_ = np.full(len(self.coef_), self.l1_ratio_)

    def _in_legacy_order(self, array: Array) -> Array:
        """By fold, by C, and only if there are `l1_ratios` by those."""
        return array[:, 0] if self.l1_ratios is None else array.swapaxes(1, 2)

    @property
    def scores_(self) -> Any:
        """The held-out scores, laid out as in scikit-learn."""
        if not self.use_legacy_attributes:
            return self._path_scores
        scores = self._in_legacy_order(self._path_scores)
        return dict.fromkeys(self.classes_[-len(self.intercept_) :], scores)

    @property
    def coefs_paths_(self) -> Any:
        """The weights of every fit, and then any intercept, laid out as in scikit-learn."""
        weights = self._path_weights if self.fit_intercept else self._path_weights[..., :-1]
        if not self.use_legacy_attributes:
            return weights
        by_vector = np.moveaxis(self._in_legacy_order(weights), -2, 0)
        return dict(zip(self.classes_[-len(by_vector) :], by_vector, strict=True))

    def _chosen_path(self) -> tuple[Doubles, Doubles, float]:
        """The scores and the weights by fold and C, at the best share of L1; and the best C."""
        objective = self._objective()
        ratio = np.abs(self.l1_ratios_ - objective["l1_ratio"]).argmin()
        return self._path_scores[:, ratio], self._path_weights[:, ratio, ..., :-1], objective["c"]

    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """By `scoring`."""
        weighing = {} if sample_weight is None else {"sample_weight": sample_weight}
        return float(check_scoring(self, self.scoring or "accuracy")(self, X, y, **weighing))
