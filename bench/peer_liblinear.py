"""LIBLINEAR: the multicore library for the fit, and the command for text file to model."""

import math
import shutil
import subprocess
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from peer import Peer, Result, Status, each_class
from problem import Problem, Vector, Weights
from search import Tolerance
from worker import Clock, Fit

COMMAND = "liblinear-train"
PRIMAL, DUAL = 0, 7
# The values of -s for each loss and L1 ratio, the likeliest winner first.
SOLVERS = {
    ("logistic", 0.0): (DUAL, PRIMAL),
    ("logistic", 1.0): (6,),
    ("hinge", 0.0): (3,),
    ("squared-hinge", 0.0): (1, 2),
    ("squared", 0.0): (11, 12),
}
FIRST_TOLERANCES = {PRIMAL: 0.03, 1: 0.3, 2: 0.003, 3: 0.1, 6: 0.003, DUAL: 3, 11: 1e-4, 12: 0.01}
PRIMALS = (PRIMAL, 2, 6, 11)  # only these can leave the intercept unpenalised


def solvers(problem: Problem) -> tuple[int, ...]:
    task = problem.task
    return () if task.weighted else SOLVERS.get((task.loss, task.l1_ratio), ())


def knob(solver: int) -> Tolerance:
    return Tolerance("-e ", FIRST_TOLERANCES[solver])


def bias_options(problem: Problem, solver: int, has_r: bool) -> dict[str, float]:
    """Each way to ask for the problem's intercept, with the constant feature's value."""
    if not problem.intercept:
        return {"": 0}
    if solver in PRIMALS and has_r:
        return {"-B 1 -R": 1}
    return {f"-B {b:g}": b for b in problem.scalings}


def to_weights(problem: Problem, model: Vector, bias: float) -> Weights:
    """Undo LIBLINEAR's layout: index 1 first, and the constant feature's weight last."""
    features = model[:-1] if bias else model
    w = np.zeros(problem.data.x.shape[1])
    w[len(w) - len(features) :] = features
    return Weights(w, bias * float(model[-1]))


def settings(solver: int, c: float, tolerance: float, options: str) -> str:
    return f"-q -s {solver} -c {c} -e {tolerance} -p 0 {options}"


def class_weights(problem: Problem) -> str:
    if problem.row_weights is None:
        return ""
    y = problem.data.signs[0]
    return "".join(f" -w{sign} {problem.row_weights[y == sign][0]}" for sign in (-1, 1))


def weights_of(problem: Problem, bias: float, model: Any) -> Weights:
    length = model.nr_feature + bool(bias)
    return to_weights(problem, np.ctypeslib.as_array(model.w, (length,)), bias)


def prepare_library(problem: Problem, solver: int, options: str, bias: float) -> Fit:
    from liblinear import liblinearutil

    rows = liblinearutil.problem(problem.data.signs[0], problem.data.x, bias or -1)
    classes = [rows.copy() for _ in problem.data.signs]
    for labelled, y in zip(classes, problem.data.signs, strict=True):
        labelled.y = np.ctypeslib.as_ctypes(y)
    options += class_weights(problem)

    def train(labelled: object, tolerance: float) -> object:
        return liblinearutil.train(labelled, settings(solver, problem.c, tolerance, options))

    return each_class(problem, classes, train, partial(weights_of, problem, bias))


def library_peers(problem: Problem, solver: int) -> list[Peer]:
    """The solver on all threads if it can use them, and on one if that may be its faster form."""
    most = problem.threads_per_class
    counts = {PRIMAL: {most}, 2: {most}, 11: {most}, DUAL: {1}, 12: {1}}.get(solver, {1, most})
    peers: list[Peer] = []
    for threads in sorted(counts, reverse=True):
        flag = f" -m {threads}" if threads > 1 else ""
        variants = {
            options: partial(prepare_library, solver=solver, options=options + flag, bias=bias)
            for options, bias in bias_options(problem, solver, has_r=True).items()
        }
        name = f"liblinear -s {solver}" + (flag if len(counts) > 1 else "")
        peers.append(Peer(name, knob(solver), variants, peers[0].name if peers else ""))
    return peers


def prepare_path(problem: Problem) -> Fit:
    """The loop of -C, which itself takes no last C and returns no weights. Scoring is left out."""
    from liblinear import liblinearutil

    x, y = problem.data.x, problem.data.signs[0]
    folds = [liblinearutil.problem(y[rows], x[rows]) for rows in problem.training_rows]

    def fit(tolerance: float, clock: Clock) -> list[Weights]:
        models: list[Any] = []
        with clock:
            for fold in folds:
                for c in problem.path:
                    words = settings(PRIMAL, c, tolerance, f"-m {problem.threads}")
                    parameter = liblinearutil.parameter(words)
                    parameter.init_sol = models[-1].w if c > problem.c else None
                    models.append(liblinearutil.train(fold, parameter))
        return [weights_of(problem, 0, model) for model in models]

    return fit


def path_peer() -> Peer:
    return Peer(f"liblinear -s {PRIMAL} -C", knob(PRIMAL), {"": prepare_path})


def text_copy(problem: Problem) -> Path:
    text = problem.scratch / "liblinear.svm"
    if not text.exists():
        with text.open("wb") as file:
            file.writelines(b"%s %s\n" % row for row in problem.data.text_rows())
    return text


def read_model(problem: Problem, path: Path, bias: float) -> list[Weights]:
    """Of more than two classes, the columns are in the order that the labels were met."""
    head, _, numbers = path.read_text().partition("\nw\n")
    columns = np.array(numbers.split(), dtype=np.float64).reshape(-1, len(problem.data.signs)).T
    if len(columns) > 1:
        labels = head.partition("\nlabel ")[2].partition("\n")[0].split()
        columns = columns[np.argsort(np.array(labels, dtype=int))]
    return [to_weights(problem, column, bias) for column in columns]


def prepare_command(problem: Problem, solver: int, options: str, bias: float) -> Fit:
    if not shutil.which(COMMAND):
        raise FileNotFoundError(f"{COMMAND} is missing; it comes with liblinear-tools")
    text, model = text_copy(problem), problem.scratch / "liblinear.model"
    options += class_weights(problem)

    def fit(tolerance: float, clock: Clock) -> list[Weights]:
        words = settings(solver, problem.c, tolerance, options).split()
        with clock:
            done = subprocess.run([COMMAND, *words, text, model], capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr.strip())
        return read_model(problem, model, bias)

    return fit


def command_has_r() -> bool:
    """Whether the command can leave the intercept unpenalised, which old releases cannot."""
    if not shutil.which(COMMAND):
        return False
    return "\n-R " in subprocess.run([COMMAND], capture_output=True, text=True).stdout


def command_peers(problem: Problem, fits: list[Result]) -> list[Peer]:
    """The command's solvers, the one that did better in the library first."""
    peers = []
    for solver in solvers(problem):
        variants = {
            options: partial(prepare_command, solver=solver, options=options, bias=bias)
            for options, bias in bias_options(problem, solver, command_has_r()).items()
        }
        twin = library_peers(problem, solver)[-1].name
        peers.append(Peer(f"{COMMAND} -s {solver}", knob(solver), variants, twin))
    ranks = {
        fit.name: (0, fit.seconds) if fit.status is Status.ACCURATE else (1, fit.error or math.inf)
        for fit in fits
    }
    return sorted(peers, key=lambda peer: ranks[peer.twin])
