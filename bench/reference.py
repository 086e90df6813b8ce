"""The optimum that errors are measured from. Passel has no part in finding it."""

import csv
import math
from contextlib import closing
from pathlib import Path

import numpy as np
from scipy.special import expit

import peer_sklearn
from peer import FEW_FEATURES, can_be_dense
from problem import BenchError, Problem, Weights
from search import TARGET
from sets import fingerprint
from worker import Worker


def published(problem: Problem, table: Path) -> float | None:
    """The problem's row in an optima.tsv, if it has one."""
    if not table.exists():
        return None
    wanted = (problem.data.name, "logistic", "yes" if problem.intercept else "no", problem.c, 0)
    with table.open(newline="") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            numbers = float(row["c"]), float(row["l1_ratio"])
            if (row["data"], row["loss"], row["intercept"], *numbers) == wanted:
                return float(row["optimum"])
    return None


def gradient_bound(problem: Problem, weights: Weights) -> float:
    """‖gradient‖²/2, which bounds the excess objective in w and estimates it in b."""
    x, y = problem.data.x, problem.data.y
    slopes = -problem.c * y * expit(-problem.data.margins(weights))
    in_b = slopes.sum() if problem.intercept else 0
    return float(np.square(x.T @ slopes + weights.w).sum() + in_b**2) / 2


def solve(problem: Problem) -> float:
    few = problem.data.x.shape[1] <= FEW_FEATURES
    dense = few and can_be_dense(problem.data, min_density=0.1)
    solver = "newton-cholesky" if few else "newton-cg"
    fit = peer_sklearn.prepare(problem, "tol", dense, "float64", solver=solver)
    with closing(Worker(fit, problem.threads)) as worker:
        for tolerance in (1e-10, 1e-14):
            answer = worker.run(tolerance, math.inf)
            assert answer, "a fit without a limit is never cut off"
            objective = problem.objective(answer[1])
            if gradient_bound(problem, answer[1]) <= TARGET / 100 * objective:
                return objective
    raise BenchError(f"{problem.data.name}: no reference solve converged; add a row to optima.tsv")


def solved(problem: Problem, cache: Path) -> float:
    mode = "intercept" if problem.intercept else "plain"
    path = cache / f"{fingerprint(problem.data.path)}-{problem.c}-{mode}.optimum"
    if not path.exists():
        path.write_text(repr(solve(problem)))
    return float(path.read_text())


def scalings(intercept: float, optimum: float, optimum_without: float) -> tuple[float, ...]:
    """Values B for a constant feature: the least that should be accurate, then safer ones.

    A peer that penalises the intercept b adds b²/2B² to the objective. A larger B comes closer to
    the true optimum, and slows the solver. Take the best objective for each b as a parabola of
    curvature h: the peer then misses the optimum by gain/(1 + hB²)².
    """
    gain, allowed = optimum_without - optimum, TARGET / 4 * optimum
    least = 1.0
    if gain > allowed:
        squared = (math.sqrt(gain / allowed) - 1) * intercept**2 / (2 * gain)
        least = max(least, float(f"{math.sqrt(squared):.2g}"))
    return least, 3 * least, 30 * least
