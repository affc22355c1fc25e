import itertools
import json
import re
from pathlib import Path

import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from hwlimits_report import single, units
from hwlimits_report.curves import curve_pictures
from hwlimits_report.matrix import heat_map
from hwlimits_report.result import matrices, places
from support import FIXTURE, ROOT, call

RESULTS = [FIXTURE, *sorted(ROOT.glob("results/*.json"))]


def pictures_of(path):
    result = json.loads(path.read_text())
    for place in places(result):
        yield from single.main_pictures(place, [])
        yield from curve_pictures(place)
    yield from map(heat_map, matrices(result).values())


@pytest.mark.parametrize("path", RESULTS, ids=lambda path: path.name)
def test_no_label_overlaps_another_or_leaves_its_figure(path):
    assert_labels_are_clear(pictures_of(path))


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


def test_the_ridge_point_is_the_peak_over_the_bandwidth():
    assert "2.70 in FP64" in next(pictures_of(FIXTURE)).caption


def test_the_page_is_offline_repeatable_and_keeps_names_as_text():
    result = json.loads(FIXTURE.read_text())
    hostile = "<script>alert(1)</script> $x^$ {{7*7}}"
    result["name"] = result["findings"][0]["message"] = result["metrics"][0]["label"] = hostile
    result["curves"].append(result["curves"][0] | {"id": hostile, "label": hostile})
    Path("r.json").write_text(json.dumps(result))
    # A module in the working folder must not be imported in place of the real one.
    Path("jinja2.py").write_text("raise SystemExit(9)")
    for name in ("a.html", "b.html"):
        call("report", "r.json", "-o", name)
    text = Path("a.html").read_text()
    assert text == Path("b.html").read_text()
    assert "<script" not in text
    assert "&lt;script&gt;alert(1)&lt;/script&gt; $x^$ {{7*7}}" in text
    assert set(re.findall(r'(?:src|href)="(#|[^":]*:?)', text)) == {"#", "data:"}


def test_a_result_with_nothing_in_it_still_gets_a_page():
    Path("r.json").write_text(
        '{"format": "hwlimits-result", "format_version": 1, "name": "x", "complete": false, "metrics": []}'
    )
    call("report", "r.json", "-o", "r.html")
    assert "Nothing was measured" in Path("r.html").read_text()


def test_a_missing_python_is_explained():
    done = call("report", FIXTURE, "-o", "r.html", env={"HWLIMITS_PYTHON": "/nowhere/python"}, status=4)
    assert "needs Python 3 with matplotlib and Jinja2" in done.stderr
    assert not Path("r.html").exists()


def test_units_read_as_they_do_in_the_summary():
    cases = {
        (999.7e9, "B/s"): "1.00 TB/s",
        (1.25e-6, "s"): "1.25 µs",
        (49152, "B"): "48 KiB",
        (123e3, "1/s"): "123 k/s",
    }
    assert {case: units.quantity(*case) for case in cases} == cases
