"""The sweep's rows that train: Passel in each of its ways, then the peers."""

import argparse
import json
import math
import re
import shlex
import statistics
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

import passel
import reference
import subject
from lineup import peers_for
from peer import Peer, Result, can_be_dense, fastest
from peer_liblinear import command_peers
from peer_sklearn import estimator_for, splits_of
from problem import Problem, Weights
from race import Race
from sets import fingerprint
from subject import PasselRun
from sweep_rows import Row
from sweep_table import Contest, Line, after_reading
from worker import Clock, Fit, Worker

Ways = dict[str, tuple[float, float]]  # seconds and error, by the way that Passel is used
MIN_CAP_SECONDS = 0.1
MAX_FIT_SECONDS = 20  # of Passel's own
# These seldom lead, and would double the time. Weights and the elastic net need some of them.
SELDOM = r"vw.*|sklearn (saga?|liblinear.*|cv lbfgs)|snapml dual n_jobs=1"
OUTSIDERS = {"small": SELDOM, "large": SELDOM + r"|sklearn (lbfgs|(cv )?newton-cg)"}


@dataclass(frozen=True)
class Optimum:
    objectives: list[float]  # of the parts
    intercepts: list[float]


def optimum_of(problem: Problem, args: argparse.Namespace) -> Optimum:
    """The benchmark's own objective at a far tighter fit of Passel's. Peers check it from below."""
    task = problem.task
    objective = (task.loss, task.l1_ratio, task.balanced, task.weighted, task.folds)
    key = "-".join(map(str, (*objective, task.path_length, problem.c, problem.intercept)))
    path = args.output / f"{fingerprint(problem.data.path)}-{key}.optimum"
    if not path.exists():
        fits: list[Weights] = []

        def keep(found: list[Weights]) -> float:
            fits.extend(found)
            return 0

        tight = replace(problem, task=replace(task, target=reference.EXACTNESS * task.target))
        limit = ["--max-seconds", str(3 * MAX_FIT_SECONDS)]
        subject.run_once([args.passel], tight, keep, limit)
        objectives = [problem.objective(*pair) for pair in zip(problem.parts, fits, strict=True)]
        path.write_text(json.dumps([objectives, [fit.b for fit in fits]]))
    return Optimum(*json.loads(path.read_text()))


def with_scalings(problem: Problem, optimum: Optimum, args: argparse.Namespace) -> Problem:
    if not problem.intercept:
        return problem
    without = optimum_of(replace(problem, intercept=False), args).objectives
    each = partial(reference.scalings, target=problem.task.target)
    scalings = max(map(each, optimum.intercepts, optimum.objectives, without))
    return replace(problem, scalings=scalings)


def as_users_hold_it(problem: Problem) -> object:
    data = problem.data
    return data.x.toarray() if can_be_dense(data, min_density=0.9) else data.x


def python_fit(problem: Problem) -> Fit:
    x, y, task = as_users_hold_it(problem), problem.data.labels, problem.task
    model = estimator_for(
        problem, passel, **({"class_weight": "balanced"} if task.balanced else {})
    )
    if task.folds:
        model = passel.LogisticRegressionCV(
            Cs=problem.path, cv=splits_of(problem), fit_intercept=False, refit=False
        )
    row_weights = problem.row_weights if task.weighted else None

    def fit(tolerance: float, clock: Clock) -> list[Weights]:
        model.set_params(tol=tolerance)
        with clock:
            model.fit(x, y, sample_weight=row_weights)
        if task.folds:
            [paths] = model.coefs_paths_.values()
            return [Weights(w) for w in paths.reshape(len(problem.parts), -1)]
        return list(map(Weights, np.atleast_2d(model.coef_), np.ravel(model.intercept_)))

    return fit


@dataclass(frozen=True)
class Fitting:
    problem: Problem
    optima: list[float]
    repeats: int
    args: argparse.Namespace

    def judge(self, fits: list[Weights]) -> float:
        return self.problem.error(fits, self.optima)

    def command(self, program: Sequence[str | Path], options: list[str]) -> PasselRun:
        runs = []
        for _ in range(self.repeats):
            for stale in self.problem.scratch.glob("*.checkpoint*"):
                stale.unlink()
            runs.append(subject.run_once(program, self.problem, self.judge, options))
        return subject.combine(runs)

    def python(self) -> tuple[float, float]:
        """Seconds and the worst error, in a child like the peers'."""
        fit = python_fit(self.problem)
        judged = Worker(lambda tol, clock: self.judge(fit(tol, clock)), self.problem.threads)
        with closing(judged) as worker:
            runs = [
                worker.run(self.problem.task.target, MAX_FIT_SECONDS) for _ in range(self.repeats)
            ]
        seconds, errors = zip(*(run or (MAX_FIT_SECONDS, math.inf) for run in runs), strict=True)
        return statistics.median(seconds), float(np.max(errors))

    def race(self, peers: list[Peer], cap: float, earlier: Sequence[Result] = ()) -> list[Result]:
        race = Race(self.problem, self.optima, self.repeats, 1, cap, min_seconds=MIN_CAP_SECONDS)
        return race.run(peers, earlier)

    def cap(self, seconds: float) -> float:
        return float(min(max(self.args.cap * seconds, MIN_CAP_SECONDS), self.args.max_seconds))

    def likely_peers(self, row: Row) -> list[Peer]:
        peers, task = peers_for(self.problem), row.task
        if self.args.all_peers or task.weighted or 0 < task.l1_ratio < 1:
            return peers
        return [peer for peer in peers if not re.fullmatch(OUTSIDERS[row.size], peer.name)]


def as_commanded(row: Row, problem: Problem, passel_path: Path) -> tuple[Problem, list[str]]:
    """The problem with the file that the command gets, and any further options."""
    if row.task.name == "checkpoint":
        return problem, ["--checkpoint", str(problem.scratch / "passel.checkpoint")]
    if row.task.name == "convert":
        copy = problem.scratch / "passel.rows"
        subject.call(passel_path, "convert", problem.data.path, "-o", copy)
        return replace(problem, data=replace(problem.data, path=copy)), []
    return problem, []


def ways_of_passel(fitting: Fitting, row: Row, options: list[str]) -> Ways:
    args = fitting.args
    options = [*options, "--max-seconds", str(MAX_FIT_SECONDS)]
    run = fitting.command([args.passel], options)
    ways = {"Command": (run.command_seconds, run.error), "C": (run.fit_seconds, run.error)}
    if row.task.name not in ("checkpoint", "convert"):
        ways["Python"] = fitting.python()
    if args.mpiexec and not row.task.folds:
        ranks = [args.mpiexec, "--bind-to", "none", "-n", "2", args.passel.with_name("passel-mpi")]
        run = fitting.command(ranks, options)
        ways["MPI"] = run.fit_seconds, run.error
    return ways


def command_line(problem: Problem, options: Sequence[str] = ()) -> str:
    return shlex.join(["passel", *map(str, subject.arguments(problem)[0]), *options])


@dataclass(frozen=True)
class Rivals:
    fits: list[Result]
    fit_cap: float
    commands: list[Result]
    command_cap: float


def race_rivals(fitting: Fitting, row: Row, ways: Ways, read: float) -> Rivals:
    fit_cap = fitting.cap(max(seconds for way, (seconds, _) in ways.items() if way != "Command"))
    fits = fitting.race(fitting.likely_peers(row), fit_cap)
    scripts = after_reading(fits, read)
    if fitting.problem.task.folds:  # LIBLINEAR's command takes no values of C
        return Rivals(fits, fit_cap, scripts, read + fit_cap)
    leader = fastest(scripts)
    cap = min(fitting.cap(ways["Command"][0]), leader.seconds if leader else math.inf)
    peers = command_peers(fitting.problem, fits)[: None if fitting.args.all_peers else 1]
    return Rivals(fits, fit_cap, scripts + fitting.race(peers, cap, fits), cap)


def measure(
    row: Row,
    problem: Problem,
    read_seconds: float,
    raced: dict[str, Rivals],
    args: argparse.Namespace,
) -> Line:
    """`raced` keeps the peers of this set's earlier rows, for others with the same problem."""
    optimum = optimum_of(problem, args)
    problem = with_scalings(problem, optimum, args)
    fitting = Fitting(problem, optimum.objectives, args.repeats, args)
    commanded, options = as_commanded(row, problem, args.passel)
    ways = ways_of_passel(replace(fitting, problem=commanded), row, options)
    if (key := command_line(problem)) not in raced:
        raced[key] = race_rivals(fitting, row, ways, read_seconds)
    rivals = raced[key]
    contests = {way: Contest(*ways[way], rivals.fits, rivals.fit_cap) for way in ways}
    contests["Command"] = Contest(*ways["Command"], rivals.commands, rivals.command_cap)
    return Line(row, contests, command_line(commanded, options))
