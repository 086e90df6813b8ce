#!/usr/bin/env python3
"""How far a fit is from the time in which its passes could be streamed from memory.

example:
  python bench/bandwidth.py news.svm flights.svm --options='--tol 1e-6'
"""

import argparse
import json
import os
import shlex
import sys
import threading
import time
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import sets
import subject
from problem import BenchError, load
from report import duration, megabytes, table

STREAM_BYTES = 1 << 30  # over all threads; far more than their caches hold
MIN_THREAD_BYTES = 64 << 20
STREAM_RUNS = 5
# A row's start and its label or dual; then a nonzero's column, and its value unless all are 1.
ROW_BYTES, COLUMN_BYTES, VALUE_BYTES = 16, 4, 4


def read_rate(cpus: Collection[int]) -> float:
    """Bytes a second, at best, as a pinned thread on each CPU reads memory that it wrote."""
    count = max(STREAM_BYTES // len(cpus), MIN_THREAD_BYTES) // 4
    together = threading.Barrier(len(cpus))

    def stream(cpu: int) -> list[tuple[float, float]]:
        os.sched_setaffinity(0, {cpu})
        own, spans = np.ones(count, np.int32), []
        for _ in range(STREAM_RUNS):
            together.wait()
            start = time.perf_counter()
            own.max()  # in vector registers, and without the GIL
            spans.append((start, time.perf_counter()))
        return spans

    with ThreadPoolExecutor(len(cpus)) as pool:
        spans = np.array(list(pool.map(stream, cpus)))
    seconds = spans[:, :, 1].max(axis=0) - spans[:, :, 0].min(axis=0)
    return float(4 * count * len(cpus) / seconds.min())


def pass_bytes(path: Path) -> int:
    x = load(path.name, path, regression=True).x
    values = x.data[x.data != 0]
    each = COLUMN_BYTES + (0 if np.all(values == 1) else VALUE_BYTES)
    return ROW_BYTES * x.shape[0] + each * len(values)


def row(path: Path, rate: float, args: argparse.Namespace) -> list[str]:
    words = ["train", str(path), "-o", os.devnull, "--json", *shlex.split(args.options)]
    words += ["--threads", str(args.threads)] if args.threads else []
    runs = [json.loads(subject.call(args.passel, *words)) for _ in range(args.repeats)]
    best, size = min(runs, key=lambda run: run["fit_seconds"]), pass_bytes(path)
    seconds, limit = best["fit_seconds"], best["passes"] * size / rate
    figures = [megabytes(size), f"{best['passes']:.1f}", duration(limit), duration(seconds)]
    return [sets.name_of(path), best["rule"], *figures, f"{seconds / limit:.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("data", type=Path, nargs="+", help="LIBSVM files")
    add("--passel", type=Path, default="build/passel", help="default: %(default)s")
    add("--options", default="", help="for passel train")
    add("--threads", type=int, help="default: the physical cores")
    add("--repeats", type=int, choices=range(1, 100), default=5, metavar="N", help="for the least")
    args = parser.parse_args()
    cpus = subject.planned_cpus(args.passel, args.threads)
    rate = read_rate(cpus)
    header = ["Set", "Rule", "A pass", "Passes", "At the limit", "Fit", "Times the limit"]
    title = f"{len(cpus)} threads read {rate / 1e9:.1f} GB/s"
    print(table(title, header, [row(path, rate, args) for path in args.data]), end="")


if __name__ == "__main__":
    try:
        main()
    except (BenchError, OSError) as error:
        sys.exit(f"bandwidth.py: {error}")
