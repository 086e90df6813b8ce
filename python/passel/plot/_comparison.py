"""Draws convergence.png and speedup.png from the tables that `passel compare` wrote beside it.

The command carries this part of passel.plot, so it imports nothing else of Passel's.
"""

import csv
import math
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

try:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogLocator, NullFormatter
except ImportError as missing:
    if __name__ == "__main__":
        sys.exit(f"{sys.executable}: {missing}")
    raise ImportError("passel.plot needs matplotlib: pip install matplotlib") from missing

Row = Mapping[str, Any]
Place = str | os.PathLike[str]
MARKERS = "osD^vPX"
PANELS_ACROSS = 3


def read(path: Place) -> list[Row]:
    with Path(path).open(newline="", encoding="utf-8-sig") as stream:
        return list(csv.DictReader(stream))


def grouped(rows: Iterable[Row], key: str) -> dict[Any, list[Row]]:
    groups: dict[Any, list[Row]] = {}
    for row in rows:
        groups.setdefault(row[key], []).append(row)
    return groups


def column(rows: Iterable[Row], key: str) -> list[float]:
    return [math.nan if row[key] == "" else float(row[key]) for row in rows]


def add_legend(figure: Figure) -> Figure:
    figure.legend(
        *figure.axes[0].get_legend_handles_labels(), loc="center left", bbox_to_anchor=(1, 0.5)
    )
    return figure


def set_thread_axis(axes: Axes, rows: Iterable[Row]) -> None:
    counts = sorted({int(row["threads"]) for row in rows})
    axes.set_xscale("log", base=2)
    axes.set_xticks(counts, [str(count) for count in counts])
    axes.set(xlabel="threads", xlim=(0.9, 1.1 * counts[-1]))


def draw_line(axes: Axes, x: Sequence[float], y: Sequence[float], method: str, index: int) -> None:
    marker = MARKERS[index % len(MARKERS)]
    axes.plot(x, y, color=f"C{index}", marker=marker, markersize=4, label=method)


def label_plainly(axes: Axes) -> None:
    """Ticks at 1, 2 and 5 keep a logarithmic axis readable when it spans less than a decade."""
    low, high = axes.get_xlim()
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 200 * low else (1,)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())


def draw_paths(axes: Axes, rows: list[Row], tolerance: float) -> None:
    for index, (method, runs) in enumerate(grouped(rows, "method").items()):
        paths = sorted(grouped(runs, "seed").values(), key=lambda path: float(path[-1]["seconds"]))
        middle = (len(paths) - 1) // 2
        for position, path in enumerate(paths):
            seconds, errors = column(path, "seconds"), column(path, "error")
            if position == middle:
                draw_line(axes, seconds, errors, method, index)
            else:
                axes.plot(seconds, errors, color=f"C{index}", alpha=0.2, linewidth=1)
    axes.axhline(tolerance, color="grey", linestyle="--", linewidth=1)
    axes.set(xscale="log", yscale="log", xlabel="seconds")
    axes.grid(alpha=0.3)


def convergence(folder: Place) -> Figure:
    """Each method's error against time, from the folder that `passel compare` wrote."""
    tolerance = float(read(Path(folder, "summary.csv"))[0]["tolerance"])
    panels = grouped(read(Path(folder, "convergence.csv")), "threads")
    across = min(len(panels), PANELS_ACROSS)
    down = math.ceil(len(panels) / across)
    figure = Figure(figsize=(4.2 * across + 2, 3.6 * down + 0.4), layout="constrained")
    for place, (threads, own) in enumerate(panels.items(), 1):
        first = figure.axes[0] if figure.axes else None
        axes = figure.add_subplot(down, across, place, sharex=first, sharey=first)
        draw_paths(axes, own, tolerance)
        axes.set_title(f"{threads} thread{'s' * (threads != '1')}")
    for axes in figure.axes:
        label_plainly(axes)
    figure.supylabel("(objective - optimum) / objective", fontsize="medium")
    figure.suptitle("Convergence; the median repeat is solid")
    return add_legend(figure)


def draw_speedups(axes: Axes, rows: list[Row], key: str) -> None:
    for index, (method, cells) in enumerate(grouped(rows, "method").items()):
        threads, speedups = column(cells, "threads"), column(cells, key)
        missed = [cell["threads"] for cell in cells if cell["reached"] == "0"]
        note = f"\n(not reached on {', '.join(missed)})" if missed else ""
        draw_line(axes, threads, speedups, method + note, index)
        serial = [a * b for a, b in zip(speedups, column(cells, "seconds"), strict=True)]
        low, high = (
            [a / b for a, b in zip(serial, column(cells, end), strict=True)]
            for end in ("most_seconds", "least_seconds")
        )
        axes.vlines(threads, low, high, color=f"C{index}", alpha=0.5)
    set_thread_axis(axes, rows)
    axes.set_ylim(0, None)
    axes.grid(alpha=0.3)


def speedup(folder: Place) -> Figure:
    """Each method's speed-up against threads, from the folder that `passel compare` wrote."""
    rows = read(Path(folder, "summary.csv"))
    tolerance = float(rows[0]["tolerance"])
    figure = Figure(figsize=(11, 4.4), layout="constrained")
    own, common = figure.add_subplot(1, 2, 1), figure.add_subplot(1, 2, 2)
    draw_speedups(own, rows, "speedup")
    most = max(column(rows, "threads"))
    linear = [most ** (step / 32) for step in range(33)]
    own.set_ylim(0, max(own.get_ylim()[1], min(1.05 * most, 2 * own.get_ylim()[1])))
    own.plot(linear, linear, color="grey", linestyle="--", linewidth=1, label="linear")
    own.set(title="Over the same method on one thread", ylabel="speed-up")
    draw_speedups(common, rows, "speedup_over_first")
    common.set_title(f"Over {rows[0]['method']} on one thread")
    figure.suptitle(f"Speed-up to within {tolerance:g} of the optimum; bars span the repeats")
    return add_legend(figure)


def save(figure: Figure, path: Place, dpi: float = 120) -> None:
    """Replaces the file atomically, in the format that its suffix names."""
    path = Path(path)
    partial = path.with_name(f".{path.name}.partial")
    try:
        figure.savefig(partial, format=path.suffix[1:] or "png", dpi=dpi, bbox_inches="tight")
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def main() -> None:
    folder = Path(__file__).parent
    save(convergence(folder), folder / "convergence.png")
    save(speedup(folder), folder / "speedup.png")


if __name__ == "__main__":
    main()
