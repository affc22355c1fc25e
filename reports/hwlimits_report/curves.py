"""Draws a place's curves, each with its 95% band."""

from collections.abc import Iterator

from matplotlib.axes import Axes

from .canvas import COLOURS, DASHES, MARKERS, MUTED, Picture, label_axis, legend_below, new_axes
from .charts import CHARTS, DRAWN_ELSEWHERE, Chart, chart_for
from .names import short
from .result import Place, Record


def draw_band(axes: Axes, chart: Chart, curve: Record, label: str, look: Record) -> bool:
    """False when the scales can show none of its points."""
    points = [
        point
        for point in curve["points"]
        if (chart.x_scale == "linear" or point["x"] > 0) and (chart.y_scale == "linear" or point["value"] > 0)
    ]
    xs, values = [point["x"] for point in points], [point["value"] for point in points]
    if chart.bars:
        axes.bar([f"{x:g}" for x in xs], values, color=look["color"])
        axes.grid(axis="x", visible=False)
        return bool(points)
    axes.plot(xs, values, lw=1.4, ms=3 if len(xs) > 20 else 4.5, label=label, **look)
    floor = min(values, default=0) / 2 if chart.y_scale == "log" else -float("inf")
    lows = [max(floor, point["low"]) for point in points]
    highs = [point["high"] for point in points]
    axes.fill_between(xs, lows, highs, color=look["color"], alpha=0.16, lw=0)
    return bool(points)


def finish_axes(axes: Axes, chart: Chart, curve: Record) -> None:
    if chart.y_scale == "linear":
        axes.set_ylim(min(0, axes.dataLim.y0), axes.get_ylim()[1] * 1.06)
    if chart.bars:
        axes.set_xlabel(chart.x_name)
    else:
        label_axis(axes, "x", chart.x_name, curve["x_unit"], chart.x_scale, binary=curve["id"] != "gpu.graph")
    label_axis(axes, "y", chart.y_name, curve["unit"], chart.y_scale)


def _mark_steps(axes: Axes, steps: list[Record]) -> None:
    """Steps too close for a name each share one."""
    named = 0.0
    for step in steps:
        axes.axvline(step["size"], color=MUTED, lw=0.8, ls=":")
        if step["size"] > 2.2 * named:
            named = step["size"]
            cause = " or ".join(
                dict.fromkeys(other["cause"] for other in steps if named <= other["size"] <= 2.2 * named)
            )
            # The curves rise to the right, which leaves the top left and the bottom right free.
            height, edge = (0.98, "top") if named < 2**17 else (0.02, "bottom")
            where = axes.get_xaxis_transform()
            axes.text(
                named,
                height,
                short(cause.replace("_", " ")),
                transform=where,
                rotation=90,
                ha="right",
                va=edge,
                size=8.5,
            )


def _draw(place: Place, chart: Chart) -> Picture | None:
    curves = [place.curves[key] for key in chart.curves if key in place.curves]
    if not curves or (chart.needs_first and next(iter(chart.curves)) not in place.curves):
        return None
    figure, axes = new_axes(3.5 if len(curves) == 1 else 4.1)
    axes.set(xscale=chart.x_scale, yscale=chart.y_scale)
    looks = [
        {"color": COLOURS[index], "marker": MARKERS[index], "linestyle": dash} for index, dash in enumerate(DASHES)
    ]
    if not sum(
        draw_band(axes, chart, curve, chart.curves[curve["id"]], look)
        for curve, look in zip(curves, looks, strict=False)
    ):
        return None
    for label, key in chart.marks.items():
        if (mark := place.metrics.get(key, {}).get("value", 0)) > 0:
            axes.axvline(mark, color=MUTED, lw=0.8, ls=":")
            axes.text(mark, 1.01, label, transform=axes.get_xaxis_transform(), ha="center", color=MUTED)
    if chart.steps:
        _mark_steps(axes, place.steps)
    if limit := place.metrics.get(chart.limit_of, {}).get("limit"):
        axes.axhline(limit, color=MUTED, lw=0.8, ls="--")
        axes.text(0.01, limit, "theoretical limit", transform=axes.get_yaxis_transform(), va="bottom", color=MUTED)
    finish_axes(axes, chart, curves[0])
    if len(chart.curves) > 1:
        legend_below(axes, 2 if len(curves) != 3 or max(map(len, chart.curves.values())) < 24 else 1)
    return Picture(chart.title, chart.caption, figure)


def curve_pictures(place: Place) -> Iterator[Picture]:
    """A curve that no chart names gets one of its own, so a new benchmark needs no entry."""
    known = {key for chart in CHARTS for key in chart.curves}
    others = [
        chart_for(curve)
        for key, curve in place.curves.items()
        if key not in known and not key.startswith(DRAWN_ELSEWHERE)
    ]
    return filter(None, (_draw(place, chart) for chart in (*CHARTS, *others)))
