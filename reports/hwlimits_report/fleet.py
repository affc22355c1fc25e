"""A cluster's figures: how each metric spreads over the nodes, and the links as a heat map."""

import math
from collections.abc import Iterator

import numpy as np
from matplotlib import colormaps
from matplotlib.ticker import FuncFormatter

from .canvas import COLOURS, INK, MUTED, Picture, label_axis, legend_below, new_axes
from .names import natural_key, short
from .page import Page
from .result import HOST, Record
from .units import scale_for

_ROWS = 14
_MOST_CELLS = 125
_MOST_DETAILS = 8


def _name(metric: Record) -> str:
    return str(metric["id"] if metric["on"] == HOST else f"{metric['id']} {metric['on']}")


def _slow_nodes(fleet: Record, metric: Record) -> set[str]:
    return {
        node["name"]
        for node in fleet["nodes"]
        if any((slow["id"], slow["on"]) == (metric["id"], metric["on"]) for slow in node["slow"])
    }


def _in_order(metric: Record) -> tuple[list[str], np.ndarray]:
    pairs = sorted(metric["values"], key=lambda pair: natural_key(pair[0]))
    return [name for name, _ in pairs], np.array([value for _, value in pairs], dtype=float)


def _strips(fleet: Record, metrics: list[Record], title: str) -> Picture:
    """One row of dots for each metric, as the share by which a node is better or worse than typical."""
    figure, axes = new_axes(1.5 + 0.3 * len(metrics))
    reach = 0.12
    for row, metric in enumerate(metrics):
        names, values = _in_order(metric)
        gains = np.clip((values / metric["typical"] - 1) * (-1 if metric["better"] == "lower" else 1), -1, 1)
        blamed = _slow_nodes(fleet, metric)
        slow = np.array([name in blamed for name in names])
        heights = row + 0.6 * (np.arange(len(names)) * 0.618 % 1 - 0.5)
        size = 14 if len(names) < 50 else 3
        axes.scatter(gains[~slow], heights[~slow], s=size, color=COLOURS[0], alpha=0.5, lw=0, rasterized=True)
        axes.scatter(gains[slow], heights[slow], s=24, color=COLOURS[1], marker="x", label=None if row else "At fault")
        limit = -min(metric["threshold"], 1)
        axes.plot([limit, limit], [row - 0.4, row + 0.4], color=INK, lw=1, label=None if row else "Threshold")
        reach = max(reach, -limit, float(np.abs(gains).max()))
    axes.set(xlim=(-1.1 * reach, 1.1 * reach), ylim=(len(metrics) - 0.5, -0.5), xlabel="Worse or better than typical")
    axes.set_yticks(range(len(metrics)), [short(_name(metric), 32) for metric in metrics], size=8.5)
    axes.locator_params(axis="x", nbins=5)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:+.0%}" if abs(value) > 1e-9 else "0"))
    axes.grid(axis="y", visible=False)
    legend_below(axes, 2)
    return Picture(title, "Each dot is a node. One beyond 100% is drawn at 100%.", figure)


def _along_nodes(fleet: Record, metric: Record) -> Picture:
    names, values = _in_order(metric)
    blamed = _slow_nodes(fleet, metric)
    slow = [index for index, name in enumerate(names) if name in blamed]
    figure, axes = new_axes(3.3)
    axes.scatter(range(len(names)), values, s=14 if len(names) < 50 else 4, color=COLOURS[0], lw=0, rasterized=True)
    axes.scatter(slow, values[slow], s=30, color=COLOURS[1], marker="x")
    sign = 1 if metric["better"] == "lower" else -1
    axes.axhline(metric["typical"] * (1 + sign * metric["threshold"]), color=MUTED, lw=0.8, ls="--")
    ticks = range(0, len(names), math.ceil(len(names) / 8))
    axes.set_xticks(ticks, [short(names[index], 16) for index in ticks], rotation=45, ha="right", size=8.5)
    axes.set_xlabel("Node")
    label_axis(axes, "y", metric["label"], metric["unit"], "linear")
    listed = ", ".join(names[index] for index in slow[:12]) + (f" and {len(slow) - 12} more" if len(slow) > 12 else "")
    return Picture(f"{_name(metric)} by node", f"Past the dashed threshold and at fault: {listed}.", figure)


def spread_pictures(fleet: Record, group: int) -> Iterator[Picture]:
    metrics = [metric for metric in fleet["metrics"] if metric["group"] == group]
    faulty = sorted(metrics, key=lambda metric: -len(_slow_nodes(fleet, metric)))[:_MOST_DETAILS]
    yield from (_along_nodes(fleet, metric) for metric in faulty if _slow_nodes(fleet, metric))
    pages = math.ceil(len(metrics) / _ROWS)
    for page in range(pages):
        part = metrics[page * len(metrics) // pages : (page + 1) * len(metrics) // pages]
        yield _strips(fleet, part, "Spread across the nodes" + (f", {page + 1} of {pages}" if pages > 1 else ""))


def link_map(fleet: Record, metric: Record) -> Picture:
    """With more nodes than cells, a cell shows its worst link: an average would hide the one that matters."""
    names = fleet["link_figures"]["nodes"]
    per_cell = math.ceil(len(names) / _MOST_CELLS)
    cells = math.ceil(len(names) / per_cell)
    values = np.array(metric["values"], dtype=float)
    factor, symbol = scale_for(float(np.median(values)), metric["unit"])
    values /= factor
    lower_is_better = metric["better"] == "lower"
    worst = np.fmax if lower_is_better else np.fmin
    grid = np.full((cells, cells), np.nan)
    worst.at(grid, (np.array(metric["from"]) // per_cell, np.array(metric["to"]) // per_cell), values)
    if metric["is_round_trip"]:
        grid = worst(grid, grid.T)

    figure, axes = new_axes(4.9)
    typical = float(np.median(values))
    if lower_is_better:
        low, high = 0.9, min(3, max(1.25, values.max() / typical))
    else:
        low, high = min(0.8, values.min() / typical), 1.1
    colours = colormaps["cividis_r" if lower_is_better else "cividis"].with_extremes(bad="white")
    image = axes.imshow(grid, cmap=colours, vmin=low * typical, vmax=high * typical, interpolation="none")
    beyond = "max" if values.max() > high * typical else "neither"
    figure.colorbar(image, label=f"{short(metric['label'])} ({symbol})", shrink=0.8, extend=beyond)
    position = {name: index // per_cell for index, name in enumerate(names)}
    ends = [
        [position[name] for name in link["nodes"]] for link in fleet["links"] if set(link["nodes"]) <= set(position)
    ]
    ends += [pair[::-1] for pair in ends]
    axes.scatter([x for x, _ in ends], [y for _, y in ends], s=90, facecolors="none", edgecolors=COLOURS[1], lw=1.5)
    ticks = range(0, cells, math.ceil(cells / 12))
    for axis, title in ((axes.xaxis, "To"), (axes.yaxis, "From")):
        axis.set_ticks(ticks, [short(names[cell * per_cell], 16) for cell in ticks], size=8.5)
        axis.set_label_text(title)
    axes.tick_params(axis="x", rotation=90)
    axes.grid(visible=False)
    caption = "Dark is slow, and white was not measured. A bad node is a stripe; bad links are ringed."
    if per_cell > 1:
        caption += f" Each cell shows the worst link between {per_cell} nodes and {per_cell} others."
    return Picture(f"{metric['label']}, by pair", caption, figure)


def fleet_page(fleet: Record, title: str) -> Page:
    spreads = [list(spread_pictures(fleet, index)) for index in range(len(fleet["groups"]))]
    link_maps = [link_map(fleet, metric) for metric in fleet["link_figures"]["metrics"]]
    missing = [f"Missing: {fleet['missing_hostlist']}"] if fleet["missing"] else []
    doubts = [
        ": ".join(filter(None, ["Not judged", doubt["hostlist"], doubt["reason"]])) for doubt in fleet["not_judged"]
    ]
    context = {
        "title": title or "Cluster acceptance",
        "fleet": fleet,
        "faults": fleet["faults"],
        "remarks": [*missing, *doubts, *fleet["notes"]],
        "spreads": spreads,
        "link_maps": link_maps,
    }
    return Page("fleet.html", "fleet.md", context, link_maps + [picture for group in spreads for picture in group])
