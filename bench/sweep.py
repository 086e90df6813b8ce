#!/usr/bin/env python3
"""Time every feature, through the command, C, Python and MPI, beside the fastest peer.

example:
  PYTHONPATH=build/python python bench/sweep.py
  PYTHONPATH=build/python python bench/sweep.py lasso 'hinge:*-large' --cap 10
"""

import argparse
import json
import math
import os
import sys
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import asdict
from itertools import groupby
from pathlib import Path

import sweep_fits
import sweep_rows
import sweep_table
import synthetic
from estimators import median_seconds
from problem import BenchError, Data, Problem, load
from race import progress
from ranks import OPEN_MPI_SETTINGS
from report import plain
from run import describe_setup, save, take_cpus
from sweep_chores import CHORES
from sweep_rows import Row
from sweep_table import Line
from worker import Clock, FitError, Worker


def parse_arguments(argv: Sequence[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    features = ", ".join(task.name for task in sweep_rows.FEATURES)
    add(
        "rows",
        nargs="*",
        default=["*"],
        metavar="ROW",
        help=f"a feature ({features}), a kind of data ({', '.join(synthetic.KINDS)}), small, "
        "large, or a pattern of FEATURE:KIND-SIZE; default: all",
    )
    add("--passel", type=Path, default="build/passel", help="default: %(default)s")
    add("--mpiexec", default="mpiexec", help="'' leaves MPI out; default: %(default)s")
    add("--threads", type=int, help="CPUs for every solver; default: the physical cores")
    add("--repeats", type=int, choices=range(1, 100), default=3, metavar="N", help="for medians")
    add("--cap", type=float, default=3.3, help="stop peers at this multiple of Passel's time")
    add("--max-seconds", type=float, default=2, help="and by then; default: %(default)s")
    add("--all-peers", action="store_true", help="also those that seldom lead")
    add("--sets", type=Path, default="build/sweep", help="where the sets are, or are written")
    add("--output", type=Path, default="build/sweep", help="for the results and caches")
    args = parser.parse_args(argv)
    if unknown := [pattern for pattern in args.rows if not sweep_rows.chosen([pattern])]:
        parser.error(f"no row matches {unknown[0]}")
    if not (args.cap >= 1 and 0 < args.max_seconds < math.inf):
        parser.error("--cap must be at least 1, and --max-seconds positive")
    args.passel = args.passel.resolve()
    return args


def measure_chore(row: Row, problem: Problem, read: float, args: argparse.Namespace) -> Line:
    """In a child, as the parent must stay clear of OpenMP."""

    def chore(_: float, __: Clock) -> Line:
        return CHORES[row.task.name](row, problem, read, args)

    with closing(Worker(chore, problem.threads)) as worker:
        worker.start()
        answer = worker.ask(0, math.inf)
    assert answer, "a fit without a limit is never cut off"
    return answer[1]


def measure_set(rows: list[Row], args: argparse.Namespace) -> Iterator[Line]:
    name = rows[0].set_name
    path, regression = synthetic.build(name, args.sets), rows[0].task.loss == "squared"
    loaded: deque[Data] = deque(maxlen=1)
    read = median_seconds(lambda: loaded.append(load(name, path, regression)))
    [data] = loaded
    # It is kept, so that the commands which are printed can be run.
    (scratch := args.output / name).mkdir(exist_ok=True)
    raced: dict[str, sweep_fits.Rivals] = {}
    for row in rows:
        progress(row.name)
        task = row.task
        problem = Problem(data, task.sets[row.kind], not task.folds, args.threads, scratch, task)
        if task.name in CHORES:
            yield measure_chore(row, problem, read, args)
        else:
            yield sweep_fits.measure(row, problem, read, raced, args)
    (scratch / "liblinear.svm").unlink(missing_ok=True)


def sweep(args: argparse.Namespace) -> None:
    take_cpus(args)
    os.environ.update(OPEN_MPI_SETTINGS)
    args.output.mkdir(parents=True, exist_ok=True)
    heading = plain(", ".join(f"{key}: {value}" for key, value in describe_setup(args).items()))
    lines: list[Line] = []
    start = time.perf_counter()
    for _, rows in groupby(sweep_rows.chosen(args.rows), lambda row: row.set_name):
        for line in measure_set(list(rows), args):
            lines.append(line)
            progress(f"  {' | '.join(sweep_table.cells(line))}")
            save(args.output / "results.json", json.dumps(list(map(asdict, lines))) + "\n")
            save(args.output / "results.md", f"{heading}\n\n{sweep_table.render(lines)}")
    print((args.output / "results.md").read_text(), end="")
    progress(f"{time.perf_counter() - start:.0f} s; the results are also in {args.output}")


if __name__ == "__main__":
    try:
        sweep(parse_arguments())
    except (BenchError, FitError, OSError) as error:
        sys.exit(f"sweep.py: {error}")
