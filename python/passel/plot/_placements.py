"""Time against threads under each placement of memory."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ._comparison import Row, add_legend, column, draw_line, grouped, set_thread_axis


def _draw_method(times: Axes, gains: Axes, rows: list[Row]) -> None:
    serial = column(grouped(rows, "threads")["1"], "seconds")[0]
    for index, (placement, own) in enumerate(grouped(rows, "placement").items()):
        threads, seconds = column(own, "threads"), column(own, "seconds")
        least, most = column(own, "least_seconds"), column(own, "most_seconds")
        draw_line(times, threads, seconds, placement, index)
        times.vlines(threads, least, most, color=f"C{index}", alpha=0.5)
        draw_line(gains, threads, [serial / time for time in seconds], placement, index)


def placements(rows: Sequence[Row], name: str) -> Figure:
    """From the rows of the scaling.csv that `make scaling` writes, with a column for each method.

    Speed-ups are over one thread in the first placement, so that placements compare.
    """
    methods = grouped(rows, "method")
    figure = Figure(figsize=(2.7 * len(methods) + 1, 6), layout="constrained")
    grid = figure.subplots(2, len(methods), sharex=True, sharey="row", squeeze=False)
    for times, gains, (method, own) in zip(*grid, methods.items(), strict=True):
        _draw_method(times, gains, own)
        missed = "0" in grouped(own, "reached")
        times.set_title(method + ("\n(some runs fell short)" if missed else ""))
        set_thread_axis(gains, rows)
    for axes in figure.axes:
        axes.grid(alpha=0.3)
    grid[0, 0].set(ylabel="seconds", yscale="log" if "1" in grouped(rows, "reached") else "linear")
    grid[1, 0].set(ylabel="speed-up", ylim=(0, None))
    figure.suptitle(f"{name}, to within {rows[0]['tolerance']} of the optimum", parse_math=False)
    return add_legend(figure)
