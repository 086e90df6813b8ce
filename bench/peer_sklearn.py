"""scikit-learn's solvers. Their objective is Passel's, but liblinear penalises the intercept."""

from functools import partial

import numpy as np
from sklearn.linear_model import LogisticRegression

from peer import Peer
from problem import Problem, Weights
from search import Iterations, Tolerance
from worker import Clock, Fit


def prepare(problem: Problem, knob: str, dense: bool, dtype: str, **options: object) -> Fit:
    sparse = problem.data.x.astype(dtype)
    x = sparse.toarray() if dense else sparse

    def fit(value: float, clock: Clock) -> Weights:
        stop = {"tol": value, "max_iter": 100_000}
        if knob == "max_iter":
            stop = {"tol": 0, "max_iter": int(value)}
        model = LogisticRegression(
            C=problem.c, fit_intercept=problem.intercept, random_state=0, **stop, **options
        )
        with clock:
            model.fit(x, problem.data.y)
        return Weights(model.coef_[0].astype(np.float64), float(np.ravel(model.intercept_)[0]))

    return fit


def solver_peer(problem: Problem, solver: str, start: int, dense: bool = False) -> Peer:
    variants = {
        dtype: partial(prepare, problem, "max_iter", dense, dtype, solver=solver)
        for dtype in ("float32", "float64")
    }
    name = f"sklearn {solver}" + (" dense" if dense else "")
    return Peer(name, Iterations("max_iter=", start), variants)


def liblinear_peer(problem: Problem, dual: bool) -> Peer:
    solver = partial(prepare, problem, "tol", False, "float64", solver="liblinear", dual=dual)
    variants = {"": solver}
    if problem.intercept:
        variants = {
            f"intercept_scaling={scaling:g}": partial(solver, intercept_scaling=scaling)
            for scaling in problem.scalings
        }
    name = f"sklearn liblinear {'dual' if dual else 'primal'}"
    twin = f"liblinear -s {7 if dual else 0}"
    return Peer(name, Tolerance("tol=", 3 if dual else 0.03), variants, twin)
