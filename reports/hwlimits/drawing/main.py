"""Reads requests from standard input, and writes each chart's file to standard output, as one line of hex digits.

The input has the `requests` and the most `workers`. A request has a `drawing`, whose `kind` names the function that
draws it, and a `format`. With a `title`, a `subject`, a `caption` and a `signature`, the figure stands alone.
tool/report makes them.
"""

import io
import json
import multiprocessing
import os
import sys
import threading
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

import matplotlib as mpl
from matplotlib.figure import Figure

from .bars import bars
from .canvas import Record, short
from .curves import curves, shares
from .dots import along_nodes, dots, strips
from .export import fonts_for, stand_alone, use_fonts
from .heat_maps import card_grid, link_map, matrix
from .history import history
from .rooflines import roofline, rooflines

_DRAWINGS = (bars, curves, shares, dots, strips, along_nodes, matrix, link_map, card_grid, roofline, rooflines, history)
_KINDS: dict[str, Callable[[Record], Figure]] = {draw.__name__: draw for draw in _DRAWINGS}
# These would change a file's bytes from one run to the next.
_UNWANTED = {"svg": ("Date", "Creator"), "pdf": ("CreationDate", "Creator", "Producer"), "png": ("Software",)}
# Starting a worker costs about as much as this many charts.
_CHARTS_A_WORKER = 8
_MOST_WORKERS = 16

# fonts_for names those letters once.
warnings.filterwarnings("ignore", "Glyph .* missing")
# Only this module sets the style, so that drawing on a notebook's axes changes nothing else there.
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
        # That is TrueType. Publishers reject the usual Type 3.
        "pdf.fonttype": 42,
    }
)


def figure_of(drawing: Record) -> Figure:
    return _KINDS[drawing["kind"]](drawing)


def file_of(request: Record) -> bytes:
    figure = figure_of(request["drawing"])
    metadata: dict[str, str | None] = dict.fromkeys(_UNWANTED[request["format"]])
    stands_alone = "title" in request
    if stands_alone:
        stand_alone(figure, request)
        metadata["Title"] = short(f"{request['title']}. {request['subject']}", 800)
        metadata["Software" if request["format"] == "png" else "Creator"] = request["signature"]
    content = io.BytesIO()
    figure.savefig(content, format=request["format"], metadata=metadata, dpi=request.get("dpi", 160))
    return content.getvalue()


def _start_worker(fonts: list[str]) -> None:
    """A worker whose parent is killed would wait for work for ever."""
    use_fonts(fonts)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def main() -> None:
    given = json.load(sys.stdin.buffer)
    requests = given["requests"]
    workers = min(given["workers"], _MOST_WORKERS, len(requests) // _CHARTS_A_WORKER)
    fonts = fonts_for(requests)
    use_fonts(fonts)
    with ProcessPoolExecutor(max(1, workers), initializer=_start_worker, initargs=(fonts,)) as pool:
        for content in pool.map(file_of, requests) if workers > 1 else map(file_of, requests):
            print(content.hex(), flush=True)
