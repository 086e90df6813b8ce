"""scikit-learn's solvers. Their objective is Passel's, but liblinear penalises the intercept."""

from functools import partial
from typing import Any

import numpy as np
from joblib import parallel_config
from sklearn import linear_model, svm
from threadpoolctl import threadpool_limits

from peer import Peer, each_class
from problem import Problem, Vector, Weights
from search import Iterations, Tolerance
from worker import Clock, Fit

NO_LIMIT = 100_000


def weights_of(model: Any) -> Weights:
    return Weights(np.ravel(model.coef_).astype(np.float64), float(np.ravel(model.intercept_)[0]))


def converted(problem: Problem, dense: bool, dtype: str) -> object:
    sparse: Any = problem.data.x.astype(dtype)
    if problem.task.loss == "squared" and problem.task.l1_ratio:  # it descends along the columns
        return sparse.toarray(order="F") if dense else sparse.tocsc()
    return sparse.toarray() if dense else sparse


def estimator_for(problem: Problem, library: Any = None, **options: object) -> Any:
    """scikit-learn's estimator of the problem, or its namesake in another library."""
    task, c = problem.task, problem.c
    options["fit_intercept"] = problem.intercept
    if task.loss == "logistic":
        return (library or linear_model).LogisticRegression(C=c, l1_ratio=task.l1_ratio, **options)
    if task.loss != "squared":
        return (library or svm).LinearSVC(C=c, loss=task.loss.replace("-", "_"), **options)
    if not task.l1_ratio:
        return (library or linear_model).Ridge(alpha=1 / (2 * c), **options)
    alpha = 1 / (2 * c * problem.data.x.shape[0])
    return (library or linear_model).ElasticNet(alpha=alpha, l1_ratio=task.l1_ratio, **options)


def prepare(problem: Problem, knob: str, dense: bool, dtype: str, **options: object) -> Fit:
    x = converted(problem, dense, dtype)
    row_weights = problem.row_weights

    def train(y: Vector, value: float) -> object:
        stop = {"tol": value, "max_iter": NO_LIMIT}
        if knob == "max_iter":
            stop = {"tol": 0, "max_iter": int(value)}
        model = estimator_for(problem, random_state=0, **stop, **options)
        return model.fit(x, y, sample_weight=row_weights)

    return each_class(problem, problem.data.signs, train, weights_of)


def solver_peer(solver: str, start: int, dense: bool = False) -> Peer:
    """The estimators of the lasso and the elastic net have only "descent", and no name for it."""
    named: dict[str, Any] = {} if solver == "descent" else {"solver": solver}
    # In float32 that one can stop by itself, short of the accuracy, whatever max_iter is.
    dtypes = ("float32", "float64") if named else ("float64",)
    variants = {
        dtype: partial(prepare, knob="max_iter", dense=dense, dtype=dtype, **named)
        for dtype in dtypes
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


def splits_of(problem: Problem) -> list[tuple[object, object]]:
    return [(np.flatnonzero(rows), np.flatnonzero(~rows)) for rows in problem.training_rows]


def prepare_path(problem: Problem, dense: bool, dtype: str, **options: object) -> Fit:
    x = converted(problem, dense, dtype)
    splits = splits_of(problem)
    jobs = min(problem.threads, problem.task.folds)

    def fit(tolerance: float, clock: Clock) -> list[Weights]:
        model = linear_model.LogisticRegressionCV(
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
