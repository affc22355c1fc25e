"""Curves with their bands, and a program's shares over time."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .canvas import (
    COLOURS,
    DASHES,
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

# Steps whose sizes lie within this factor are too close for a name each, and share one.
_CLOSE_STEPS = 2.2


def _draw_trace(axes: Axes, trace: Record, drawing: Record) -> list[float]:
    """Gives the heights that the axis must hold."""
    xs, values, lows, highs, is_figure = (np.array(column) for column in zip(*trace["points"], strict=True))
    look = look_of(trace, 32 if drawing.get("rings_figures") else 26)
    if "dash_names" in drawing or len(xs) > 100:
        look["marker"] = ""
    if drawing["y"]["scale"] != "linear":
        lows = np.maximum(lows, values.min() / 2)
    axes.plot(xs, values, linestyle=DASHES[trace["dash"] % len(DASHES)], ms=3 if len(xs) > 20 else 4.5, **look)
    axes.fill_between(xs, lows, highs, color=look["color"], alpha=0.16, lw=0)
    if drawing.get("rings_figures") and is_figure.any():
        axes.scatter(xs[is_figure], values[is_figure], s=81, facecolors="none", edgecolors=INK, zorder=3)
    return [*lows, *highs]


def _draw_bars(axes: Axes, traces: list[Record], name: str) -> list[float]:
    """Each x has a bar for each trace, side by side."""
    places = {x: index for index, x in enumerate(sorted({point[0] for trace in traces for point in trace["points"]}))}
    width = 0.8 / len(traces)
    for index, trace in enumerate(traces):
        look = look_of(trace)
        lefts = [places[point[0]] - 0.4 + index * width for point in trace["points"]]
        axes.bar(lefts, [point[1] for point in trace["points"]], width, align="edge", color=look["color"])
        axes.plot([], [], "s", color=look["color"], label=look["label"])
    name_ticks(axes.xaxis, [f"{x:g}" for x in places], 16)
    axes.set(xlabel=name, xlim=(-0.5, len(places) - 0.5))
    return [point[1] for trace in traces for point in trace["points"]]


def _mark_steps(axes: Axes, steps: list[tuple[float, str]]) -> None:
    named = 0.0
    for size, _ in sorted(steps):
        if size <= _CLOSE_STEPS * named:
            continue
        named = size
        causes = dict.fromkeys(cause for other, cause in sorted(steps) if named <= other <= _CLOSE_STEPS * named)
        # The curves rise to the right, which leaves the top left and the bottom right free.
        height, edge = (0.98, "top") if named < 2**17 else (0.02, "bottom")
        options: Record = {"xycoords": axes.get_xaxis_transform(), "rotation": 90, "ha": "right", "va": edge}
        write_at(axes, short(" or ".join(causes)), (named, height), **options)


def curves(drawing: Record) -> Figure:
    """A point is its x, its value, the ends of its interval, and whether it is a figure of the tables."""
    x_is_log, y_is_log = (drawing[axis]["scale"] in ("binary", "decimal") for axis in "xy")
    traces = [
        trace | {"points": shown}
        for trace in drawing["traces"]
        if (shown := [p for p in trace["points"] if (p[0] > 0 or not x_is_log) and (p[1] > 0 or not y_is_log)])
    ]
    names = [look["label"] for trace in traces if (look := look_of(trace, 32))["label"]] + drawing.get("dash_names", [])
    longest = max(map(len, names), default=0)
    columns = 3 if len(names) > 4 and longest <= 20 else 1 if len(names) == 3 and longest >= 24 else 2
    figure, axes = new_axes(3.6, math.ceil(len(names) / columns))
    marks, steps, limit = drawing.get("marks", []), drawing.get("steps", []), drawing.get("limit", 0)

    if drawing["x"]["scale"] == "bars":
        heights = _draw_bars(axes, traces, drawing["x"]["name"])
    else:
        heights = [height for trace in traces for height in _draw_trace(axes, trace, drawing)]
        xs = [point[0] for points in (marks, steps, *(trace["points"] for trace in traces)) for point in points]
        label_axis(axes.xaxis, drawing["x"], fitted(xs, x_is_log))
    low, high = fitted(heights + [limit] * (limit > 0), y_is_log)
    label_axis(axes.yaxis, drawing["y"], (low, high) if y_is_log else (min([0, *heights]), max(0, 1.06 * high) or 1))

    for x, _ in marks + steps:
        axes.axvline(x, color=MUTED, ls=":", lw=0.8)
    for x, name in marks:
        write_at(axes, name, (x, 1), xycoords=axes.get_xaxis_transform(), color=MUTED, ha="center", size=10)
    _mark_steps(axes, steps)
    if limit > 0:
        axes.axhline(limit, color=MUTED, ls="--", lw=0.8)
        write_at(axes, "theoretical limit", (0.01, limit), xycoords=axes.get_yaxis_transform(), color=MUTED, size=10)
    for index, name in enumerate(drawing.get("dash_names", [])):
        axes.plot([], [], color=INK, linestyle=DASHES[index % len(DASHES)], label=name)
    legend_below(axes, columns)
    return figure


def shares(drawing: Record) -> Figure:
    """Each row is a band from 0 to 100%, against time."""
    rows, height = drawing["rows"], 0.8
    figure, axes = new_axes(0.9 + 0.45 * len(rows))
    edges = np.concatenate([[0], np.cumsum(drawing["seconds"])])
    floors = range(len(rows) - 1, -1, -1)
    for floor, row in zip(floors, rows, strict=True):
        filled = floor + height * np.minimum(np.array(row["shares"], dtype=float), 1)
        axes.axhspan(floor, floor + height, color="#f0f0f0", lw=0)
        axes.stairs(filled, edges, baseline=floor, fill=True, color=COLOURS[row["is_bound"]], lw=0)
    label_axis(axes.xaxis, drawing["x"], (0, edges[-1]))
    axes.set_ylim(0, len(rows) - 1 + height)
    axes.set_yticks([floor + height / 2 for floor in floors], [row["label"] for row in rows])
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(visible=False)
    return figure
