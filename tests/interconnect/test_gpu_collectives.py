"""gpu-collectives, against a stand-in for NCCL and RCCL whose links each carry 1 GB/s."""

import ctypes.util

import pytest

from standins import reason_of, run_alone, standins
from support import BUILD, call, measure

COLLECTIVES = ["allreduce", "allgather", "alltoall"]


def on_cards(*words, status=0, **options):
    return run_alone("gpu-collectives", *words, env=standins(".", "nccl", **{"cards": 2} | options), status=status)


@pytest.mark.parametrize(
    ("cards", "architecture", "library"), [(2, "sm_90", "NCCL"), (3, "gfx942", "RCCL"), (8, "sm_90", "NCCL")]
)
def test_bus_bandwidth_is_the_rate_of_one_link_for_any_number_of_cards(cards, architecture, library):
    result = on_cards(cards=cards, architecture=architecture)
    expected = {f"gpu.{name}.bandwidth": 1e9 for name in COLLECTIVES} | {"gpu.allreduce.latency": 200e-6}
    assert result.values("metrics") == pytest.approx(expected, rel=0.01)
    for metric in result.data["metrics"]:
        assert (metric["conditions"]["gpus"], metric["conditions"]["library"]) == (cards, f"{library} 2.28.9")
    curves = result.at("curves")
    assert set(curves) == {f"gpu.{name}" for name in COLLECTIVES}
    sizes = [point["x"] for point in curves["gpu.allreduce"]["points"]]
    assert sizes == [8 << doubling for doubling in range(len(sizes))]
    assert sizes[-1] == result.at("metrics")["gpu.allreduce.bandwidth"]["conditions"]["size"] >= 1 << 20


@pytest.mark.parametrize(
    ("settings", "name", "reason"),
    [
        (
            "corrupt_node=any",
            "allreduce",
            "all-reduce of 4 KiB gave wrong data on cuda:0: 1023 of 1024 words are right",
        ),
        ("corrupt_node=any", "allgather", "all-gather of 8 KiB gave wrong data"),
        ("corrupt_node=any", "alltoall", "all-to-all of 8 KiB gave wrong data"),
        ("fault=wrong_part", "alltoall", "gave wrong data on cuda:1"),
        ("fault=only_once", "allreduce", "0 of 2 words are right"),
        ("fault=no_start", "allreduce", "ncclCommInitAll failed: unhandled system error"),
        ("hung_node=any", "all.*", "all-reduce of 4 KiB hung: it had not ended on cuda:0 after 30 s"),
        ("hung_node=any fault=network", "allreduce", "all-reduce failed: remote process exited"),
    ],
)
def test_a_fault_fails_the_benchmark_and_is_named(settings, name, reason):
    result = on_cards(f"--benchmark_filter=^{name}/", settings=settings, status=4)
    assert reason in reason_of(result)
    assert result.data["metrics"] == []


def test_one_card_has_no_rate_but_proves_the_calls():
    assert reason_of(on_cards(cards=1)).startswith("needs two GPUs")
    proof = ["--verify", "--result", "--device=cuda:0"]
    for settings, status, text in (("", 0, '"status":"ok"'), ("corrupt_node=any", 4, "gave wrong data")):
        env = standins(".", "nccl", settings=settings)
        assert text in call(*proof, program=BUILD / "bin/hwlimits-gpu-collectives", env=env, status=status).stdout


@pytest.mark.parametrize("settings", ["hung_node=any", "fault=start_hangs"])
def test_a_hang_costs_that_benchmark_only(settings):
    env = standins(".", "nccl", cards=2, settings=settings)
    result = measure("gpu-collectives", "gpu-warp", "--timeout", "3s", env=env, status=4)
    assert result.statuses() == {"gpu-collectives": "failed"}
    assert result.statuses("cuda:0") == result.statuses("cuda:1") == {"gpu-warp": "ok"}


def test_only_the_chosen_cards_take_part_and_the_librarys_log_does_no_harm():
    env = standins(".", "nccl", cards=4) | {"NCCL_DEBUG": "INFO"}
    result = measure("gpu-collectives", "--device", "cuda:1", "--device", "cuda:3", env=env)
    assert result.at("metrics")["gpu.allreduce.bandwidth"]["conditions"]["gpus"] == 2


@pytest.mark.parametrize(
    ("card", "reason"),
    [({"cards": 1}, "needs two GPUs"), ({"mig": 1}, "MIG slices"), ({"architecture": "OpenCL 3.0"}, "CUDA or HIP")],
)
def test_without_two_usable_cards_it_is_skipped(card, reason):
    assert reason in reason_of(on_cards(**card))


@pytest.mark.skipif(ctypes.util.find_library("nccl") is None, reason="this machine has no NCCL")
def test_the_real_library_has_every_call_and_finds_no_card():
    env = standins(".", cards=2) | {"CUDA_VISIBLE_DEVICES": "", "NCCL_SOCKET_IFNAME": "lo"}
    result = run_alone("gpu-collectives", "--benchmark_filter=^latency/", env=env, status=4)
    assert reason_of(result).startswith("ncclCommInitAll failed: unhandled cuda error")
