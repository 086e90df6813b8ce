#!/usr/bin/env python3
"""Times `passel train` on a quiet machine, and with a busy loop pinned to each core in turn."""

import argparse
import contextlib
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from design import print_header, print_row

ROOT = Path(__file__).resolve().parent.parent
# It ends by itself if this script is killed.
BUSY_LOOP = f"import os\nwhile os.getppid() == {os.getpid()}: sum(range(100_000))"


@contextlib.contextmanager
def busy_loop(cpu: int | None) -> Iterator[None]:
    if cpu is None:
        yield
        return
    loop = subprocess.Popen([sys.executable, "-c", BUSY_LOOP])
    try:
        os.sched_setaffinity(loop.pid, {cpu})
        yield
    finally:
        loop.kill()
        loop.wait()


def train(command: list[str], busy_cpu: int | None) -> dict[str, float]:
    with busy_loop(busy_cpu):
        before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        done = subprocess.run(command, check=True, stdout=subprocess.PIPE)
        wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    report: dict[str, float] = json.loads(done.stdout)
    return report | {"wall": wall, "cores": cpu / wall}


def print_table(runs: dict[int | None, list[dict[str, float]]]) -> None:
    def median(cpu: int | None, field: str) -> float:
        return statistics.median(report[field] for report in runs[cpu])

    print_header(
        "Busy loop", "Passes", "Cores at work", "Fit, s", "Of quiet", "Command, s", "Of quiet"
    )
    for cpu in runs:
        cells = [f"{median(cpu, 'passes'):.0f}", f"{median(cpu, 'cores'):.2f}"]
        for field in ("fit_seconds", "wall"):
            cells += [
                f"{median(cpu, field):.3f}",
                f"{median(cpu, field) / median(None, field):.2f}",
            ]
        print_row("none" if cpu is None else f"on CPU {cpu}", *cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to train.")
    parser.add_argument("data")
    parser.add_argument("--passel", default=str(ROOT / "build" / "passel"))
    parser.add_argument("--repeats", type=int, default=7)
    args, options = parser.parse_known_args()
    cpus = sorted(os.sched_getaffinity(0))
    runs: dict[int | None, list[dict[str, float]]] = {None: [], cpus[0]: [], cpus[-1]: []}
    with tempfile.TemporaryDirectory() as folder:
        command = [args.passel, "train", args.data, "-o", f"{folder}/model", "--json", *options]
        # In turns, so that a drift in the machine's speed touches every row alike.
        for _ in range(args.repeats):
            for cpu, reports in runs.items():
                reports.append(train(command, cpu))
    print_table(runs)


if __name__ == "__main__":
    main()
