#!/usr/bin/env python3
"""Write seeded sets that are shaped like real ones, each in a small and a large size.

example:
  python bench/synthetic.py folder clicks-small text-large
"""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import TfidfTransformer

from problem import Vector

Matrix: TypeAlias = "csr_matrix[np.float64]"
Labelled: TypeAlias = tuple[Matrix, Vector]
SIZES = ("small", "large")


def zipf(draw: Generator, levels: int, count: int, exponent: float = 1.1) -> NDArray[np.int64]:
    shares = np.arange(1, levels + 1) ** -exponent
    return draw.choice(levels, count, p=shares / shares.sum())


def one_hot(draw: Generator, rows: int, fields: list[int]) -> Matrix:
    """A level of each field. Its number says nothing of how common it is, as after hashing."""
    picks = [draw.permutation(levels)[zipf(draw, levels, rows)] for levels in fields]
    columns = np.column_stack(picks) + np.cumsum([0, *fields[:-1]])
    starts = np.arange(rows + 1) * len(fields)
    return csr_matrix((np.ones(columns.size), columns.ravel(), starts), (rows, sum(fields)))


def documents(draw: Generator, topic_of: NDArray[np.int64]) -> Matrix:
    """Tf-idf rows of unit length. A tenth of the words are from the topic's own ranking."""
    rows, vocabulary = len(topic_of), 8 * len(topic_of) + 20_000
    row = np.repeat(np.arange(rows), 5 + draw.lognormal(4.4, 0.8, rows).astype(int))
    rank = zipf(draw, vocabulary, len(row))
    shift = draw.integers(100, 5000, topic_of.max() + 1)[topic_of[row]]
    rank = np.where(draw.random(len(row)) < 0.1, (rank + shift) % vocabulary, rank)
    word = draw.permutation(vocabulary)[rank]
    counts = csr_matrix((np.ones(len(row)), (row, word)), (rows, vocabulary))
    return csr_matrix(TfidfTransformer(sublinear_tf=True).fit_transform(counts))


def correlated(draw: Generator, rows: int, columns: int) -> Vector:
    """Standardised readings of a few factors of falling strength, with noise."""
    factors = columns // 5
    loadings = draw.normal(size=(factors, columns)) / np.arange(1, factors + 1)[:, None]
    x = draw.normal(size=(rows, factors)) @ loadings + 0.2 * draw.normal(size=(rows, columns))
    return np.asarray(x / x.std(axis=0), dtype=np.float64)


def signal(draw: Generator, x: Matrix, share: float = 0.3) -> Vector:
    """A standardised linear function of that share of the columns."""
    w = draw.normal(size=x.shape[1]) * (draw.random(x.shape[1]) < share)
    scores = np.asarray(x @ w, dtype=np.float64)
    return np.asarray((scores - scores.mean()) / scores.std(), dtype=np.float64)


def outcomes(draw: Generator, logits: Vector, positives: float) -> Vector:
    noisy = logits + draw.logistic(size=len(logits))
    return np.where(noisy > np.quantile(noisy, 1 - positives), 1.0, -1.0)


def clicks(draw: Generator, rows: int) -> Labelled:
    x = one_hot(draw, rows, [4, 7, 24, 60, 300, 2000, rows // 20, rows // 5, rows // 2, rows])
    return x, outcomes(draw, 1.5 * signal(draw, x), 0.15)


def text(draw: Generator, rows: int) -> Labelled:
    topic_of = draw.integers(40, size=rows)
    return documents(draw, topic_of), outcomes(draw, np.where(topic_of % 2, 3.0, -3.0), 0.5)


def dense(draw: Generator, rows: int) -> Labelled:
    x = csr_matrix(correlated(draw, rows, 100))
    return x, outcomes(draw, 3 * signal(draw, x), 0.4)


def mixed(draw: Generator, rows: int) -> Matrix:
    fields = one_hot(draw, rows, [5, 30, 200, rows // 100, rows // 20])
    return csr_matrix(sparse.hstack([csr_matrix(correlated(draw, rows, 10)), fields]))


def rare(draw: Generator, rows: int) -> Labelled:
    x = mixed(draw, rows)
    return x, outcomes(draw, 2 * signal(draw, x, 0.7), 0.002)


def topics(draw: Generator, rows: int) -> Labelled:
    topic_of = zipf(draw, 30, rows, 1.4)
    return documents(draw, topic_of), topic_of.astype(np.float64) + 1


def unscaled(draw: Generator, rows: int) -> Labelled:
    """Amounts over five orders of magnitude, years, ages and counts, beside one-hot fields."""
    z = correlated(draw, rows, 15)
    amounts = np.exp(0.8 * z[:, :6]) * np.logspace(0, 5, 6)
    offset = np.round(z[:, 6:10] * [8, 13, 60, 10] + [2005, 45, 680, 170])
    counts = draw.poisson(np.exp(0.7 * z[:, 10:]) * [0.2, 1, 3, 20, 150])
    fields = one_hot(draw, rows, [3, 7, 16, 50, 120])
    numbers = csr_matrix(np.column_stack([amounts, offset, counts]))
    truth = csr_matrix(sparse.hstack([csr_matrix(z), fields]))
    x = csr_matrix(sparse.hstack([numbers, fields]))
    return x, outcomes(draw, 2 * signal(draw, truth, 0.7), 0.25)


def prices(draw: Generator, rows: int) -> Labelled:
    x = mixed(draw, rows)
    return x, 12 + signal(draw, x, 0.7) + 0.3 * draw.standard_t(5, rows)


def ratings(draw: Generator, rows: int) -> Labelled:
    topic_of = draw.integers(40, size=rows)
    x = documents(draw, topic_of)
    return x, 3 + draw.normal(size=40)[topic_of] + 0.5 * (signal(draw, x) + draw.normal(size=rows))


# Each with its rows, in the order of SIZES.
KINDS: dict[str, tuple[Callable[[Generator, int], Labelled], int, int]] = {
    "clicks": (clicks, 5000, 200_000),
    "text": (text, 2000, 50_000),
    "dense": (dense, 2000, 50_000),
    "rare": (rare, 5000, 200_000),
    "topics": (topics, 2000, 15_000),
    "unscaled": (unscaled, 3000, 120_000),
    "prices": (prices, 3000, 200_000),
    "ratings": (ratings, 2000, 40_000),
}
NAMES = [f"{kind}-{size}" for kind in KINDS for size in SIZES]


def write(path: Path, x: Matrix, labels: Vector) -> None:
    """Six digits, as exported data has; scikit-learn's writer gives sixteen."""
    x.sort_indices()
    pairs = list(map("{}:{:.6g}".format, (x.indices + 1).tolist(), x.data.tolist()))
    partial = path.with_suffix(".part")
    with partial.open("w") as file:
        for label, start, end in zip(labels, x.indptr[:-1], x.indptr[1:], strict=True):
            print(f"{label:.6g}", " ".join(pairs[start:end]), file=file)
    partial.replace(path)


def build(name: str, folder: Path) -> Path:
    """The set's file, which is written if it is not there."""
    path = folder / f"{name}.svm"
    if not path.exists():
        kind, size = name.split("-")
        make, *rows = KINDS[kind]
        folder.mkdir(parents=True, exist_ok=True)
        write(path, *make(np.random.default_rng(list(name.encode())), rows[SIZES.index(size)]))
    return path


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", metavar="SET", help=f"default: {' '.join(NAMES)}")
    args = parser.parse_args()
    if unknown := set(args.names) - set(NAMES):
        parser.error(f"there is no set {min(unknown)}")
    for name in args.names or NAMES:
        print(build(name, args.folder))


if __name__ == "__main__":
    main()
