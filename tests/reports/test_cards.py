"""A machine with several like GPUs: one table, card against card, and overlaid charts."""

import copy
import random
import re
from pathlib import Path

import pytest

from pages import assert_labels_are_clear, gpu_node, opened, picture_named, pictures_of
from simulated import save, workstation
from support import call


def odd_cards(node):
    return re.findall(r"! cuda:(\d+) .*differs", call("show", save("node.json", node)).stdout)


def test_eight_cards_take_one_table_with_the_odd_one_marked():
    text = call("show", save("node.json", gpu_node(speeds={5: {"gpu.h2d.pinned": 0.5}}, noise=0))).stdout
    assert len(text.splitlines()) < 65
    assert max(map(len, text.splitlines())) <= 100
    assert re.search(r"Host to device, pinned, GB/s +(55.0 +){5}27.5! +(55.0 +){2}\[87%\]", text)
    assert "! cuda:5 (0000:68:00.0) differs from the others: Host to device, pinned is 27.5 GB/s against" in text
    assert "!! cuda:5: Copies to the card: 27.5 GB/s, which is 50% of what the like cards give" in text
    assert text.replace("!!", "").count("!") == 3
    assert text.count("Copies from ordinary memory") == text.count("cuda:0 and 7 like it: Copies from") == 1


@pytest.mark.parametrize(
    ("count", "speeds", "odd"),
    [
        (8, {}, []),
        (8, {2: {"gpu.flops": 1.2}}, []),
        (8, {2: {"gpu.flops": 0.85}}, [2]),
        (8, {2: {"gpu.flops.fp32": 0.85}}, [2]),
        (8, {2: {"gpu.launch.context": 0.85}}, []),
        (8, {2: {"gpu.bandwidth.l2": 0.7}}, [2]),
        (8, {card: {"gpu.flops": 0.8 - card / 10} for card in range(4)}, [0, 1, 2, 3]),
        (8, {card: {"gpu.h2d": 0.5} for card in range(2, 8)}, [2, 3, 4, 5, 6, 7]),
        (2, {0: {"gpu.h2d": 0.5}}, [0]),
        (16, {11: {"gpu.latency": 0.8}}, [11]),
    ],
)
def test_the_cards_that_are_behind_are_named(count, speeds, odd):
    assert odd_cards(gpu_node(count, speeds)) == [str(card) for card in odd]


@pytest.mark.slow
def test_noise_with_a_long_tail_seldom_marks_a_card():
    rng = random.Random(7)
    calm = gpu_node() | {"curves": []}
    marked = 0
    for _ in range(12):
        node = copy.deepcopy(calm)
        for metric in node["metrics"]:
            # One figure in fifty loses over 5%, and one in 350 over 10%.
            speed = 1 / (1 + 0.02 * (rng.paretovariate(3.2) - 1))
            factor = speed if metric["better"] == "higher" else 1 / speed
            metric |= {end: metric[end] * factor for end in ("value", "low", "high") if end in metric}
        marked += bool(odd_cards(node))
    assert marked <= 3


def test_a_card_is_also_odd_by_its_facts_or_its_failures():
    node = gpu_node(4)
    next(fact for fact in node["facts"] if (fact["id"], fact["on"]) == ("pcie.width", "cuda:1"))["value"] = 8
    for key in ("metrics", "curves"):
        node[key] = [record for record in node[key] if record["on"] != "cuda:3"]
    node["benchmarks"] = [
        run | {"status": "failed", "reason": "lost"} if run["on"] == "cuda:3" else run for run in node["benchmarks"]
    ]
    text = " ".join(call("show", save("node.json", node)).stdout.split())
    assert re.search(r"cuda:1 \S+ differs from the others: PCIe lanes 8 against 16\.", text)
    assert re.search(r"cuda:3 \S+ differs from the others: gpu-.*? more failed\.", text)
    call("report", "node.json", "--site", "site")


def test_a_comparison_names_each_machines_odd_cards():
    slow = {"gpu__flops__fp32": (5e12, "FLOP/s")}
    files = save("a.json", workstation("a")), save("b.json", workstation("b", cards=({}, slow, {})))
    for page in ("r.html", "r.md"):
        call("report", *files, "-o", page)
        assert Path(page).read_text().count("cuda:1 differs from the others") == 1


def test_cards_of_different_models_are_not_held_against_each_other():
    small = {"gpu__name": "T400", "gpu__flops__fp32": (1e12, "FLOP/s")}
    text = call("show", save("node.json", workstation(cards=({}, small, {})))).stdout
    assert "2 \N{MULTIPLICATION SIGN} GeForce A100" in text
    assert "cuda:1 · T400" in text
    assert "differs" not in text


@pytest.mark.slow
def test_the_page_has_the_same_table_and_overlays_the_cards(browser):
    source = save("node.json", gpu_node(speeds={5: {"gpu.h2d.pinned": 0.5}}))
    pictures = pictures_of(source)
    assert len(pictures) < 20
    assert_labels_are_clear(pictures)
    assert set(picture_named("Copies by size", pictures).legend) > {
        "cuda:0",
        "cuda:7",
        "cuda:5 (odd)",
        "To device, pinned",
    }

    call("report", source, "--site", "site", "-o", "r.md")
    page = opened(browser, "site/gx017.html")
    summary = call("show", source).stdout
    rows = [row.split("\t")[1:9] for row in page.locator(".cards tbody tr").all_inner_texts()]
    assert len(rows) > 30
    assert [row for row in rows if not re.search(" +".join(map(re.escape, row)), summary)] == []
    head, figure = page.locator(".cards .warning").all_inner_texts()
    assert head == "5!"
    assert page.inner_text("main").count("Copies from ordinary memory") == 1
    assert f"| **{figure}** |".replace("!", "\\!") in Path("r.md").read_text()
