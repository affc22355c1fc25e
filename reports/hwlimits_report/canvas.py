"""The look that all figures share, and their way into the page."""

import base64
import io
import math
import re
import warnings
from dataclasses import dataclass, replace
from typing import Literal

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, NullLocator
from matplotlib.transforms import ScaledTranslation

from .names import short
from .units import Unit, scale_for, tick

# Okabe and Ito's palette for colour-blind readers, then some of Paul Tol's. Markers and dashes differ too.
COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"),
    *("#000000", "#882255", "#999933", "#332288", "#44AA99", "#888888"),
)
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "<", ">", "p", "*", "h")
DASHES = ("-", "--", "-.", ":")
INK = "#1c1c1c"
MUTED = "#666666"

# A name in a script that the font lacks still stands in the page's text.
warnings.filterwarnings("ignore", "Glyph .* missing")
mpl.rcdefaults()
mpl.rcParams.update(
    {
        "font.size": 10,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.grid": True,
        "axes.axisbelow": True,
        "grid.color": "#e6e6e6",
        "legend.frameon": False,
        "legend.fontsize": 9,
        # A name with dollar signs is text, not a formula.
        "text.parse_math": False,
        "svg.hashsalt": "hwlimits",
        "savefig.dpi": 160,
    }
)

Scale = Literal["linear", "log"]


@dataclass(frozen=True)
class Picture:
    title: str
    caption: str
    figure: Figure

    def of(self, place: str) -> "Picture":
        return replace(self, title=f"{self.title}, {place}")

    def saved_as(self, name: str) -> bytes:
        """In the format that the name ends in, without the date and version that would change its bytes."""
        extension = name.rpartition(".")[2]
        unwanted = {"svg": ("Date", "Creator"), "pdf": ("CreationDate", "Creator", "Producer"), "png": ("Software",)}
        content = io.BytesIO()
        self.figure.savefig(content, format=extension, metadata=dict.fromkeys(unwanted[extension]))
        return content.getvalue()

    @property
    def data_url(self) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(self.saved_as("svg")).decode()


def new_axes(height: float = 3.8) -> tuple[Figure, Axes]:
    """Narrow enough to stay legible when a phone shrinks it."""
    figure = Figure(figsize=(5.4, height), layout="constrained")
    return figure, figure.add_subplot()


def _log_ticks(low: float, high: float, binary: bool, most: int) -> list[float]:
    base = 2.0 if binary else 10.0
    powers = range(math.ceil(math.log(low, base)), math.floor(math.log(high, base)) + 1)
    if len(powers) < (2 if binary else 3):
        nearby = [
            step * base**power
            for power in range(powers.start - 1, powers.stop)
            for step in ((1, 1.5) if binary else (1, 2, 5))
        ]
        return [value for value in nearby if low <= value <= high]
    stride = max(1, math.ceil(len(powers) / most))
    return [base**power for power in powers if power % stride == 0]


def label_axis(axes: Axes, which: Literal["x", "y"], name: str, unit: Unit, scale: Scale, binary: bool = False) -> None:
    """Call it once the limits are final. A log axis has units on its ticks, a linear one in its name."""
    axis = axes.xaxis if which == "x" else axes.yaxis
    low, high = sorted(axes.get_xlim() if which == "x" else axes.get_ylim())
    axis.set_minor_locator(NullLocator())
    if scale == "log":
        most = 8 if which == "y" or unit["base"] == "1" else 6
        axis.set_major_locator(FixedLocator(_log_ticks(low, high, binary or unit["base"] == "B", most)))
        axis.set_major_formatter(FuncFormatter(lambda value, _: tick(value, unit)))
        axis.set_label_text(short(name, 40))
        return
    factor, symbol = scale_for(high, unit)
    axis.set_major_locator(MaxNLocator(6, integer=unit["base"] == "1" and which == "x", steps=[1, 2, 4, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value / factor:g}"))
    axis.set_label_text(short(name, 34) + (f" ({symbol})" if symbol else ""))


def legend_below(axes: Axes, columns: int) -> None:
    """Half an inch under the axes, whatever the figure's height."""
    drop = axes.transAxes + ScaledTranslation(0, -0.5, axes.figure.dpi_scale_trans)
    handles = [
        artist for artist in (*axes.lines, *axes.collections) if not str(artist.get_label()).startswith("_child")
    ]
    # matplotlib would drop a name that starts with an underscore.
    labels = [re.sub("^_", " _", str(handle.get_label())) for handle in handles]
    axes.legend(
        handles,
        labels,
        loc="upper center",
        bbox_to_anchor=(0.44, 0),
        bbox_transform=drop,
        ncol=columns,
        columnspacing=1.2,
        handlelength=2.8,
    )
