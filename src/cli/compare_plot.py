"""Draws convergence.png and speedup.png from the tables that `passel compare` wrote beside it."""

import csv
import math
import sys
from pathlib import Path

try:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogLocator, NullFormatter
except ImportError as missing:
    sys.exit(f"{sys.executable}: {missing}")

Row = dict[str, str]
MARKERS = "osD^vPX"
PANELS_ACROSS = 3


def read(path: Path) -> list[Row]:
    with path.open(newline="") as stream:
        return list(csv.DictReader(stream))


def grouped(rows: list[Row], key: str) -> dict[str, list[Row]]:
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(row[key], []).append(row)
    return groups


def column(rows: list[Row], key: str) -> list[float]:
    return [float(row[key] or "nan") for row in rows]


def draw_line(axes: Axes, x: list[float], y: list[float], method: str, index: int) -> None:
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


def convergence_figure(rows: list[Row], tolerance: float) -> Figure:
    panels = grouped(rows, "threads")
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
    return figure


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
    counts = sorted({int(row["threads"]) for row in rows})
    axes.set_xscale("log", base=2)
    axes.set_xticks(counts, [str(count) for count in counts])
    axes.set(xlabel="threads", xlim=(0.9, 1.1 * counts[-1]), ylim=(0, None))
    axes.grid(alpha=0.3)


def speedup_figure(rows: list[Row], tolerance: float) -> Figure:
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
    return figure


def save(figure: Figure, path: Path) -> None:
    figure.legend(
        *figure.axes[0].get_legend_handles_labels(), loc="center left", bbox_to_anchor=(1, 0.5)
    )
    partial = path.with_name(f".{path.name}.partial")
    try:
        figure.savefig(partial, format="png", dpi=120, bbox_inches="tight")
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def main() -> None:
    folder = Path(__file__).parent
    summary = read(folder / "summary.csv")
    tolerance = float(summary[0]["tolerance"])
    paths = read(folder / "convergence.csv")
    save(convergence_figure(paths, tolerance), folder / "convergence.png")
    save(speedup_figure(summary, tolerance), folder / "speedup.png")


if __name__ == "__main__":
    main()
