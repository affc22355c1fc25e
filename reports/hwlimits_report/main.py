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
import textwrap
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

from matplotlib.figure import Figure

from .canvas import INK, MUTED, Record, short
from .curves import curves, shares
from .dots import along_nodes, dots, strips
from .heat_maps import card_grid, link_map, matrix
from .history import history
from .rooflines import roofline, rooflines

_KINDS: dict[str, Callable[[Record], Figure]] = {
    draw.__name__: draw
    for draw in (curves, shares, dots, strips, along_nodes, matrix, link_map, card_grid, roofline, rooflines, history)
}
# These would change a file's bytes from one run to the next.
_UNWANTED = {"svg": ("Date", "Creator"), "pdf": ("CreationDate", "Creator", "Producer"), "png": ("Software",)}
# Starting a worker costs about as much as this many charts.
_CHARTS_A_WORKER = 8
_MOST_WORKERS = 16


def figure_of(drawing: Record) -> Figure:
    return _KINDS[drawing["kind"]](drawing)


def _add_words(figure: Figure, request: Record) -> None:
    """Puts the title and the subject above the figure, and the caption below it."""
    title, subject, caption = (
        textwrap.fill(short(request[key], 400), letters)
        for key, letters in (("title", 52), ("subject", 78), ("caption", 78))
    )
    line = 1.3 * 8.5 / 72 / figure.get_figheight()
    figure.text(0.015, 1 + line * (subject.count("\n") + 1.6), title, size=11, weight="bold", color=INK, va="bottom")
    figure.text(0.015, 1 + line * 0.4, subject, size=8.5, color=MUTED, va="bottom")
    figure.text(0.015, 0, caption, size=8.5, color=MUTED, va="top")


def file_of(request: Record) -> bytes:
    figure = figure_of(request["drawing"])
    metadata: dict[str, str | None] = dict.fromkeys(_UNWANTED[request["format"]])
    stands_alone = "title" in request
    if stands_alone:
        _add_words(figure, request)
        metadata["Title"] = short(f"{request['title']}. {request['subject']}", 800)
        metadata["Software" if request["format"] == "png" else "Creator"] = request["signature"]
    content = io.BytesIO()
    figure.savefig(content, format=request["format"], metadata=metadata, bbox_inches="tight" if stands_alone else None)
    return content.getvalue()


def _end_with_parent() -> None:
    """A worker whose parent is killed would wait for work for ever."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def main() -> None:
    given = json.load(sys.stdin.buffer)
    requests = given["requests"]
    workers = min(given["workers"], _MOST_WORKERS, len(requests) // _CHARTS_A_WORKER)
    with ProcessPoolExecutor(max(1, workers), initializer=_end_with_parent) as pool:
        for content in pool.map(file_of, requests) if workers > 1 else map(file_of, requests):
            print(content.hex(), flush=True)
