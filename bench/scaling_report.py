"""The table and the plot of the scaling benchmark."""

import csv
import io
import math
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

Row = dict[str, str]
MARKERS = {"local": "o", "interleaved": "s", "remote": "^"}


def distinct(rows: list[Row], key: str) -> list[str]:
    return list(dict.fromkeys(row[key] for row in rows))


def matching(rows: list[Row], **wanted: str) -> list[Row]:
    return [row for row in rows if wanted.items() <= row.items()]


def number(row: Row, key: str) -> float:
    return float(row[key] or "nan")


def speedup(rows: list[Row], row: Row) -> float:
    """Over the method's run on one thread in the first placement, so that placements compare."""
    serial = matching(rows, method=row["method"], threads="1")[0]
    return number(serial, "seconds") / number(row, "seconds")


def describe(rows: list[Row], row: Row) -> str:
    if row["reached"] == "0":
        return "not reached"
    spread = f"{number(row, 'least_seconds'):.3g} to {number(row, 'most_seconds'):.3g}"
    gain = speedup(rows, row)
    return f"{number(row, 'seconds'):.3g} ({spread})" + (
        "" if math.isnan(gain) else f", {gain:.2f}x"
    )


def table(rows: list[Row]) -> str:
    placements = distinct(rows, "placement")
    lines = [["method", "threads", *placements], ["---"] * (2 + len(placements))]
    for first in matching(rows, placement=placements[0]):
        alike = matching(rows, method=first["method"], threads=first["threads"])
        lines.append([first["method"], first["threads"], *(describe(rows, row) for row in alike)])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    caption = (
        f"Seconds to within {rows[0]['tolerance']} of the optimum: the median, the range, and the "
        f"speed-up over one thread with {placements[0]} memory.\n\n"
    )
    return caption + "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def draw_method(times: Axes, gains: Axes, rows: list[Row], method: str) -> None:
    for placement in distinct(rows, "placement"):
        own = matching(rows, method=method, placement=placement)
        threads, seconds, least, most = (
            [number(row, key) for row in own]
            for key in ("threads", "seconds", "least_seconds", "most_seconds")
        )
        colour, marker = f"C{[*MARKERS].index(placement)}", MARKERS[placement]
        times.plot(threads, seconds, color=colour, marker=marker, label=placement)
        times.vlines(threads, least, most, color=colour, alpha=0.5)
        gains.plot(threads, [speedup(rows, row) for row in own], color=colour, marker=marker)
    missed = matching(rows, method=method, reached="0")
    times.set_title(method + ("\n(some runs fell short)" if missed else ""))


def plot(rows: list[Row], name: str) -> bytes:
    methods, counts = distinct(rows, "method"), distinct(rows, "threads")
    figure = Figure(figsize=(2.7 * len(methods) + 2, 6), layout="constrained")
    grid = figure.subplots(2, len(methods), sharex=True, sharey="row", squeeze=False)
    for times, gains, method in zip(*grid, methods, strict=True):
        draw_method(times, gains, rows, method)
        gains.set_xlim(0.9, 1.1 * int(counts[-1]))
        gains.set_xscale("log", base=2)
        gains.set_xticks([int(count) for count in counts], counts)
        gains.set_xlabel("threads")
    for axes in figure.axes:
        axes.grid(alpha=0.3)
    grid[0, 0].set(ylabel="seconds", yscale="log" if matching(rows, reached="1") else "linear")
    grid[1, 0].set(ylabel="speed-up", ylim=(0, None))
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside right center")
    figure.suptitle(f"{name}, to within {rows[0]['tolerance']} of the optimum", parse_math=False)
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=120)
    return image.getvalue()


def save(rows: list[Row], name: str, machine: str, folder: Path) -> None:
    sheet = io.StringIO()
    writer = csv.DictWriter(sheet, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    contents = {
        "scaling.csv": sheet.getvalue().encode(),
        "scaling.md": f"{table(rows)}\n\n```\n{machine}```\n".encode(),
        "scaling.png": plot(rows, name),
    }
    for file, content in contents.items():
        partial = folder / f"{file}.part"
        partial.write_bytes(content)
        partial.replace(folder / file)
