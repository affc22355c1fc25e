"""A metric over pairs of places, as a heat map."""

import math

from .canvas import Picture, new_axes
from .names import natural_key, short
from .result import Record
from .units import scale_for


def heat_map(matrix: Record) -> Picture:
    factor, symbol = scale_for(max(value for _, _, value in matrix["cells"]), matrix["unit"])
    values = {(source, target): value / factor for source, target, value in matrix["cells"]}
    if matrix["is_round_trip"]:
        values = {(target, source): value for (source, target), value in values.items()} | values
    rows, columns = (sorted({pair[end] for pair in values}, key=natural_key) for end in (0, 1))

    figure, axes = new_axes(4.4 if len(rows) > 4 else 3.2)
    grid = [[values.get((row, column), math.nan) for column in columns] for row in rows]
    # From zero, so that equal figures look equal.
    most = max(values.values())
    image = axes.imshow(grid, cmap="cividis", vmin=0, vmax=most, interpolation="none")
    figure.colorbar(image, label=short(matrix["label"], 34) + (f" ({symbol})" if symbol else ""))
    for axis, names, title in ((axes.xaxis, columns, "To"), (axes.yaxis, rows, "From")):
        stride = math.ceil(len(names) / 16)
        axis.set_ticks(range(0, len(names), stride), [short(name, 18) for name in names[::stride]], size=9)
        axis.set_label_text(title)
    axes.tick_params(axis="x", rotation=90 if len(columns) > 4 else 0)
    axes.grid(visible=False)
    if len(columns) <= 8:
        for (row, column), value in values.items():
            colour = "black" if value > 0.55 * most else "white"
            axes.text(
                columns.index(column), rows.index(row), f"{value:.3g}", ha="center", va="center", color=colour, size=8.5
            )
    return Picture(f"{matrix['label']}, by pair", "Blank cells were not measured.", figure)
