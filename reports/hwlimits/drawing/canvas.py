"""The look that all charts share: their colours, their axes and their legends."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, NullLocator
from matplotlib.transforms import ScaledTranslation

Record = dict[str, Any]
Limits = tuple[float, float]

# Okabe and Ito's palette for colour-blind readers, then some of Paul Tol's. Markers and dashes differ too.
COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"),
    *("#000000", "#882255", "#999933", "#332288", "#44AA99", "#888888"),
)
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "<", ">", "p", "*", "h")
DASHES = ("-", "--", "-.", ":")
INK = "#1c1c1c"
MUTED = "#666666"
# So many inches stay legible when a phone shrinks them.
WIDTH = 5.4


def short(name: str, most: int = 26) -> str:
    """Names often differ only at their end, so the middle goes. Control characters cannot stand in SVG."""
    plain = re.sub(r"[\x00-\x1f\x7f-\x9f\ufffe\uffff]", " ", name)
    return plain if len(plain) <= most else plain[: most - 11] + "…" + plain[-10:]


def natural_key(name: str) -> list[tuple[str, int]]:
    """Puts node9 before node10."""
    return [(text, int(digits or 0)) for text, digits in re.findall(r"(\D*)(\d{0,18})", name)]


def look_of(line: Record, longest_name: int = 26) -> Record:
    """Gives the colour, the marker, the width and the name of a machine's, a card's or a curve's line."""
    lap, colour = divmod(line["colour"], len(COLOURS))
    suffix = line.get("suffix", "")
    return {
        "color": COLOURS[colour],
        "marker": MARKERS[(colour + lap) % len(MARKERS)],
        "linewidth": 3.4 if line.get("is_odd") else 1.4,
        "label": short(line["label"], max(18, longest_name - len(suffix))) + suffix if line["label"] else None,
    }


def new_axes(height: float, legend_rows: int = 0) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(WIDTH, height + 0.2 * legend_rows), layout="constrained")
    return figure, figure.add_subplot()


def fitted(values: Iterable[float], is_log: bool) -> Limits:
    """Gives limits that hold the values, with a small margin."""
    places = [math.log(value) if is_log else value for value in values] or [0]
    low, high = min(places), max(places)
    lone = 0.5 if is_log else 0.05 * abs(high) or 0.5
    margin = 0.05 * (high - low) if high - low > 1e-9 * lone else lone
    return (math.exp(low - margin), math.exp(high + margin)) if is_log else (low - margin, high + margin)


def scale_for(value: float, unit: Record) -> tuple[float, str]:
    """Gives the factor and the symbol that suit a value. A unit has its `scales` from the smallest."""
    fitting = [scale for scale in unit["scales"] if abs(value) >= scale[0] * 0.9995]
    factor, symbol = fitting[-1] if fitting else unit["scales"][0]
    return factor, symbol


def _number(value: float) -> str:
    return f"{float(f'{value:.6g}'):,.9g}"


def _log_ticks(limits: Limits, base: float, most: int) -> list[float]:
    low, high = limits
    powers = range(math.ceil(math.log(low, base)), math.floor(math.log(high, base)) + 1)
    if len(powers) < (2 if base == 2 else 3):
        steps = (1, 1.5) if base == 2 else (1, 2, 5)
        nearby = [step * base**power for power in range(powers.start - 1, powers.stop) for step in steps]
        return [value for value in nearby if low <= value <= high]
    stride = max(1, math.ceil(len(powers) / most))
    return [base**power for power in powers if power % stride == 0]


def label_axis(axis: Axis, about: Record, limits: Limits) -> None:
    """Sets the scale, the limits and the ticks. A log axis has units on its ticks, and a linear one in its name."""
    is_x, unit, high = axis is axis.axes.xaxis, about["unit"], limits[1]
    is_count, is_log = unit["base"] == "1", about["scale"] in ("binary", "decimal")
    axis.axes.set(**({"xscale" if is_x else "yscale": "log"} if is_log else {}), **{"xlim" if is_x else "ylim": limits})
    axis.set_minor_locator(NullLocator())
    if is_log:

        def text(value: float, _: int) -> str:
            factor, symbol = scale_for(value, unit)
            return f"{_number(value / factor)} {symbol}".strip()

        most = 6 if is_x and (not is_count or high >= 1e5) else 8
        axis.set_major_locator(FixedLocator(_log_ticks(limits, 2.0 if about["scale"] == "binary" else 10.0, most)))
        axis.set_major_formatter(FuncFormatter(text))
        axis.set_label_text(short(about["name"], 44))
        return
    # A long time is counted in the largest of these that gives it a few steps.
    long_times = [scale for scale in ((3600, "h"), (60, "min")) if unit["base"] == "s" and high >= 3 * scale[0]]
    factor, symbol = long_times[0] if long_times else scale_for(high, unit)
    locator = MaxNLocator(6, integer=is_count and is_x, steps=[1, 2, 4, 5, 10])
    ticks = [factor * value for value in locator.tick_values(limits[0] / factor, high / factor)]
    axis.set_major_locator(FixedLocator([value for value in ticks if limits[0] <= value <= high]))
    axis.set_major_formatter(FuncFormatter(lambda value, _: _number(value / factor)))
    axis.set_label_text(short(about["name"], 34) + (f" ({symbol})" if symbol else ""))


def name_ticks(axis: Axis, names: Sequence[str], most: int, **options: Any) -> None:
    """Labels an axis of things, which lie at 0, 1, 2 and so on. Of more than `most`, only some are named."""
    ticks = range(0, len(names), math.ceil(len(names) / most))
    axis.set_ticks(ticks, [names[tick] for tick in ticks], **({"size": 9} | options))
    axis.grid(visible=False)


def legend_below(axes: Axes, columns: int = 2) -> None:
    """Puts the named lines half an inch under the axes, whatever the figure's height."""
    handles = [one for one in (*axes.lines, *axes.collections) if not str(one.get_label()).startswith("_child")]
    if not handles:
        return
    # matplotlib would drop a name that starts with an underscore.
    labels = [re.sub("^_", " _", str(handle.get_label())) for handle in handles]
    drop = axes.transAxes + ScaledTranslation(0, -0.5, axes.figure.dpi_scale_trans)
    place: Record = {"loc": "upper center", "bbox_to_anchor": (0.44, 0), "bbox_transform": drop}
    axes.legend(handles, labels, ncol=columns, columnspacing=1.2, handlelength=2.8, **place)


def write_at(axes: Axes, text: str, point: Limits, shift: Limits = (0, 0), **options: Any) -> None:
    """The shift is in points, to the right and up."""
    look: Record = {"size": 8.5, "va": "bottom"} | options
    axes.annotate(text, point, xytext=shift, textcoords="offset points", annotation_clip=False, **look)
