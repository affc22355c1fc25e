"""The user's kernels as numbered points on a roofline."""

from matplotlib.axes import Axes

from .canvas import COLOURS, INK
from .result import Record

# More numbers than this would hide the points.
_MOST_NUMBERED = 30


def plottable(kernels: list[Record]) -> list[Record]:
    return [kernel for kernel in kernels if kernel["intensity"]]


def widened(limits: tuple[float, float], values: list[float]) -> tuple[float, float]:
    """The limits of a log axis that also holds the values, with room for their numbers."""
    return min([limits[0], *(value / 2.5 for value in values)]), max([limits[1], *(value * 2.5 for value in values)])


def draw_kernels(axes: Axes, kernels: list[Record]) -> None:
    """Call it once the limits are final. Points too close for a number each share one label."""
    for flagged, marker, colour, label in (
        (False, "D", "white", "Your kernels"),
        (True, "X", COLOURS[1], "Above its roof"),
    ):
        if points := [kernel for kernel in kernels if bool(kernel["flag"]) == flagged]:
            xs, ys = [point["intensity"] for point in points], [point["rate"] for point in points]
            axes.scatter(
                xs, ys, marker=marker, s=50 if flagged else 30, c=colour, edgecolors=INK, lw=0.9, zorder=5, label=label
            )
    to_share = axes.transScale + axes.transLimits
    groups: list[tuple[float, float, list[Record]]] = []
    for kernel in sorted(kernels, key=lambda kernel: -kernel["seconds"])[:_MOST_NUMBERED]:
        x, y = to_share.transform((kernel["intensity"], kernel["rate"]))
        near = next((group for group in groups if abs(group[0] - x) < 0.06 and abs(group[1] - y) < 0.035), None)
        if near:
            near[2].append(kernel)
        else:
            groups.append((x, y, [kernel]))
    for _, _, members in groups:
        numbers = sorted(member["number"] for member in members)
        text = ", ".join(map(str, numbers[:3])) + ("…" if len(numbers) > 3 else "")
        point = (members[0]["intensity"], members[0]["rate"])
        axes.annotate(
            text, point, xytext=(6, -3), textcoords="offset points", va="top", size=8.5, style="italic", zorder=6
        )
