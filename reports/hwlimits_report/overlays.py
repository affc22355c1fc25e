"""Several machines in one figure. Each keeps its colour and marker throughout a report."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .canvas import COLOURS, DASHES, MARKERS, MUTED, Picture, label_axis, legend_below, new_axes
from .charts import CHARTS, DRAWN_ELSEWHERE, Chart, chart_for
from .curves import draw_band, finish_axes
from .kernels import draw_kernels, plottable, widened
from .names import short
from .result import HOST, Machine, Place, Record
from .units import PLAIN

_CURVES = {
    "memory.latency": "Memory latency by working set",
    "memory.bandwidth": "Read bandwidth by working set, one core",
    "ram.scaling.triad": "RAM triad by threads",
    "gpu.h2d.pinned": "Copies to the GPU, pinned",
    "gpu.d2h.pinned": "Copies from the GPU, pinned",
    "gpu.h2d.pageable": "Copies to the GPU, pageable",
    "gpu.latency": "GPU latency by working set",
    "mpi.latency": "MPI time by message size",
    "mpi.bandwidth": "MPI bandwidth by message size",
}


@dataclass(frozen=True)
class Series:
    """One place of one machine."""

    index: int
    machine: str
    place: Place

    def label(self, with_kind: bool = False) -> str:
        if self.place.is_cpu_device:
            return f"{short(self.machine, 18)}, OpenCL on CPU"
        return (
            short(self.machine, 20) + (", CPU" if self.place.name == HOST else ", GPU")
            if with_kind
            else short(self.machine)
        )

    @property
    def look(self) -> Record:
        return {"color": COLOURS[self.index], "marker": MARKERS[self.index]}


def series_of(machines: list[Machine], kernels: list[Record]) -> list[Series]:
    """Each machine's host and first device, and any other device that has a kernel on it."""
    found = []
    for index, machine in enumerate(machines):
        host, *others = machine.places
        devices = [place for place in others if place.is_device]
        used = {kernel["on"] for kernel in kernels if kernel["machine"] == index}
        chosen = [host, *(place for place in devices if place is devices[0] or place.name in used)]
        found += [Series(index, machine.name, place) for place in chosen]
    return found


def _new_axes(entries: int, height: float = 3.6) -> tuple[Figure, Axes]:
    return new_axes(height + 0.2 * math.ceil(entries / 2))


def _roofline(title: str, lines: list[tuple[Series, Record, Record]], kernels: list[Record]) -> Picture:
    """Each line is a place with its peak and its memory's slope."""
    figure, axes = _new_axes(len(lines) + 2 * bool(kernels), 4.0)
    corners = [(peak, slope) for _, peak, slope in lines]
    ridges = [peak["value"] / slope["value"] for peak, slope in corners]
    peaks = [peak["value"] for peak, _ in corners]
    left, right = widened((min(ridges) / 30, max(ridges) * 30), [kernel["intensity"] for kernel in kernels])
    lowest = min(left * slope["value"] for _, slope in corners)
    axes.set(xscale="log", yscale="log", xlim=(left, right))
    axes.set_ylim(widened((lowest, max(peaks) * 2), [kernel["rate"] for kernel in kernels]))
    mixed = len({series.place.name == HOST for series, _, _ in lines}) > 1
    for (series, peak, slope), ridge in zip(lines, ridges, strict=True):
        xs = [left, ridge, right]
        value, low, high = ([min(peak[end], x * slope[end]) for x in xs] for end in ("value", "low", "high"))
        dash = "--" if mixed and series.place.name != HOST else "-"
        label = series.label(mixed)
        axes.plot(xs, value, lw=1.6, ms=6, markevery=[1], ls=dash, label=label, **series.look)
        axes.fill_between(xs, low, high, color=series.look["color"], alpha=0.16, lw=0)
    draw_kernels(axes, kernels)
    label_axis(axes, "x", "Arithmetic intensity (FLOP/B)", PLAIN, "log")
    label_axis(axes, "y", "Attainable rate", corners[0][0]["unit"], "log")
    legend_below(axes, 2)
    return Picture(
        title, "The slope is main memory's bandwidth, the roof the peak rate, and the marker their ridge point.", figure
    )


def rooflines(all_series: list[Series], kernels: list[Record]) -> Iterator[Picture]:
    """CPUs and GPUs share a figure while it stays readable."""
    for name in dict.fromkeys(["FP64", "FP32", *(kernel["precision"] for kernel in kernels)]):
        chosen = [
            (series, peak, slope)
            for series in all_series
            if (peak := series.place.roof(name)) and (slope := series.place.memory)
        ]
        parts = {"": chosen}
        if len(chosen) > 6:
            parts = {
                kind: [line for line in chosen if (line[0].place.name == HOST) == (kind == "CPU ")]
                for kind in ("CPU ", "GPU ")
            }
        for kind, part in parts.items():
            here = {(series.index, series.place.name, name) for series, _, _ in part}
            points = [
                kernel
                for kernel in plottable(kernels)
                if (kernel["machine"], kernel["on"], kernel["precision"]) in here
            ]
            if part:
                yield _roofline(f"{kind}{name} rooflines", part, points)


def _dot_rows(rows: dict[str, list[tuple[Series, float, float, float]]]) -> tuple[Figure, Axes]:
    """A row for each figure, with each machine's value and interval on a line of its own."""
    indices = sorted({dot[0].index for dots in rows.values() for dot in dots})
    figure, axes = _new_axes(len(indices), 1.2 + len(rows) * (0.24 + 0.03 * len(indices)))
    labelled = set()
    for row, dots in enumerate(rows.values()):
        if row % 2:
            axes.axhspan(row - 0.5, row + 0.5, color="#f3f3f3", lw=0, zorder=0)
        for series, value, low, high in dots:
            height = row + 0.7 * ((indices.index(series.index) + 0.5) / len(indices) - 0.5)
            axes.plot([max(low, value / 3), min(high, value * 3)], [height] * 2, color=series.look["color"], lw=1)
            axes.plot(value, height, ls="", ms=5, **series.look)
    for series in sorted((dot[0] for dots in rows.values() for dot in dots), key=lambda series: series.index):
        if series.index not in labelled:
            labelled.add(series.index)
            axes.plot([], [], ls="", label=series.label(), **series.look)
    axes.set(xscale="log", ylim=(len(rows) - 0.5, -0.5))
    axes.set_yticks(range(len(rows)), [short(name, 30) for name in rows], size=9)
    axes.grid(axis="y", visible=False)
    return figure, axes


def ladders(all_series: list[Series]) -> Iterator[Picture]:
    for title, on_host in (("Latency ladders", True), ("GPU latency ladders", False)):
        rows: dict[str, list[tuple[Series, float, float, float]]] = {}
        chosen = [series for series in all_series if (series.place.name == HOST) == on_host]
        rungs = [(series, metric) for series in chosen for metric in series.place.rungs]
        for series, metric in rungs:
            rows.setdefault(metric["rung"], []).append((series, metric["value"], metric["low"], metric["high"]))
        if len(rows) > 1:
            figure, axes = _dot_rows(dict(sorted(rows.items(), key=lambda row: min(dot[1] for dot in row[1]))))
            label_axis(axes, "x", "Latency", rungs[0][1]["unit"], "log")
            legend_below(axes, 2)
            yield Picture(title, "Left is quicker. Lines are 95% intervals within a run.", figure)


def gains(comparison: Record, machines: list[Machine]) -> Iterator[Picture]:
    rows: dict[str, list[tuple[Series, float, float, float]]] = {}
    for metric in comparison["metrics"]:
        if not metric["is_headline"] or metric["on"] not in (HOST, "gpu:0") or metric["better"] == "neither":
            continue
        for index, cell in enumerate(metric["values"]):
            if cell and cell.get("verdict", "not comparable") != "not comparable":
                value, *ends = (
                    cell[key] ** (-1 if metric["better"] == "lower" else 1)
                    for key in ("ratio", "ratio_low", "ratio_high")
                )
                series = Series(index, machines[index].name, machines[index].places[0])
                rows.setdefault(metric["title"], []).append((series, value, min(ends), max(ends)))
    if not rows:
        return
    figure, axes = _dot_rows(rows)
    axes.axvline(1, color=MUTED, lw=1)
    axes.set_xlim(min(0.45, axes.get_xlim()[0]), max(2.2, axes.get_xlim()[1]))
    label_axis(axes, "x", "Times as good as the first", PLAIN, "log")
    legend_below(axes, 2)
    yield Picture(
        "Headline figures",
        f"Against {machines[0].name}; right is better. Lines allow for the drift between runs.",
        figure,
    )


def _overlay(key: str, chart: Chart, all_series: list[Series]) -> Picture | None:
    chosen = [series for series in all_series if key in series.place.curves]
    first = chosen[0].place.curves[key]
    chosen = [
        series for series in chosen if all(series.place.curves[key][unit] == first[unit] for unit in ("unit", "x_unit"))
    ]
    figure, axes = _new_axes(len(chosen))
    tops = [max(point["value"] for point in series.place.curves[key]["points"]) for series in chosen]
    # On a linear scale a far slower machine would lie flat on the axis.
    chart = replace(chart, y_scale="log" if max(tops) > 12 * min(tops) else chart.y_scale)
    axes.set(xscale=chart.x_scale, yscale=chart.y_scale)
    drawn = [
        draw_band(
            axes,
            chart,
            series.place.curves[key],
            series.label(),
            series.look | {"linestyle": DASHES[series.index // 6]},
        )
        for series in chosen
    ]
    if not any(drawn):
        return None
    finish_axes(axes, chart, first)
    legend_below(axes, 2)
    return Picture(chart.title, "Bands are 95% intervals within a run; an imported curve has none.", figure)


def curve_overlays(all_series: list[Series]) -> Iterator[Picture]:
    """The main curves, and any that no chart names, such as another tool's."""
    curves = {key: curve for series in all_series for key, curve in series.place.curves.items()}
    known = {key: chart for chart in reversed(CHARTS) for key in chart.curves}
    charts = {key: replace(known[key], title=title) for key, title in _CURVES.items() if key in curves}
    charts |= {
        key: chart_for(curve)
        for key, curve in curves.items()
        if key not in known and not key.startswith(DRAWN_ELSEWHERE)
    }
    return filter(None, (_overlay(key, chart, all_series) for key, chart in charts.items()))
