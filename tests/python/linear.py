"""Small seeded problems, and Passel's objective computed without Passel."""

import json
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

WIDTH = 12
LOSSES = {
    "logistic": lambda y, m: np.logaddexp(0, -y * m),
    "hinge": lambda y, m: np.maximum(0, 1 - y * m),
    "squared-hinge": lambda y, m: np.maximum(0, 1 - y * m) ** 2,
    "squared": lambda y, m: (y - m) ** 2,
}


def write(path, x, y):
    """Column j has the index j + 1."""
    dump_svmlight_file(sparse.csr_matrix(x), y, str(path), zero_based=False)
    return x, y


def write_problem(path, labels=(-1, 1), seed=0, rows=300, width=WIDTH):
    """Regression if there are no labels. The values are exact in float32."""
    random = np.random.default_rng(seed)
    x = random.integers(-64, 65, (rows, width)) / 32 * (random.random((rows, width)) < 0.5)
    if not labels:
        return write(path, x, np.round(x[:, 0] - 2 * x[:, 1] + 3 + random.normal(size=rows), 3))
    leaning = 1.5 * x[:, : len(labels)] + np.linspace(1, 0, len(labels))
    return write(path, x, np.array(labels)[(leaning + random.normal(size=leaning.shape)).argmax(1)])


def write_numbers(path, numbers):
    Path(path).write_text("".join(f"{number}\n" for number in numbers))
    return numbers


def succeed(passel, *arguments, **keywords):
    done = passel(*arguments, **keywords)
    assert done.returncode == 0, done.stderr
    return done


def report(passel, *arguments, **keywords):
    return json.loads(succeed(passel, *arguments, "--json", **keywords).stdout)


def weights_of(passel, model, width=WIDTH):
    """A column of weights for each vector, and the intercepts."""
    rows = [line.split("\t") for line in succeed(passel, "export", model).stdout.splitlines()]
    weights = np.zeros((width, len(rows[0]) - 1))
    for index, *values in rows[2:]:
        weights[int(index) - 1] = values
    return weights, np.array(rows[1][1:], dtype=float)


def objective(x, y, fit, loss="logistic", c=1, l1_ratio=0, row_weights=1):
    weights, intercepts = fit
    targets = y[:, None]
    if loss != "squared":
        targets = np.where(targets == np.unique(y)[-len(intercepts) :], 1, -1)
    losses = LOSSES[loss](targets, x @ weights + intercepts).sum(axis=1)
    penalty = l1_ratio * np.abs(weights).sum() + (1 - l1_ratio) * (weights**2).sum() / 2
    return c * (row_weights * losses).sum() + penalty
