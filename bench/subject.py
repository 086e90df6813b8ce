"""Measuring Passel through its command."""

import json
import shutil
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from problem import BenchError, Problem, Weights
from search import TARGET

STOPPED_SHORT = 3  # the exit status with which Passel still writes its best model


@dataclass(frozen=True)
class PasselRun:
    fit_seconds: float
    read_seconds: float
    command_seconds: float
    passes: float
    gap: float
    error: float
    peak_bytes: int | None
    intercept: float


def call(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode not in (0, STOPPED_SHORT):
        words = " ".join(map(str, command))
        raise BenchError(f"{words} ended with status {done.returncode}: {done.stderr.strip()}")
    return done.stdout


def planned_cpus(passel: Path, threads: int | None) -> set[int]:
    """The CPUs that Passel would train on: by default, one on each usable physical core."""
    options = ["--threads", str(threads)] if threads else []
    return set(json.loads(call(passel, "topology", "--json", *options))["worker_cpus"])


def parse_weights(tsv: str, columns: int) -> Weights:
    w, b = np.zeros(columns), 0.0
    for line in tsv.splitlines()[1:]:
        feature, weight = line.split("\t")
        if feature == "intercept":
            b = float(weight)
        else:
            w[int(feature)] = float(weight)
    return Weights(w, b)


def run_once(passel: Path, problem: Problem, optimum: float) -> PasselRun:
    model, usage = problem.scratch / "passel.model", problem.scratch / "passel.usage"
    # A child's peak starts at its parent's size, so the parent has to be small: GNU time.
    gnu_time = shutil.which("time")
    meter = [gnu_time, "-f", "%M", "-o", str(usage)] if gnu_time else []
    options = f"--tol {TARGET} --json -c {problem.c}".split()
    options += [] if problem.intercept else ["--no-intercept"]

    start = time.perf_counter()
    output = call(*meter, passel, "train", problem.data.path, "-o", model, *options)
    seconds = time.perf_counter() - start

    said = json.loads(output)
    tsv = call(passel, "export", model, "--format", "tsv")
    weights = parse_weights(tsv, problem.data.x.shape[1])
    return PasselRun(
        fit_seconds=said["fit_seconds"],
        read_seconds=said["read_seconds"],
        command_seconds=seconds,
        passes=said["passes"],
        gap=said["gap"],
        error=problem.objective(weights) / optimum - 1,
        peak_bytes=1024 * int(usage.read_text().split()[-1]) if gnu_time else None,
        intercept=weights.b,
    )


def combine(runs: list[PasselRun]) -> PasselRun:
    """Median times, as for the peers, but the worst accuracy and memory."""
    return PasselRun(
        fit_seconds=statistics.median(run.fit_seconds for run in runs),
        read_seconds=statistics.median(run.read_seconds for run in runs),
        command_seconds=statistics.median(run.command_seconds for run in runs),
        passes=statistics.median(run.passes for run in runs),
        gap=max(run.gap for run in runs),
        error=float(np.max([run.error for run in runs])),  # unlike max, keeps a NaN
        peak_bytes=max((run.peak_bytes for run in runs if run.peak_bytes), default=None),
        intercept=runs[0].intercept,
    )
