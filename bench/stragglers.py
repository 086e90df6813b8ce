#!/usr/bin/env python3
"""Redraw figures 2 to 6 of "The Role of Network Topology for Distributed Machine Learning"
(Neglia, Calbi, Towsley and Vardoyan, INFOCOM 2019) with `passel simulate`.

Writes a plot for each, and prints the figures that the paper quotes as Markdown tables.

example:
  python bench/stragglers.py -o figures
"""

import argparse
import json
import math
import subprocess
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from design import print_header, print_row

TIMES = ("uniform", "exponential", "pareto")
RING_DEGREES = (1, 2, 3, 5, 8, 12, 20, 30, 50, 75, 99)
DEGREE_RULES: dict[str, Callable[[int], float]] = {
    "2 log10(n)": lambda nodes: 2 * math.log10(nodes),
    "sqrt(n)": math.sqrt,
    "n / 2": lambda nodes: nodes / 2,
}
TRAINED_DEGREES = (4, 8, 16, 30, 68, 128, 256)
PASSEL = Path(__file__).resolve().parents[1] / "build" / "passel"

Report = dict[str, Any]


@dataclass(frozen=True)
class Simulator:
    passel: Path
    iterations: int

    def run(self, nodes: int, graph: str, degrees: Iterable[int], times: str, *more: object) -> Any:
        options = ["--nodes", nodes, "--graph", graph, "--degree", ",".join(map(str, degrees))]
        options += ["--times", times, "--iterations", self.iterations, "--json", *more]
        command = [str(self.passel), "simulate", *map(str, options)]
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def column(rows: Iterable[Report], field: str) -> Any:
    return np.array([row[field] for row in rows])


def panels(count: int) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(3.6 * count, 3.5), layout="constrained")
    return figure, [figure.add_subplot(1, count, k + 1) for k in range(count)]


def titled(figure: Figure, title: str) -> Figure:
    figure.suptitle(title)
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=len(labels), fontsize=9)
    return figure


def plot_throughput(axes: Axes, across: Any, rows: list[Report], label: str) -> None:
    (line,) = axes.plot(across, 1 / column(rows, "theta_model"), label=label)
    axes.plot(across, 1 / column(rows, "theta_simulated"), "o", color=line.get_color(), ms=4)
    axes.set(xscale="log", ylabel="Throughput, 1 / theta")


def figure_2(simulator: Simulator) -> Figure:
    figure, panel = panels(len(TIMES))
    print_header("Times", "Variability", "Cycle over clique, model", "Simulated")
    for axes, times in zip(panel, TIMES, strict=True):
        for share in (0.1, 0.5, 1):
            rows = simulator.run(100, "ring", RING_DEGREES, times, "--variability", share)["sweep"]
            plot_throughput(axes, RING_DEGREES, rows, f"v = {share}")
            gains = (rows[-1][key] / rows[0][key] - 1 for key in ("theta_model", "theta_simulated"))
            print_row(times, str(share), *(f"{gain:+.1%}" for gain in gains))
        axes.set(title=times, xlabel="Degree")
    return titled(
        figure, "Figure 2. Rings of 100 nodes: the model (lines) and the simulation (dots)"
    )


def figure_3(simulator: Simulator) -> Figure:
    figure, panel = panels(len(TIMES))
    sizes = (100, 300, 1000)
    for axes, times in zip(panel, TIMES, strict=True):
        for name, rule in DEGREE_RULES.items():
            rows = [simulator.run(nodes, "ring", [round(rule(nodes))], times) for nodes in sizes]
            plot_throughput(axes, sizes, rows, f"d = {name}")
        axes.set(title=times, xlabel="Nodes")
        axes.set_xticks(sizes, labels=[str(nodes) for nodes in sizes])
        axes.minorticks_off()
    return titled(figure, "Figure 3. Rings of any size, v = 1: the model and the simulation")


def figure_4(simulator: Simulator) -> Figure:
    figure, panel = panels(2)
    adviser = Simulator(simulator.passel, 1)
    shares = np.linspace(0, 1, 21)
    for times, style in zip(TIMES, ("-", "--", ":"), strict=True):
        rows = [adviser.run(100, "expander", [4], times, "--variability", v) for v in shares]
        panel[0].plot(shares, column(rows, "degree_by_bound"), style, label=times)
        panel[1].plot(shares, column(rows, "recommended_degree"), style, label=times)
    for axes, title in zip(panel, ("by the paper's bound", "by its true gap"), strict=True):
        axes.set(title=f"The clique judged {title}", xlabel="Variability", ylabel="Best degree")
        axes.set_ylim(0, 105)
    return titled(figure, "Figure 4. The best expander on 100 nodes")


def figure_5(runs: list[Report], optimum: float) -> Figure:
    figure, (throughput, by_iteration, by_time) = panels(3)
    for run in runs:
        curve = run["training"]["curve"]
        iterations, time = column(curve, "iteration"), column(curve, "time")
        excess = column(curve, "objective") / optimum - 1
        throughput.plot(time, iterations, label=f"d = {run['degree']}")
        by_iteration.semilogy(iterations, excess)
        by_time.semilogy(time, excess)
    throughput.set(xlabel="Time", ylabel="Iterations")
    by_iteration.set(xlabel="Iterations", ylabel="Relative excess")
    by_time.set(xlabel="Time", ylabel="Relative excess")
    return titled(figure, "Figure 5. Regression by DSM on expanders, with Pareto times")


def iterations_to_common_objective(runs: list[Report]) -> Any:
    """To the least objective that every run reaches, between epochs by interpolation."""
    curves = [run["training"]["curve"] for run in runs]
    target = max(curve[-1]["objective"] for curve in curves)
    return np.array(
        [np.interp(-target, -column(c, "objective"), column(c, "iteration")) for c in curves]
    )


def figure_6(trained: dict[str, list[Report]], timings: dict[str, Report]) -> Figure:
    """What an agent computes does not depend on the times, so one run serves all three."""
    figure, panel = panels(len(trained))
    print_header("Problem", "Times", "By the bound", "Advised", "Quickest", "Clique over quickest")
    for axes, (problem, runs) in zip(panel, trained.items(), strict=True):
        degrees = column(runs, "degree")
        for times, timing in timings.items():
            time = iterations_to_common_objective(runs) * column(timing["sweep"], "theta_simulated")
            axes.loglog(degrees, time, "o-", label=times, ms=4)
            best = timing["degree_by_bound"], timing["recommended_degree"], degrees[time.argmin()]
            print_row(problem, times, *map(str, best), f"{time[-1] / time.min():.2f}")
        axes.set(title=problem, xlabel="Degree", ylabel="Time to a common objective")
    return titled(figure, "Figure 6. Convergence time against the degree")


def write_synthetic(path: Path, rows: int, classify: bool) -> Path:
    """Correlated normal features, and a linear model with noise."""
    random = np.random.default_rng(0)
    values = (
        random.normal(size=(rows, 18)) * np.geomspace(1, 0.3, 18)
        + random.normal(size=(rows, 1)) / 4
    )
    labels = values @ random.normal(size=18) + random.normal(size=rows)
    with path.open("w") as file:
        for label, row in zip(np.sign(labels) if classify else labels, values, strict=True):
            print(f"{label:.5f}", *(f"{j + 1}:{x:.5f}" for j, x in enumerate(row)), file=file)
    return path


def train(simulator: Simulator, arguments: argparse.Namespace) -> tuple[Figure, Figure]:
    nodes = arguments.agents
    degrees = [degree for degree in TRAINED_DEGREES if degree < nodes - 1] + [nodes - 1]
    reports = {}
    with tempfile.TemporaryDirectory() as folder:
        for problem, loss in (("regression", "squared"), ("classification", "hinge")):
            data = getattr(arguments, problem) or write_synthetic(
                Path(folder) / problem, 10 * nodes, loss == "hinge"
            )
            options = ["--data", data, "--loss", loss, "--rounds", 1, "--tol", 1e-4]
            reports[problem] = Simulator(simulator.passel, 1).run(
                nodes, "expander", degrees, "pareto", *options, "--epochs", arguments.epochs
            )
    timings = {times: simulator.run(nodes, "expander", degrees, times) for times in TIMES}
    return (
        figure_5(reports["regression"]["sweep"], reports["regression"]["optimum_floor"]),
        figure_6({problem: report["sweep"] for problem, report in reports.items()}, timings),
    )


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("-o", "--output", type=Path, required=True, help="the folder for the plots")
    add("--regression", type=Path, help="LIBSVM text for figures 5 and 6 (default: synthetic)")
    add("--classification", type=Path, help="the same, with two classes")
    add("--agents", type=int, default=1000, help="that train; at least 6")
    add("--epochs", type=int, default=300, help="of each training run")
    add("--iterations", type=int, default=10000, help="of each simulation")
    add("--passel", type=Path, default=PASSEL)
    arguments = parser.parse_args()
    if arguments.agents < 6:
        parser.error("--agents must be at least 6")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    simulator = Simulator(arguments.passel, arguments.iterations)
    try:
        arguments.output.mkdir(parents=True, exist_ok=True)
        figures = [figure_2(simulator), figure_3(simulator), figure_4(simulator)]
        print()
        for number, figure in enumerate([*figures, *train(simulator, arguments)], start=2):
            figure.savefig(arguments.output / f"stragglers-figure-{number}.png", dpi=80)
    except (OSError, subprocess.CalledProcessError) as error:
        raise SystemExit(error) from error


if __name__ == "__main__":
    main()
