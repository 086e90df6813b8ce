"""The problem that every solver is given, and the objective that judges them all."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.datasets import load_svmlight_file

Vector = NDArray[np.float64]
LABEL_AND_QID = re.compile(rb"\S+\s*(qid:\S+\s*)?")


class BenchError(Exception):
    """A fault that ends the benchmark with its message."""


@dataclass(frozen=True)
class Data:
    name: str
    path: Path
    x: csr_matrix[np.float64]  # column j is index j of the file
    y: Vector  # +1 for the larger label, -1 for the other

    @property
    def density(self) -> float:
        return self.x.nnz / (self.x.shape[0] * self.x.shape[1])

    def margins(self, weights: Weights) -> Vector:
        return self.y * (np.asarray(self.x @ weights.w, dtype=np.float64) + weights.b)

    def text_rows(self) -> Iterator[tuple[bytes, bytes]]:
        """Each row's label and features as text, without the blank lines some peers refuse."""
        with self.path.open("rb") as file:
            rows = filter(None, (line.partition(b"#")[0].strip() for line in file))
            for label, row in zip(self.y, rows, strict=True):
                yield b"%d" % label, LABEL_AND_QID.sub(b"", row, count=1)


@dataclass(frozen=True)
class Weights:
    w: Vector
    b: float = 0.0


@dataclass(frozen=True)
class Problem:
    data: Data
    c: float
    intercept: bool
    threads: int
    scratch: Path  # for models and converted copies; shared by the problems of one set
    # Values to try for the constant feature of a peer that penalises its intercept.
    scalings: tuple[float, ...] = (1,)

    def objective(self, weights: Weights) -> float:
        margins = self.data.margins(weights)
        # No BLAS dot here: its threads would still be spinning when the next fit starts.
        return float(self.c * np.logaddexp(0, -margins).sum() + np.square(weights.w).sum() / 2)


def load(name: str, path: Path) -> Data:
    try:
        x, labels = load_svmlight_file(path, zero_based=True)
    except (ValueError, OverflowError) as error:
        raise BenchError(f"{path}: {error}") from error
    classes = np.unique(labels)
    if len(classes) != 2:
        raise BenchError(f"{path}: the benchmark needs two classes, not {len(classes)}")
    # Rebuilding from the parts narrows the indices to 32 bits, which several peers require.
    x = csr_matrix((x.data, x.indices, x.indptr), shape=x.shape)
    return Data(name, path, x, np.where(labels == classes[1], 1.0, -1.0))
