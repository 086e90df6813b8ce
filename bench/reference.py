"""The optima that errors are measured from. None of them rests on what Passel claims."""

import csv
import json
import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import expit
from threadpoolctl import threadpool_limits

import peer_sklearn
from peer import FEW_FEATURES, can_be_dense
from problem import BenchError, Part, Problem, Vector, Weights
from sets import fingerprint
from tasks import LOGISTIC
from worker import Worker

EXACTNESS = 0.01  # of the target error
MAX_NEWTON_STEPS = 30


def published(problem: Problem, table: Path) -> float | None:
    """The problem's row in an optima.tsv, if it has one."""
    if not table.exists() or len(problem.parts) > 1:
        return None
    task, mode = problem.task, "yes" if problem.intercept else "no"
    wanted = (problem.data.name, task.loss, mode, problem.c, task.l1_ratio)
    with table.open(newline="") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            numbers = float(row["c"]), float(row["l1_ratio"])
            if (row["data"], row["loss"], row["intercept"], *numbers) == wanted:
                return float(row["optimum"])
    return None


def logistic_gradient(
    problem: Problem, part: Part, weights: Weights
) -> tuple[Vector, float, Vector]:
    """In w and in b, and the chance that each row is given the wrong label."""
    wrong = expit(-part.y * problem.scores(weights)) * part.counted
    slopes = -part.c * part.y * wrong
    return problem.data.x.T @ slopes + weights.w, slopes.sum() if problem.intercept else 0, wrong


def gradient_bound(problem: Problem, part: Part, weights: Weights) -> float:
    """‖gradient‖²/2, which bounds the excess objective in w and estimates it in b."""
    in_w, in_b, _ = logistic_gradient(problem, part, weights)
    return float(np.square(in_w).sum() + in_b**2) / 2


def from_scratch(problem: Problem) -> float:
    """By scikit-learn: Newton's method, checked by the gradient, or else its LIBLINEAR."""
    options: dict[str, object] = {"solver": "liblinear"} if problem.task.l1_ratio else {}
    tolerances, dense = [1e-6], False
    if is_smooth := problem.task is LOGISTIC:
        few = problem.data.x.shape[1] <= FEW_FEATURES
        tolerances, dense = [1e-10, 1e-14], few and can_be_dense(problem.data, min_density=0.1)
        options = {"solver": "newton-cholesky" if few else "newton-cg"}
    fit = peer_sklearn.prepare(problem, "tol", dense, "float64", **options)
    [part] = problem.parts
    with closing(Worker(fit, problem.threads)) as worker:
        for tolerance in tolerances:
            answer = worker.run(tolerance, math.inf)
            assert answer, "a fit without a limit is never cut off"
            [weights] = answer[1]
            objective = problem.objective(part, weights)
            allowed = EXACTNESS * problem.task.target * objective
            if not is_smooth or gradient_bound(problem, part, weights) <= allowed:
                return objective
    raise no_reference(problem)


def no_reference(problem: Problem) -> BenchError:
    return BenchError(f"{problem.data.name}: no reference solve converged")


def newton_step(problem: Problem, curvatures: Vector, gradient: Vector, residual: float) -> Vector:
    """By conjugate gradients, with the diagonal as the preconditioner."""
    x = problem.data.x
    shape = x.shape[1], x.shape[1]
    diagonal = 1 + np.asarray(x.power(2).T @ curvatures, dtype=np.float64)
    hessian = LinearOperator(shape, lambda v: v + x.T @ (curvatures * (x @ v)), dtype=np.float64)
    scaling = LinearOperator(shape, lambda v: v / diagonal, dtype=np.float64)
    return np.asarray(cg(hessian, gradient, atol=residual, M=scaling)[0], dtype=np.float64)


def polished(problem: Problem, part: Part, start: Weights) -> float:
    """Newton steps, with no intercept, until the gradient proves the optimum from any start."""
    w = start.w
    for _ in range(MAX_NEWTON_STEPS):
        objective = problem.objective(part, Weights(w))
        gradient, _, wrong = logistic_gradient(problem, part, Weights(w))
        allowed = math.sqrt(2 * EXACTNESS * problem.task.target * objective)
        if np.linalg.norm(gradient) <= allowed:
            return objective
        step = newton_step(problem, part.c * wrong * (1 - wrong), gradient, 0.8 * allowed)
        while problem.objective(part, Weights(w - step)) > objective:
            step /= 2
        w = w - step
    raise no_reference(problem)


def solved(problem: Problem, starts: Sequence[Weights], cache: Path) -> list[float]:
    """The optimum of each part. Where there are many, solving them from scratch takes too long."""
    mode = "intercept" if problem.intercept else "plain"
    path = cache / f"{fingerprint(problem.data.path)}-{problem.task.name}-{problem.c}-{mode}.optima"
    if not path.exists():
        if len(problem.parts) == 1:
            optima = [from_scratch(problem)]
        else:
            with ThreadPoolExecutor(problem.threads) as pool, threadpool_limits(1):
                optima = list(pool.map(partial(polished, problem), problem.parts, starts))
        path.write_text(json.dumps(optima))
    return list(json.loads(path.read_text()))


def scalings(
    intercept: float, optimum: float, optimum_without: float, target: float = LOGISTIC.target
) -> tuple[float, ...]:
    """Values B for a constant feature: the least that should be accurate, then safer ones.

    A peer that penalises the intercept b adds b²/2B² to the objective. A larger B comes closer to
    the true optimum, and slows the solver. Take the best objective for each b as a parabola of
    curvature h: the peer then misses the optimum by gain/(1 + hB²)².
    """
    gain, allowed = optimum_without - optimum, target / 4 * optimum
    least = 1.0
    if gain > allowed:
        squared = (math.sqrt(gain / allowed) - 1) * intercept**2 / (2 * gain)
        least = max(least, float(f"{math.sqrt(squared):.2g}"))
    return least, 3 * least, 30 * least
