import json
import re
from pathlib import Path

import pytest

from pages import assert_labels_are_clear, pictures_of
from simulated import save, workstation
from support import FIXTURE, ROOT, call

RESULTS = [FIXTURE, *sorted(ROOT.glob("results/*.json"))]


@pytest.mark.parametrize("path", RESULTS, ids=lambda path: path.name)
def test_no_label_overlaps_another_or_leaves_its_figure(path):
    assert_labels_are_clear(pictures_of(path))


def test_the_ridge_point_is_the_peak_over_the_bandwidth():
    assert "2.70 in FP64" in pictures_of(FIXTURE)[0].caption


def test_the_page_is_offline_repeatable_and_keeps_names_as_text():
    result = json.loads(FIXTURE.read_text())
    hostile = "<script>alert(1)</script> $x^$ {{7*7}}"
    result["name"] = result["findings"][0]["message"] = result["metrics"][0]["label"] = hostile
    result["curves"].append(result["curves"][0] | {"id": hostile, "label": hostile})
    Path("r.json").write_text(json.dumps(result))
    # A module in the working folder must not be imported in place of the real one.
    Path("matplotlib.py").write_text("raise SystemExit(9)")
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


def test_a_page_can_go_to_standard_output():
    page = call("report", save("r.json", workstation()), "-o", "/dev/stdout").stdout
    assert page.startswith("<!DOCTYPE html>")
    assert page.count("</html>") == 1


def test_a_missing_python_is_explained():
    done = call("report", FIXTURE, "-o", "r.html", env={"HWLIMITS_PYTHON": "/nowhere/python"}, status=4)
    assert "needs Python 3 with matplotlib" in done.stderr
    assert not Path("r.html").exists()


@pytest.mark.parametrize("path", RESULTS, ids=lambda path: path.name)
def test_a_page_has_each_figure_as_the_summary_has_it(path):
    call("report", path, "-o", "r.html")
    all_figures = Path("r.html").read_text().partition('id="all-figures"')[2].partition("<h2")[0]
    rows = re.findall(r"<tr><td>[^<]*</td><td>([^<]*)</td><td>([^<]*)</td>.*\n<tr class=.note", all_figures)
    assert len(rows) == sum(">" not in metric["on"] for metric in json.loads(path.read_text())["metrics"])
    summary = call("show", path).stdout
    texts = []
    for cell, spread in rows:
        value, mark, _ = cell.partition(" ?")
        texts.append(f"{value} {spread}" if spread.startswith("±") else value)
        assert not mark or re.search(re.escape(value) + r".{0,32} \?", summary)
    assert [text for text in texts if text not in summary] == []


def test_an_axis_has_the_prefixes_of_its_unit():
    (ladder,) = (picture for picture in pictures_of(RESULTS[1]) if picture.title == "Latency by working set")
    axes = ladder.figure.axes[0]
    assert axes.xaxis.get_major_formatter()(48 << 10) == "48 KiB"
    assert axes.yaxis.get_major_formatter()(1.25e-6) == "1.25 µs"
