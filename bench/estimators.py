#!/usr/bin/env python3
"""Time the Python package beside the command and beside scikit-learn. Prints Markdown tables.

Every set must have two classes. The matrix is the one that passel.load_svmlight_file returns:
float64 values, and an empty first column.

example:
  PYTHONPATH=build/python python bench/estimators.py --data folder --large news --small a9a
"""

import argparse
import json
import statistics
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix
from sklearn import datasets, linear_model

import passel
import reference
import sets
import subject
from lineup import peers_for
from peer import Peer, Status, each_class
from peer_sklearn import weights_of
from problem import BenchError, Data, Problem, Vector, Weights
from race import Race, progress
from report import duration, table
from run import find_optima
from search import Iterations
from tasks import LOGISTIC
from verdict import to_beat
from worker import Fit

SMALL_SOLVERS = ("lbfgs", "liblinear", "newton-cholesky")
SMALL_SECONDS = 0.05  # for each figure
PAUSE_SECONDS = 0.15  # for the threads of scikit-learn's BLAS to stop spinning


def timed(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def median_seconds(call: Callable[[], object]) -> float:
    runs: list[float] = []
    end = time.perf_counter() + SMALL_SECONDS
    while (len(runs) < 3 and sum(runs) < 1) or time.perf_counter() < end:
        runs.append(timed(call))
    return statistics.median(runs)


def time_reading(name: str, path: Path, repeats: int) -> tuple[Data, list[str]]:
    """The data as scikit-learn reads it, which its solvers get, and a row of the table."""
    ours = statistics.median(timed(lambda: passel.load_svmlight_file(path)) for _ in range(repeats))
    start = time.perf_counter()
    x, labels = datasets.load_svmlight_file(path, zero_based=True)
    theirs = time.perf_counter() - start
    x = csr_matrix((x.data, x.indices, x.indptr), shape=x.shape)
    data = Data(name, path, x, [np.where(labels == labels.max(), 1.0, -1.0)])
    return data, [name, duration(ours), duration(theirs), f"{theirs / ours:.1f}"]


def time_fits(path: Path, args: argparse.Namespace) -> tuple[float, float, Weights]:
    """Of the command and of `fit`, by turns, so that the machine's moods fall on both."""
    x, y = passel.load_svmlight_file(path)
    model = passel.LogisticRegression(tol=args.tol)
    words = ["train", str(path), "-o", "/dev/null", "--json", "--tol", str(args.tol)]
    command, python = [], []
    for _ in range(args.repeats):
        command.append(json.loads(subject.call(args.passel, *words))["fit_seconds"])
        python.append(timed(lambda: model.fit(x, y)))
    weights = Weights(model.coef_[0], model.intercept_[0])
    return statistics.median(command), statistics.median(python), weights


def dual_by_epochs(problem: Problem) -> Fit:
    """At a loose target, LIBLINEAR's own test of convergence can overshoot by several epochs."""

    def train(y: Vector, epochs: float) -> object:
        stop = {"tol": 1e-12, "max_iter": int(epochs), "intercept_scaling": problem.scalings[0]}
        model = linear_model.LogisticRegression(solver="liblinear", dual=True, random_state=0)
        return model.set_params(**stop).fit(problem.data.x, y)

    return each_class(problem, problem.data.signs, train, weights_of)


def race_scikit_learn(
    data: Data, weights: Weights, seconds: float, args: argparse.Namespace
) -> list[str]:
    """Each solver at the loosest setting that is as accurate as Passel was asked to be."""
    threads = len(subject.planned_cpus(args.passel, None))
    listed = args.data / "optima.tsv" if args.data else None
    with tempfile.TemporaryDirectory(dir=args.output) as scratch:
        problem = Problem(data, 1, True, threads, Path(scratch))
        [optimum], _ = find_optima(problem, [], listed, args.output)
        [without], _ = find_optima(replace(problem, intercept=False), [], listed, args.output)
        if not problem.error([weights], [optimum]) <= args.tol:
            raise BenchError(f"{data.name}: Passel's weights are not within {args.tol}")
        scalings = reference.scalings(weights.b, optimum, without, args.tol)
        problem = replace(problem, task=replace(LOGISTIC, target=args.tol), scalings=scalings)
        peers = [peer for peer in peers_for(problem) if peer.name.startswith("sklearn")]
        by_epochs = Iterations("max_iter=", 4), {"": dual_by_epochs}
        peers.insert(1, Peer("sklearn liblinear dual, by epochs", *by_epochs))
        results = Race(problem, [optimum], 3, 1, args.cap * seconds).run(peers)
    best = to_beat(results, args.cap * seconds)
    if best is None or any(result.status is Status.NOT_RUN for result in results):
        return ["not all ran" if best else "none was accurate", "", ""]
    more = "> " if best.status is Status.TOO_SLOW else ""
    return [best.name, more + duration(best.seconds), f"{more}{best.seconds / seconds:.1f}"]


def small_rows(name: str, path: Path) -> Iterator[list[str]]:
    """All with default parameters. scikit-learn fits by whichever of its solvers is quickest."""
    sparse, y = passel.load_svmlight_file(path)
    for form, x in (("CSR", sparse), ("dense", sparse.toarray())):
        ours, theirs = passel.LogisticRegression(), linear_model.LogisticRegression()
        fits = (theirs.set_params(solver=solver).fit for solver in SMALL_SOLVERS)
        best = min(median_seconds(partial(fit, x, y)) for fit in fits)
        time.sleep(PAUSE_SECONDS)
        pairs = {"fit": (median_seconds(partial(ours.fit, x, y)), best)}
        for call in ("predict", "predict_proba"):
            for count, rows in (("all rows", x), ("one row", x[:1])):
                own, other = (partial(getattr(model, call), rows) for model in (ours, theirs))
                pairs[f"{call}, {count}"] = median_seconds(own), median_seconds(other)
        for call, (a, b) in pairs.items():
            yield [name, form, call, f"{1e3 * a:.3g}", f"{1e3 * b:.3g}", f"{b / a:.1f}"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--passel", type=Path, default="build/passel", help="default: %(default)s")
    add("--data", type=Path, help="a folder of sets")
    add("--large", nargs="*", default=sets.DEFAULT_SETS, metavar="SET", help="names or paths")
    add("--small", nargs="*", default=("heart_scale", "a9a"), metavar="SET", help="the same")
    add("--tol", type=float, default=1e-4, help="for the large sets; default: %(default)s")
    add("--repeats", type=int, choices=range(1, 100), default=7, metavar="N", help="for medians")
    add(
        "--cap",
        type=float,
        default=6,
        help="give up on a solver of scikit-learn's after this multiple of Passel's time; "
        "0 leaves them out; default: %(default)s",
    )
    add("--output", type=Path, default="build/bench", help="for caches")
    return parser.parse_args()


def find_sets(names: list[str], args: argparse.Namespace) -> list[tuple[str, Path]]:
    paths = sets.choose(names, args.data, args.output) if names else []
    return [(sets.name_of(path), sets.unpack(path, args.output)) for path in paths]


def benchmark(args: argparse.Namespace) -> None:
    args.output.mkdir(parents=True, exist_ok=True)
    large, small = find_sets(args.large, args), find_sets(args.small, args)
    readings, fits = [], []
    for name, path in large:
        progress(name)
        command, python, weights = time_fits(path, args)
        data, reading = time_reading(name, path, args.repeats)
        peer = race_scikit_learn(data, weights, python, args) if args.cap else ["", "", ""]
        readings.append(reading)
        fits.append([name, duration(python), duration(command), f"{python / command:.2f}", *peer])
    header = ["Set", "fit", "Command", "Over it", "Best of scikit-learn", "Its time", "Ratio"]
    print(table(f"Fit to {args.tol:g}", header, fits))
    print(table("load_svmlight_file", ["Set", "Passel", "scikit-learn", "Ratio"], readings))
    rows = [row for name, path in small for row in small_rows(name, path)]
    print(table("Small data, in ms", ["Set", "X", "Call", "Passel", "scikit-learn", "Ratio"], rows))


if __name__ == "__main__":
    warnings.filterwarnings("ignore", module="sklearn")
    try:
        benchmark(parse_arguments())
    except (BenchError, OSError, ValueError) as error:
        sys.exit(f"estimators.py: {error}")
