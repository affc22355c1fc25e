"""A slope for each level of memory, a roof for each precision, and the ridge points where they meet."""

from matplotlib.axes import Axes

from .canvas import COLOURS, DASHES, INK, Picture, label_axis, legend_below, new_axes
from .kernels import draw_kernels, plottable, widened
from .result import Place, Record
from .units import figure_text, quantity

_KERNELS = ("read", "write", "copy", "triad")


def _slopes(place: Place) -> tuple[dict[str, Record], str]:
    """The slopes, and the name of main memory's. A roof must be a roof, so that one is its fastest operation."""
    if place.is_device:
        main, stem = "Device memory", "gpu.bandwidth."
        above = place.present({"Shared": "gpu.bandwidth.shared", "L2": "gpu.bandwidth.l2"})
        below = place.present({"PCIe" if "pcie.width" in place.facts else "Host link": "gpu.h2d.pinned"})
    else:
        main, stem = "RAM", "ram.bandwidth."
        above, below = place.present({f"L{level}": f"l{level}.bandwidth.read" for level in (1, 2, 3)}), {}
    if operations := place.present({name: stem + name for name in _KERNELS}):
        above[main] = max(operations.values(), key=lambda metric: metric["value"])
    return above | below, main


def main_slope(place: Place) -> Record:
    """Empty where main memory was not measured."""
    slopes, main = _slopes(place)
    return slopes.get(main, {})


def roofs_of(place: Place) -> dict[str, Record]:
    stem = "gpu.flops." if place.is_device else "cpu.flops."
    names = {"FP64": "fp64", "FP32": "fp32", "FP16": "fp16", "BF16 matrix": "matrix.bf16", "FP16 matrix": "matrix.fp16"}
    roofs = place.present({label: stem + name for label, name in names.items()})
    return dict(sorted(roofs.items(), key=lambda roof: roof[1]["value"]))


def _label_roofs(axes: Axes, roofs: dict[str, Record], bandwidth: float) -> None:
    """Roofs too close for a line of text each share one."""
    groups: list[list[str]] = []
    bottom, top = axes.get_ylim()
    line_height = max(1.6, (top / bottom) ** 0.045)
    for name, roof in roofs.items():
        if groups and roof["value"] < line_height * roofs[groups[-1][-1]]["value"]:
            groups[-1].append(name)
        else:
            groups.append([name])
    for group in groups:
        lowest, highest = roofs[group[0]]["value"], roofs[group[-1]]["value"]
        text = ", ".join(f"{name} {figure_text(roofs[name])}" for name in group)
        corner = (axes.get_xlim()[1], highest)
        name_tag = axes.annotate(
            text, corner, xytext=(0, 1.5), textcoords="offset points", ha="right", va="bottom", size=8.5
        )
        # A slope may pass behind the name.
        name_tag.set_bbox({"facecolor": "white", "edgecolor": "none", "pad": 0.3})
        ridge = (lowest / bandwidth, lowest)
        text = ", ".join(quantity(roofs[name]["value"] / bandwidth, "1") for name in group)
        axes.annotate(text, ridge, xytext=(2, -4), textcoords="offset points", va="top", size=8.5, weight="bold")


def roofline(place: Place, kernels: list[Record]) -> Picture | None:
    (slopes, main), roofs = _slopes(place), roofs_of(place)
    if not slopes or not roofs:
        return None
    main = main if main in slopes else next(reversed(slopes))
    rates = [slope["value"] for slope in slopes.values()]
    peaks = [roof["value"] for roof in roofs.values()]
    bandwidth = slopes[main]["value"]
    # The right end leaves room for the roofs' names beyond the last labelled ridge point.
    left, right = peaks[0] / max(rates) / 6, max(peaks[-1] / min(rates) * 12, peaks[-1] / bandwidth * 150)

    points = plottable(kernels)
    left, right = widened((left, right), [point["intensity"] for point in points])
    heights = widened((peaks[0] / 25, peaks[-1] * 2), [point["rate"] for point in points])

    figure, axes = new_axes(5.2)
    axes.set(xscale="log", yscale="log", xlim=(left, right), ylim=heights)
    for index, (name, slope) in enumerate(slopes.items()):
        ends = [left, peaks[-1] / slope["value"]]
        width, dash = (2.4, "-") if name == main else (1.5, DASHES[1 + index % 3])
        label = f"{name} {figure_text(slope)}"
        axes.plot(ends, [x * slope["value"] for x in ends], color=COLOURS[index], label=label, lw=width, ls=dash)
    for peak in peaks:
        axes.plot([peak / max(rates), right], [peak, peak], color=INK, lw=1)
    axes.plot([peak / bandwidth for peak in peaks], peaks, "o", color=INK, ms=5, label="Ridge point (FLOP/B)")
    if sweep := place.curves.get("gpu.intensity"):
        xs, ys = zip(*((point["x"], point["value"]) for point in sweep["points"]), strict=True)
        axes.plot(xs, ys, "x", color=COLOURS[4], ms=5, label="Measured FP32 sweep")
    _label_roofs(axes, roofs, bandwidth)
    draw_kernels(axes, points)
    label_axis(axes, "x", "Arithmetic intensity (FLOP/B)", "1", "log")
    label_axis(axes, "y", "Attainable rate", "FLOP/s", "log")
    legend_below(axes, 2)
    ridges = ", ".join(f"{quantity(roof['value'] / bandwidth, '1')} in {name}" for name, roof in roofs.items())
    scope = "" if place.is_device else " All cores."
    return Picture("Roofline", f"{main} limits code with fewer FLOP per byte than {ridges}.{scope}", figure)
