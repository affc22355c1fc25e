"""A metric over pairs of places, a cluster's links by pair, and its GPUs by node."""

import math
from typing import Any

import numpy as np
from matplotlib.axis import Axis
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from .canvas import INK, Record, label_axis, name_ticks, natural_key, new_axes, scale_for, short

# More lines between switches than this would hide the map.
_MOST_BORDERS = 40
# From sound to slow. It darkens throughout, so it also reads in grey.
_CALM, _SLOW = "#d5e3ef", ("#f0b67f", "#b33a0e", "#5c1500")


def _name_rows(axis: Axis, drawing: Record, per_row: int, most: int, **options: Any) -> None:
    """Names the nodes at fault in their colour, and then as many others as have room."""
    names = drawing["nodes"]
    rows = math.ceil(len(names) / per_row)
    room = math.ceil(rows / most)
    labels: dict[int, str] = {}
    for node in sorted(drawing.get("at_fault", [])):
        if all(abs(node // per_row - row) >= room for row in labels):
            labels[node // per_row] = names[node]
    faulty = set(labels)
    for row in range(0, rows, 2 * room if room > 1 else 1):
        if all(abs(row - other) >= room for other in faulty):
            labels[row] = names[row * per_row]
    axis.set_ticks(sorted(labels), [short(labels[row], 16) for row in sorted(labels)], **options)
    axis.grid(visible=False)
    for row, label in zip(sorted(labels), axis.get_ticklabels(), strict=True):
        if row in faulty:
            label.set(color=_SLOW[1], weight="bold")


def matrix(drawing: Record) -> Figure:
    values = {(source, target): value for source, target, value in drawing["cells"]}
    if drawing["is_round_trip"]:
        values = {(target, source): value for (source, target), value in values.items()} | values
    rows, columns = (sorted({pair[end] for pair in values}, key=natural_key) for end in (0, 1))
    grid = [[values.get((row, column), math.nan) for column in columns] for row in rows]
    # The colours start from zero, so that equal figures look equal.
    most = max(0, *values.values()) or 1
    figure, axes = new_axes(4.4 if len(rows) > 4 else 3.2)
    image = axes.imshow(grid, cmap="cividis", vmin=0, vmax=most, interpolation="none")
    label_axis(figure.colorbar(image).ax.yaxis, drawing["bar"], (0, most))
    name_ticks(axes.xaxis, [short(name, 18) for name in columns], 16, rotation=90 if len(columns) > 4 else 0)
    name_ticks(axes.yaxis, [short(name, 18) for name in rows], 16)
    axes.set(xlabel="To", ylabel="From")
    factor, _ = scale_for(most, drawing["bar"]["unit"])
    for (row, column), value in values.items() if len(columns) <= 8 else ():
        look: Record = {"color": "black" if value > 0.55 * most else "white", "ha": "center", "va": "center"}
        axes.text(columns.index(column), rows.index(row), f"{value / factor:.3g}", size=8.5, **look)
    return figure


def link_map(drawing: Record) -> Figure:
    """A cell shows the worst link between `per_cell` nodes and as many others."""
    names, per_cell, is_cost = drawing["nodes"], drawing["per_cell"], drawing["lower_is_better"]
    values = np.array(drawing["values"], dtype=float)
    worst = np.fmax if is_cost else np.fmin
    grid = np.full([math.ceil(len(names) / per_cell)] * 2, np.nan)
    worst.at(grid, (np.array(drawing["sources"]) // per_cell, np.array(drawing["targets"]) // per_cell), values)
    if drawing["is_round_trip"]:
        grid = worst(grid, grid.T)

    typical = float(np.median(values)) or 1
    low = min((0.9 if is_cost else 0.8) * typical, values.min())
    high = min(3 * typical, max(1.25 * typical, values.max())) if is_cost else max(1.1 * typical, values.max())
    figure, axes = new_axes(4.9)
    # The scatter of sound links stays calm.
    start, end = ((1.1 if is_cost else 0.95) * typical - low) / (high - low), float(is_cost)
    stops = [(1 - end, _CALM), *zip(np.linspace(start, end, 4), (_CALM, *_SLOW), strict=True)]
    colours = LinearSegmentedColormap.from_list("links", sorted(stops)).with_extremes(bad="white")
    image = axes.imshow(grid, cmap=colours, vmin=low, vmax=high, interpolation="none")
    bar = figure.colorbar(image, shrink=0.8, extend="max" if values.max() > high else "neither")
    label_axis(bar.ax.yaxis, drawing["bar"], (low, high))

    ends = np.array(drawing["ringed"], dtype=int).reshape(-1, 2) // per_cell
    xs, ys = np.vstack([ends, ends[:, ::-1]]).T
    axes.scatter(xs, ys, s=90, facecolors="none", edgecolors=INK, lw=1.5)
    for axis, turn in ((axes.xaxis, 90), (axes.yaxis, 0)):
        _name_rows(axis, drawing, per_cell, 20, size=8.5, rotation=turn)
    axes.set(xlabel="To", ylabel="From")
    borders = drawing["switch_ends"][:-1]
    for end in borders if len(borders) <= _MOST_BORDERS else ():
        axes.axhline(end / per_cell - 0.5, color=INK, lw=0.7)
        axes.axvline(end / per_cell - 0.5, color=INK, lw=0.7)
    return figure


def card_grid(drawing: Record) -> Figure:
    """A row shows the worst of `per_row` nodes. A loss and a mark each begin with their node's number and card."""
    names, per_row = drawing["nodes"], drawing["per_row"]
    cards = sorted({card for _, card, _ in drawing["losses"]}, key=natural_key)
    losses = np.full((len(names), len(cards)), np.nan)
    for node, card, loss in drawing["losses"]:
        losses[node, cards.index(card)] = loss
    # np.max keeps a gap, so that a lost card shows among its neighbours.
    grid = np.array([losses[start : start + per_row].max(axis=0) for start in range(0, len(names), per_row)])
    figure, axes = new_axes(min(7.5, 1.6 + 0.16 * len(grid)))
    colours = LinearSegmentedColormap.from_list("cards", (_CALM, *_SLOW)).with_extremes(bad="white")
    image = axes.imshow(grid, cmap=colours, vmin=0, vmax=0.5, aspect="auto", interpolation="none")
    figure.colorbar(image, label="Loss in its worst figure", shrink=0.8, extend="max", format=PercentFormatter(1, 0))
    for state, marker in (("fault", "X"), ("suspect", "o")):
        cells = [(cards.index(card), node // per_row) for node, card, its in drawing["marks"] if its == state]
        xs, ys = np.array(cells).reshape(-1, 2).T
        size = 45 if len(set(cells)) <= 40 else 10
        axes.scatter(xs, ys, s=size, marker=marker, color=INK, edgecolors="white", lw=size / 45)
    _name_rows(axes.yaxis, drawing, per_row, 42, size=8)
    name_ticks(axes.xaxis, [short(card, 12) for card in cards], len(cards), rotation=90 if len(cards) > 4 else 0)
    axes.set_xlabel("Card")
    for column in range(1, len(cards)):
        axes.axvline(column - 0.5, color="white", lw=1)
    return figure
