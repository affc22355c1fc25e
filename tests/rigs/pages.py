"""The figures of a report as matplotlib objects, drawn from what the real program hands to Python."""

import itertools
import json
import random
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from matplotlib.backends.backend_agg import FigureCanvasAgg

from hwlimits.drawing.main import figure_of
from simulated import machine
from support import ROOT, call

CARD = json.loads((ROOT / "results/h100-sxm.json").read_text())
_RECORDS = ("facts", "benchmarks", "metrics", "curves")
HOSTILE = "<script>alert(1)</script> $x^$ | =1+1 ![a](//b)"


def gpu_node(count=8, speeds=None, seed=1, noise=0.01):
    """Copies of a real card. `speeds` maps a card's number to the starts of ids, and those to a factor."""
    rng = random.Random(seed)
    node = CARD | {key: [item for item in CARD[key] if item["on"] == "host"] for key in _RECORDS}
    for index in range(count):
        speed = (speeds or {}).get(index, {})
        card = machine("", rng, speed, {"gpu.pci_address": f"0000:{0x18 + 0x10 * index:x}:00.0"}, noise, CARD, True)
        card["curves"] = [_scaled(curve, speed) for curve in card["curves"]]
        for key in _RECORDS:
            node[key] += [item | {"on": f"cuda:{index}"} for item in card[key] if item["on"] != "host"]
    notes = [finding | {"on": f"cuda:{index}"} for index in range(count) for finding in CARD["findings"]]
    return node | {"name": "gx017", "findings": notes}


def _scaled(curve, speed):
    factor = next((value for start, value in speed.items() if curve["id"].startswith(start)), 1)
    factor = 1 / factor if curve["unit"] == "s" else factor
    ends = ("value", "low", "high")
    return curve | {
        "points": [point | {end: point[end] * factor for end in ends if end in point} for point in curve["points"]]
    }


@dataclass
class Picture:
    title: str
    subject: str
    caption: str
    drawing: dict

    @cached_property
    def figure(self):
        return figure_of(self.drawing)

    @property
    def lines(self):
        return self.figure.axes[0].lines

    @property
    def legend(self):
        return [text.get_text() for text in self.figure.axes[0].get_legend().texts]


def pictures_of(*words):
    """A script stands in for Python. It keeps its input, and gives one byte for each chart."""
    stand_in = Path("stand-in").resolve()
    stand_in.write_text("""#!/bin/sh\ntee request.json | grep -o '"drawing":' | sed 's/.*/00/'\n""")
    stand_in.chmod(0o755)
    call("report", *words, "--figures", tempfile.mkdtemp(dir="."), env={"HWLIMITS_PYTHON": stand_in})
    requests = json.loads(Path("request.json").read_text())["requests"]
    return [Picture(one["title"], one["subject"], one["caption"], one["drawing"]) for one in requests]


def picture_named(title, pictures):
    (picture,) = (picture for picture in pictures if picture.title.startswith(title))
    return picture


def opened(browser, path):
    """At a phone's width, with nothing wrong."""
    page = browser.new_page(viewport={"width": 360, "height": 700})
    trouble = []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", trouble.append)
    page.on("dialog", trouble.append)
    page.on("request", lambda request: request.url == Path(path).resolve().as_uri() or trouble.append(request.url))
    page.goto(Path(path).resolve().as_uri())
    assert trouble == []
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    return page


def assert_labels_are_clear(pictures):
    for picture in pictures:
        FigureCanvasAgg(picture.figure).draw()
        axes = picture.figure.axes[0]
        labels = [*axes.texts, *axes.get_xticklabels(), *axes.get_yticklabels(), axes.xaxis.label, axes.yaxis.label]
        hidden = [
            tick.label1
            for axis in (axes.xaxis, axes.yaxis)
            for tick in axis.get_major_ticks()
            if not min(axis.get_view_interval()) <= tick.get_loc() <= max(axis.get_view_interval())
        ]
        shown = [label for label in labels if label.get_text() and label not in hidden]
        boxes = [(item, item.get_window_extent()) for item in filter(None, [*shown, axes.get_legend()])]
        assert axes.get_xlabel()
        for item, box in boxes:
            assert all(picture.figure.bbox.padded(1).contains(*corner) for corner in box.corners()), (
                picture.title,
                item,
            )
        for (first, a), (second, b) in itertools.combinations(boxes, 2):
            assert not a.overlaps(b), (picture.title, first, second)
