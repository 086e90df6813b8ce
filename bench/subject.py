"""Measuring Passel through its command."""

import json
import shutil
import statistics
import struct
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from problem import BenchError, Problem, Weights

CHECKSUM_BYTES = 8
HEADER_BYTES = 120
PACKED = 2  # the flag of a model that holds only its nonzero weights, and a mask of their places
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


def decode_indices(section: NDArray[np.uint8]) -> NDArray[np.int64]:
    """The section holds the number of indices skipped before each, in LEB128."""
    firsts = np.flatnonzero(np.concatenate([[True], section < 128])[:-1])
    places = np.arange(len(section)) - np.repeat(firsts, np.diff(firsts, append=len(section)))
    skipped = np.add.reduceat((section & 127).astype(np.int64) << 7 * places, firsts)
    return np.asarray(np.cumsum(skipped + 1) - 1, dtype=np.int64)


def read_model(path: Path, columns: int) -> list[Weights]:
    """Straight from the file, as docs/formats.md has it: fifty exports would take a minute."""
    content = path.read_bytes()
    flags, classes, features, index_bytes = struct.unpack_from("<I3q", content, 12)
    (stored,) = struct.unpack_from("<q", content, 104)
    weights_at = HEADER_BYTES + 8 * classes
    vectors = np.zeros((classes if classes > 2 else 1, features + 1))
    held = np.ones(vectors.size, bool)
    if flags & PACKED:
        mask = np.frombuffer(content[:-CHECKSUM_BYTES][-((vectors.size + 7) // 8) :], np.uint8)
        held = np.unpackbits(mask, count=vectors.size, bitorder="little").astype(bool)
    vectors.ravel()[held] = np.frombuffer(content, "<f8", stored, weights_at)
    indices = decode_indices(np.frombuffer(content, np.uint8, index_bytes, weights_at + 8 * stored))
    w = np.zeros((len(vectors), columns))
    w[:, indices] = vectors[:, :-1]
    return [Weights(*pair) for pair in zip(w, map(float, vectors[:, -1]), strict=True)]


def arguments(problem: Problem) -> tuple[list[str | Path], list[Path]]:
    """Those of the command, and the models that it will write, in the order of the parts."""
    task, scratch = problem.task, problem.scratch
    common: list[str | Path] = [problem.data.path, "--json", "--tol", str(task.target)]
    common += [] if problem.intercept else ["--no-intercept"]
    common += [] if task.loss == "logistic" else ["--loss", task.loss]
    common += ["--l1-ratio", str(task.l1_ratio)] if task.l1_ratio else []
    common += ["--class-weight", "balanced"] if task.balanced else []
    if task.weighted and problem.row_weights is not None:
        np.savetxt(weights := scratch / "weights.txt", problem.row_weights, "%g")
        common += ["--row-weights", weights]
    if not task.folds:
        model = scratch / "passel.model"
        return ["train", *common, "-c", str(problem.c), "-o", model], [model]
    np.savetxt(folds := scratch / "folds.txt", problem.fold_of + 1, "%d")
    grid = ",".join(map(str, problem.path))
    return ["cv", *common, "--fold-file", folds, "--c-values", grid, "--save-fits", scratch], [
        scratch / f"fold-{fold + 1}-c-{step + 1}.model"
        for fold in range(task.folds)
        for step in range(task.path_length)
    ]


def run_once(
    program: Sequence[str | Path],
    problem: Problem,
    judge: Callable[[list[Weights]], float],
    options: Sequence[str | Path] = (),
) -> PasselRun:
    words, models = arguments(problem)
    usage = problem.scratch / "passel.usage"
    # A child's peak starts at its parent's size, so the parent has to be small: GNU time.
    gnu_time = shutil.which("time") if problem.task.whole_command else None
    meter = [gnu_time, "-f", "%M", "-o", str(usage)] if gnu_time else []

    start = time.perf_counter()
    output = call(*meter, *program, *words, *options)
    seconds = time.perf_counter() - start

    said = json.loads(output)
    fits = [fit for model in models for fit in read_model(model, problem.data.x.shape[1])]
    return PasselRun(
        fit_seconds=said["fit_seconds"],
        read_seconds=said["read_seconds"],
        command_seconds=seconds,
        passes=said["passes"],
        gap=said["gap"],
        error=judge(fits),
        peak_bytes=1024 * int(usage.read_text().split()[-1]) if gnu_time else None,
        intercept=fits[0].b,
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
