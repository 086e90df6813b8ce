"""Injects faults into every command, and prints how many. See docs/developing.md."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from scenarios import COMMANDS, RANKS, TESTS, make_inputs
from trial import Scenario

CAUSES = {
    "memory": "out of memory|Cannot allocate memory",
    "io": "No space left|Input/output error|Too many open files",
}
MEBIBYTE = 1 << 20
CPUS = len(os.sched_getaffinity(0))
CAPPED = ("newton", "l1", "tall", "xz", "lms", "predict-tall")


def inject(scenario, **fault):
    """Whether the fault came about, and the complaint if there is one."""
    with scenario.folder() as folder:
        ending = scenario.run(folder, **fault)
        if fault["kind"] == "kill":
            complaint = scenario.complaint_after_kill(folder, ending, **fault)
        else:
            complaint = scenario.complaint(ending, CAUSES[fault["kind"]])
    sites = [line for line in ending.log if line.startswith("injected")]
    return bool(sites), complaint and f"{scenario.name} {fault} {sites}: {complaint}"


def limit(scenario, option, amount, cause):
    with scenario.folder() as folder:
        ending = scenario.run(folder, ["prlimit", f"--{option}={amount}"])
    complaint = scenario.complaint(ending, cause)
    return ending.status != 0, complaint and f"{scenario.name} --{option}={amount}: {complaint}"


def refuse_stdout(scenario, how):
    reading, writing = os.pipe()
    os.close(reading)
    prefix = {"pipe": [], "full": ["sh", "-c", '"$@" > /dev/full', "sh"]}
    prefix["closed"] = ["sh", "-c", '"$@" >&-', "sh"]
    with scenario.folder() as folder:
        ending = scenario.run(folder, prefix[how], stdout=writing)
    os.close(writing)
    complaint = scenario.complaint(ending, "stdout.*(Broken pipe|No space left|Bad file desc)")
    return True, complaint and f"{scenario.name} with stdout {how}: {complaint}"


class Campaign:
    """Lists trials. A call's site is its five nearest callers. The first `repeats` calls of each
    site fail in turn, unless they have in an earlier command."""

    def __init__(self, repeats):
        self.repeats = repeats
        self.seen = set()

    def calls(self, scenario, kind, **fault):
        visits = Counter()
        for at, site in enumerate(scenario.calls(kind, **fault), 1):
            visits[site] += 1
            key = (site, visits[site], kind, *fault, scenario.mpi)
            if key in self.seen or visits[site] > self.repeats:
                continue
            self.seen.add(key)
            yield partial(inject, scenario, kind=kind, at=at, **fault)
            if visits[site] == 1 and self.repeats > 1 and kind != "kill":
                yield partial(inject, scenario, kind=kind, at=at, lasts=1, **fault)

    def memory(self, scenario):
        return self.calls(scenario, "memory")

    def io(self, scenario):
        yield from self.calls(scenario, "io")
        yield from self.calls(scenario, "io", nfs=1)

    def kill(self, scenario):
        yield from self.calls(scenario, "kill")
        yield from self.calls(scenario, "kill", nfs=1)

    def disk(self, scenario):
        for size in {len(content) for content in scenario.clean.files.values()}:
            for amount in (0, size // 2, size - 1):
                yield partial(limit, scenario, "fsize", amount, "File too large")
        for how in ("pipe", "full", "closed") if scenario.clean.stdout else ():
            yield partial(refuse_stdout, scenario, how)

    def cap(self, scenario):
        """From where the loader can map the libraries, to where two threads have all they want."""
        for option, least in (("data", 16), ("as", 128)) if scenario.name in CAPPED else ():
            for size in range(least, least + 512, 8 if self.repeats > 1 else 72):
                yield partial(limit, scenario, option, size * MEBIBYTE, CAUSES["memory"])


KINDS = ("memory", "io", "kill", "disk", "cap")


def run_trials(trials, jobs=CPUS):
    """The number of faults that came about, and the complaints."""
    with ThreadPoolExecutor(jobs) as pool:
        results = list(pool.map(lambda trial: trial(), list(trials)))
    return sum(came for came, _ in results), [complaint for _, complaint in results if complaint]


def run_python(build, root, stride=1):
    """Python stays in one process, since importing scikit-learn takes far longer than a fit."""
    environment = os.environ | {
        "LD_PRELOAD": str(build / "tests" / "faults" / "libinject.so"),
        "PYTHONPATH": str(build / "python"),
        "FAULT_KIND": "memory",
        "FAULT_AT": "-1",
        "FAULT_LOG": os.devnull,
    }
    words = [sys.executable, TESTS / "faults" / "in_python.py", str(stride)]
    done = subprocess.run(words, cwd=root, env=environment, capture_output=True, text=True)
    return (0, [f"python: {done.stderr[-2000:]}"]) if done.returncode else (int(done.stdout), [])


def list_trials(arguments, root):
    """Pairs of a heading and its trials. MPI starts slowly, so ranks fail once at each site."""
    campaign, on_ranks = Campaign(arguments.repeats), Campaign(repeats=1)
    for name in filter(COMMANDS.__contains__, arguments.names):
        scenario = Scenario(name, arguments.build, root)
        for kind in arguments.kinds:
            yield kind, getattr(campaign, kind)(scenario)
    for name in filter(RANKS.__contains__, arguments.names):
        for turn, mpi in enumerate(sorted(arguments.build.glob("tests/mpi/*/passel-mpi"))):
            scenario = Scenario(name, arguments.build, root, mpi.parent, rank=1 - turn % 2)
            for kind in sorted(CAUSES.keys() & arguments.kinds):
                yield "one rank", on_ranks.calls(scenario, kind)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[*COMMANDS, *RANKS, "python"])
    parser.add_argument("--build", type=lambda name: Path(name).resolve(), default="build")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--repeats", type=int, default=4, help="most calls to fail at one site")
    parser.add_argument("--jobs", type=int, default=CPUS, help="runs at once")
    arguments = parser.parse_args()
    counts, failures = Counter(), 0

    def record(heading, count, complaints):
        nonlocal failures
        counts[heading] += count
        failures += len(complaints)
        print(*(f"{complaint}\n" for complaint in complaints), sep="", end="", flush=True)

    with tempfile.TemporaryDirectory() as root:
        make_inputs(Path(root, "in"), arguments.build / "passel")
        for heading, trials in list_trials(arguments, Path(root)):
            record(heading, *run_trials(trials, arguments.jobs))
        if "python" in arguments.names:
            record("python", *run_python(arguments.build, Path(root)))
    for heading, count in counts.items():
        print(f"{heading:<10}{count:>8}")
    print(f"{counts.total()} faults injected, {failures} ended badly")
    return failures > 0


if __name__ == "__main__":
    sys.exit(main())
