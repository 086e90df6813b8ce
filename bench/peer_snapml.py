"""Snap ML, which minimises Σ loss + regularizer·‖w‖²/2 in float32, intercept included."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from peer import Peer, can_be_dense, each_class
from problem import Problem, Vector, Weights
from search import Iterations
from worker import Fit


def estimator_for(problem: Problem, snapml: Any, dual: bool) -> Callable[..., Any]:
    task, regularizer = problem.task, 1 / problem.c
    if "hinge" in task.loss:
        loss = task.loss.replace("-", "_")
        return partial(snapml.SupportVectorMachine, loss=loss, regularizer=regularizer)
    form = {"dual": dual, "penalty": "l1" if task.l1_ratio else "l2"}
    if task.loss == "squared":  # its loss is half of the square
        return partial(snapml.LinearRegression, regularizer=regularizer / 2, **form)
    balance = "balanced" if task.balanced else None
    return partial(snapml.LogisticRegression, regularizer=regularizer, class_weight=balance, **form)


def prepare(problem: Problem, dual: bool, threads: int, scaling: float) -> Fit:
    import snapml

    estimator = estimator_for(problem, snapml, dual)
    rows = problem.data.x
    # Its primal solver leaves its own intercept at zero, so it gets a constant column instead.
    add_column = problem.intercept and not dual
    if add_column:
        constant = sparse.csr_matrix(np.full((rows.shape[0], 1), scaling, dtype=np.float64))
        rows = sparse.csr_matrix(sparse.hstack([rows, constant]))
    # Each solver gets the layout that it would otherwise convert to inside its fit.
    single = rows.astype(np.float32)
    x: object = single if dual else single.tocsc()
    if can_be_dense(problem.data, min_density=0.3):
        x = single.toarray(order="C" if dual else "F")

    def train(y: Vector, epochs: float) -> object:
        model = estimator(
            fit_intercept=problem.intercept and dual,
            intercept_scaling=float(scaling),
            max_iter=int(epochs),
            tol=0.0,
            n_jobs=threads,
        )
        model.fit(x, y)
        return model

    def read(model: Any) -> Weights:
        w = np.ravel(model.coef_).astype(np.float64)
        if add_column:
            return Weights(w[:-1], scaling * float(w[-1]))
        return Weights(w, scaling * float(np.ravel(model.intercept_)[0]))  # it is reported unscaled

    return each_class(problem, problem.data.signs, train, read)


def peer(problem: Problem, dual: bool, threads: int) -> Peer:
    solver = partial(prepare, dual=dual, threads=threads)
    variants = {"": partial(solver, scaling=1)}
    if problem.intercept:
        variants = {
            f"intercept_scaling={scaling:g}": partial(solver, scaling=scaling)
            for scaling in problem.scalings
        }
    name = f"snapml {'dual' if dual else 'primal'} n_jobs={threads}"
    return Peer(name, Iterations("max_iter=", 4), variants)
