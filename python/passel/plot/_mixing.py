"""Mixing designs, and what training spends under them."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from .._design import Design, load_design
from ._comparison import Place

Curves = Mapping[str, tuple[Sequence[float], Sequence[float]]]
MOST_NUMBERED_NODES = 64


def design(source: Design | Place) -> Figure:
    """The nodes on a circle, and each link as dark and wide as it is often drawn."""
    mixing = source if isinstance(source, Design) else load_design(source)
    chances: dict[tuple[int, int], float] = defaultdict(float)
    for candidate in mixing.candidates:
        for u, v, _ in candidate["links"]:
            chances[u, v] += candidate["probability"]
    angles = np.arange(mixing.nodes) * 2 * np.pi / mixing.nodes
    places = np.column_stack([np.sin(angles), np.cos(angles)])
    figure = Figure(figsize=(6.4, 5.4), layout="constrained")
    axes = figure.add_subplot(aspect="equal", xlim=(-1.15, 1.15), ylim=(-1.15, 1.15))
    often = np.array(list(chances.values()))
    segments = [places[list(link)] for link in chances]
    links = LineCollection(segments, array=often, cmap="viridis_r", linewidths=0.5 + 3 * often)
    links.set_clim(0, 1)
    axes.add_collection(links)
    numbered = mixing.nodes <= MOST_NUMBERED_NODES
    size = 260 if numbered else 12
    axes.scatter(places[:, 0], places[:, 1], s=size, color="white", edgecolor="black", zorder=3)
    for node, (x, y) in enumerate(places if numbered else []):
        axes.text(x, y, str(node), ha="center", va="center", fontsize=8)
    axes.set_axis_off()
    axes.set_title(f"{mixing.strategy}: rho {mixing.rho:.4g}, a round costs {mixing.cost:.4g}")
    figure.colorbar(links, label="share of the rounds that use the link", shrink=0.7)
    return figure


def mixing_costs(panels: Sequence[tuple[str, float, Curves]], across: int) -> Figure:
    """Excess objective against the cost of mixing so far.

    A panel is a title, the excess to reach, and each design's costs and excesses. A design whose
    name ends with a star is dashed, in the colour of the one without.
    """
    down = math.ceil(len(panels) / across)
    figure = Figure(figsize=(3.1 * across, 2.4 * down + 0.6), layout="constrained")
    for position, (title, target, curves) in enumerate(panels, 1):
        axes = figure.add_subplot(down, across, position, xscale="log", yscale="log")
        strategies = list(dict.fromkeys(name.rstrip("*") for name in curves))
        for name, (cost, excess) in curves.items():
            colour = f"C{strategies.index(name.rstrip('*'))}"
            style = "--" if name.endswith("*") else "-"
            axes.plot(cost, excess, style, color=colour, label=name, linewidth=1.2)
        axes.axhline(target, color="grey", linewidth=0.6)
        axes.set_title(title, fontsize=9, parse_math=False)
        axes.tick_params(which="both", labelsize=8)
    figure.supxlabel("Cost of mixing so far")
    figure.supylabel("Objective over the optimum, less 1")
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=2 * across)
    return figure
