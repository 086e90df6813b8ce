"""The table and the plot of the scaling benchmark."""

import csv
import io
import math
from pathlib import Path

from passel import plot

Row = dict[str, str]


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


def save(rows: list[Row], name: str, machine: str, folder: Path) -> None:
    sheet = io.StringIO()
    writer = csv.DictWriter(sheet, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    contents = {
        "scaling.csv": sheet.getvalue().encode(),
        "scaling.md": f"{table(rows)}\n\n```\n{machine}```\n".encode(),
    }
    for file, content in contents.items():
        partial = folder / f"{file}.part"
        partial.write_bytes(content)
        partial.replace(folder / file)
    plot.save(plot.placements(rows, name), folder / "scaling.png")
