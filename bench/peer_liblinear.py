"""LIBLINEAR: the multicore library for the fit, and the command for text file to model."""

import ctypes
import math
import shutil
import subprocess
from functools import partial

import numpy as np

from peer import Peer, Result, Status
from problem import Problem, Vector, Weights
from search import Tolerance
from worker import Clock, Fit

COMMAND = "liblinear-train"
PRIMAL, DUAL = 0, 7
KNOBS = {PRIMAL: Tolerance("-e ", 0.03), DUAL: Tolerance("-e ", 3)}


def bias_options(problem: Problem, solver: int, has_r: bool) -> dict[str, float]:
    """Each way to ask for the problem's intercept, with the constant feature's value."""
    if not problem.intercept:
        return {"": 0}
    if solver == PRIMAL and has_r:
        return {"-B 1 -R": 1}
    return {f"-B {b:g}": b for b in problem.scalings}


def to_weights(problem: Problem, model: Vector, bias: float) -> Weights:
    """Undo LIBLINEAR's layout: index 1 first, and the constant feature's weight last."""
    features = model[:-1] if bias else model
    w = np.zeros(problem.data.x.shape[1])
    w[len(w) - len(features) :] = features
    return Weights(w, bias * float(model[-1]))


def prepare_library(problem: Problem, solver: int, options: str, bias: float) -> Fit:
    from liblinear import liblinearutil

    rows = liblinearutil.problem(problem.data.y, problem.data.x, bias or -1)
    # Of the logistic solvers, only the primal one has threads.
    threads = f"-m {problem.threads}" if solver == PRIMAL else ""

    def fit(tolerance: float, clock: Clock) -> Weights:
        settings = f"-q -s {solver} -c {problem.c} -e {tolerance} {options} {threads}"
        ctypes.CDLL(None).srand(1)  # shuffle as a fresh process would, so that repeats agree
        with clock:
            model = liblinearutil.train(rows, settings)
        return to_weights(problem, np.ctypeslib.as_array(model.w, (rows.n,)), bias)

    return fit


def library_peer(problem: Problem, solver: int) -> Peer:
    variants = {
        options: partial(prepare_library, problem, solver, options, bias)
        for options, bias in bias_options(problem, solver, has_r=True).items()
    }
    return Peer(f"liblinear -s {solver}", KNOBS[solver], variants)


def prepare_command(problem: Problem, solver: int, options: str, bias: float) -> Fit:
    if not shutil.which(COMMAND):
        raise FileNotFoundError(f"{COMMAND} is missing; it comes with liblinear-tools")
    text, model = problem.scratch / "liblinear.svm", problem.scratch / "liblinear.model"
    if not text.exists():
        with text.open("wb") as file:
            file.writelines(b"%s %s\n" % row for row in problem.data.text_rows())

    def fit(tolerance: float, clock: Clock) -> Weights:
        settings = f"-q -s {solver} -c {problem.c} -e {tolerance} {options}".split()
        with clock:
            done = subprocess.run([COMMAND, *settings, text, model], capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr.strip())
        numbers = model.read_text().partition("\nw\n")[2].split()
        return to_weights(problem, np.array(numbers, dtype=np.float64), bias)

    return fit


def command_has_r() -> bool:
    """Whether the command can leave the intercept unpenalised, which old releases cannot."""
    if not shutil.which(COMMAND):
        return False
    return "\n-R " in subprocess.run([COMMAND], capture_output=True, text=True).stdout


def command_peers(problem: Problem, fits: list[Result]) -> list[Peer]:
    """The command's solvers, the one that did better in the library first."""
    peers = []
    for solver, knob in KNOBS.items():
        variants = {
            options: partial(prepare_command, problem, solver, options, bias)
            for options, bias in bias_options(problem, solver, command_has_r()).items()
        }
        peers.append(Peer(f"{COMMAND} -s {solver}", knob, variants, f"liblinear -s {solver}"))
    ranks = {
        fit.name: (0, fit.seconds) if fit.status is Status.ACCURATE else (1, fit.error or math.inf)
        for fit in fits
    }
    return sorted(peers, key=lambda peer: ranks[peer.twin])
