"""scikit-learn's solvers. Their objective is Passel's, but liblinear penalises the intercept."""

from functools import partial
from typing import Any

import numpy as np
from joblib import parallel_config
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

from peer import Peer, each_class
from problem import Problem, Vector, Weights
from search import Iterations, Tolerance
from worker import Clock, Fit

NO_LIMIT = 100_000


def weights_of(model: Any) -> Weights:
    return Weights(model.coef_[0].astype(np.float64), float(np.ravel(model.intercept_)[0]))


def converted(problem: Problem, dense: bool, dtype: str) -> object:
    sparse = problem.data.x.astype(dtype)
    return sparse.toarray() if dense else sparse


def prepare(problem: Problem, knob: str, dense: bool, dtype: str, **options: object) -> Fit:
    x = converted(problem, dense, dtype)
    estimator = partial(LogisticRegression, l1_ratio=problem.task.l1_ratio)
    if problem.task.loss != "logistic":
        estimator = partial(LinearSVC, loss=problem.task.loss.replace("-", "_"))

    def train(y: Vector, value: float) -> object:
        stop = {"tol": value, "max_iter": NO_LIMIT}
        if knob == "max_iter":
            stop = {"tol": 0, "max_iter": int(value)}
        model = estimator(
            C=problem.c, fit_intercept=problem.intercept, random_state=0, **stop, **options
        )
        return model.fit(x, y)

    return each_class(problem, problem.data.signs, train, weights_of)


def solver_peer(solver: str, start: int, dense: bool = False) -> Peer:
    variants = {
        dtype: partial(prepare, knob="max_iter", dense=dense, dtype=dtype, solver=solver)
        for dtype in ("float32", "float64")
    }
    name = f"sklearn {solver}" + (" dense" if dense else "")
    return Peer(name, Iterations("max_iter=", start), variants)


def liblinear_peer(problem: Problem, dual: bool) -> Peer:
    solver = partial(
        prepare, knob="tol", dense=False, dtype="float64", solver="liblinear", dual=dual
    )
    variants = {"": solver}
    if problem.intercept:
        variants = {
            f"intercept_scaling={scaling:g}": partial(solver, intercept_scaling=scaling)
            for scaling in problem.scalings
        }
    name = f"sklearn liblinear {'dual' if dual else 'primal'}"
    twin = f"liblinear -s {7 if dual else 0}"
    return Peer(name, Tolerance("tol=", 3 if dual else 0.03), variants, twin)


def prepare_path(problem: Problem, dense: bool, dtype: str, **options: object) -> Fit:
    x = converted(problem, dense, dtype)
    splits = [(np.flatnonzero(rows), np.flatnonzero(~rows)) for rows in problem.training_rows]
    jobs = min(problem.threads, problem.task.folds)

    def fit(tolerance: float, clock: Clock) -> list[Weights]:
        model = LogisticRegressionCV(
            Cs=problem.path,
            l1_ratios=(0,),
            cv=splits,
            fit_intercept=False,
            tol=tolerance,
            max_iter=NO_LIMIT,
            n_jobs=jobs,
            refit=False,
            random_state=0,
            scoring="accuracy",
            use_legacy_attributes=False,
            **options,
        )
        # Forked helpers start at once, where joblib's default ones would import everything anew.
        forked = parallel_config("multiprocessing", temp_folder=problem.scratch)
        with forked, threadpool_limits(problem.threads // jobs), clock:
            model.fit(x, problem.data.signs[0])
        fits = model.coefs_paths_.reshape(len(problem.parts), -1)
        return [Weights(w.astype(np.float64, copy=False)) for w in fits]

    return fit


def path_peer(solver: str, dense: bool = False) -> Peer:
    """Of liblinear's two forms this is the dual: -C runs the primal one, with warm starts."""
    dual = solver == "liblinear"
    variants = {
        dtype: partial(prepare_path, dense=dense, dtype=dtype, solver=solver, dual=dual)
        for dtype in (("float64",) if dual else ("float32", "float64"))
    }
    return Peer(f"sklearn cv {solver}", Tolerance("tol=", 3 if dual else 1e-4), variants)
