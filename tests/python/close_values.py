"""Problems whose signal float32 would erase, and their objective and optimum without Passel."""

from fractions import Fraction
from pathlib import Path

import numpy as np
from linear import LOSSES
from scipy.special import expit

SECONDS, MILLISECONDS, YEAR = 1.7e9, 1.7e12, 31e6


def close_columns(case, signal, random):
    """Columns from which a linear model can get back `signal`, which is about standard normal."""
    rows = len(signal)
    whole = np.round(20 * signal)
    some = random.random(rows)
    start = SECONDS + np.round(YEAR * random.random(rows))
    soon = SECONDS + np.round(600 * some)
    bid = np.round(30000 + 20000 * some, 2)
    extremes = np.abs(signal) > 2
    return {
        "seconds": [SECONDS + whole],
        "fractions": [SECONDS + signal],
        "milliseconds": [MILLISECONDS + whole],
        "ids": [1e14 + 50 * whole],
        "negative": [-3e10 + whole],
        "prices": [np.round(250000 + signal / 10, 2)],
        "degrees": [40.7 + 1e-5 * signal],
        "zeros": [np.where(signal < -2, 0, SECONDS + whole)],
        "stray-zeros": [np.where(some < 0.02, 0, SECONDS + whole)],
        "outliers": [SECONDS + np.where(extremes, 1e8 * whole, whole)],
        "mostly-absent": [np.where(signal < 0.3, 0, SECONDS + whole - 20)],
        "split": [(some < 0.5) * (SECONDS + whole), (some >= 0.5) * (SECONDS + whole)],
        "start-end": [soon, soon + 100 + whole],
        "start-end-year": [start, start + 100 + whole],
        "start-end-ms": [1000 * start, 1000 * start + 100 + whole],
        "start-end-some": [(some < 0.4) * start, (some < 0.4) * (start + whole)],
        "three-times": [start, start + np.round(500 * some), start + 600 + whole],
        "bid-ask": [bid, np.round(bid + 0.5 + signal / 10, 2)],
    }[case]


def make(case, classes=2, rows=400, seed=0, ordinary=3):
    """No classes make a regression. The ordinary columns are exact in float32."""
    random = np.random.default_rng(seed)
    signal = random.normal(size=rows)
    plain = (
        random.integers(-64, 65, (rows, ordinary)) / 32 * (random.random((rows, ordinary)) < 0.5)
    )
    x = np.column_stack([plain[:, :1], *close_columns(case, signal, random), plain[:, 1:]])
    y = 3 * signal + plain[:, 0] + random.normal(size=rows)
    return x, np.digitize(y, np.linspace(-4, 4, classes + 1)[1:-1]) + 0.0 if classes else y


def write_exactly(path, x, y):
    lines = (
        " ".join([repr(label), *(f"{j}:{value!r}" for j, value in enumerate(row, 1) if value)])
        for label, row in zip(y.tolist(), x.tolist(), strict=True)
    )
    Path(path).write_text("\n".join(lines) + "\n")
    return path


def exact_margins(x, weights, intercept, less=None):
    """In rational numbers, rounded once."""
    fractions = np.frompyfunc(Fraction, 1, 1)
    margins = fractions(x) @ fractions(weights) + Fraction(intercept)
    return (margins - (0 if less is None else fractions(less))).astype(float)


def targets_of(y, loss, vectors):
    return [y] if loss == "squared" else [2.0 * (y == k) - 1 for k in np.unique(y)[-vectors:]]


def exact_objective(x, y, fit, loss="logistic", c=1, l1_ratio=0):
    weights, intercepts = fit
    total = l1_ratio * np.abs(weights).sum() + (1 - l1_ratio) * (weights**2).sum() / 2
    for k, target in enumerate(targets_of(y, loss, len(intercepts))):
        if loss == "squared":
            total += c * (exact_margins(x, weights[:, k], intercepts[k], target) ** 2).sum()
        else:
            total += c * LOSSES[loss](target, exact_margins(x, weights[:, k], intercepts[k])).sum()
    return total


def smooth_loss(loss, y, margins, width):
    """Values, slopes and curvatures. The hinge is rounded off over `width`."""
    if loss == "squared":
        errors = (margins - y).astype(float)
        return errors**2, 2 * errors, np.full(len(y), 2.0)
    z = (y * margins).astype(float)
    if loss == "logistic":
        return np.logaddexp(0, -z), -y * expit(-z), expit(z) * expit(-z)
    if loss == "squared-hinge":
        return np.maximum(0, 1 - z) ** 2, -2 * y * np.maximum(0, 1 - z), 2.0 * (z < 1)
    root = np.hypot(1 - z, width)
    return (root + 1 - z) / 2, -y * (1 + (1 - z) / root) / 2, width**2 / root**3 / 2


def newton(x, y, penalised, loss, c, l1_ratio):
    """By least squares on the rows themselves, which does not square their condition."""

    def model(w, width):
        values, slopes, curvatures = smooth_loss(loss, y, x.astype(np.longdouble) @ w, width)
        w = penalised * w.astype(float)
        root = np.hypot(w, width / 100)
        value = c * values.sum() + (l1_ratio * root + (1 - l1_ratio) * w * w / 2).sum()
        stiffness = penalised * (l1_ratio / root + 1 - l1_ratio)
        return value, np.r_[c * slopes, stiffness * w], np.r_[c * curvatures, stiffness] + 1e-30

    w = np.zeros(x.shape[1], np.longdouble)
    rows = np.vstack([x, np.eye(len(w))])
    for width in (1, 0.1, 0.01, 1e-3, 1e-4, 1e-5):
        for _ in range(60):
            value, slopes, curvatures = model(w, width)
            r = np.linalg.qr(rows * np.sqrt(curvatures)[:, None], mode="r")
            gradient = rows.T.astype(np.longdouble) @ slopes
            step = -np.linalg.solve(r, np.linalg.solve(r.T, gradient.astype(float)))
            lengths = (t for t in 0.5 ** np.arange(40) if model(w + t * step, width)[0] < value)
            w += next(lengths, 0) * step
            if model(w, width)[0] > value * (1 - 1e-10):
                break
    return w.astype(float)


def reference_fit(x, y, loss="logistic", c=1, l1_ratio=0, intercept=True):
    """Weights whose objective is within about 1e-5 of the optimum, and never below it."""
    vectors = 1 if loss == "squared" or len(np.unique(y)) == 2 else len(np.unique(y))
    design = np.column_stack([x, np.ones(len(x))]) if intercept else x
    penalised = np.arange(design.shape[1]) < x.shape[1]
    found = [newton(design, t, penalised, loss, c, l1_ratio) for t in targets_of(y, loss, vectors)]
    found = np.array(found).T
    return found[: x.shape[1]], found[-1] if intercept else np.zeros(vectors)
