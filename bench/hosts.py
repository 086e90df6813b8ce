"""passel-mpi on test hosts in network namespaces, with link delay and one slow host. Needs root."""

import argparse
import csv
import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import ranks
import sets
from plans import Report, ask, print_head, print_row
from problem import BenchError
from testbed import Testbed

L1 = ("-c", 10, "--l1-ratio", 1, "--no-intercept")
ACCURACY = 1e-3
BASELINES = ("admmlib", "ad-admm")
METHODS = ("auto", "admm", "psra-hgadmm", *BASELINES)
FIRST_SEARCH_EPOCHS, MOST_EPOCHS = 12, 768


def train(bed: Testbed, settings: argparse.Namespace, *options: object) -> Report:
    before = bed.wire_bytes()
    common = ("-o", os.devnull, "--json", "--threads", 1)
    report: Report = json.loads(
        bed.run(settings.passel_mpi, "train", settings.data[0], *common, *options)
    )
    return report | {"wire_bytes": bed.wire_bytes() - before}


def verdict(met: bool) -> str:
    return "met" if met else "NOT met"


def smooth(bed: Testbed, settings: argparse.Namespace) -> None:
    report = train(bed, settings, "--tol", 1e-6)
    print_head("L2, C = 1", "Objective", "Proven gap", "Network MB", "Fit", "Certified 1e-6")
    figures = (f"{report['objective']:.6f}", f"{report['gap']:.1e}")
    costs = (f"{report['wire_bytes'] / 1e6:.0f}", f"{report['fit_seconds']:.2f} s")
    print_row(["auto", *figures, *costs, verdict(report["gap"] <= 1e-6)])


def search_epochs(bed: Testbed, settings: argparse.Namespace, method: str, target: float) -> int:
    """The first epoch at the target, from a run that proves each one and so is not timed."""
    epochs = FIRST_SEARCH_EPOCHS
    while epochs <= MOST_EPOCHS:
        with tempfile.TemporaryDirectory() as folder:
            trace = Path(folder) / "trace.csv"
            train(bed, settings, *L1, "--method", method, "--epochs", epochs, "--trace", trace)
            for row in csv.DictReader(trace.read_text().splitlines()):
                if float(row["objective"]) <= target:
                    return int(row["epoch"])
        epochs *= 2
    raise BenchError(f"{method} is not within {ACCURACY} after {MOST_EPOCHS} epochs")


def reach(bed: Testbed, settings: argparse.Namespace, method: str, target: float) -> Report:
    """`auto` must prove its accuracy. ADMM is stopped as soon as it has it, which favours ADMM."""
    if method == "auto":
        return train(bed, settings, *L1, "--tol", ACCURACY)
    epochs = dict(settings.epochs).get(method) or search_epochs(bed, settings, method, target)
    # Groups form differently each time.
    for more in range(3):
        report = train(bed, settings, *L1, "--method", method, "--epochs", epochs + more)
        if report["objective"] <= target:
            break
    return report


def compare(reports: dict[str, Report]) -> None:
    def share(method: str, others: tuple[str, ...], field: str) -> float:
        return float(reports[method][field] / min(reports[other][field] for other in others))

    fields = ("wire_bytes", "fit_seconds")
    if "psra-hgadmm" not in reports or not reports.keys() & set(BASELINES):
        return
    print_head("Comparison", "Network bytes", "Time", "Claim or target")
    for baseline in BASELINES:
        if baseline in reports:
            changes = (f"{share('psra-hgadmm', (baseline,), field) - 1:+.0%}" for field in fields)
            claim = "the paper: -32% traffic, -28% to -63% time"
            print_row([f"psra-hgadmm against {baseline}", *changes, claim])
    rivals = ("psra-hgadmm", *BASELINES)
    if {"auto", *rivals} <= reports.keys():
        shares = [share("auto", rivals, field) for field in fields]
        target = f"at most 0.5 of each: {verdict(max(shares) <= 0.5)}"
        print_row(["auto over the best of those three", *(f"{x:.3f}" for x in shares), target])


def sparse(bed: Testbed, settings: argparse.Namespace) -> None:
    alone = ask(settings.passel, "train", settings.data[0], "-o", os.devnull, *L1, "--tol", 1e-6)
    optimum = alone["objective"] * (1 - alone["gap"])
    print(f"\nThe optimum with L1 at C = 10 is proven to be at least {optimum:.4f}.")
    titles = ("Epochs", "Passes", "Error", "Proven gap", "Network MB", "All MB", "Fit")
    print_head("L1, C = 10", *titles, "Within 1e-3")
    reports = {}
    for method in settings.methods:
        report = reports[method] = reach(bed, settings, method, optimum * (1 + ACCURACY))
        error = report["objective"] / optimum - 1
        counts = (report["epochs"], f"{report['passes']:.0f}")
        gaps = (f"{error:.1e}", f"{report['gap']:.1e}")
        sizes = (f"{report[field] / 1e6:.0f}" for field in ("wire_bytes", "exchanged_bytes"))
        seconds = f"{report['fit_seconds']:.2f} s"
        print_row([method, *counts, *gaps, *sizes, seconds, verdict(error <= ACCURACY)])
    compare(reports)


def all_reduces(bed: Testbed, settings: argparse.Namespace) -> None:
    table: dict[tuple[str, str], dict[str, str]] = {}
    printed = bed.run(settings.build / "bench_all_reduce", settings.length, settings.repeats)
    for row in csv.DictReader(printed.splitlines()):
        cell = f"{int(row['bytes']) / 1e6:.2f} MB, {float(row['seconds']) * 1e3:.0f} ms"
        chosen = f" ({row['ran']})" if row["all_reduce"] == "auto" else ""
        table.setdefault((row["nonzeros"], row["density"]), {})[row["all_reduce"]] = cell + chosen
    kinds = ("dense", "ring", "psr", "auto")
    print_head("Nonzeros", "Density", *kinds)
    for case, cells in table.items():
        print_row([*case, *(cells[kind] for kind in kinds)])


ON_HOSTS: dict[str, Callable[[Testbed, argparse.Namespace], None]] = {
    "l2": smooth,
    "l1": sparse,
    "all-reduce": all_reduces,
}
ON_THIS_HOST = {"memory": ranks.count, "two-ranks": ranks.race}


def method_and_count(text: str) -> tuple[str, int]:
    method, count = text.split("=")
    return method, int(count)


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add, parts = parser.add_argument, [*ON_HOSTS, *ON_THIS_HOST]
    add("--data", type=Path, required=True, help="a file, or a folder that holds news")
    add("--parts", nargs="+", choices=parts, default=parts)
    add("--methods", nargs="+", choices=METHODS, default=METHODS, help="for the part l1")
    add("--epochs", nargs="+", type=method_and_count, default=[], metavar="METHOD=N",
        help="epochs that an earlier run found, to skip the search")  # fmt: skip
    add("--hosts", type=int, choices=range(2, 9), default=4)
    add("--ranks-per-host", type=int, choices=range(1, 9), default=2)
    add("--delay", type=float, default=0.25, help="milliseconds, each way (default 0.25)")
    add("--megabits", type=int, default=2500, help="a link's rate, each way (default 2500)")
    add("--slowdown", type=float, default=3, help="of the last host (default 3)")
    add("--length", type=int, default=1_000_000, help="of the all-reduces' vectors")
    add("--repeats", type=int, default=3, help="of the all-reduces and of two-ranks")
    add("--timeout", type=float, default=1800, help="seconds for one run")
    add("--build", type=Path, default=ranks.ROOT / "build")
    add("--mpiexec", default="mpiexec")
    settings = parser.parse_args()
    settings.build = settings.build.resolve()
    settings.passel, settings.passel_mpi = settings.build / "passel", settings.build / "passel-mpi"
    settings.ranks = [1, 2, 4, 8]
    return settings


def measure(settings: argparse.Namespace, cache: Path) -> None:
    found = sets.find("news", settings.data) if settings.data.is_dir() else settings.data
    if not found or not found.is_file():
        raise BenchError(f"{settings.data} is no file, nor a folder that holds news")
    settings.data = [sets.unpack(found, cache).resolve()]
    shape = (settings.hosts, settings.ranks_per_host, settings.delay / 1e3, settings.megabits)
    bed = Testbed(*shape, settings.slowdown, settings.mpiexec, settings.timeout)
    print(
        f"{sets.name_of(found)}: {bed.hosts} hosts of {bed.ranks_per_host} ranks on "
        f"{len(os.sched_getaffinity(0))} CPUs; links of {bed.megabits} Mbit/s and "
        f"{settings.delay} ms; the last host runs 1/{bed.slowdown:g} of the time."
    )
    for part in settings.parts:
        if part in ON_THIS_HOST:
            ON_THIS_HOST[part](settings)
            continue
        with bed.running():
            ON_HOSTS[part](bed, settings)


def main() -> None:
    settings = parse()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda caught, _: sys.exit(128 + caught))
    try:
        with tempfile.TemporaryDirectory() as cache:
            measure(settings, Path(cache))
    except (BenchError, OSError, subprocess.SubprocessError) as error:
        sys.exit(f"hosts.py: {error}")


if __name__ == "__main__":
    main()
