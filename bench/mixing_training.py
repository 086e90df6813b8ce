#!/usr/bin/env python3
"""Train by D-PSGD under each mixing strategy, and compare what they spend to reach one objective.

DATA must have two classes. Prints Markdown tables, and plots objective against cost.

example:
  make python
  PYTHONPATH=build/python python bench/mixing_training.py a9a --graphs roofnet.edges -o savings.png
"""

import argparse
import csv
import json
import math
import os
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np

from design import MODELS, print_header, print_row
from passel import plot

# A star marks a design whose rounds may cost what MATCHA's do, as in the paper's experiments.
# The others are at the budget that suits them best.
DESIGNS = ("vanilla", "periodic*", "matcha", "lms*", "lms", "columns*", "columns")
ROWS_A_ROUND = 32  # for each agent: the paper's mini-batch


@dataclass(frozen=True)
class Sharding:
    name: str
    options: tuple[str, ...]
    epochs: int
    target: float  # the relative excess over the optimum to reach


@dataclass(frozen=True)
class Curve:
    """By epoch: the mean cost so far, and the median excess, over the seeds."""

    cost: list[float]
    excess: list[float]

    def cost_to(self, target: float) -> float:
        points = zip(self.cost, self.excess, strict=True)
        return next((cost for cost, excess in points if excess <= target), math.inf)


Results = dict[str, dict[str, Curve]]  # by graph and cost model, then by design


@dataclass(frozen=True)
class Trainer:
    passel: Path
    data: Path
    seeds: int

    def run(self, *arguments: object) -> str:
        command = [str(word) for word in (self.passel, *arguments)]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout

    def train(self, *options: object) -> str:
        return self.run("train", self.data, "-o", os.devnull, "--quiet", *options)

    def curve(self, design: Path, sharding: Sharding, solved: dict[str, Any]) -> Curve:
        agents = json.loads(design.read_text())["nodes"]
        rounds = max(1, round(solved["rows"] / agents / ROWS_A_ROUND))
        options = ["--method", "lms", "--design", design, "--replicas", agents, "--rounds", rounds]
        options += ["--epochs", sharding.epochs, "--tol", 1e-30, "--deterministic", "--trace", "-"]
        traces = [
            csv.DictReader(self.train(*options, *sharding.options, "--seed", seed).splitlines())
            for seed in range(self.seeds)
        ]
        fields = ("mixing_cost", "objective")
        runs = np.array(
            [[[float(row[name]) for name in fields] for row in rows] for rows in traces]
        )
        excess = np.median(runs[:, :, 1], axis=0) / solved["objective"] - 1
        return Curve(runs[:, :, 0].mean(axis=0).tolist(), excess.tolist())


def make_designs(trainer: Trainer, graph: Path, model: str, folder: Path) -> dict[str, Path]:
    paths = {name: folder / f"{position}.json" for position, name in enumerate(DESIGNS)}

    def make(name: str, *budget: object) -> float:
        options = ["--graph", graph, "--cost-model", model, "--strategy", name.rstrip("*"), *budget]
        return float(
            json.loads(trainer.run("design", *options, "-o", paths[name], "--json"))["cost"]
        )

    costs = {name: make(name) for name in DESIGNS if not name.endswith("*")}
    # A budget runs from the cost of no link to that of all, and Periodic's cost is linear in it.
    idle = 2 * make("periodic*", "--budget", 0.5) - costs["vanilla"]
    budget = min(1, (costs["matcha"] - idle) / (costs["vanilla"] - idle))
    for name in DESIGNS:
        if name.endswith("*"):
            make(name, "--budget", budget)
    return paths


def measure(
    trainer: Trainer, graphs: Sequence[Path], models: Sequence[str], shardings: Sequence[Sharding]
) -> dict[Sharding, Results]:
    solved = json.loads(trainer.train("--tol", 1e-8, "--json"))
    if solved["classes"] != 2:
        raise ValueError(f"{trainer.data} has {solved['classes']} classes, not 2")
    results: dict[Sharding, Results] = {sharding: {} for sharding in shardings}
    with tempfile.TemporaryDirectory() as folder:
        for graph in graphs:
            for model in models:
                designs = make_designs(trainer, graph, model, Path(folder))
                for sharding in shardings:
                    results[sharding][f"{graph.stem}, {model}"] = {
                        name: trainer.curve(path, sharding, solved)
                        for name, path in designs.items()
                    }
    return results


def format_figures(figures: Iterable[float]) -> list[str]:
    return [f"{value:.3g}" if math.isfinite(value) else "-" for value in figures]


def mean_ratio(costs: Iterable[dict[str, float]], name: str, rival: str) -> float:
    """Not finite if either design ever missed the target."""
    pairs = [(row[name], row[rival]) for row in costs]
    if not all(0 < cost < math.inf for pair in pairs for cost in pair):
        return math.nan
    return geometric_mean(own / other for own, other in pairs)


def print_table(sharding: Sharding, results: Results) -> None:
    print(f"{sharding.name}: the cost to come within {sharding.target:.0%} of the optimum,")
    print(f"over Vanilla's. A dash did not get there in {sharding.epochs} epochs.\n")
    print_header(
        "Graph, cost model", "Vanilla's cost", *(n.replace("*", r"\*") for n in DESIGNS[1:])
    )
    costs = {
        case: {name: curve.cost_to(sharding.target) for name, curve in curves.items()}
        for case, curves in results.items()
    }
    for case, row in costs.items():
        ratios = [mean_ratio([row], name, "vanilla") for name in DESIGNS[1:]]
        print_row(case, f"{row['vanilla']:.0f}", *format_figures(ratios))
    for rival in ("vanilla", "matcha"):
        means = [mean_ratio(costs.values(), name, rival) for name in DESIGNS[1:]]
        print_row(f"Geometric mean, over {rival}", "", *format_figures(means))
    print()


def draw(results: dict[Sharding, Results], models: int, path: Path) -> None:
    panels = [
        (
            f"{case}; {sharding.name.lower()}",
            sharding.target,
            {name: (curve.cost, curve.excess) for name, curve in curves.items()},
        )
        for sharding, cases in results.items()
        for case, curves in cases.items()
    ]
    plot.save(plot.mixing_costs(panels, models), path, dpi=80)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("data", type=Path, metavar="DATA")
    add("--graphs", type=Path, nargs="+", required=True, help="edge lists")
    add("--models", nargs="+", choices=MODELS, default=MODELS, help="cost models")
    add("-o", "--output", type=Path, required=True, help="the plot, as PNG or SVG")
    add("--seeds", type=int, choices=range(1, 100), default=3, metavar="N", help="runs of each")
    add("--epochs", type=int, nargs=2, default=(60, 200), metavar=("LIKE", "SORTED"))
    add("--targets", type=float, nargs=2, default=(0.01, 0.15), metavar=("LIKE", "SORTED"))
    add("--passel", type=Path, default=Path(__file__).resolve().parents[1] / "build" / "passel")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    shardings = [
        Sharding("Like shards", (), arguments.epochs[0], arguments.targets[0]),
        Sharding("Sorted shards", ("--shard-by-label",), arguments.epochs[1], arguments.targets[1]),
    ]
    trainer = Trainer(arguments.passel, arguments.data, arguments.seeds)
    try:
        results = measure(trainer, arguments.graphs, arguments.models, shardings)
        for sharding, cases in results.items():
            print_table(sharding, cases)
        draw(results, len(arguments.models), arguments.output)
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        raise SystemExit(error) from error


if __name__ == "__main__":
    main()
