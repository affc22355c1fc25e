"""A slope for each level of memory, a roof for each precision, and the ridge points where they meet."""

import math

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .canvas import COLOURS, DASHES, INK, Limits, Record, label_axis, legend_below, look_of, new_axes, short, write_at

_INTENSITY = {"name": "Arithmetic intensity (FLOP/B)", "unit": {"base": "1", "scales": [[1, ""]]}, "scale": "decimal"}
_ONE_CORE = "#6b6b6b"
# More names or numbers than this would hide the kernels.
_MOST_NAMED = 10
_MOST_NUMBERED = 30


def _widened(limits: Limits, values: list[float]) -> Limits:
    """Gives the limits of a log axis that also holds the values, with room for their numbers."""
    return min([limits[0], *(value / 2.5 for value in values)]), max([limits[1], *(value * 2.5 for value in values)])


def _set_limits(axes: Axes, drawing: Record, intensities: Limits, rates: Limits) -> Limits:
    """They also hold the user's kernels or program. It gives those of the intensity."""
    points = [(kernel["intensity"], kernel["rate"]) for kernel in drawing["kernels"]]
    points += [drawing["run"]] if "run" in drawing else []
    label_axis(axes.xaxis, _INTENSITY, _widened(intensities, [x for x, _ in points]))
    up = {"name": "Attainable rate", "unit": drawing["unit"], "scale": "decimal"}
    label_axis(axes.yaxis, up, _widened(rates, [y for _, y in points]))
    return axes.get_xlim()


def _kind_of(kernel: Record) -> str:
    if "is_cached" in kernel:
        return "Functions in the caches" if kernel["is_cached"] else "Functions in RAM"
    return "Above its roof" if kernel["is_above"] else "Your kernels"


def _draw_kernels(axes: Axes, kernels: list[Record]) -> None:
    """Kernels too close for a name or a number each share one label."""
    for label, marker, size, fill in (
        ("Your kernels", "D", 5.5, "white"),
        ("Functions in RAM", "o", 6, "white"),
        ("Functions in the caches", "s", 5.5, "white"),
        ("Above its roof", "X", 7, COLOURS[1]),
    ):
        if points := [(kernel["intensity"], kernel["rate"]) for kernel in kernels if _kind_of(kernel) == label]:
            axes.plot(*zip(*points, strict=True), marker, color=INK, ms=size, mfc=fill, label=label)
    groups: dict[tuple[float, float], list[Record]] = {}
    longest = sorted(kernels, key=lambda kernel: -kernel["seconds"])[:_MOST_NUMBERED]
    for rank, kernel in enumerate(longest):
        x, y = (axes.transScale + axes.transLimits).transform((kernel["intensity"], kernel["rate"]))
        is_named = "name" in kernel and rank < _MOST_NAMED
        near = next((at for at in groups if abs(at[0] - x) < 0.06 and abs(at[1] - y) < 0.035), (x, y))
        groups.setdefault(near, []).append(
            kernel | {"text": short(kernel["name"], 18) if is_named else kernel["number"]}
        )
    for (x, _), members in groups.items():
        texts = [str(member["text"]) for member in sorted(members, key=lambda member: member["number"])]
        text = ", ".join(texts[:3]) + ("…" if len(texts) > 3 else "")
        # A letter is about a sixtieth of the axes wide.
        fits = x + len(text) / 60 < 1
        point, shift = (members[0]["intensity"], members[0]["rate"]), (6 if fits else -6, -3)
        write_at(axes, text, point, shift, va="top", ha="left" if fits else "right", style="italic")


def _named(line: Record) -> str:
    return f"{short(line['name'], 40)} {line['text']}"


def _joint_name(roofs: list[Record]) -> str:
    """What they share is said once, since their whole names would cover the ridge points."""
    unit = " " + str(roofs[-1]["text"]).rpartition(" ")[2]
    names = ", ".join(_named(roof).removesuffix(unit) for roof in roofs) + unit
    all_matrix = len(roofs) > 1 and all(roof["name"].endswith(" matrix") for roof in roofs)
    return "Matrix " + names.replace(" matrix", "") if all_matrix else names


def _label_roofs(axes: Axes, roofs: list[Record], bandwidth: float) -> None:
    """Roofs too close for a line of text each share one."""
    groups: list[list[Record]] = []
    bottom, top = axes.get_ylim()
    line_height = max(1.6, (top / bottom) ** 0.045)
    for roof in roofs:
        if not groups or roof["value"] >= line_height * groups[-1][-1]["value"]:
            groups.append([])
        groups[-1].append(roof)
    # A slope may pass behind a name.
    on_white = {"facecolor": "white", "edgecolor": "none", "pad": 0.3}
    for group in groups:
        lowest, highest = group[0]["value"], group[-1]["value"]
        write_at(axes, _joint_name(group), (axes.get_xlim()[1], highest), (0, 3), ha="right", bbox=on_white)
        ridges = ", ".join(roof["ridge"] for roof in group)
        write_at(axes, ridges, (lowest / bandwidth, lowest), (2, -4), va="top", weight="bold")


def _draw_one_core(axes: Axes, slope: Record, roofs: list[Record]) -> None:
    left, right = axes.get_xlim()
    bandwidth, highest = slope["value"], roofs[-1]["value"]
    label = f"One core: {_named(slope)}"
    axes.plot([left, highest / bandwidth], [left * bandwidth, highest], color=_ONE_CORE, lw=1.2, label=label)
    for roof in roofs:
        peak = roof["value"]
        axes.plot([peak / bandwidth, right], [peak, peak], color=_ONE_CORE, lw=1.2)
        # It stands under its line, since on few cores the all-core roofs lie just above.
        write_at(axes, f"One core, {_named(roof)}", (right, peak), (0, -2), color=_ONE_CORE, ha="right", va="top")


def roofline(drawing: Record) -> Figure:
    figure, axes = new_axes(5.2 if len(drawing["roofs"]) < 6 else 6.4)
    draw_roofline(axes, drawing)
    return figure


def draw_roofline(axes: Axes, drawing: Record) -> None:
    """Draws one place. Its slopes run from the fastest down, and its roofs from the lowest up."""
    slopes, roofs = drawing["slopes"], drawing["roofs"]
    core_slopes, core_roofs = drawing["core_slopes"], drawing["core_roofs"]
    rates, peaks = ([line["value"] for line in lines] for lines in (slopes, roofs))
    bandwidth = rates[drawing["main"]]
    # The right end leaves room for the roofs' names beyond the last labelled ridge point.
    left, right = peaks[0] / max(rates) / 6, max(peaks[-1] / min(rates) * 12, peaks[-1] / bandwidth * 150)
    floor = peaks[0] / 25
    if core_slopes and core_roofs:
        floor = min(floor, core_roofs[0]["value"] / 4)
        left = min(left, core_roofs[0]["value"] / core_slopes[0]["value"] / 4)
    left, right = _set_limits(axes, drawing, (left, right), (floor, peaks[-1] * 2))

    for index, slope in enumerate(slopes):
        ends = [left, peaks[-1] / slope["value"]]
        width, dash = (2.4, "-") if index == drawing["main"] else (1.5, DASHES[1 + index % 3])
        colour = COLOURS[index % len(COLOURS)]
        axes.plot(ends, [x * slope["value"] for x in ends], color=colour, ls=dash, lw=width, label=_named(slope))
    for peak in peaks:
        axes.plot([peak / max(rates), right], [peak, peak], color=INK, lw=1)
    axes.plot([peak / bandwidth for peak in peaks], peaks, "o", color=INK, ms=5, label="Ridge point (FLOP/B)")
    if sweep := drawing.get("sweep"):
        axes.plot(*zip(*sweep, strict=True), "x", color=COLOURS[4], ms=5, label="Measured FP32 sweep")
    if core_slopes and core_roofs:
        _draw_one_core(axes, core_slopes[0], core_roofs)
    _label_roofs(axes, roofs, bandwidth)
    _draw_kernels(axes, drawing["kernels"])
    legend_below(axes)


def rooflines(drawing: Record) -> Figure:
    """Draws one line for each place, whose `peak` and `slope` are each a value between the ends of its interval."""
    lines = drawing["lines"]
    ridges = [line["peak"][1] / line["slope"][1] for line in lines]
    columns = 1 if "intervals" in drawing else 2
    figure, axes = new_axes(
        4.0, math.ceil((len(lines) + 2 * bool(drawing["kernels"]) + 2 * ("run" in drawing)) / columns)
    )
    lowest = min(ridges) / 30 * min(line["slope"][1] for line in lines)
    highest = max(line["peak"][1] for line in lines)
    left, right = _set_limits(axes, drawing, (min(ridges) / 30, max(ridges) * 30), (lowest, highest * 2))

    for line, ridge in zip(lines, ridges, strict=True):
        look, peak, slope = look_of(line), line["peak"], line["slope"]
        # Each edge of the band bends at a ridge point of its own. An interval that reaches zero is cut short.
        edges = [(max(peak[0], peak[1] / 3), max(slope[0], slope[1] / 3)), (peak[2], slope[2])]
        xs = sorted([left, *(rate / bandwidth for rate, bandwidth in edges), right])
        lows, highs = ([min(rate, x * bandwidth) for x in xs] for rate, bandwidth in edges)
        axes.fill_between(xs, lows, highs, color=look["color"], alpha=0.16, lw=0)
        heights = [left * slope[1], peak[1], peak[1]]
        axes.plot([left, ridge, right], heights, linestyle=DASHES[line["dash"]], ms=6, markevery=[1], **look)
    if moments := [point for point in drawing.get("intervals", []) if point]:
        axes.plot(*zip(*moments, strict=True), ".", color=COLOURS[0], alpha=0.4, label="Each interval")
    if "run" in drawing:
        axes.plot(*drawing["run"], "D", color=COLOURS[1], ms=8, label="The whole run")
    _draw_kernels(axes, drawing["kernels"])
    legend_below(axes, columns)
    return figure
