from pathlib import Path

import numpy as np
import pytest

from fleets import name_of, slowed, tree, write_links, write_nodes
from hwlimits.drawing.main import figure_of
from pages import assert_labels_are_clear, picture_named, pictures_of
from support import call


def test_a_cell_of_the_link_map_shows_its_worst_link():
    names = [f"n{index}" for index in range(500)]
    bar = {"name": "", "unit": {"base": "B/s", "scales": [[1, "B/s"]]}, "scale": "linear"}
    drawing = {"kind": "link_map", "nodes": names, "per_cell": 4, "switch_ends": [], "ringed": [], "bar": bar}
    drawing |= {"lower_is_better": False, "is_round_trip": False}
    drawing |= {"sources": [0, 1, 2], "targets": [9] * 3, "values": [9, 1, 9]}
    assert figure_of(drawing).axes[0].images[0].get_array()[0, 2] == 1


def test_the_grid_shows_a_slow_card_and_a_lost_card_as_a_gap():
    write_nodes("f", 12, slowed([6], "gpu.bandwidth", 0.4, "cuda:5"), lambda node: 7 if node == 2 else 8)
    pictures = pictures_of("f")
    drawn = picture_named("Nodes by GPUs", pictures).figure.axes[0].images[0].get_array().filled(-1)
    assert drawn[6, 5] == pytest.approx(0.6, abs=0.05)
    assert (np.argwhere(drawn > 0.2).tolist(), np.argwhere(drawn < 0).tolist()) == ([[6, 5]], [[2, 7]])
    assert_labels_are_clear(pictures)


def test_the_page_has_its_date_its_navigation_and_its_maps(browser):
    write_nodes("f", 12, slowed([6], "gpu.bandwidth", 0.4, "cuda:5"), lambda _: 8)
    write_links("f", 12, tree(4), name=lambda node: name_of(node * 5 % 12))
    call("report", "f", "-o", "f.html")
    page = browser.new_page(viewport={"width": 360, "height": 700})
    page.goto(Path("f.html").resolve().as_uri())
    assert "12 nodes · measured 2026-01-01" in page.inner_text("header")
    targets = page.eval_on_selector_all("nav a", "links => links.map(link => link.hash)")
    assert [page.inner_text(f"[id='{target[1:]}']") for target in targets][:3] == [
        "Measured",
        "Nodes at fault",
        "Link maps",
    ]
    titles = page.locator("figure h4").all_inner_texts()
    assert (titles[2], len(titles)) == ("Nodes by GPUs", 5)
    assert "in the order of their switches" in page.inner_text("figcaption")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
