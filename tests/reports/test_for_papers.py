"""Figures and tables that go into a paper or a review."""

import re
import struct
from pathlib import Path

import pytest

from hwlimits.drawing.export import stand_alone
from pages import HOSTILE, assert_labels_are_clear, opened, picture_named, pictures_of
from simulated import machine, save, workstation
from support import ROOT, call, refusal

ZEN3, ZEN5 = (ROOT / f"results/epyc-{name}-vm.json" for name in ("zen3", "zen5"))


def pair():
    slower = {"ram__bandwidth__triad": (10e9, "B/s"), "ram__latency": (3e-7, "s", {"conditions": {"page_size": 4096}})}
    return save("a.json", workstation("slow", cards=(), **slower)), save("b.json", workstation("fast", cards=()))


def test_a_comparison_opens_with_its_conclusion_and_sorted_bars():
    pictures = pictures_of(*pair())
    triad = picture_named("ram.bandwidth.triad", pictures)
    axes = triad.figure.axes[0]
    assert [bar.get_width() for bar in axes.patches] == [20e9, 10e9]
    assert [label.get_text() for label in axes.get_yticklabels()] == ["fast", "slow"]
    assert [text.get_text() for text in axes.texts] == ["20.0 GB/s ±1%", "10.0 GB/s ±1%"]
    assert [picture.title for picture in pictures if "page size" in picture.caption] == ["ram.latency"]
    call("report", ZEN3, ZEN5, "-o", "r.html")
    opening = Path("r.html").read_text().partition("<body>")[2].partition("<img")[0]
    assert "epyc-zen5-vm is better than epyc-zen3-vm" in opening
    assert "warning" not in opening


@pytest.mark.slow
def test_a_pdf_has_truetype_fonts_and_the_chosen_size():
    call("report", *pair(), "--figures", "f", "--figure-format", "pdf", "--figure-size", "8.89x6.35cm")
    content = Path("f/fp64-rooflines.pdf").read_bytes()
    assert b"/FontFile2" in content
    assert b"/Type3" not in content
    box = re.search(rb"/MediaBox \[ 0 0 ([\d.]+) ([\d.]+) \]", content)
    assert [float(side) for side in box.groups()] == pytest.approx([3.5 * 72, 2.5 * 72])


@pytest.mark.slow
def test_a_png_has_the_chosen_resolution_and_a_bare_figure_no_words():
    files = pair()
    call("report", *files, "--figures", "f", "--format", "png", "--figure-size", "4x3in", "--dpi", 300)
    assert struct.unpack(">II", Path("f/fp64-rooflines.png").read_bytes()[16:24]) == (1200, 900)
    call("report", *files, "--figures", "bare", "--no-figure-titles")
    drawn = " ".join(re.findall(r"<!-- (.*?) -->", Path("bare/fp64-rooflines.svg").read_text()))
    assert "Attainable rate" in drawn
    assert "rooflines" not in drawn
    assert "ridge point" not in drawn
    assert "with its unit" in refusal("report", *files, "--figures", "f", "--figure-size", "4x3")


@pytest.mark.slow
def test_figures_stay_readable_in_one_column_of_a_paper():
    pictures = pictures_of(ZEN3, ZEN5)
    for picture in pictures:
        stand_alone(picture.figure, vars(picture) | {"width": 3.5, "height": 0, "is_bare": False})
    assert_labels_are_clear(pictures)


@pytest.mark.slow
def test_a_letter_that_no_font_has_is_named():
    # Hardly any font has these, from Linear A and from the rarest Chinese.
    said = call("report", *pair(), "--figures", "f", "--label", "a\U00010767\U0002a6d6").stderr
    assert said.count("no installed font has") == 1
    assert "no installed font" not in call("report", *pair(), "--figures", "f", "--label", "Größe µ Ж").stderr


def test_latex_keeps_names_as_text():
    label = r"\input{x} 5% a_b & #1 ~^" + HOSTILE
    text = call("compare", *pair(), "--latex", "--label", label).stdout
    (table,) = re.findall(r"\\begin\{tabular\}\{lrrrr\}\n(.*?)\\end\{tabular\}", text, re.DOTALL)
    assert r"\textbackslash{}input\{x\} 5\% a\_b \& \#1 \textasciitilde{}\textasciicircum{}" in table
    assert r"ram.bandwidth.triad & 10.0 GB/s & 20.0 GB/s & $\times$2.00 (" in table
    assert table.isascii()
    assert r"\begin{tabular}" in call("show", ZEN5, "--latex").stdout
    call("report", ZEN5, "-o", "tables.tex")
    assert r"RAM latency & 159 ns & $\pm$1\%" in Path("tables.tex").read_text()


def test_markdown_sets_a_range_apart_from_its_value():
    call("report", ZEN3, ZEN5, "-o", "r.md", "--metrics", "cpu.core_to_core.latency")
    assert "| 29.6 ns (25.9 to 125 ns) |" in Path("r.md").read_text()


def test_kernels_have_their_names_and_the_roof_of_their_threads():
    Path("k.csv").write_text("name,flops,bytes,seconds,threads\nsolve,6e10,1e9,1,1\nsweep,6e10,1e10,1,\n")
    roofline = pictures_of(ZEN5, "--kernels", "k.csv")[0]
    assert {"solve", "sweep"} <= {text.get_text() for text in roofline.figure.axes[0].texts}
    call("report", ZEN5, "--kernels", "k.csv", "-o", "r.md")
    shares = re.findall(r"\| \d\. (\w+) \|.*?\| (\d+)% \|", Path("r.md").read_text())
    # One core gives 121 GFLOP/s, and both 241.
    assert shares == [("solve", "50"), ("sweep", "25")]
    Path("k.csv").write_text("name,flops,bytes,seconds,threads\nsolve,6e10,1e9,1,0.5\n")
    assert "k.csv:2: threads is" in refusal("report", ZEN5, "--kernels", "k.csv", "-o", "r.md")


@pytest.mark.slow
def test_the_site_ranks_apart_only_what_compare_tells_apart(browser):
    rates = {"a": 40e9, "b": 39e9, "c": 20e9, "d": 10e9, "e": 10.2e9}
    for name, rate in rates.items():
        save(f"in/{name}.json", workstation(name, cards=(), ram__bandwidth__triad=(rate, "B/s")))

    def ranks(*flags):
        call("report", "in", "--site", "site", "--metrics", "ram.bandwidth", *flags)
        (chart,) = opened(browser, "site/index.html").locator("#rankings figure").all()
        return dict(zip(chart.locator("a").all_inner_texts(), chart.locator(".rank").all_inner_texts(), strict=True))

    dash = "\N{EN DASH}"
    assert ranks() == {"a": f"1{dash}2", "b": f"1{dash}2", "c": "3", "e": f"4{dash}5", "d": f"4{dash}5"}
    prices = [f"--price={price}" for price in (16, 8, 2, 0.5, 0.25)]
    assert ranks("--per", "price", *prices) == {"e": "1", "d": "2", "c": "3", "b": "4", "a": "5"}


def test_a_folder_of_unlike_machines_gets_a_hint_and_their_health():
    for cores in (2, 4, 8):
        save(f"in/{cores}.json", machine(f"type{cores}", facts={"cpu.cores": cores, "cpu.threads": cores}))
    assert "To compare different machines" in call("report", "in", "-o", "r.md").stderr
    assert "To compare different machines" in Path("r.md").read_text()
    files = sorted(Path("in").iterdir())
    assert call("health", "in", status=None).stdout == call("health", *files, status=None).stdout != ""
