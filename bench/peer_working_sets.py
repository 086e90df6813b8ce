"""skglm and celer, which solve on working sets of columns. Neither has threads."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from peer import Peer, each_class
from peer_sklearn import estimator_for, weights_of
from problem import Problem, Vector, Weights
from search import Tolerance
from worker import Fit

NO_LIMIT = 10_000
WARM_UP_ROWS = 50


def prepare_skglm_l1(problem: Problem) -> Fit:
    from skglm import SparseLogisticRegression

    # Its loss is a mean, so its penalty is small; its tolerance is given in units of that.
    alpha = 1 / (problem.c * problem.data.x.shape[0])
    solver = partial(SparseLogisticRegression, alpha, problem.task.l1_ratio, max_iter=NO_LIMIT)
    return compiled(problem, lambda tol: solver(tol=alpha * tol, fit_intercept=problem.intercept))


def prepare_skglm_lasso(problem: Problem) -> Fit:
    import skglm

    def estimator(tolerance: float) -> Any:
        model = estimator_for(problem, skglm, max_iter=NO_LIMIT)
        return model.set_params(tol=model.alpha * tolerance)

    return compiled(problem, estimator)


def prepare_skglm_hinge(problem: Problem) -> Fit:
    from skglm import LinearSVC

    solver = partial(LinearSVC, problem.c, max_iter=NO_LIMIT, fit_intercept=False)
    return compiled(problem, lambda tolerance: solver(tol=tolerance))


def compiled(problem: Problem, estimator: Callable[[float], Any]) -> Fit:
    """Numba compiles during a first fit, made here on a few rows and outside any clock."""
    x, y = problem.data.x, problem.data.signs[0]
    few = np.concatenate([np.argsort(sign * y, kind="stable")[:WARM_UP_ROWS] for sign in (1, -1)])
    # Values this large leave no weight idle, so that every step of the solver is reached.
    sample = x[few][:, np.unique(x[few].indices)] * len(y)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # it stops early
        estimator(1e-3).set_params(max_iter=3, max_epochs=20).fit(sample.tocsc(), y[few])
    return on_columns(problem, estimator)


def on_columns(problem: Problem, estimator: Callable[[float], Any]) -> Fit:
    columns = problem.data.x.tocsc()
    return each_class(
        problem, problem.data.signs, lambda y, tol: estimator(tol).fit(columns, y), weights_of
    )


def prepare_celer_lasso(problem: Problem) -> Fit:
    import celer

    return on_columns(
        problem, lambda tol: estimator_for(problem, celer, tol=tol, max_iter=NO_LIMIT)
    )


def prepare_celer(problem: Problem) -> Fit:
    from celer import celer_path

    columns = problem.data.x.tocsc()

    # Its estimator calls this, after turning the columns into rows and back.
    def train(y: Vector, tolerance: float) -> Vector:
        path = celer_path(
            columns,
            y,
            "logreg",
            alphas=[1 / problem.c],
            tol=tolerance,
            max_iter=NO_LIMIT,
            use_PN=True,
        )
        return np.ravel(path[1])

    return each_class(problem, problem.data.signs, train, Weights)


def peers(problem: Problem) -> list[Peer]:
    """Neither has the squared hinge; skglm's hinge and celer's logistic loss lack an intercept."""
    loss, ratio, plain = problem.task.loss, problem.task.l1_ratio, not problem.intercept
    scaled, gap = Tolerance("tol=alpha*", 0.1), Tolerance("tol=", 1e-4)
    offers = [
        (loss == "logistic" and ratio > 0, "skglm", scaled, prepare_skglm_l1),
        (
            loss == "logistic" and ratio == 1 and plain,
            "celer",
            Tolerance("tol=", 0.01),
            prepare_celer,
        ),
        (loss == "hinge" and plain, "skglm", Tolerance("tol=", 0.03), prepare_skglm_hinge),
        (loss == "squared" and ratio > 0, "skglm", scaled, prepare_skglm_lasso),
        (loss == "squared" and ratio > 0, "celer", gap, prepare_celer_lasso),
    ]
    return [Peer(name, knob, {"": prepare}) for suits, name, knob, prepare in offers if suits]
