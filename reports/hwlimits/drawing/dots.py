"""Charts with a dot for each machine: latency ladders, ratios, and how a fleet's figures spread."""

import math

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from .canvas import (
    COLOURS,
    INK,
    MUTED,
    Record,
    fitted,
    label_axis,
    legend_below,
    look_of,
    name_ticks,
    new_axes,
    short,
    write_at,
)


def dots(drawing: Record) -> Figure:
    """Each row has a dot and its interval for each machine, on a log scale. A lone machine's dots have their text."""
    rows = drawing["rows"]
    looks: dict[int, Record] = {}
    for dot in sorted((dot for row in rows for dot in row["dots"]), key=lambda dot: dot["colour"]):
        looks[dot["colour"]] = look_of(dot) | {"linewidth": 1, "markersize": 7 if dot.get("is_odd") else 5.5}
    named = sum(look["label"] is not None for look in looks.values())
    figure, axes = new_axes(1.2 + len(rows) * (0.27 + 0.03 * len(looks)), math.ceil(named / 2))
    ends = [0.48 * drawing["centre"], 2.1 * drawing["centre"]] if "centre" in drawing else []
    for index, row in enumerate(rows):
        if index % 2 and named:
            axes.axhspan(index - 0.5, index + 0.5, color=INK, alpha=0.05, lw=0)
        for dot in row["dots"]:
            low, value, high = dot["at"]
            xs = [max(low, value / 3), value, min(high, value * 3)]
            height = index + 0.7 * ((list(looks).index(dot["colour"]) + 0.5) / len(looks) - 0.5)
            axes.plot(xs, [height] * 3, markevery=[1], **(looks[dot["colour"]] | {"label": None}))
            ends += xs
            if "text" in dot:
                write_at(axes, dot["text"], (xs[2], height), (7, 0), va="center", size=9)
    left, right = fitted(ends, is_log=True)
    if axes.texts:
        left, right = left / 2, right * max(4, (right / left) ** 0.25)
    if "centre" in drawing:
        axes.axvline(drawing["centre"], color=MUTED, lw=1)
    for look in looks.values():
        axes.plot([], [], linestyle="", **look)
    label_axis(axes.xaxis, drawing["x"], (left, right))
    name_ticks(axes.yaxis, [short(row["name"], 32) for row in rows], len(rows))
    axes.set_ylim(len(rows) - 0.5, -0.5)
    legend_below(axes)
    return figure


def strips(drawing: Record) -> Figure:
    """Each row has the shares by which a metric's nodes are better or worse than typical."""
    rows = drawing["rows"]
    figure, axes = new_axes(1.5 + 0.3 * len(rows))
    reach = 0.12
    for index, row in enumerate(rows):
        few = len(row.get("sound", [])) < 50
        looks: dict[str, Record] = {
            "sound": {"s": 14 if few else 3, "color": COLOURS[0], "alpha": 0.5, "lw": 0, "rasterized": True},
            "fault": {"s": 24, "color": COLOURS[1], "marker": "x", "label": None if index else "At fault"},
            "suspect": {"s": 24, "color": COLOURS[4], "label": None if index else "Suspect"},
        }
        for state, look in looks.items():
            gains = np.clip(row.get(state, []), -1, 1)
            # Steps of the golden ratio spread the dots evenly over their row.
            axes.scatter(gains, index + 0.6 * ((0.5 + np.arange(len(gains)) * 0.618) % 1 - 0.5), **look)
            reach = max(reach, float(np.abs(gains).max(initial=0)))
        limit = min(row["threshold"], 1)
        axes.plot([-limit] * 2, [index - 0.4, index + 0.4], color=INK, lw=1, label=None if index else "Threshold")
        reach = max(reach, limit)
    axes.set(xlim=(-1.1 * reach, 1.1 * reach), ylim=(len(rows) - 0.5, -0.5), xlabel="Worse or better than typical")
    name_ticks(axes.yaxis, [short(row["name"], 32) for row in rows], len(rows), size=8.5)
    axes.locator_params(axis="x", nbins=5)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:+.0%}" if abs(value) > 1e-9 else "0"))
    legend_below(axes, 3)
    return figure


def along_nodes(drawing: Record) -> Figure:
    """A point is its node's place among the names, its value, and whether it is at fault."""
    ranks, values, at_fault = (np.array(column) for column in zip(*drawing["points"], strict=True))
    figure, axes = new_axes(3.3)
    axes.scatter(ranks, values, s=14 if len(ranks) < 50 else 4, color=COLOURS[0], lw=0, rasterized=True)
    axes.scatter(ranks[at_fault], values[at_fault], s=30, color=COLOURS[1], marker="x")
    axes.axhline(drawing["threshold"], color=MUTED, lw=0.8, ls="--")
    name_ticks(axes.xaxis, [short(name, 16) for name in drawing["nodes"]], 8, rotation=45, ha="right", size=8.5)
    axes.set_xlabel("Node")
    label_axis(axes.yaxis, drawing["y"], axes.get_ylim())
    return figure
