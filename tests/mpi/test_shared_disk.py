"""mpi-shared-disk and mpi-load, with ranks of this machine under several nodes' names."""

import json
import os
import shutil
from pathlib import Path

import pytest

from standins import on_nodes, reason_of, run_alone
from support import BUILD, call

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not (BUILD / "bin/hwlimits-mpi-load").exists(), reason="this build has no MPI"),
]
OF_EACH_NODE = {f"shared_disk.{name}" for name in ("write", "read", "create", "stat", "delete")}
YIELDING = {"OMPI_MCA_mpi_yield_when_idle": 1}


def on_shared(*nodes, words=(), each="", size="96MiB", status=0):
    Path("shared").mkdir()
    Path("shared/theirs").touch()
    shutil.copy(BUILD / "tests/libodd-disk.so", ".")
    words = ["--dir=shared", f"--shared-size={size}", *words]
    result = run_alone("mpi-shared-disk", *words, env=YIELDING, launcher=on_nodes(*nodes, each=each), status=status)
    assert os.listdir("shared") == ["theirs"]
    return result


def on_node(name, fault):
    return f"[ $node = {name} ] && export LD_PRELOAD=./libodd-disk.so ODD_DISK_{fault}=1"


def test_each_node_and_all_together_get_their_figures():
    result = on_shared("n10", "n10", "n9", "n9", "n11", "n11")
    for node in ("n9", "n10", "n11"):
        assert set(result.at("metrics", f"node:{node}")) == OF_EACH_NODE
    together = result.at("metrics")
    assert set(together) >= OF_EACH_NODE | {"shared_disk.one_file.write", "shared_disk.one_file.read"}
    assert together["shared_disk.read"]["conditions"].items() >= {"nodes": 3, "ranks_per_node": 2}.items()
    assert [[point["x"] for point in curve["points"]] for curve in result.at("curves").values()] == [[1, 2, 3]] * 4


def test_a_large_cluster_takes_its_turns_in_batches():
    result = on_shared(*(f"n{number}" for number in range(33)), words=["--benchmark_filter=^nodes/"])
    sizes = [one["conditions"]["at_once"] for one in result.data["metrics"] if one["id"] == "shared_disk.write"]
    assert sorted(sizes) == [1] + [2] * 32


@pytest.mark.parametrize("experiment", ["nodes", "together"])
def test_another_node_finds_what_one_wrote_wrongly(experiment):
    words = [f"--benchmark_filter=^{experiment}/"]
    result = on_shared("n1", "n2", words=words, each=on_node("n2", "SPOILS"), status=4)
    assert reason_of(result).startswith("on n1: the data that n2 wrote")
    assert result.data["benchmarks"][0]["wrong_output"]


def test_a_disk_that_fills_meanwhile_is_no_wrong_output():
    result = on_shared("n1", "n2", each=on_node("n2", "FILLS"), status=4)
    assert reason_of(result).endswith("No space left on device")
    assert not result.data["benchmarks"][0].get("wrong_output")


def test_a_node_that_lacks_the_mount_is_named_and_the_others_are_measured():
    result = on_shared("n1", "n2", "n3", each="[ $node = n2 ] && cd /")
    assert "cannot write in the shared folder" in result.at("unmeasured", "node:n2")["shared_disk.write"]["reason"]
    assert result.at("metrics")["shared_disk.write"]["conditions"]["nodes"] == 2


@pytest.mark.parametrize(
    ("nodes", "options", "reason"),
    [
        (["n1", "n1"], {}, "two nodes"),
        (["n1", "n1", "n2"], {}, "equally many ranks"),
        (["n1", "n2"], {"each": "[ $node = n2 ] && cd /"}, "do not share the folder"),
        (["n1", "n2"], {"size": "1MiB"}, "must be 2 MiB or more"),
    ],
)
def test_what_cannot_be_measured_has_its_reason(nodes, options, reason):
    assert reason in reason_of(on_shared(*nodes, **options))


def test_a_fifth_of_the_nodes_probe_and_the_rest_flood():
    nodes = [f"n{number}" for number in range(21)]
    result = run_alone("mpi-load", env=YIELDING, launcher=on_nodes(*nodes))
    assert result.at("metrics")["mpi.congested.latency"]["conditions"]["flooding_nodes"] == 17
    for node in nodes:
        assert set(result.at("metrics", f"node:{node}")) == {"mpi.node_bandwidth", "mpi.node_message_rate"}


def test_they_are_listed_and_run_only_when_they_are_named():
    def planned(*words):
        steps = json.loads(call("run", *words, "--dry-run", "--json").stdout)["benchmarks"]
        return {step["id"] for step in steps} & {"mpi-load", "mpi-shared-disk"}

    assert (planned(), planned("mpi"), planned("cluster")) == (set(), set(), {"mpi-load", "mpi-shared-disk"})
    assert all(name in call("list").stdout for name in ("shared_disk.stat", "mpi.congested.latency_p99"))
