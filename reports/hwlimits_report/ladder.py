"""Every latency of a place on one log scale."""

from .canvas import COLOURS, Picture, label_axis, new_axes
from .names import short
from .result import Place


def ladder(place: Place) -> Picture | None:
    rungs = place.rungs
    if len(rungs) < 2:
        return None
    fastest, slowest = rungs[0]["value"], rungs[-1]["value"]
    rightmost = max(metric["high"] for metric in rungs)
    figure, axes = new_axes(1 + 0.35 * len(rungs))
    axes.set(
        xscale="log",
        xlim=(fastest / 3, rightmost * max(4, (rightmost / fastest) ** 0.3)),
        ylim=(len(rungs) - 0.4, -0.6),
    )
    for row, metric in enumerate(rungs):
        low, value, high = metric["low"], metric["value"], metric["high"]
        axes.errorbar(value, row, xerr=[[value - low], [high - value]], fmt="o", color=COLOURS[0])
        axes.annotate(metric["text"], (high, row), xytext=(7, 0), textcoords="offset points", va="center", size=9)
    axes.set_yticks(range(len(rungs)), [short(metric["rung"]) for metric in rungs])
    axes.grid(axis="y", visible=False)
    label_axis(axes, "x", "Latency", rungs[0]["unit"], "log")
    caption = f"From the first rung to the last is a factor of {float(f'{slowest / fastest:.2g}'):,.0f}."
    return Picture("Latency ladder", caption, figure)
