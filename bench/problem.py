"""The problem that every solver is given, and the objective that judges them all."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.datasets import load_svmlight_file

from tasks import LOGISTIC, Task

Vector = NDArray[np.float64]
LOSSES: dict[str, Callable[[Vector, Vector], Vector]] = {
    "logistic": lambda y, scores: np.logaddexp(0, -y * scores),
    "hinge": lambda y, scores: np.maximum(0, 1 - y * scores),
    "squared-hinge": lambda y, scores: np.square(np.maximum(0, 1 - y * scores)),
    "squared": lambda y, scores: np.square(y - scores),
}
MAX_CLASSES = 5000
LABEL_AND_QID = re.compile(rb"\S+\s*(qid:\S+\s*)?")


class BenchError(Exception):
    """A fault that ends the benchmark with its message."""


@dataclass(frozen=True)
class Data:
    name: str
    path: Path
    x: csr_matrix[np.float64]  # column j is index j of the file
    # For each weight vector, +1 in the rows of its class and -1 elsewhere. Two classes have one
    # vector, for the larger label. So does regression, and it holds the targets.
    signs: list[Vector]

    @property
    def density(self) -> float:
        return self.x.nnz / (self.x.shape[0] * self.x.shape[1])

    @property
    def labels(self) -> Vector:
        """The signs of two classes, the positions of more, or the targets."""
        return self.signs[0] if len(self.signs) == 1 else np.argmax(self.signs, axis=0) * 1.0

    def text_rows(self) -> Iterator[tuple[bytes, bytes]]:
        """Each row's label and features as text, without the blank lines some peers refuse."""
        with self.path.open("rb") as file:
            rows = filter(None, (line.partition(b"#")[0].strip() for line in file))
            for label, row in zip(self.labels, rows, strict=True):
                yield b"%.15g" % label, LABEL_AND_QID.sub(b"", row, count=1)


@dataclass(frozen=True)
class Weights:
    w: Vector
    b: float = 0.0


@dataclass(frozen=True)
class Part:
    """One two-class fit of a problem."""

    y: Vector
    c: float
    counted: NDArray[np.bool_]  # the rows that it trains on


@dataclass(frozen=True)
class Problem:
    data: Data
    c: float
    intercept: bool
    threads: int
    scratch: Path  # for models and converted copies; shared by the problems of one set
    task: Task = LOGISTIC
    # Values to try for the constant feature of a peer that penalises its intercept.
    scalings: tuple[float, ...] = (1,)
    first_fold_only: bool = False

    @property
    def path(self) -> list[float]:
        return [self.c * 2**step for step in range(self.task.path_length)]

    @property
    def threads_per_class(self) -> int:
        """Whole classes keep the threads busier than any solver does within one class."""
        return max(1, self.threads // len(self.data.signs))

    @cached_property
    def row_weights(self) -> Vector | None:
        """A class's weight, or the row's own: those are spread as counts of impressions are."""
        y = self.data.signs[0]
        if self.task.balanced:
            return len(y) / 2 / np.where(y > 0, np.sum(y > 0), np.sum(y < 0)).astype(np.float64)
        if self.task.weighted:
            return np.ceil(np.random.default_rng(0).lognormal(size=len(y)))
        return None

    @cached_property
    def fold_of(self) -> NDArray[np.intp]:
        """Each class's rows are dealt to the folds in turn."""
        order = np.argsort(self.data.signs[0], kind="stable")
        return np.argsort(order) % self.task.folds

    @cached_property
    def training_rows(self) -> list[NDArray[np.bool_]]:
        if not self.task.folds:
            return [np.full(self.data.x.shape[0], True)]
        folds = 1 if self.first_fold_only else self.task.folds
        return [self.fold_of != fold for fold in range(folds)]

    @cached_property
    def parts(self) -> list[Part]:
        """By fold, then C, then class. Every solver returns its weights in this order."""
        signs = self.data.signs
        return [Part(y, c, rows) for rows in self.training_rows for c in self.path for y in signs]

    def scores(self, weights: Weights) -> Vector:
        return np.asarray(self.data.x @ weights.w, dtype=np.float64) + weights.b

    def objective(self, part: Part, weights: Weights) -> float:
        losses = LOSSES[self.task.loss](part.y, self.scores(weights))
        if self.row_weights is not None:
            losses *= self.row_weights
        loss = losses[part.counted].sum()
        ratio = self.task.l1_ratio
        # No BLAS dot here: its threads would still be spinning when the next fit starts.
        penalty = ratio * np.abs(weights.w).sum() + (1 - ratio) * np.square(weights.w).sum() / 2
        return float(part.c * loss + penalty)

    def error(self, fits: Sequence[Weights], optima: Sequence[float]) -> float:
        """The worst fit's excess objective, relative to its optimum."""
        objectives = [self.objective(*pair) for pair in zip(self.parts, fits, strict=True)]
        return float(np.max(np.divide(objectives, optima[: len(fits)])) - 1)  # keeps a NaN


def load(name: str, path: Path, regression: bool = False) -> Data:
    try:
        x, labels = load_svmlight_file(path, zero_based=True)
    except (ValueError, OverflowError) as error:
        raise BenchError(f"{path}: {error}") from error
    # Rebuilding from the parts narrows the indices to 32 bits, which several peers require.
    x = csr_matrix((x.data, x.indices, x.indptr), shape=x.shape)
    if regression:
        return Data(name, path, x, [labels])
    classes = np.unique(labels)
    if not 2 <= len(classes) <= MAX_CLASSES:
        raise BenchError(
            f"{path}: the benchmark takes 2 to {MAX_CLASSES} classes, not {len(classes)}"
        )
    positives = classes[1:] if len(classes) == 2 else classes
    return Data(name, path, x, [np.where(labels == label, 1.0, -1.0) for label in positives])
