#!/usr/bin/env python3
"""Compare the mixing strategies on graphs, and time the designs that training makes for machines.

example:
  python bench/design.py --graphs roofnet.edges cogent.edges --machines server.xml
"""

import argparse
import json
import os
import subprocess
from collections.abc import Sequence
from pathlib import Path
from statistics import geometric_mean
from typing import Any

MODELS = ("matchings", "unicast", "hop", "broadcast")
RIVALS = ("vanilla", "periodic", "matcha", "fastest", "greedy", "sparsify", "lms")
Rows = dict[str, dict[str, Any]]


def design(passel: Path, repeats: int, *options: str | Path) -> Rows:
    """Each strategy's figures, with the least of its times."""
    command = [passel, "design", "-o", os.devnull, "--json", *options]
    rows: Rows = {}
    for _ in range(repeats):
        report = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
        for row in json.loads(report)["comparison"]:
            kept = rows.setdefault(row["strategy"], row)
            kept["seconds"] = min(kept["seconds"], row["seconds"])
    return rows


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_header(*names: str) -> None:
    print_row(*names)
    print_row(*["---"] * len(names))


def compare_strategies(passel: Path, repeats: int, graphs: Sequence[Path]) -> None:
    print("Cost x K(rho) at each strategy's best budget, as a multiple of the default's\n")
    print_header("Graph", "Cost model", *RIVALS, "lms, s", "columns, s")
    table = []
    for graph in graphs:
        for model in MODELS:
            rows = design(passel, repeats, "--graph", graph, "--cost-model", model)
            least = rows["columns"]["objective"]
            # A strategy that does not converge has no objective.
            ratios = [(rows[name]["objective"] or float("inf")) / least for name in RIVALS]
            seconds = [rows[name]["seconds"] for name in ("lms", "columns")]
            print_row(graph.stem, model, *(f"{value:.2f}" for value in ratios + seconds))
            table.append(ratios + seconds)
    means = [geometric_mean(column) for column in zip(*table, strict=True)]
    print_row("Geometric mean", "", *(f"{mean:.2f}" for mean in means))


def time_machines(passel: Path, repeats: int, machines: Sequence[Path]) -> None:
    print("\nThe quick design under the hop model\n")
    print_header("Machine", "Domains", "Budget", "rho", "Vanilla's cost x K over it", "ms")
    for machine in machines:
        vanilla = design(passel, 1, "--machine", machine, "--strategy", "vanilla")["vanilla"]
        for budget in ([], ["--budget", "0.25"]):
            row = design(passel, repeats, "--machine", machine, "--quick", *budget)["columns"]
            print_row(
                machine.stem,
                str(row["nodes"]),
                f"{row['budget']:.3f}{'' if budget else ' (best)'}",
                f"{row['rho']:.3f}",
                f"{vanilla['objective'] / row['objective']:.2f}" if row["objective"] else "-",
                f"{1000 * row['seconds']:.1f}",
            )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--graphs", type=Path, nargs="+", help="edge lists")
    parser.add_argument("--machines", type=Path, nargs="+", help="hwloc XML files")
    parser.add_argument("--repeats", type=int, default=3, help="times are the least of these")
    parser.add_argument(
        "--passel", type=Path, default=Path(__file__).resolve().parents[1] / "build" / "passel"
    )
    arguments = parser.parse_args()
    if not arguments.graphs and not arguments.machines:
        parser.error("give --graphs, --machines or both")
    try:
        if arguments.graphs:
            compare_strategies(arguments.passel, arguments.repeats, arguments.graphs)
        if arguments.machines:
            time_machines(arguments.passel, arguments.repeats, arguments.machines)
    except (OSError, subprocess.CalledProcessError) as error:
        parser.exit(1, f"{error}\n")


if __name__ == "__main__":
    main()
