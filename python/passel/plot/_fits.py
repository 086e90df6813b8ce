"""One fit as it goes, and fits along a path of C."""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .._search import LogisticRegressionCV
from ._comparison import Place, Row, add_legend, column, draw_line, grouped, read

MOST_LEGEND_ENTRIES = 20


def _epochs(source: Any) -> Iterable[Row]:
    if isinstance(source, str | os.PathLike):
        return read(source)
    if hasattr(source, "fit") and not hasattr(source, "trace_"):
        raise ValueError("the estimator has no trace: fit it with trace=True")
    return list(getattr(source, "trace_", source))


def trace(source: Place | Iterable[Row] | Any) -> Figure:
    """The proven gap against time and against passes, with a line for each class.

    `source` is a file from `passel train --trace`, or an estimator fitted with `trace=True`.
    """
    classes = grouped(_epochs(source), "label")
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    for axes, key in zip(figure.subplots(1, 2, sharey=True), ("seconds", "passes"), strict=True):
        for index, (label, epochs) in enumerate(classes.items()):
            name = f"class {float(label):.15g}"
            draw_line(axes, column(epochs, key), column(epochs, "gap"), name, index)
        axes.set(xlabel=key, yscale="log")
        axes.grid(alpha=0.3)
    figure.axes[0].set_ylabel("proven relative gap")
    return add_legend(figure) if 1 < len(classes) <= MOST_LEGEND_ENTRIES else figure


def _draw_weights(axes: Axes, search: LogisticRegressionCV, weights: Any, most: int) -> None:
    """`weights` is by C, vector and feature."""
    largest = np.abs(weights).max(axis=0)
    names = getattr(search, "feature_names_in_", range(largest.shape[1]))
    for place in np.argsort(-largest, axis=None, kind="stable")[:most]:
        vector, feature = divmod(int(place), largest.shape[1])
        owner = f" ({search.classes_[vector]})" if len(largest) > 1 else ""
        axes.plot(search.Cs_, weights[:, vector, feature], label=f"{names[feature]}{owner}")
    # Filled in afterwards, since matplotlib skips a name that starts with "_".
    lines = list(axes.get_lines())[:MOST_LEGEND_ENTRIES]
    legend = axes.legend(lines, ["name"] * len(lines), fontsize="small")
    for text, line in zip(legend.get_texts(), lines, strict=True):
        text.set(text=line.get_label(), parse_math=False)


def regularization_path(search: LogisticRegressionCV, most_weights: int = 10) -> Figure:
    """The held-out score and the largest weights against C, at the chosen share of L1."""
    scores, weights, best_c = search._chosen_path()
    mean, spread = scores.mean(axis=0), scores.std(axis=0)
    figure = Figure(figsize=(10, 4), layout="constrained")
    left, right = figure.subplots(1, 2, sharex=True)
    left.plot(search.Cs_, mean, marker="o", markersize=4)
    left.fill_between(search.Cs_, mean - spread, mean + spread, alpha=0.2)
    _draw_weights(right, search, weights.mean(axis=0), most_weights)
    for axes, label in ((left, "held-out score"), (right, "weight")):
        axes.axvline(best_c, color="grey", linestyle="--", linewidth=1)
        axes.set(xscale="log", xlabel="C", ylabel=f"{label}, mean of the folds")
        axes.grid(alpha=0.3)
    return figure
