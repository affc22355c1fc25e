"""The MPI benchmarks that use GPUs, on test cards in made-up nodes."""

import os
import shutil

import pytest

from standins import on_nodes, reason_of, run_alone, standins
from support import BUILD, require

pytestmark = pytest.mark.alone


@pytest.fixture(autouse=True)
def _needs_mpi():
    require((BUILD / "bin/hwlimits-mpi-gpu").exists() and shutil.which("mpirun"), "MPI")
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two CPUs")


def collectives(nodes, settings="", cards=1, status=0, each=""):
    env = standins(".", "nccl", cards=cards, settings=settings)
    return run_alone("mpi-gpu-collectives", env=env, launcher=on_nodes(*nodes.split(), each=each), status=status)


def paired(result):
    return {metric["on"]: metric["value"] for metric in result.data["metrics"] if metric["on"] != "host"}


def test_all_cards_of_nodes_with_unequal_counts_form_one_ring():
    one_card_on_n2 = '[ $node = n2 ] && HWLIMITS_FAKE_cuda="architecture=sm_90"'
    result = collectives("n1 n2", cards=2, each=one_card_on_n2)
    expected = {f"mpi.gpu.{name}.bandwidth": 1e9 for name in ("allreduce", "allgather", "alltoall")}
    assert result.values("metrics") == pytest.approx(expected | {"mpi.gpu.allreduce.latency": 200e-6}, rel=0.01)
    conditions = result.at("metrics")["mpi.gpu.allreduce.bandwidth"]["conditions"]
    assert (conditions["gpus"], conditions["nodes"]) == (3, 2)
    assert paired(result) == pytest.approx({"node:n1": 1e9, "node:n2": 1e9}, rel=0.01)


def test_a_slow_node_slows_the_ring_and_the_pairs_name_it_alone():
    result = collectives("n1 n2 n3", "slow_node=n3")
    assert result.values("metrics")["mpi.gpu.allreduce.bandwidth"] == pytest.approx(0.5e9, rel=0.01)
    assert paired(result) == pytest.approx({"node:n1": 1e9, "node:n2": 1e9, "node:n3": 0.5e9}, rel=0.01)
    conditions = result.at("metrics", "node:n1")["mpi.gpu.allreduce.paired"]["conditions"]
    assert (conditions["partner"], conditions["best_of"]) == ("n2", 2)
    assert sorted(conditions["partners"].split(",")) == ["n2", "n3"]


@pytest.mark.parametrize(("settings", "cause"), [("hung_node=n2", "hung"), ("corrupt_node=n2", "gave wrong data")])
def test_a_node_that_fails_with_every_partner_is_named(settings, cause):
    reason = reason_of(collectives("n1 n2 n3", settings, status=4))
    assert reason.startswith("all-reduce on n2 failed with every partner")
    assert cause in reason


@pytest.mark.parametrize(
    ("nodes", "each", "reason"),
    [
        ("n1 n1", "", "needs two nodes"),
        ("n1 n1 n2", "", "needs one rank on each node"),
        ("n1 n2", "[ $node = n2 ] && HWLIMITS_FAKE_cuda=cards=0", "on n2: "),
    ],
)
def test_all_ranks_skip_together(nodes, each, reason):
    result = collectives(nodes, each=each)
    assert result.statuses() == {"mpi-gpu-collectives": "skipped"}
    assert reason in reason_of(result)


def messages(nodes, settings, preload="standin-mpi paced-mpi", status=0, **card):
    libraries = ":".join(f"{BUILD}/tests/lib{name}.so" for name in preload.split())
    launcher = on_nodes(*nodes.split(), each=f"export LD_PRELOAD='{libraries}'")
    env = standins(".", settings=settings, **card) | {"OMPI_MCA_mpi_yield_when_idle": 1}
    return run_alone("mpi-gpu", env=env, launcher=launcher, status=status)


@pytest.mark.parametrize(
    ("nodes", "answer", "card", "placement"),
    [("n1 n1", "cuda", {"cards": 2}, "same-node"), ("n1 n1 n2", "rocm", {"architecture": "gfx942"}, "cross-node")],
)
def test_device_buffers_are_counted_right_on_a_link_of_known_speed(nodes, answer, card, placement):
    result = messages(nodes, f"mpi={answer}", **card)
    assert result.statuses() == {"mpi-gpu": "ok"}, reason_of(result)
    for point in result.at("curves")["mpi.gpu.stream"]["points"]:
        assert point["value"] == pytest.approx(point["x"] / (25e-6 + point["x"] / 116e6), rel=1e-3)
    metrics = result.at("metrics")
    assert metrics["mpi.gpu.latency"]["value"] == pytest.approx(25e-6 + 8 / 116e6, rel=1e-3)
    bandwidth = metrics["mpi.gpu.bandwidth"]
    size = bandwidth["conditions"]["size"]
    assert bandwidth["value"] == pytest.approx(size / (25e-6 + size / 116e6), rel=1e-3)
    assert (size >= 1 << 20, bandwidth["conditions"]["placement"]) == (True, placement)


@pytest.mark.parametrize(
    ("settings", "cards", "reason"),
    [
        ("", 2, "does not say that it takes GPU buffers; build hwlimits with a GPU-aware MPI"),
        ("mpi=rocm", 2, "takes buffers of hip, and not those of cuda:"),
        ("mpi=cuda", 1, "needs two GPUs"),
    ],
)
def test_no_device_buffer_is_sent_without_a_yes_and_two_cards(settings, cards, reason):
    assert reason in reason_of(messages("n1 n1", settings, "standin-mpi", cards=cards))


def test_a_changed_message_fails_the_benchmark():
    result = messages("n1 n1", "mpi=cuda", "standin-mpi spoilt-mpi", cards=2, status=4)
    assert "a message of 1 KiB on cuda:" in reason_of(result)
