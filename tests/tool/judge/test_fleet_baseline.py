"""After acceptance: what has become slower, and the exports for monitoring."""

import io
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from exports import promtool_accepts
from fleets import HOST_FIGURES, dips, drained, reasons, slowed, tree, verdict, write_fabric, write_links, write_nodes
from simulated import figure
from support import call, refusal


def uneven(node, metric, _on):
    """Disks differ by so much that no peer would show a loss of 20%."""
    return 1 - 0.06 * (node % 7) if metric.startswith("disk.") else 1


def since(status):
    return verdict(status, "--baseline", "then")


def test_an_unchanged_fleet_has_nothing_to_report():
    write_nodes("then", 28, uneven, noise=dips(0.02), seed=2)
    write_nodes("f", 28, uneven)
    assert since(0)["baseline"] == {
        "started": "2026-01-01T00:00:00Z",
        "compared_nodes": 28,
        "slower": [],
        "changed": [],
    }


def test_a_node_is_held_against_its_own_past():
    write_nodes("then", 28, uneven, seed=2)
    loss, dip = slowed([7], "disk.", 0.8), slowed([14], "disk.iops", 0.8)
    write_nodes("f", 28, lambda *where: uneven(*where) * loss(*where) * dip(*where))
    verdict(0)
    answer = since(1)
    assert (drained(answer), answer["suspect_hostlist"], answer["baseline"]["slower"]) == (["n007"], "n014", [])
    slower = {slow["id"]: slow for slow in answer["nodes"][0]["slower"]}
    assert slower["disk.iops.read"]["value"] == pytest.approx(3.2e5, rel=0.02)
    assert slower["disk.iops.read"]["typical"] == pytest.approx(4e5, rel=0.02)


def test_a_loss_of_the_whole_fleet_is_told_with_what_changed_and_drains_no_node():
    write_nodes("then", 12, seed=2)
    write_links("then", 12, tree(12), seed=2)
    write_nodes("f", 12, slowed(range(12), "cpu.flops.fp64", 0.88), facts=lambda _: {"os.kernel": "6.8.0"})
    write_links("f", 12, tree(12, adapters=dict.fromkeys(range(12), 0.7)))
    answer = since(1)
    assert answer["nodes"] == []
    assert [slow["id"] for slow in answer["baseline"]["slower"]] == ["mpi.link.bandwidth", "cpu.flops.fp64"]
    text = call("fleet", "f", "--baseline", "then", status=1).stdout
    assert "n[000-011]: os.kernel is 6.8.0, and was 6.1.0" in text
    assert "FAIL: 2 fleet-wide slowdowns" in text


def test_repaired_nodes_make_no_other_slower():
    write_nodes("then", 20, slowed(range(6), "ram.bandwidth", 0.8), seed=2)
    write_nodes("f", 20)
    since(0)


def test_a_single_node_needs_no_peers_and_may_lose_a_part():
    write_nodes("then", 2, gpus=lambda _: 4, seed=2)
    write_nodes("f", 1, gpus=lambda _: 4)
    assert since(3)["missing"] == ["n001"]
    Path("then/n001.json").unlink()
    assert since(0)["notes"] == []
    write_nodes("f", 1, gpus=lambda _: 3)
    assert since(1)["nodes"][0]["other_faults"][0].startswith("Has 3 GPUs, where the baseline has 4 GPUs")


def test_a_baseline_that_cannot_serve_is_refused_or_gives_no_verdict():
    write_nodes("f", 4)
    Path("then").mkdir()
    assert "holds no node's result" in refusal("fleet", "f", "--baseline", "then")
    assert "the folder being judged" in refusal("fleet", "f", "--baseline", "./f/")
    write_nodes("then", [8, 9])
    assert "no figure of these nodes" in since(3)["not_judged"][0]["reason"]


ODD_NAME = '=odd "n",\\1'


@pytest.fixture
def faulty():
    write_nodes(
        "f", 6, slowed([2], "ram.", 0.5), lambda _: 2, name=lambda node: ODD_NAME if node == 5 else f"n{node:03}"
    )
    write_nodes("f/again", [2], slowed([2], "ram.", 0.5), lambda _: 2, seed=2)
    write_links("f", 5, tree(5))
    write_fabric("f", [figure("mpi.bisection", 2e10, "B/s")])


@pytest.mark.usefixtures("faulty")
def test_pandas_reads_a_row_for_each_node_place_and_metric():
    table = pd.read_csv(io.StringIO(call("fleet", "f", "--csv", status=1).stdout))
    assert not table.duplicated(["node", "on", "id"]).any()
    assert len(table) == 6 * (len(HOST_FIGURES) + 6) + 3 * 10 + 1
    assert table["value"].dtype == float
    assert set(table[table["verdict"] == "FAIL"]["node"]) == {"n002", "links"}
    row = table[(table["node"] == "n002") & (table["id"] == "ram.bandwidth.triad")]
    assert row["value"].item() == pytest.approx(1.5e11, rel=0.03)


@pytest.mark.usefixtures("faulty")
def test_promtool_accepts_the_verdict_and_the_figures():
    samples = promtool_accepts(call("fleet", "f", "--prometheus", status=1).stdout)
    at_fault = {labels["node"]: value for family, labels, value in samples if family == "hwlimits_fleet_node_at_fault"}
    assert (at_fault["n002"], at_fault[ODD_NAME], sum(at_fault.values())) == (1, 0, 1)
    assert ("hwlimits_fleet_pass", {}, 0) in samples
    assert sum(family == "hwlimits_gpu_bandwidth_triad_bytes_per_second" for family, _, _ in samples) == 12


def twelve_nodes_twice():
    for folder, seed in (("then", 2), ("f", 1)):
        write_nodes(folder, 12, seed=seed)
        write_links(folder, 12, tree(12), seed=seed)
    assert since(0)["verdict"] == "PASS"


def test_the_links_that_both_folders_have_are_compared():
    write_nodes("then", 12)
    write_links("then", 12, tree(12))
    write_nodes("f", 10, seed=2)
    write_links("f", 10, lambda *_: (4e-6, 3e9))
    answer = since(1)
    assert {slow["id"] for slow in answer["baseline"]["slower"]} == {"mpi.link.latency", "mpi.link.bandwidth"}
    assert answer["missing"] == ["n010", "n011"]
    gauges = call("fleet", "f", "--baseline", "then", "--prometheus", status=1).stdout
    assert 'node_missing{node="n011"} 1' in gauges


def without_ram_figures():
    for file in Path("f").glob("n*.json"):
        result = json.loads(file.read_text())
        result["metrics"] = [metric for metric in result["metrics"] if not metric["id"].startswith("ram.")]
        file.write_text(json.dumps(result))


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda: Path("then/n003.json").write_text("{"), "damaged file in the baseline: then/n003.json"),
        (lambda: shutil.rmtree("f/links"), "none of its links was measured now"),
        (without_ram_figures, "figures that it now lacks: ram.bandwidth.triad"),
        (lambda: write_nodes("then", 12, seed=2, started="2026-06-01T00:00:00Z"), "is newer than these results"),
    ],
)
def test_what_could_not_be_held_against_the_baseline_is_no_pass(spoil, words):
    twelve_nodes_twice()
    spoil()
    assert words in " ".join(reasons(since(3)).values())
    headline = call("fleet", "f", "--baseline", "then", "--hostlist", status=3).stderr
    assert words in headline


def test_the_rows_of_a_figure_that_all_nodes_have_lost_fail():
    write_nodes("then", 12, seed=2)
    write_nodes("f", 12, slowed(range(12), "ram.bandwidth.triad", 0.5))
    rows = pd.read_csv(io.StringIO(call("fleet", "f", "--baseline", "then", "--csv", status=1).stdout))
    assert set(rows[rows.verdict == "FAIL"].id) == {"ram.bandwidth.triad"}
    assert set(rows[rows.id == "ram.bandwidth.triad"].verdict) == {"FAIL"}
