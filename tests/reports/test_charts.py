"""Charts show the values of the tables, and stand alone when exported."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from hwlimits.drawing.main import figure_of
from pages import CARD, HOSTILE, assert_labels_are_clear, picture_named, pictures_of
from simulated import figure, machine, save, workstation
from support import ROOT, call, measure

ZEN5 = ROOT / "results/epyc-zen5-vm.json"


def first_curve(pictures, title):
    return {x: value for x, value, *_ in picture_named(title, pictures).drawing["traces"][0]["points"]}


def test_a_curve_passes_through_the_figures_of_the_tables():
    pictures = pictures_of(ZEN5)
    values = {metric["id"]: metric["value"] for metric in json.loads(ZEN5.read_text())["metrics"]}
    for title, x, metric in [
        ("RAM bandwidth by threads", 2, "ram.bandwidth.read"),
        ("RAM bandwidth by threads", 1, "ram.core_bandwidth.read"),
        ("Latency by working set", 256 << 20, "ram.latency"),
        ("Latency by working set", 14 << 10, "l1.latency"),
        ("Stores by working set", 256 << 20, "ram.store.scattered"),
        ("Memory-level parallelism", 32, "ram.parallelism"),
        ("TLB cost", 16384, "tlb.miss.latency"),
    ]:
        assert first_curve(pictures, title)[x] == values[metric], metric


def test_the_bars_of_each_vector_width_are_the_figures_of_the_tables():
    result = measure("cpu-flops")
    pictures, metrics = pictures_of(result.path), result.at("metrics")
    for scope, name in [
        ("one core", "cpu.core_flops.fp64"),
        ("one core", "cpu.core_flops.scalar"),
        ("all cores", "cpu.flops.fp64"),
    ]:
        bars = first_curve(pictures, f"Peak rate by vector width, {scope}")
        assert bars[metrics[name]["conditions"]["vector_bits"]] == metrics[name]["value"], name


def test_a_slope_names_the_figure_that_gave_it():
    labels = picture_named("Roofline", pictures_of(ROOT / "results/h100-sxm.json")).legend
    assert {"Device memory write 3.30 TB/s", "PCIe to device 55.0 GB/s"} <= set(labels)


@pytest.mark.parametrize(
    "teraflops",
    [
        {"fp64": 66, "tf32": 445, "bf16": 880, "fp8": 1780, "int8": 1760},
        {"tf32": 66, "bf16": 131, "fp16": 131, "fp8": 262, "int8": 524},
    ],
)
def test_a_card_with_every_matrix_type_has_a_readable_roofline(teraflops):
    card = CARD | {"descriptions": []}
    for kind, rate in teraflops.items():
        metric = figure(f"gpu.flops.matrix.{kind}", rate * 1e12, "FLOP/s", "cuda:0")
        card["metrics"] = [*(other for other in card["metrics"] if other["id"] != metric["id"]), metric]
        card["descriptions"].append(metric | {"roof_kind": "compute", "roof": f"{kind.upper()} matrix"})
    roofline = pictures_of(save("r.json", card))[0]
    assert "FP8 matrix" in roofline.caption
    assert_labels_are_clear([roofline])


def test_an_imported_curve_is_not_said_to_be_measured_our_way():
    curve = next(curve for curve in machine("", curves=True)["curves"] if curve["id"] == "memory.latency")
    curve = curve | {"label": "From a log", "conditions": {"imported_from": "a tool"}}
    picture = pictures_of(save("r.json", workstation(cards=()) | {"curves": [curve]}))[-1]
    assert (picture.legend, picture.caption) == (
        ["From a log"],
        "From another tool's log.",
    )


def test_pooled_runs_have_one_value_in_tables_and_charts():
    for index, speed in enumerate([0.5, 1, 1.1]):
        run = machine("box", speed={"": speed}, noise=0, curves=True)
        # The load is measured, so no two runs share its points.
        run["curves"] = [
            curve | {"points": [point | {"x": point["x"] * speed} for point in curve["points"]]}
            if curve["id"] == "ram.loaded_latency"
            else curve
            for curve in run["curves"]
        ]
        save(f"runs/{index}.json", run)
    pictures = pictures_of("runs", "--pool")
    middle = next(one["value"] for one in machine("", noise=0)["metrics"] if one["id"] == "ram.latency")
    dots = [row["dots"][0] for row in picture_named("Latency ladder", pictures).drawing["rows"]]
    (text,) = (dot["text"] for dot in dots if dot["at"][1] == middle)
    call("report", "runs", "--pool", "-o", "r.md")
    assert re.search(rf"\| RAM latency \| {text}( \?)? \|", Path("r.md").read_text())
    assert middle in first_curve(pictures, "Latency by working set").values()
    assert len(first_curve(pictures, "RAM latency under load")) >= 8
    assert middle in dots_of(picture_named("Latency ladders", pictures_of("runs", ZEN5)))


def dots_of(picture):
    return [line.get_xdata()[1] for line in picture.lines if len(line.get_xdata()) == 3]


def test_the_headlines_chart_has_the_ratios_of_the_table():
    files = save("a.json", workstation("a")), save("b.json", workstation("b", ram__latency=(50e-9, "s")))
    assert set(dots_of(picture_named("Headline ratios", pictures_of(*files)))) == {0.5, 1}


def test_a_rooflines_band_keeps_its_width_along_the_slope_and_the_roof():
    changes = {"ram__bandwidth__triad": (20e9, "B/s", {"spread": 0.4}), "cpu__flops__fp64": (100e9, "FLOP/s")}
    files = [save(f"{name}.json", workstation(name, cards=(), **changes)) for name in "ab"]
    corners = picture_named("FP64 rooflines", pictures_of(*files)).figure.axes[0].collections[0].get_paths()[0].vertices
    bends = sorted(set(corners[:, 0]))
    xs = np.geomspace(bends[0], bends[-1], 50)
    for pick, peak, bandwidth in ((min, 99e9, 12e9), (max, 101e9, 28e9)):
        edge = [pick(y for x, y in corners if x == bend) for bend in bends]
        drawn = np.exp(np.interp(np.log(xs), np.log(bends), np.log(edge)))
        assert drawn == pytest.approx(np.minimum(peak, xs * bandwidth))


def test_an_axis_counts_operations_in_full():
    axis = {"name": "Reads", "unit": {"base": "IOPS", "scales": [[1, "IOPS"]]}, "scale": "linear"}
    trace = {"colour": 0, "dash": 0, "label": "", "points": [[1, 125e3, 125e3, 125e3, False]]}
    drawn = figure_of({"kind": "curves", "x": axis, "y": axis, "traces": [trace]}).axes[0].yaxis
    assert (drawn.get_label_text(), drawn.get_major_formatter()(120e3)) == ("Reads (IOPS)", "120,000")


def test_an_exported_figure_names_itself_and_its_machines():
    files = save("a.json", workstation("north")), save("b.json", workstation(HOSTILE))
    call("report", files[0], "--figures", "one", "--title", "Anything")
    call("report", *files, "--figures", "two")
    for name, words in [
        ("one/roofline-host.svg", ["Roofline, Host", "north · Core i7-9700 · 8 cores", "measured 2026-01-01"]),
        ("two/fp32-rooflines.svg", ["FP32 rooflines", "north (Core i7-9700, GeForce A100)", "ridge point"]),
    ]:
        ElementTree.parse(name)
        # matplotlib draws letters as outlines, each text after a comment that quotes it.
        drawn = " ".join(re.findall(r"<!-- (.*?) -->", Path(name).read_text()))
        assert [word for word in words if word not in drawn] == []
