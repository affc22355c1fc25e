"""The job on clusters as sites set them up: with GPUs under Slurm, a topology, another MPI, and several adapters."""

import contextlib
import itertools
import json
import shutil
from pathlib import Path

import pytest

from cluster import Cluster, Namespaces, OwnLoopback
from jobs import accept, between_nodes, need_slurm
from simulated import machine, save
from standins import standins
from support import BUILD, Result, call, require

pytestmark = pytest.mark.alone


@pytest.fixture
def stack():
    need_slurm()
    with contextlib.ExitStack() as stack:
        yield stack


def test_each_step_gets_all_its_nodes_gpus_and_slurms_topology_is_used(stack):
    nodes = ["n1", "n2", "n3", "n4"]
    cluster = Cluster(
        stack, nodes, gpus={"n1": 2, "n2": 2, "n3": 1, "n4": 1}, switches={"left": "n[1,3]", "right": "n[2,4]"}
    )
    answer = accept(cluster, None)
    facts = [Result(f"d/{node}.json").values("facts") for node in nodes]
    assert [own.get("slurm.partial") for own in facts] == [None] * 4
    assert [own["slurm.configured"] for own in facts] == [f"2 CPUs, 3.9 GiB, {count} GPUs" for count in (2, 2, 1, 1)]
    assert (answer["fabric"]["source"], answer["fabric"]["switches"]) == ("slurm", ["n[1,3]", "n[2,4]"])


def test_gpus_asked_for_as_a_total_and_the_callers_own_job_do_not_reach_the_steps(stack):
    nodes = ["n1", "n2", "n3"]
    cluster = Cluster(stack, nodes, gpus=dict.fromkeys(nodes, 2))
    cluster.env |= {"SLURM_MEM_PER_NODE": "1000", "SBATCH_MEM_PER_NODE": "200M", "SQUEUE_PARTITION": "other"}
    # So the job starts a step on two of its nodes.
    save("d/n1.json", machine("n1"))
    answer = accept(cluster, None, sbatch=["-G", 6])
    assert [Result(f"d/{node}.json").values("facts").get("slurm.partial") for node in nodes] == [None] * 3
    assert (answer["measured_nodes"], answer["measured_links"]) == (3, 3)


def test_a_job_that_mixes_gpu_nodes_with_others_measures_all_and_hides_no_gap(stack):
    answer = accept(Cluster(stack, ["n1", "n2"], gpus={"n1": 2}), 3, "--link-budget", "0s")
    assert answer["measured_nodes"] == 2
    # Only some versions of Slurm refuse its steps their GPUs.
    is_short = "slurm.partial" in Result("d/n1.json").values("facts")
    assert is_short == any("only 0 of 2 GPUs" in doubt["reason"] for doubt in answer["not_judged"])


def lacked_cards(answer):
    return any("only some GPUs" in doubt["reason"] for doubt in answer["not_judged"])


def test_the_gpus_collectives_are_a_stage_whose_slow_node_is_named(stack, tmp_path):
    cluster = Cluster(stack, ["n1", "n2", "n3", "n4"], gpus=dict.fromkeys(["n1", "n2", "n3", "n4"], 1))
    cluster.env |= {key: str(value) for key, value in standins(tmp_path, "nccl", settings="slow_node=n3").items()}
    accept(cluster, None, "--measure", "gpu-launch")
    # These nodes share their CPUs, and a node that was disturbed is rightly not blamed. A suspect has several results.
    for path in [*Path("d").glob("n?.json"), *Path("d/again").glob("*.json")]:
        result = json.loads(path.read_text())
        result["findings"] = [finding for finding in result["findings"] if finding["id"] != "machine.noisy"]
        path.write_text(json.dumps(result))
    answer = json.loads(call("fleet", "d", "--json", status=1).stdout)
    paired = "mpi.gpu.allreduce.paired"
    assert [node["name"] for node in answer["nodes"] if any(slow["id"] == paired for slow in node["slow"])] == ["n3"]
    assert between_nodes()["mpi.gpu.allreduce.bandwidth", "host"]["conditions"]["nodes"] == 4
    partners = between_nodes()["mpi.node_bandwidth", "node:n1"]["conditions"]["partners"]
    assert sorted(partners.split(",")) == ["n2", "n3", "n4"]
    assert not lacked_cards(answer)


def test_collectives_that_got_fewer_cards_than_their_nodes_have_are_doubted(stack, tmp_path):
    cluster = Cluster(stack, ["n1", "n2"], gpus={"n1": 2, "n2": 2})
    # The nodes' own results of the first job stay, so the second measures only what lies between them.
    for cards, budget in ((2, "0s"), (1, "60s")):
        cluster.env |= {key: str(value) for key, value in standins(tmp_path, "nccl", cards=cards).items()}
        answer = accept(cluster, None, "--measure", "gpu-launch", "--link-budget", budget)
    assert lacked_cards(answer)


def test_mpich_is_started_with_its_own_plugin(stack, suite):
    require((BUILD / "tests/hwlimits-mpich-links").exists(), "MPICH")
    program = suite()
    shutil.copy(BUILD / "tests/hwlimits-mpich-links", program.with_name("hwlimits-mpi-links"))
    cluster = Cluster(stack, ["n1", "n2"], OwnLoopback(stack))
    cluster.env |= {"UCX_TLS": "tcp,self", "UCX_NET_DEVICES": "lo", "LD_LIBRARY_PATH": str(BUILD / "lib/hwlimits")}
    answer = accept(cluster, 3, hwlimits=program)
    assert (answer["measured_links"], [metric["id"] for metric in answer["fabric"]["metrics"]]) == (
        1,
        ["mpi.bisection"],
    )


def show_as_hardware(*interfaces):
    """A system folder in which these virtual interfaces are cards. Their counters stay the namespace's own."""
    for name in interfaces:
        folder = Path("system/sys/class/net", name)
        (folder / "device").mkdir(parents=True)
        for file, text in {"type": "1", "operstate": "up", "speed": "10000", "carrier_down_count": "2"}.items():
            (folder / file).write_text(text)
    Path("system/proc").symlink_to("/proc")
    return str(Path("system").resolve())


def test_each_adapter_is_measured_by_itself_and_a_dead_one_is_found(stack):
    nodes = ["n1", "n2", "n3", "n4"]
    network = Namespaces(stack, nodes)
    for pair in itertools.combinations(nodes, 2):
        network.connect(*pair)
    network.add_rail("rail0", 3)
    network.add_rail("rail1", 4, unplugged=["n3"])
    cluster = Cluster(stack, nodes, network)
    cluster.env["HWLIMITS_SYSTEM_ROOT"] = show_as_hardware("rail0", "rail1")
    answer = accept(cluster, 1, "--link-timeout", "6s")
    measured = {place for metric, place in between_nodes() if metric == "mpi.adapter.bandwidth"}
    assert measured == {f"node:{node}/port:rail{rail}" for node in nodes for rail in (0, 1)} - {"node:n3/port:rail1"}
    assert between_nodes()["net.errors", "node:n1/port:rail0"]["value"] == 0
    dead = [
        node["name"] for node in answer["nodes"] if any("port:rail1 was not" in text for text in node["other_faults"])
    ]
    assert dead == ["n3"]
