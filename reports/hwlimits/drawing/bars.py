"""One figure of several machines, as bars in their order of merit."""

from matplotlib.figure import Figure

from .canvas import INK, Record, label_axis, look_of, name_ticks, new_axes, short, write_at


def bars(drawing: Record) -> Figure:
    """Each bar has its interval and its value. One that was measured otherwise is hatched."""
    rows = drawing["bars"]
    figure, axes = new_axes(0.75 + 0.34 * len(rows))
    most = max(row["at"][1] for row in rows) or 1
    for index, row in enumerate(rows):
        colour = look_of(row)["color"]
        low, value, high = row["at"]
        # A wide interval must not squeeze the bars, and its text gives its ends.
        high = min(high, 1.2 * most)
        fill: Record = {"color": colour} if row["is_comparable"] else {"fc": "white", "ec": colour, "hatch": "///"}
        axes.barh(index, value, 0.68, **fill)
        axes.plot([low, high], [index] * 2, "|-" if high > low else "", color=INK, lw=1, ms=6)
        write_at(axes, row["text"], (high, index), (5, 0), va="center", size=9)
    end = min(max(row["at"][2] for row in rows), 1.2 * most) or most
    label_axis(axes.xaxis, drawing["x"], (0, end))
    axes.spines["bottom"].set_bounds(0, end)
    # So short an axis has room for few numbers, and the bars have their own.
    axes.set_xticks(axes.get_xticks()[[0, -1]])
    # The values stand beyond the axis, and each letter takes about a forty-fifth of the width.
    axes.set_xlim(0, end / max(0.4, 1 - (2 + max(len(row["text"]) for row in rows)) / 45))
    name_ticks(axes.yaxis, [short(row["label"], 20) for row in rows], len(rows))
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.grid(visible=False)
    return figure
