"""skglm and celer, which solve on working sets of columns. Neither has threads."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from peer import Peer, each_class
from problem import Problem, Vector, Weights
from search import Tolerance
from worker import Fit

NO_LIMIT = 10_000
WARM_UP_ROWS = 50


def prepare_skglm_l1(problem: Problem) -> Fit:
    from skglm import SparseLogisticRegression

    # Its loss is a mean, so its penalty is small; its tolerance is given in units of that.
    alpha = 1 / (problem.c * problem.data.x.shape[0])
    solver = partial(SparseLogisticRegression, alpha, max_iter=NO_LIMIT, fit_intercept=False)
    return compiled(problem, lambda tolerance: solver(tol=alpha * tolerance))


def prepare_skglm_hinge(problem: Problem) -> Fit:
    from skglm import LinearSVC

    solver = partial(LinearSVC, problem.c, max_iter=NO_LIMIT, fit_intercept=False)
    return compiled(problem, lambda tolerance: solver(tol=tolerance))


def compiled(problem: Problem, estimator: Callable[[float], Any]) -> Fit:
    """Numba compiles during a first fit, made here on a few rows and outside any clock."""
    x, y = problem.data.x, problem.data.signs[0]
    few = np.concatenate([np.flatnonzero(y == sign)[:WARM_UP_ROWS] for sign in (-1, 1)])
    # Values this large leave no weight idle, so that every step of the solver is reached.
    sample = x[few][:, np.unique(x[few].indices)] * len(y)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # it stops early
        estimator(1e-3).set_params(max_iter=3, max_epochs=20).fit(sample.tocsc(), y[few])
    columns = x.tocsc()
    return each_class(
        problem,
        problem.data.signs,
        lambda y, tolerance: estimator(tolerance).fit(columns, y),
        lambda model: Weights(np.ravel(model.coef_)),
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


# Those for each loss and L1 ratio. Neither library has the squared hinge.
PEERS = {
    ("logistic", 1.0): [
        Peer("skglm", Tolerance("tol=alpha*", 0.1), {"": prepare_skglm_l1}),
        Peer("celer", Tolerance("tol=", 0.01), {"": prepare_celer}),
    ],
    ("hinge", 0.0): [Peer("skglm", Tolerance("tol=", 0.03), {"": prepare_skglm_hinge})],
}
