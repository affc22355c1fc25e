"""The page for a supplier: the spec, each fault once, and the changes since a baseline."""

import re
from pathlib import Path

import pytest

from fleets import slowed, tree, verdict, write_fabric, write_links, write_nodes
from pages import assert_labels_are_clear, pictures_of
from simulated import figure, save, workstation
from support import call, refusal

CONTRACT = """name = "Order 17"
gpus = "every"
[require]
gpu.count = 8
gpu.h2d.pinned = "20 GB/s"
cpu.flops.fp64 = "3 TFLOP/s"
mpi.link.bandwidth = "10 GB/s"
shared_disk.write = "50 GB/s"
[recommend]
ram.size = "1 TiB"
"""


@pytest.fixture
def delivery():
    """96 of 200 nodes copy slowly to all their cards, and one has lost a card."""
    Path("s.toml").write_text(CONTRACT)
    write_nodes("f", 200, slowed(range(96), "gpu.h2d", 0.5), gpus=lambda node: range(7) if node == 150 else 8)
    write_links("f", 200, tree(200), pairs=[(node, (node + step) % 200) for node in range(200) for step in (1, 7, 31)])


@pytest.mark.usefixtures("delivery")
def test_each_fault_is_said_once_with_one_hostlist():
    text = " ".join(call("fleet", "f", "--spec", "s.toml", status=1).stdout.split())
    faults = text[text.index("Nodes at fault") : text.index("FAIL: ")]
    assert faults.count("n[000-095]") == 1
    assert faults.count("gpu.h2d.pinned") == 1
    assert faults.count("Likely cause") == 1
    assert (faults.count("n150"), faults.count("7 GPUs"), faults.count("gpu.count")) == (1, 1, 0)


@pytest.mark.usefixtures("delivery")
def test_each_line_of_the_spec_gets_its_verdict_and_its_evidence():
    lines = {line["id"]: line for line in verdict(1, "--spec", "s.toml")["spec"]}
    assert {name: (line["verdict"], line["nodes"]) for name, line in lines.items()} == {
        "gpu.count": ("FAIL", {"PASS": 199, "FAIL": 1}),
        "gpu.h2d.pinned": ("FAIL", {"PASS": 104, "FAIL": 96}),
        "cpu.flops.fp64": ("PASS", {"PASS": 200}),
        "mpi.link.bandwidth": ("PASS", {}),
        "shared_disk.write": ("NOT MEASURED", {}),
        "ram.size": ("FAIL", {"FAIL": 200}),
    }
    assert lines["gpu.count"]["worst"] == "7, n150"


def test_one_nodes_rate_does_not_stand_for_the_shared_file_system():
    Path("s.toml").write_text('[require]\nshared_disk.write = "50 GB/s"\n')
    write_nodes("f", 4)
    write_fabric("f", [figure("shared_disk.write", 2e9, "B/s", f"node:n00{node}") for node in range(4)])
    assert verdict(3, "--spec", "s.toml")["hostlist"] == ""
    write_fabric("f", [figure("shared_disk.write", 60e9, "B/s")], "all")
    verdict(0, "--spec", "s.toml")


@pytest.mark.slow
@pytest.mark.usefixtures("delivery")
def test_the_page_holds_the_spec_and_the_baseline_whatever_the_verdict_and_can_hide_the_names():
    write_nodes("before", 201, gpus=lambda _: 8)
    words = ["report", "f", "--spec", "s.toml", "--baseline", "before"]
    call(*words, "-o", "r.md")
    page = Path("r.md").read_text()
    assert all(text in page for text in ("The spec: Order 17", "96 of 200", "Since the baseline", "n200: no result"))
    call(*words, "--anonymize", "-o", "open.html")
    hidden = re.sub('data:[^"]*', "", Path("open.html").read_text())
    assert ("96 of 200" in hidden, "n150" in hidden, "n200" in hidden) == (True, False, False)


@pytest.mark.usefixtures("delivery")
def test_the_grid_is_calm_where_cards_are_sound_and_names_the_faulty_rows():
    (grid,) = (picture for picture in pictures_of("f") if picture.title == "Nodes by GPUs")
    axes = grid.figure.axes[0]
    assert "n150" in [label.get_text() for label in axes.get_yticklabels() if label.get_weight() == "bold"]
    red, _, blue, _ = axes.images[0].to_rgba(0)
    assert blue > red > 0.7
    assert_labels_are_clear([grid])


def test_a_machines_page_takes_a_spec_and_what_does_not_fit_is_refused():
    Path("s.toml").write_text("[require]\ncpu.cores = 64\n")
    call("report", save("r.json", workstation(cards=[])), "--spec", "s.toml", "-o", "r.md")
    assert "FAIL: box fails 1 of 1 requirement" in Path("r.md").read_text()
    assert "a cluster's folder" in refusal("report", "r.json", "--baseline", ".", "-o", "r.md")
    assert "not for --site" in refusal("report", "r.json", "--spec", "s.toml", "--site", "site")
