"""One figure against the dates of its runs."""

import numpy as np
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from .canvas import COLOURS, MUTED, Record, label_axis, new_axes, write_at

# A date is a number of days since 1970.
_DAY = 86_400
# More names than this would run into each other.
_MOST_NAMED_CHANGES = 6


def history(drawing: Record) -> Figure:
    """A point is its Unix time, its value and its interval. A change is its time, its words and whether it is bad."""
    times, values, lows, highs = (np.array(column, dtype=float) for column in zip(*drawing["points"], strict=True))
    days = times / _DAY
    figure, axes = new_axes(2.8)
    axes.plot(days, values, color=COLOURS[0], marker="o" if len(days) <= 60 else "", ms=4, lw=1.4)
    axes.fill_between(days, lows, highs, color=COLOURS[0], alpha=0.16, lw=0)
    margin = max(0.04 * np.ptp(days), 1 / 1440)
    axes.set_xlim(days.min() - margin, days.max() + margin)
    dates = AutoDateLocator(minticks=3, maxticks=7)  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_locator(dates)
    axes.xaxis.set_major_formatter(ConciseDateFormatter(dates))  # type: ignore[no-untyped-call]
    axes.set_xlabel("Date (UTC)")
    label_axis(axes.yaxis, drawing["y"], (0, 1.1 * min(highs.max(), 2 * values.max()) or 1))
    for time, words, is_loss in drawing["changes"]:
        colour = COLOURS[1] if is_loss else MUTED
        axes.axvline(time / _DAY, color=colour, ls="--", lw=1)
        if len(drawing["changes"]) <= _MOST_NAMED_CHANGES:
            look: Record = {"xycoords": axes.get_xaxis_transform(), "rotation": 90, "ha": "right", "color": colour}
            write_at(axes, words, (time / _DAY, 0.03), (-2, 0), **look)
    return figure
