#!/usr/bin/env python3
"""Time Passel and its peers to the same accuracy, on the same cores.

example:
  python bench/run.py --sets a9a rcv1_train.binary.bz2 --intercept no --repeats 5
  python bench/run.py --data folder --rows l1 cv --cap 8
"""

import argparse
import importlib.metadata
import json
import math
import os
import platform
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

import reference
import report
import sets
import subject
import verdict
from lineup import peers_for
from peer_liblinear import command_peers
from problem import BenchError, Data, Problem, Weights, load
from race import MIN_GIVE_UP_SECONDS, Race, progress
from tasks import LOGISTIC, TASKS, Task
from verdict import Case
from worker import FitError

MODES = {"both": (True, False), "yes": (True,), "no": (False,)}
PACKAGES = (
    "liblinear-multicore",
    "scikit-learn",
    "snapml",
    "vowpalwabbit",
    "skglm",
    "celer",
    "numpy",
    "scipy",
)


def parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--passel", type=Path, default="build/passel", help="default: %(default)s")
    add("--data", type=Path, help="a file, or a folder of sets; by default flights is built")
    add("--sets", nargs="+", default=[], metavar="SET", help="names in --data, or paths")
    add(
        "--rows",
        nargs="+",
        choices=TASKS,
        metavar="ROW",
        help=f"of {', '.join(TASKS)}; default: each on its standard sets, or with --sets or a "
        "file, whichever of logistic and one-vs-rest fits",
    )
    add("--peers", nargs="+", default=[], metavar="PREFIX", help="as in: liblinear 'sklearn sag'")
    add(
        "--intercept",
        choices=MODES,
        default="both",
        help="for the row logistic; default: %(default)s",
    )
    add("-c", type=float, help="for cv, the first C; default: the set's standard one, or 1")
    add("--threads", type=int, help="CPUs for every solver; default: the physical cores")
    add("--repeats", type=int, default=3, help="runs behind each median; default: %(default)s")
    add(
        "--patience",
        type=float,
        default=1.0,
        help="give up on a peer that is still inaccurate after this multiple of the fastest "
        "peer's time; default: %(default)s",
    )
    add(
        "--cap",
        type=float,
        default=math.inf,
        help="give up on any peer after this multiple of Passel's time; default: no cap",
    )
    add("--max-seconds", type=float, default=120.0, help="give up by then; default: %(default)s")
    add("--output", type=Path, default="build/bench", help="for the results and caches")
    args = parser.parse_args(argv)
    numbers = (args.c, args.threads, args.repeats, args.max_seconds)
    if not all(n is None or 0 < n < math.inf for n in numbers):
        parser.error("-c, --threads, --repeats and --max-seconds must be positive")
    if not (args.patience >= 1 and args.cap >= 1):
        parser.error("--patience or --cap below 1 could drop the fastest peer")
    if not (args.passel.is_file() and os.access(args.passel, os.X_OK)):
        parser.error(f"cannot run {args.passel}; `make build` builds it")
    args.passel = args.passel.resolve()
    if args.data and args.data.is_file():
        args.sets, args.data = [*args.sets, str(args.data.resolve())], None
    return args


def find_optima(
    problem: Problem, starts: list[Weights], table: Path | None, cache: Path
) -> tuple[list[float], str]:
    if table and (published := reference.published(problem, table)):
        return [published], table.name
    return reference.solved(problem, starts, cache), "solved here"


def measure_case(problem: Problem, table: Path | None, args: argparse.Namespace) -> Case:
    data, task = problem.data, problem.task
    progress(f"{task.name} on {data.name}, {'with' if problem.intercept else 'no'} intercept")
    optima: list[float] = []
    source = ""

    def judge(fits: list[Weights]) -> float:
        nonlocal optima, source
        optima, source = find_optima(problem, fits, table, args.output)
        return problem.error(fits, optima)

    passel = subject.combine(
        [subject.run_once([args.passel], problem, judge) for _ in range(args.repeats)]
    )
    progress(f"  passel: {passel.fit_seconds:.3f} s, error {passel.error:.1e}")

    if problem.intercept:
        [without], _ = find_optima(replace(problem, intercept=False), [], table, args.output)
        problem = replace(
            problem, scalings=reference.scalings(passel.intercept, optima[0], without)
        )
    cap = min(max(args.cap * passel.fit_seconds, MIN_GIVE_UP_SECONDS), args.max_seconds)
    race = Race(problem, optima, args.repeats, args.patience, cap, args.peers)
    fits = race.run(peers_for(problem))
    return Case(
        task=task,
        name=data.name,
        c=problem.c,
        intercept=problem.intercept,
        rows=data.x.shape[0],
        features=int(np.count_nonzero(np.bincount(data.x.indices))),
        nonzeros=data.x.nnz,
        optimum=sum(optima),
        optimum_source=source,
        passel=passel,
        fits=fits,
        commands=race.run(command_peers(problem, fits), fits) if task.whole_command else [],
        cap=cap,
    )


def tasks_for(data: Data, args: argparse.Namespace) -> list[Task]:
    named = [TASKS[row] for row in args.rows or TASKS]
    if not args.sets:
        return [task for task in named if data.name in task.sets]
    many = len(data.signs) > 1
    if fitting := [task for task in named if task.many_classes == many]:
        return fitting if args.rows else fitting[:1]
    raise BenchError(f"{data.path}: none of --rows takes {'more than ' if many else ''}two classes")


def measure_set(path: Path, args: argparse.Namespace) -> Iterator[Case]:
    progress(f"loading {path}")
    data = load(sets.name_of(path), sets.unpack(path, args.output))
    # A file from elsewhere may share a name with a row of the table, but not its contents.
    listed = args.data and path.absolute().is_relative_to(args.data.absolute())
    table = args.data / "optima.tsv" if listed else None
    with tempfile.TemporaryDirectory(dir=args.output) as scratch:
        for task in tasks_for(data, args):
            c = args.c or float(task.sets.get(data.name, 1))
            for intercept in MODES[args.intercept] if task is LOGISTIC else (False,):
                problem = Problem(data, c, intercept, args.threads, Path(scratch), task)
                yield measure_case(problem, table, args)


def describe_setup(args: argparse.Namespace) -> dict[str, object]:
    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    installed = {package.name: package.version for package in importlib.metadata.distributions()}
    return {
        "cpu": cpu[1] if cpu else platform.machine(),
        "threads": args.threads,
        "repeats": args.repeats,
        "passel": subject.call(args.passel, "--version").strip().removeprefix("passel "),
        **{name: installed[name] for name in PACKAGES if name in installed},
    }


def save(path: Path, text: str) -> None:
    partial = path.with_suffix(".part")
    partial.write_text(text)
    partial.replace(path)


def take_cpus(args: argparse.Namespace) -> None:
    """Every child inherits these CPUs, so all solvers run on the same ones."""
    cpus = subject.planned_cpus(args.passel, args.threads)
    os.sched_setaffinity(0, cpus)
    args.threads = len(cpus)


def benchmark(args: argparse.Namespace) -> None:
    take_cpus(args)
    args.output.mkdir(parents=True, exist_ok=True)
    setup = describe_setup(args)
    cases = []
    standard = dict.fromkeys(name for row in args.rows or TASKS for name in TASKS[row].sets)
    for path in sets.choose(args.sets, args.data, args.output, list(standard)):
        for case in measure_set(path, args):
            cases.append(case)
            # Saved as it goes, so that an interrupted run keeps what it finished.
            record = {"setup": setup, "cases": [verdict.record(done) for done in cases]}
            save(args.output / "results.json", json.dumps(record, indent=1) + "\n")
            save(args.output / "results.md", report.render(setup, cases))
    if not cases:
        raise BenchError("none of --rows has a standard set here; see --data and --sets")
    print(report.render(setup, cases), end="")
    progress(f"results.md, and results.json with every trial, are in {args.output}")


def main(argv: Sequence[str] | None = None) -> int:
    args = parse_arguments(argv)
    try:
        benchmark(args)
    except (BenchError, FitError, OSError, subprocess.CalledProcessError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
