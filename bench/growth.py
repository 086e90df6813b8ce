"""Shows how reading, a pass and memory grow with the rows, from text and from a converted copy.

A set is named several times over and C divided by as much. That leaves the optimum as it was, so
the objectives check each other.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from plans import Report, ask, print_head, print_row

ALLOWED_EXCESS = 1.2


def train(passel: Path, files: Sequence[Path], times: int) -> Report:
    words = [passel, "train", *files, "-o", os.devnull, "-c", 1 / times, "--json", "--quiet"]
    with subprocess.Popen(list(map(str, words)), stdout=subprocess.PIPE) as child:
        printed = child.stdout.read() if child.stdout else b""
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        sys.exit(child.returncode)
    report: Report = json.loads(printed)
    seconds = report["fit_seconds"] / report["passes"]
    return report | {"pass_seconds": seconds, "peak_bytes": 1024 * usage.ru_maxrss}


def least_of(passel: Path, files: Sequence[Path], times: int, repeats: int) -> Report:
    reports = [train(passel, files, times) for _ in range(repeats)]
    measures = ("read_seconds", "pass_seconds", "peak_bytes")
    return reports[0] | {name: min(report[name] for report in reports) for name in measures}


def measure(options: argparse.Namespace, form: str, times: int) -> Report:
    files = [options.data] * times
    with tempfile.TemporaryDirectory(dir=options.scratch) as folder:
        if form == "converted":
            copy = Path(folder) / "rows.passel"
            ask(options.passel, "convert", *files, "-o", copy)
            files = [copy]
        return least_of(options.passel, files, times, options.repeats)


def show(form: str, report: Report, base: Report) -> bool:
    """Whether time and memory kept to the rows, and the proven intervals of the optimum meet."""
    pace, size = (report[name] / base[name] for name in ("pass_seconds", "peak_bytes"))
    print_row(
        [
            form,
            f"{report['nonzeros']:,}",
            f"{report['read_seconds']:.3f} s",
            f"{report['pass_seconds']:.4f} s ({pace:.1f}x)",
            f"{report['peak_bytes'] / 1e6:,.0f} MB ({size:.1f}x)",
            f"{report['passes']:.0f}",
            f"{report['objective']:.1f}",
        ]
    )
    floor = max(run["objective"] * (1 - run["gap"]) for run in (report, base))
    agree = floor <= min(report["objective"], base["objective"])
    return bool(agree and max(pace, size) <= ALLOWED_EXCESS * report["rows"] / base["rows"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--times", type=int, default=10)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--form", choices=("text", "converted"), help="default: both")
    parser.add_argument("--scratch", type=Path, help="a folder with room for the copy")
    parser.add_argument("--passel", type=Path, default=Path("build/passel"))
    options = parser.parse_args()
    print_head("Input", "Nonzeros", "Read", "A pass", "Peak resident", "Passes", "Objective")
    kept = True
    for form in [options.form] if options.form else ["text", "converted"]:
        base = measure(options, form, 1)
        show(form, base, base)
        kept &= show(form, measure(options, form, options.times), base)
    return 0 if kept else 1


if __name__ == "__main__":
    sys.exit(main())
