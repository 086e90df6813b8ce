"""passel-mpi on this host: two ranks beside two threads, then passes, bytes and memory by ranks."""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

from plans import Report, print_head, print_row

ROOT = Path(__file__).resolve().parents[1]
OPEN_MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
}


def train(program: list[object], data: Path, threads: int, *more: object) -> Report:
    options = ["-o", os.devnull, "--json", "--tol", "1e-6", "--threads", threads, *more]
    command = [str(word) for word in (*program, "train", data, *options)]
    done = subprocess.run(
        command, check=True, stdout=subprocess.PIPE, env=os.environ | OPEN_MPI_SETTINGS
    )
    report: Report = json.loads(done.stdout)
    return report


def race(settings: argparse.Namespace) -> None:
    print_head("Set", "Fit, threads", "Fit, ranks", "Ratio", "Ratio with reading")
    for data in settings.data:
        threads, ranks = [], []
        for _ in range(settings.repeats):
            threads.append(train([settings.passel], data, 2))
            ranks.append(train([settings.mpiexec, "-n", 2, settings.passel_mpi], data, 1))
        fit = [min(run["fit_seconds"] for run in runs) for runs in (threads, ranks)]
        both = [
            min(run["fit_seconds"] + run["read_seconds"] for run in runs)
            for runs in (threads, ranks)
        ]
        ratios = (f"{times[1] / times[0]:.2f}" for times in (fit, both))
        print_row([data.stem, *(f"{seconds:.3f} s" for seconds in fit), *ratios])


def weigh(settings: argparse.Namespace, data: Path, ranks: int) -> float:
    """The largest rank's peak memory in MB, over two epochs of the dual rule."""
    with tempfile.NamedTemporaryFile("r") as peaks:
        timed = ["time", "-a", "-o", peaks.name, "-f", "%M", settings.passel_mpi]
        train([settings.mpiexec, "-n", ranks, *timed], data, 1, "--rule", "dual", "--epochs", 2)
        return max(map(int, peaks)) * 1024 / 1e6


def count_set(settings: argparse.Namespace, data: Path, doubled: Path) -> None:
    for ranks in settings.ranks:
        report = train([settings.mpiexec, "-n", ranks, settings.passel_mpi], data, 1)
        peak = weigh(settings, data, ranks)
        traffic = (report["exchanged_bytes"] / 1e6, report["borrowed_bytes"] / 1e6)
        figures = (report["passes"], *traffic, peak, weigh(settings, doubled, ranks) - peak)
        print_row([data.stem, ranks, report["rule"], *(f"{figure:.0f}" for figure in figures)])


def count(settings: argparse.Namespace) -> None:
    """The rows' memory is what a second copy of them adds, as that brings no new features."""
    print_head("Set", "Ranks", "Rule", "Passes", "Exchanged MB", "Lent MB", "Peak MB", "Rows MB")
    for data in settings.data:
        with tempfile.TemporaryDirectory() as folder:
            doubled = Path(folder) / data.name
            doubled.write_bytes(2 * data.read_bytes())
            count_set(settings, data, doubled)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=("race", "count"))
    parser.add_argument("data", type=Path, nargs="+", help="plain LIBSVM files")
    parser.add_argument("--passel", default=ROOT / "build" / "passel")
    parser.add_argument("--passel-mpi", default=ROOT / "build" / "passel-mpi")
    parser.add_argument("--mpiexec", default="mpiexec")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--ranks", type=int, nargs="+", default=[1, 2, 4, 8])
    settings = parser.parse_args()
    (race if settings.table == "race" else count)(settings)


if __name__ == "__main__":
    main()
