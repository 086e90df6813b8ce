#!/usr/bin/env python3
"""Time `passel simulate` beside NumPy, and hold real agents with injected delays against it.

example:
  python bench/stragglers_timing.py
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from design import print_header, print_row
from stragglers import PASSEL, TIMES, Simulator, write_synthetic

NODES, DEGREE, ITERATIONS = 1000, 30, 10000
AGENTS, ROUNDS, EPOCHS = 16, 30, 7
GRAPHS = (("ring", 1), ("expander", 4), ("clique", 15))


def ring_theta_in_numpy() -> float:
    """The same recursion with Pareto times, vectorised over the nodes."""
    random = np.random.default_rng(0)
    awaited = (np.arange(NODES) - np.arange(DEGREE + 1)[:, None]) % NODES
    end = np.zeros(NODES)
    for _ in range(ITERATIONS):
        end = end[awaited].max(axis=0) + 2 * random.pareto(3, NODES)
    return float(end.mean()) / ITERATIONS


def time_simulations(passel: Path) -> None:
    simulator = Simulator(passel, ITERATIONS)
    contenders = {
        "Passel, expander": lambda: simulator.run(NODES, "expander", [DEGREE], "pareto")[
            "theta_simulated"
        ],
        "Passel, ring": lambda: simulator.run(NODES, "ring", [DEGREE], "pareto")["theta_simulated"],
        "NumPy, ring": ring_theta_in_numpy,
    }
    print_header(f"{NODES} nodes, degree {DEGREE}, Pareto", "Theta", "Seconds, least of 3")
    for name, simulate in contenders.items():
        seconds = []
        for _ in range(3):
            start = time.perf_counter()
            theta = simulate()
            seconds.append(time.perf_counter() - start)
        print_row(name, f"{theta:.2f}", f"{min(seconds):.2f}")


def real_theta(arguments: argparse.Namespace, *options: object) -> float:
    common = ["--threads", AGENTS, "--replicas", AGENTS, "--rounds", ROUNDS, "--epochs", EPOCHS]
    common += ["--tol", 1e-12, "--delay", arguments.delay, "--json", "-o", os.devnull]
    command = [arguments.passel, "train", arguments.data, *map(str, [*common, *options])]
    report = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return float(report["round_seconds"] / arguments.delay)


def time_real_agents(arguments: argparse.Namespace) -> None:
    simulator = Simulator(arguments.passel, ROUNDS * EPOCHS)
    print_header("Graph", "Times", "Simulated theta", "Real over simulated, dsm", "auto")
    for graph, degree in GRAPHS:
        for times in TIMES:
            theta = simulator.run(AGENTS, graph, [degree], times)["theta_simulated"]
            options = ("--graph", graph, "--degree", degree, "--times", times)
            real = (real_theta(arguments, *options, "--method", m) for m in ("dsm", "auto"))
            print_row(
                f"{graph}, {degree}", times, f"{theta:.2f}", *(f"{r / theta:.3f}" for r in real)
            )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--data", type=Path, help="small, so that delays outweigh work (default: synthetic)")
    add("--delay", type=float, default=0.002, help="the mean, in seconds")
    add("--passel", type=Path, default=PASSEL)
    arguments = parser.parse_args()
    try:
        time_simulations(arguments.passel)
        print()
        with tempfile.TemporaryDirectory() as folder:
            arguments.data = arguments.data or write_synthetic(Path(folder) / "rows", 8000, True)
            time_real_agents(arguments)
    except (OSError, subprocess.CalledProcessError) as error:
        raise SystemExit(error) from error


if __name__ == "__main__":
    main()
