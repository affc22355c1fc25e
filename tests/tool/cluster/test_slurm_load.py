"""The job's stages with several ranks a node: on a limited network, and through a FUSE mount for each node."""

import contextlib
import shutil
import subprocess
from pathlib import Path

import pytest

from cluster import Cluster, Namespaces, wait_for
from jobs import BRIEF, accept, between_nodes, need_slurm
from simulated import machine, save
from support import call, require

pytestmark = pytest.mark.alone
NODES = ["n1", "n2", "n3", "n4"]


@pytest.fixture
def stack():
    need_slurm()
    with contextlib.ExitStack() as stack:
        yield stack


def measured_before(nodes):
    """With two cores each, so that each node gets two ranks."""
    for node in nodes:
        save(f"d/{node}.json", machine(node, noise=0.001))


def test_limited_adapters_and_a_flooded_uplink_show_at_their_true_rates(stack):
    network = Namespaces(stack, NODES)
    network.add_tree("tree", 3, "400mbit")
    for node in NODES:
        network.limit(node, "tree", "600mbit")
    cluster = Cluster(stack, NODES, network)
    cluster.env["OMPI_MCA_btl_tcp_if_include"] = "tree"
    measured_before(NODES)
    accept(cluster, None)
    figures = between_nodes()
    for node in NODES:
        own = figures["mpi.node_bandwidth", f"node:{node}"]
        assert own["conditions"]["ranks_per_node"] == 2
        # A limit holds on any machine, however fast.
        assert 0.25 * 75e6 < own["value"] < 1.02 * 75e6
    # The uplink's queue holds each small message back.
    latency = figures["mpi.congested.latency_p99", "host"]
    assert latency["value"] > 1e-3
    factor = figures["mpi.congested.factor_p99", "host"]["value"]
    assert factor == pytest.approx(latency["value"] / latency["conditions"]["idle"], rel=1e-4)


def mount_clients(stack, rates):
    """Each node sees server/ as shared/, through a FUSE mount of its own with that many MiB a second."""
    require(shutil.which("bindfs"), "bindfs")
    for folder in ("server", "shared", *rates):
        Path(folder).mkdir()
    for node, rate in rates.items():
        if subprocess.run(["bindfs", f"--write-rate={rate}M", f"--read-rate={rate}M", "server", node]).returncode != 0:
            pytest.skip("this machine allows no FUSE mount")
        stack.callback(subprocess.run, ["umount", "--lazy", Path(node).resolve()])
    return {node: (Path(node).resolve(), Path("shared").resolve()) for node in rates}


def test_a_throttled_client_is_named_and_the_spec_judges_all_at_once(stack):
    cluster = Cluster(stack, NODES, mounts=mount_clients(stack, {"n1": 9000, "n2": 9000, "n3": 4, "n4": 9000}))
    measured_before(NODES)
    Path("server/theirs").write_text("kept")
    Path("s.toml").write_text('[require]\nshared_disk.write = "10 GB/s"\nshared_disk.create = 1\n')
    answer = accept(cluster, 1, "--link-budget", "0s", "--shared-dir", "shared", "--spec", "s.toml")
    slow = [node["name"] for node in answer["nodes"] if any(one["id"] == "shared_disk.write" for one in node["slow"])]
    assert slow == ["n3"]
    # The throttle lets a first burst through.
    assert 2e6 < between_nodes()["shared_disk.write", "node:n3"]["value"] < 12e6
    assert [line["verdict"] for line in answer["spec"]] == ["FAIL", "PASS"]
    assert [path.name for path in Path("server").iterdir()] == ["theirs"]
    call("report", "d", "--spec", "s.toml", "-o", "r.md")
    assert "Shared file system by nodes" in Path("r.md").read_text()


def test_a_cancelled_job_leaves_nothing_on_the_shared_file_system(stack):
    cluster = Cluster(stack, NODES[:2])
    measured_before(cluster.nodes)
    Path("shared").mkdir()
    words = ["slurm", "-o", "d", *BRIEF[1:], "--link-budget", "0s", "--shared-dir", "shared", "--shared-size", "64MiB"]
    job = call(*words, "--", "-N", 2, env=cluster.env).stdout.strip()
    wait_for(lambda: subprocess.run(["find", "shared", "-type", "f"], capture_output=True).stdout)
    cluster.slurm("scancel", job)
    cluster.wait_until_idle()
    assert list(Path("shared").iterdir()) == []
    assert "has not run to its end" in " ".join(call("fleet", "d", status=3).stdout.split())


def test_a_full_file_system_leaves_no_verdict_and_blames_no_node(stack):
    Path("shared").mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", "shared"], check=True)
    stack.callback(subprocess.run, ["umount", "--lazy", Path("shared").resolve()])
    measured_before(NODES)
    answer = accept(Cluster(stack, NODES), 3, "--link-budget", "0s", "--shared-dir", "shared")
    assert [doubt["hostlist"] for doubt in answer["not_judged"] if "has only 8 MiB free" in doubt["reason"]] == [""]
    assert list(Path("shared").iterdir()) == []
