"""A slope for each level of memory, a roof for each precision, and the ridge points where they meet."""

from matplotlib.axes import Axes

from .canvas import COLOURS, DASHES, INK, Picture, label_axis, legend_below, new_axes
from .kernels import draw_kernels, plottable, widened
from .names import short
from .result import Place, Record
from .units import PLAIN

_ONE_CORE = "#6b6b6b"


def _named(line: Record) -> str:
    return f"{short(line['name'])} {line['text']}"


def _label_roofs(axes: Axes, roofs: list[Record], bandwidth: float) -> None:
    """Roofs too close for a line of text each share one."""
    groups: list[list[Record]] = []
    bottom, top = axes.get_ylim()
    line_height = max(1.6, (top / bottom) ** 0.045)
    for roof in roofs:
        if groups and roof["value"] < line_height * groups[-1][-1]["value"]:
            groups[-1].append(roof)
        else:
            groups.append([roof])
    for group in groups:
        lowest, highest = group[0]["value"], group[-1]["value"]
        text = ", ".join(map(_named, group))
        corner = (axes.get_xlim()[1], highest)
        name_tag = axes.annotate(
            text, corner, xytext=(0, 1.5), textcoords="offset points", ha="right", va="bottom", size=8.5
        )
        # A slope may pass behind the name.
        name_tag.set_bbox({"facecolor": "white", "edgecolor": "none", "pad": 0.3})
        ridge = (lowest / bandwidth, lowest)
        text = ", ".join(roof["ridge_text"] for roof in group)
        axes.annotate(text, ridge, xytext=(2, -4), textcoords="offset points", va="top", size=8.5, weight="bold")


def _draw_one_core(axes: Axes, slope: Record, roofs: list[Record]) -> None:
    left, right = axes.get_xlim()
    bandwidth, highest = slope["value"], roofs[-1]["value"]
    label = f"One core: {_named(slope)}"
    axes.plot([left, highest / bandwidth], [left * bandwidth, highest], color=_ONE_CORE, lw=1.2, label=label)
    for roof in roofs:
        peak = roof["value"]
        axes.plot([peak / bandwidth, right], [peak, peak], color=_ONE_CORE, lw=1.2)
        # Under its line, since on few cores the all-core roofs lie just above.
        text = f"One core, {_named(roof)}"
        corner = (right, peak)
        axes.annotate(
            text, corner, xytext=(0, -2), textcoords="offset points", ha="right", va="top", size=8.5, color=_ONE_CORE
        )


def roofline(place: Place, kernels: list[Record]) -> Picture | None:
    slopes, roofs = place.slopes, place.roofs
    if not slopes or not roofs:
        return None
    main = place.memory or slopes[-1]
    rates = [slope["value"] for slope in slopes]
    peaks = [roof["value"] for roof in roofs]
    bandwidth = main["value"]
    # The right end leaves room for the roofs' names beyond the last labelled ridge point.
    left, right = peaks[0] / max(rates) / 6, max(peaks[-1] / min(rates) * 12, peaks[-1] / bandwidth * 150)

    has_one_core = bool(place.core_slopes and place.core_roofs)
    floor = peaks[0] / 25
    if has_one_core:
        lowest = place.core_roofs[0]["value"]
        floor = min(floor, lowest / 4)
        left = min(left, lowest / place.core_slopes[0]["value"] / 4)

    points = plottable(kernels)
    left, right = widened((left, right), [point["intensity"] for point in points])
    heights = widened((floor, peaks[-1] * 2), [point["rate"] for point in points])

    figure, axes = new_axes(5.2)
    axes.set(xscale="log", yscale="log", xlim=(left, right), ylim=heights)
    for index, slope in enumerate(slopes):
        ends = [left, peaks[-1] / slope["value"]]
        width, dash = (2.4, "-") if slope is main else (1.5, DASHES[1 + index % 3])
        label = _named(slope)
        axes.plot(
            ends,
            [x * slope["value"] for x in ends],
            color=COLOURS[index % len(COLOURS)],
            label=label,
            lw=width,
            ls=dash,
        )
    for peak in peaks:
        axes.plot([peak / max(rates), right], [peak, peak], color=INK, lw=1)
    axes.plot([peak / bandwidth for peak in peaks], peaks, "o", color=INK, ms=5, label="Ridge point (FLOP/B)")
    if sweep := place.curves.get("gpu.intensity"):
        xs, ys = zip(*((point["x"], point["value"]) for point in sweep["points"]), strict=True)
        axes.plot(xs, ys, "x", color=COLOURS[4], ms=5, label="Measured FP32 sweep")
    if has_one_core:
        _draw_one_core(axes, place.core_slopes[0], place.core_roofs)
    _label_roofs(axes, roofs, bandwidth)
    draw_kernels(axes, points)
    label_axis(axes, "x", "Arithmetic intensity (FLOP/B)", PLAIN, "log")
    label_axis(axes, "y", "Attainable rate", roofs[0]["unit"], "log")
    legend_below(axes, 2)
    ridges = ", ".join(f"{roof['ridge_text']} in {roof['name']}" for roof in roofs)
    scope = "" if place.is_device else " All cores."
    if has_one_core:
        scope = " The grey lines are for one core, with and without vectors; the others are for all cores."
    return Picture("Roofline", f"{main['name']} limits code with fewer FLOP per byte than {ridges}.{scope}", figure)
