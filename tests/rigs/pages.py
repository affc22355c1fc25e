"""The figures of a report as matplotlib objects, drawn from what the real program hands to Python."""

import itertools
import json
from pathlib import Path

from matplotlib.backends.backend_agg import FigureCanvasAgg

from hwlimits_report.result import Machine
from hwlimits_report.single import machine_page
from support import call


def request_for(*words):
    """A script stands in for Python, and keeps its input."""
    stand_in = Path("stand-in").resolve()
    stand_in.write_text("#!/bin/sh\ncat > request.json\n")
    stand_in.chmod(0o755)
    call("report", *words, "-o", "unused.html", env={"HWLIMITS_PYTHON": stand_in})
    return json.loads(Path("request.json").read_text())


def pictures_of(*words):
    request = request_for(*words)
    return machine_page(Machine.all_of(request)[0], request).pictures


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
