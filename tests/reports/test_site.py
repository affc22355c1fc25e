"""`report --site`: its index in a real browser, and what it may and may not overwrite."""

import base64
import json
import re
from pathlib import Path

import pytest

from pages import CARD, HOSTILE, gpu_node, opened
from simulated import HEAD, figure, machine, save, workstation
from support import ROOT, Result, call, refusal

IMAGE = r'<img src="data:image/svg\+xml;base64,(.*?)"'


def boxes(count):
    """Small results, each with 1 GB/s more than the one before."""
    return [
        save(f"in/{index}.json", workstation(f"box{index}", ram__bandwidth__triad=((20 + index) * 1e9, "B/s")))
        for index in range(count)
    ]


def stamps():
    return {str(path): (path.stat().st_ino, path.stat().st_mtime_ns) for path in Path("site").rglob("*.*")}


@pytest.mark.slow
def test_the_site_of_the_known_results_sorts_and_links(browser):
    save("more.json", machine("index", speed={"": 2}))
    call("report", ROOT / "results", "more.json", "--site", "site", "--title", HOSTILE)
    page = opened(browser, "site/index.html")
    page.click("text=RAM triad >> nth=0")
    names = page.locator("tbody a").all_inner_texts()
    page.click("text=RAM triad >> nth=0")
    assert (names[0], page.locator("tbody a").all_inner_texts()[-1]) == ("index", CARD["name"])
    assert page.locator("tbody a").all_inner_texts()[0] != "index"
    for link in page.locator("tbody a").all():
        assert opened(browser, f"site/{link.get_attribute('href')}").inner_text("h1").startswith(link.inner_text())
    assert len([Result(path) for path in Path("site/data").iterdir()]) == len(names)


@pytest.mark.slow
def test_the_index_filters_ranks_and_compares_as_compare_does(browser):
    boxes(11)
    save("in/a.json", machine(HOSTILE, curves=True))
    save("in/b.json", machine("twice", speed={"": 2}, curves=True))
    call("report", "in", "--site", "site")
    page = opened(browser, "site/index.html")
    triad = page.locator("#rankings figure", has_text="triad").first
    page.fill("#filter", "I7-9700 box")
    assert page.locator(".catalogue tbody tr:visible").count() == 11
    assert triad.locator("a").all_inner_texts() == [f"box{index}" for index in (*range(10, 2, -1), 0)]
    assert triad.locator(".value").first.inner_text() == "30.0 GB/s"
    triad.locator("button").click()
    assert triad.locator("a").count() == 11

    page.fill("#filter", "epyc")
    for box in page.locator(".catalogue input:visible").all():
        box.check()
    page.click("#picked")
    # The address alone brings the same view back.
    page.reload()
    assert page.locator("#pair dt").all_inner_texts() == [HOSTILE, "twice"]
    assert "data/twice.json" in page.inner_text("#pair code")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    compared = call("compare", "in/a.json", "in/b.json").stdout
    for metric in ("ram.latency", "ram.bandwidth.triad"):
        texts = page.locator("#pair tr", has=page.get_by_text(metric, exact=True)).locator(".value").all_inner_texts()
        assert len(texts) == 3
        assert re.search(" +".join([metric, *texts]), compared)


@pytest.mark.slow
def test_figures_measured_otherwise_are_not_comparable_on_the_index(browser):
    for name, size in (("huge", 2 << 20), ("base", 4096)):
        save(f"in/{name}.json", workstation(name, ram__latency=(1e-7, "s", {"conditions": {"page_size": size}})))
    call("report", "in", "--site", "site")
    page = opened(browser, "site/index.html")
    for box in page.locator(".catalogue input").all():
        box.check()
    assert page.inner_text("#pair").count("not comparable: page size") == 1
    assert page.inner_text("#rankings").count("Not all were measured alike: page size") == 1


def test_the_index_names_a_machines_fault():
    node = gpu_node(1, {0: {"gpu.bandwidth": 0.3}}) | {"curves": []}
    call("report", save("node.json", node), *boxes(1), "--site", "site")
    faults = re.findall(r'<small class="worse">(.*?)</small>', Path("site/index.html").read_text())
    assert ["cuda:0" in fault for fault in faults] == [True]


def test_only_what_changed_is_drawn_again():
    files = boxes(9)
    assert "[9/9] pages drawn" in call("report", "in", "--site", "site").stderr
    before = stamps()
    assert "0 drawn, 9 unchanged" in call("report", "in", "--site", "site").stderr
    assert stamps() == before

    save(files[3], workstation("box3", cpu__cores=6))
    save("in/00.json", workstation("new"))
    Path(files[8]).unlink()
    Path("site/box5.html").unlink()
    said = call("report", "in", "--site", "site").stderr
    assert "3 drawn, 6 unchanged" in said
    assert "No longer listed, but still in the folder with their data: box8.html" in said
    written = {path.removeprefix("site/") for path, stamp in stamps().items() if stamp != before.get(path)}
    assert written == {"index.html", "box3.html", "data/box3.json", "new.html", "data/new.json", "box5.html"}


@pytest.mark.parametrize("name", ["index.html", "box1.html", "data/box1.json", "data"])
def test_a_file_that_is_not_the_sites_own_is_not_overwritten(name):
    theirs = Path("site", name)
    theirs.parent.mkdir(parents=True)
    theirs.write_text("<h1>Our lab uses hwlimits</h1>")
    before = stamps()
    assert f"{theirs} is not part of a site" in refusal("report", *boxes(2), "--site", "site", "-o", "r.md")
    assert stamps() == before
    assert not Path("r.md").exists()


@pytest.mark.slow
def test_a_report_or_an_input_is_not_overwritten_either():
    files = boxes(1)
    call("report", *files, "--site", "site")
    assert "-o and --site name the same file" in refusal("report", *files, "--site", "site", "-o", "site/index.html")
    call("report", "site/data", "--site", "site")
    Path("site/data/box0.json").write_text(json.dumps(workstation("box0") | {"more": 1}))
    assert "that is the input itself" in refusal("report", "site/data", "--site", "site")
    call("report", *files, "-o", "site/index.html")
    assert "is not part of a site" in refusal("report", *files, "--site", "site")


@pytest.mark.slow
def test_a_sites_page_has_the_headline_charts_of_a_report():
    call("report", ROOT / "results/epyc-zen5-vm.json", "--site", "site", "-o", "r.html")
    few, every = (re.findall(IMAGE, Path(page).read_text()) for page in ("site/epyc-zen5-vm.html", "r.html"))
    assert few == every[:2]


@pytest.mark.parametrize("values", [[0, 0], [5], [-3, -1], [1e-25, 1e25]], ids=str)
@pytest.mark.slow
def test_flat_lone_and_extreme_figures_are_drawn(values):
    points = [{"x": index * value, "value": value} for index, value in enumerate(values, 1)]
    curves = [
        {"id": key, "on": "host", "x_unit": "B", "unit": unit, "points": points}
        for key, unit in (("memory.latency", "s"), ("memory.bandwidth", "B/s"), ("gpu.bank_conflicts", "B/s"))
    ]
    pairs = [figure("a.link", value, "B/s", f"cpu:0>cpu:{index}", spread=0) for index, value in enumerate(values, 1)]
    source = save("r.json", HEAD | {"name": "odd", "metrics": pairs, "curves": curves})
    call("report", source, "-o", "r.html")
    images = re.findall(IMAGE, Path("r.html").read_text())
    assert len(images) == 4
    assert [image for image in images if re.search(rb"[ M\"(-](nan|inf)\b", base64.b64decode(image))] == []
