"""Counts passes and bytes on the plans of large machines, and models their time.

The plans run here under --deterministic, so the counts do not depend on this machine's cores.
"""

import argparse
import json
import statistics
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import sets

Report = dict[str, Any]

BARRIER_SECONDS = 2e-6
DOMAIN_BYTES_PER_SECOND = 10e9
SCALING_MACHINES = ("2n-xeon-e5-2650", "8n-opteron-6276")
MIXING_MACHINES = ("8n-opteron-6276", "24n-xeon-e5-4640")
EXCHANGES = {
    "vanilla": ("--strategy", "vanilla"),
    "sampled": ("--exchange", "sampled"),
    "all-reduce": ("--exchange", "all-reduce"),
    "auto": (),
}


def ask(passel: Path, *arguments: object) -> Report:
    command = [str(passel), *map(str, arguments), "--json"]
    report: Report = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return report


def train(passel: Path, data: Path, *options: object) -> Report:
    return ask(passel, "train", data, "-o", "/dev/null", "--deterministic", *options)


def print_row(cells: Iterable[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_head(*titles: str) -> None:
    print()
    print_row(titles)
    print_row("---" for _ in titles)


def modelled_seconds(report: Report, domains: int) -> float:
    moved = report["exchanged_bytes"] + report["borrowed_bytes"]
    waiting = report["barriers"] * BARRIER_SECONDS + moved / domains / DOMAIN_BYTES_PER_SECOND
    return float(report["critical_seconds"] + waiting)


def profile(passel: Path, data: Path, repeats: int, *plan: object) -> Report:
    reports = [train(passel, data, "--tol", 1e-6, "--profile", *plan) for _ in range(repeats)]
    return min(reports, key=lambda report: report["critical_seconds"])


def scaling(passel: Path, data: dict[str, Path], machines: Sequence[Path], repeats: int) -> None:
    print_head(
        *("Workers", "Set", "Rule, schedule", "Passes", "Against one", "Barriers", "Moved, MB"),
        *("Busiest, ms", "Modelled, ms", "Speed-up"),
    )
    alone = {name: profile(passel, path, repeats, "--threads", 1) for name, path in data.items()}
    for machine in (None, *machines):
        domains = len(ask(passel, "topology", "--machine", machine)["domains"]) if machine else 1
        ratios, gains = [], []
        for name, path in data.items():
            run = profile(passel, path, repeats, "--machine", machine) if machine else alone[name]
            seconds = modelled_seconds(run, domains)
            ratios.append(run["passes"] / alone[name]["passes"])
            gains.append(modelled_seconds(alone[name], 1) / seconds)
            moved = (run["exchanged_bytes"] + run["borrowed_bytes"]) / 1e6
            print_row(
                (
                    *(run["threads"], name, f"{run['rule']}, {run['schedule']}"),
                    *(f"{run['passes']:.1f}", f"{ratios[-1]:.2f}", run["barriers"], f"{moved:.0f}"),
                    *(f"{1e3 * run['critical_seconds']:.0f}", f"{1e3 * seconds:.0f}"),
                    f"{gains[-1]:.1f}",
                )
            )
        if machine:
            ratio, gain = statistics.geometric_mean(ratios), statistics.geometric_mean(gains)
            print_row(
                (run["threads"], "geometric mean", "", "", f"{ratio:.2f}", *[""] * 4, f"{gain:.1f}")
            )


def mixing(passel: Path, data: dict[str, Path], machines: Sequence[Path]) -> None:
    print_head("Machine", "Set", "Exchange", "Passes", "MB", "Of Vanilla", "Weighted MB")
    for machine in machines:
        for name, path in data.items():
            runs: dict[str, Report] = {}
            for exchange, options in EXCHANGES.items():
                run = runs[exchange] = train(passel, path, "--machine", machine, *options)
                share = run["exchanged_bytes"] / runs["vanilla"]["exchanged_bytes"]
                label = exchange if options else f"auto: {run['exchange']}"
                print_row(
                    (
                        *(
                            machine.stem,
                            name,
                            label + ("" if run["rule"] == "dual" else ", then newton"),
                        ),
                        *(f"{run['passes']:.1f}", f"{run['exchanged_bytes'] / 1e6:.0f}"),
                        *(f"{share:.3f}", f"{run['weighted_bytes'] / 1e6:.0f}"),
                    )
                )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=("scaling", "mixing"))
    parser.add_argument("shared", type=Path, help="a folder that holds data/ and machines/")
    parser.add_argument("--sets", nargs="+", help="names in data/, or LIBSVM files")
    parser.add_argument("--machines", nargs="+", type=Path, help="hwloc XML files")
    parser.add_argument("--repeats", type=int, default=3, help="of each profile; the least counts")
    parser.add_argument("--passel", type=Path, default=Path("build/passel"))
    options = parser.parse_args()
    is_scaling = options.table == "scaling"
    cache = Path("build/bench")
    cache.mkdir(parents=True, exist_ok=True)
    names = options.sets or sets.DEFAULT_SETS[: 3 if is_scaling else 2]
    paths = sets.choose(names, options.shared / "data", cache)
    data = {sets.name_of(path): sets.unpack(path, cache) for path in paths}
    stems = SCALING_MACHINES if is_scaling else MIXING_MACHINES
    machines = options.machines or [options.shared / "machines" / f"{stem}.xml" for stem in stems]
    if is_scaling:
        scaling(options.passel, data, machines, options.repeats)
    else:
        mixing(options.passel, data, machines)


if __name__ == "__main__":
    main()
