#!/usr/bin/env python3
"""Times `passel train` on a quiet machine, and with a busy loop pinned to each core in turn."""

import argparse
import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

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
        done = subprocess.run(command, check=True, stdout=subprocess.PIPE)
    report: dict[str, float] = json.loads(done.stdout)
    return report | {"seconds": report["read_seconds"] + report["fit_seconds"]}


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

    def median(cpu: int | None, field: str) -> float:
        return statistics.median(report[field] for report in runs[cpu])

    print("| Busy loop | Passes | Read, s | Fit, s | Fit, of quiet | Both, of quiet |")
    print("| --- | ---: | ---: | ---: | ---: | ---: |")
    for cpu in runs:
        fit, both = (median(cpu, key) / median(None, key) for key in ("fit_seconds", "seconds"))
        print(
            f"| {'none' if cpu is None else f'on CPU {cpu}'} | {median(cpu, 'passes'):.1f} "
            f"| {median(cpu, 'read_seconds'):.3f} | {median(cpu, 'fit_seconds'):.3f} "
            f"| {fit:.2f} | {both:.2f} |"
        )


if __name__ == "__main__":
    main()
