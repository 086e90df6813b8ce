#!/usr/bin/env python3
"""Time methods by thread count and by where their memory lies, on this machine.

example:
  python bench/scaling.py --data train.svm --methods hogwild,hogwild++,auto --threads 8,32,64
"""

import argparse
import csv
import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import scaling_report
import sets
from problem import BenchError
from scaling_report import Row

PLACEMENTS = ("local", "interleaved", "remote")
METHODS = "hogwild,hogwild++,cyclades-hot,lms:lock-free,lms:cyclades,auto"


def parse_arguments(argv: Sequence[str] | None) -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="Other options, such as --threads, --tol and --repeats, go to 'passel compare'.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--passel", type=Path, default="build/passel", help="default: %(default)s")
    add("--data", type=Path, help="a file, or a folder of sets; by default flights is built")
    add("--set", default="flights", help="its name in a --data folder; default: %(default)s")
    add("--methods", default=METHODS, help="default: %(default)s")
    add("--placements", nargs="+", choices=PLACEMENTS, help="default: all that the machine has")
    add("--output", type=Path, default="build/scaling", help="default: %(default)s")
    return parser.parse_known_args(argv)


def run_passel(passel: Path, *arguments: str | Path) -> str:
    done = subprocess.run([passel.resolve(), *arguments], stdout=subprocess.PIPE, text=True)
    if done.returncode != 0:
        raise BenchError(f"passel {arguments[0]} ended with status {done.returncode}")
    return done.stdout


def find_data(args: argparse.Namespace) -> Path:
    data: Path | None = args.data
    if data and not data.is_dir():
        if not data.is_file():
            raise BenchError(f"cannot find {data}")
        return data.resolve()
    return sets.choose([args.set] if data else [], data, args.output)[0].resolve()


def measure(placement: str, data: Path, args: argparse.Namespace, others: list[str]) -> list[Row]:
    print(f"{placement} memory", file=sys.stderr)
    folder = args.output / placement
    options = [f"--methods={args.methods}", f"--placement={placement}", f"--output={folder}"]
    run_passel(args.passel, "compare", data, *others, *options, "--no-plots")
    with (folder / "summary.csv").open(newline="") as stream:
        return [{"placement": placement, **row} for row in csv.DictReader(stream)]


def run(args: argparse.Namespace, others: list[str]) -> None:
    args.output.mkdir(parents=True, exist_ok=True)
    data = find_data(args)
    domains = len(json.loads(run_passel(args.passel, "topology", "--json"))["domains"])
    placements = args.placements or (PLACEMENTS if domains > 1 else PLACEMENTS[:1])
    machine = run_passel(args.passel, "topology", "--measure")
    rows: list[Row] = []
    for placement in dict.fromkeys(placements):
        rows += measure(placement, data, args, others)
        # A later placement may fail, and must not take these results with it.
        scaling_report.save(rows, data.name, machine, args.output)
    print(scaling_report.table(rows))
    if domains == 1:
        print("This machine has one NUMA domain, so its memory is all local.", file=sys.stderr)
    print(f"The tables and the plot are in {args.output}", file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    try:
        run(*parse_arguments(argv))
    except (BenchError, OSError) as error:
        print(f"scaling: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
