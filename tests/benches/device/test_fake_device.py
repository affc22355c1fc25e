"""Byte counts, formulas and faults, against a device whose true rates are known."""

import json
from pathlib import Path

import pytest

from support import BUILD, HWLIMITS, Result, call, measure, refusal

TRUE_FIGURES = {
    "gpu-bandwidth": dict.fromkeys((f"gpu.bandwidth.{name}" for name in ("read", "write", "copy", "triad")), 2e9),
    "gpu-onchip": {
        "gpu.bandwidth.l1": 16e9,
        "gpu.bandwidth.broadcast": 16e9,
        "gpu.bandwidth.l2": 5e9,
        "gpu.bandwidth.l2_disjoint": 5e9,
        "gpu.bandwidth.shared": 20e9,
    },
    "gpu-atomics": {"gpu.atomic.spread": 64e6, "gpu.atomic.contended": 2e6},
    "gpu-host-memory": {
        "gpu.zero_copy.read": 0.8e9,
        "gpu.zero_copy.write": 0.8e9,
        "gpu.managed.h2d": 0.5e9,
        "gpu.managed.d2h": 0.25e9,
    },
    "gpu-flops": {"gpu.flops.fp32": 10e9, "gpu.flops.fp64": 4e9},
    "gpu-latency": {"gpu.latency.l1": 20e-9, "gpu.latency.l2": 100e-9, "gpu.latency.dram": 400e-9},
    "gpu-transfer": {"gpu.h2d.pinned": 1e9, "gpu.d2h.pinned": 1e9, "gpu.h2d.pageable": 0.4e9, "gpu.d2h.latency": 7e-6},
    "gpu-overlap": {"gpu.duplex": 2e9, "gpu.overlap": 1},
    "gpu-launch": {
        "gpu.launch.sync": 5e-6,
        "gpu.launch.queued": 3e-6,
        "gpu.launch.enqueue": 2e-6,
        "gpu.launch.graph": 1e-6,
        "gpu.launch.callback": 12e-6,
        "gpu.launch.compile": 30e-3,
    },
    "gpu-concurrency": {"gpu.concurrency": 4},
    "gpu-warp": {"gpu.warp.size": 32, "gpu.warp.probe": 32, "gpu.warp.timing": 32},
}


@pytest.mark.parametrize(("benchmark", "figures"), TRUE_FIGURES.items(), ids=list(TRUE_FIGURES))
def test_figures_are_the_true_ones(fake_backends, benchmark, figures):
    values = measure(benchmark, env=fake_backends(cuda={})).values("metrics", "cuda:0")
    assert {key: values[key] for key in figures} == pytest.approx(figures, rel=0.005)


def test_curves_count_useful_bytes_and_trace_the_roofline(fake_backends):
    curves = measure("gpu-access", "gpu-intensity", env=fake_backends(cuda={})).at("curves", "cuda:0")
    sweep = curves.pop("gpu.intensity")["points"]
    assert [p["value"] for p in sweep] == pytest.approx([min(10e9, 2e9 * p["x"]) for p in sweep], rel=0.005)
    assert len(curves) == 5
    for curve in curves.values():
        assert [p["value"] for p in curve["points"]] == pytest.approx([2e9] * len(curve["points"]), rel=0.06)


def test_the_least_job_that_fills_the_card_is_where_its_rate_has_nine_tenths(fake_backends):
    result = measure("gpu-fill", env=fake_backends(cuda={"lanes": 128}))
    curves, values = result.at("curves", "cuda:0"), result.values("metrics", "cuda:0")
    copies, chains = curves["gpu.fill.bandwidth"]["points"], curves["gpu.fill.flops"]["points"]
    # Each kernel takes 3 us beside its bytes.
    assert [p["value"] for p in copies] == pytest.approx([p["x"] / (3e-6 + p["x"] / 2e9) for p in copies], rel=0.01)
    assert values["gpu.fill.bytes"] == pytest.approx(9 * 3e-6 * 2e9, rel=0.05)
    assert [p["value"] for p in chains] == pytest.approx([10e9 * min(1, p["x"] / 128) for p in chains], rel=0.01)
    assert values["gpu.fill.threads"] == pytest.approx(0.9 * 128, rel=0.05)


def test_a_rate_that_still_climbs_with_all_threads_gives_no_least_job(fake_backends):
    result = measure("gpu-fill", env=fake_backends(cuda={"lanes": 1 << 20}))
    assert "still climbs" in result.at("unmeasured", "cuda:0")["gpu.fill.threads"]["reason"]


def test_the_sizes_of_the_caches_come_from_the_latency_curve(fake_backends):
    metrics = measure("gpu-latency", env=fake_backends(cuda={})).at("metrics", "cuda:0")
    for name, size in (("gpu.l1.size", 32 << 10), ("gpu.l2.size", 1 << 20)):
        assert size / 2 <= metrics[name]["low"] <= size <= metrics[name]["high"] <= 2 * size


@pytest.mark.parametrize("gain", [1.2, 0.8])
def test_non_temporal_accesses_win_only_where_they_are_faster(fake_backends, gain):
    metrics = measure("gpu-bandwidth", env=fake_backends(hip={"non_temporal_gain": gain})).at("metrics", "hip:0")
    for name in ("read", "write", "copy", "triad"):
        metric = metrics[f"gpu.bandwidth.{name}"]
        assert metric["value"] == pytest.approx(2e9 * max(gain, 1), rel=0.005)
        assert ("non-temporal" in json.dumps(metric["conditions"])) == (gain > 1)


def test_a_units_resources_are_shown_for_each_occupancy_and_a_spec_can_ask_for_them(fake_backends):
    result = measure("gpu-warp", env=fake_backends(cuda={"compute_capability": "8.10"}))
    rows = [line.split() for line in call("show", result.path).stdout.splitlines()]
    assert ["shared", "memory", "a", "thread", "128", "B", "170", "B", "256", "B", "512", "B", "1024", "B"] in rows
    assert ["registers", "a", "thread", "64", "85", "128", "255", "255"] in rows
    for line, status in (
        ('gpu.compute_capability = ">= 8.9"', 0),
        ('gpu.compute_capability = ">= 9.0"', 1),
        ('gpu.unit.shared_memory = "32 KiB"', 0),
        ('gpu.unit.shared_memory = "48 KiB"', 1),
        ("gpu.unit.registers = 16384", 0),
        ("gpu.unit.threads = 1024", 1),
    ):
        Path("spec.toml").write_text(f"[require]\n{line}\n")
        call("check", "spec.toml", result.path, status=status)


def test_one_copy_engine_gets_no_credit_for_duplex(fake_backends):
    values = measure("gpu-overlap", env=fake_backends(cuda={"copy_engines": 1})).values("metrics", "cuda:0")
    assert values["gpu.duplex"] == pytest.approx(1e9, rel=0.005)


def test_several_cards_get_a_matrix_and_a_joint_figure(fake_backends):
    result = measure("gpu-peer", "gpu-warp", env=fake_backends(cuda={"cards": 3}))
    for source, target in ((a, b) for a in range(3) for b in range(3) if a != b):
        pair = result.values("metrics", f"cuda:{source}>cuda:{target}")
        assert pair == pytest.approx({"gpu.peer.bandwidth": 1.5e9, "gpu.peer.staged": 0.5e9}, rel=0.005)
    assert result.values("metrics") == pytest.approx({"gpu.h2d.together": 3e9, "gpu.d2h.together": 3e9}, rel=0.005)
    assert [result.statuses(f"cuda:{index}") for index in range(3)] == [{"gpu-warp": "ok"}] * 3
    assert "pcie.link.shared" not in {finding["id"] for finding in result.data["findings"]}
    call("report", result.path, "-o", "page.html")


def test_a_wave64_card_is_measured_as_one(fake_backends):
    assert measure("gpu-warp", env=fake_backends(hip={"warp": 64})).values("metrics", "hip:0")["gpu.warp.size"] == 64


def test_warp_sizes_that_disagree_are_shown_and_none_is_chosen(fake_backends):
    result = measure("gpu-warp", env=fake_backends(hip={"warp": 64, "timed_warp": 32}))
    assert result.values("metrics", "hip:0") == {"gpu.warp.probe": 64, "gpu.warp.timing": 32}
    assert result.at("findings", "hip:0")["gpu.warp.disagreement"]["evidence"] == {
        "reported": 64,
        "probe": 64,
        "timing": 32,
    }


def test_a_figure_above_the_memory_peak_is_flagged_not_clamped(fake_backends):
    result = measure("gpu-bandwidth", "--gpu-memory-peak", "1.5GB/s", env=fake_backends(cuda={}))
    assert result.values("metrics", "cuda:0")["gpu.bandwidth.read"] == pytest.approx(2e9, rel=0.005)
    assert "metric.above_limit" in result.at("findings", "cuda:0")


@pytest.mark.parametrize(
    ("benchmark", "settings", "reason"),
    [
        ("gpu-bandwidth", {"fault": "failed_allocation"}, "out of device memory"),
        ("gpu-transfer", {"fault": "corrupt_copy"}, "copy to cuda:0 and back corrupted the data"),
        ("gpu-overlap", {"fault": "corrupt_copy"}, "copy from cuda:0 corrupted the data"),
        ("gpu-flops", {"fault": "device_error", "kernel": "fma_fp32"}, "the device was lost"),
    ],
)
def test_a_fault_fails_one_benchmark_and_leaves_no_figure(fake_backends, benchmark, settings, reason):
    result = measure(benchmark, "gpu-warp", env=fake_backends(cuda=settings), status=4)
    assert result.statuses("cuda:0") == {benchmark: "failed", "gpu-warp": "ok"}
    assert reason in result.at("benchmarks", "cuda:0")[benchmark]["reason"]
    assert result.at("benchmarks", "cuda:0")[benchmark].get("wrong_output", False) == ("corrupted" in reason)
    assert {record["benchmark"] for record in result.data["metrics"] + result.data["curves"]} == {"gpu-warp"}


def test_a_bad_peer_copy_names_both_cards(fake_backends):
    result = measure("gpu-peer", env=fake_backends(cuda={"cards": 2, "fault": "short_peer_copy"}), status=4)
    assert "a copy from cuda:0 on cuda:1 gave wrong data" in result.at("benchmarks")["gpu-peer"]["reason"]


SKIPPED_BLOCK = None


@pytest.mark.parametrize(
    ("benchmark", "kernel", "halved_argument"),
    [
        *(("gpu-bandwidth", f"stream_{name}", SKIPPED_BLOCK) for name in ("read", "write", "copy", "triad")),
        ("gpu-bandwidth", "array_check", SKIPPED_BLOCK),
        ("gpu-access", "access_4", 2),  # the stride
        ("gpu-access", "access_4", 3),  # the offset
        ("gpu-onchip", "onchip_l2", SKIPPED_BLOCK),
        ("gpu-onchip", "onchip_l2_disjoint", 1),  # the tile
        ("gpu-onchip", "onchip_l2_disjoint", 2),  # the loop
        ("gpu-onchip", "onchip_shared", 0),  # the stride
        ("gpu-onchip", "onchip_shared", 2),  # the loop
        ("gpu-onchip", "onchip_l1", 0),  # the stride
        ("gpu-onchip", "onchip_l1", 2),  # the loop
        ("gpu-fill", "fill_copy", SKIPPED_BLOCK),
        ("gpu-fill", "fma_fp32", 0),  # the loop
        ("gpu-atomics", "atomics_add", 1),  # the counters
        ("gpu-atomics", "atomics_add", 2),  # the loop
        ("gpu-host-memory", "inplace_read", SKIPPED_BLOCK),
        ("gpu-host-memory", "inplace_write", SKIPPED_BLOCK),
        ("gpu-latency", "chase_follow", 1),  # the hops
        ("gpu-flops", "fma_fp32", 0),  # the loop
        ("gpu-flops", "fma_fp64", SKIPPED_BLOCK),
        ("gpu-intensity", "intensity_1", 2),  # the steps
        ("gpu-round-trip", "trip_map", SKIPPED_BLOCK),
        ("gpu-warp", "diverge_arms", SKIPPED_BLOCK),
        ("gpu-launch", "launch_count", SKIPPED_BLOCK),
        ("gpu-concurrency", "spin_steps", 0),  # the steps
    ],
)
@pytest.mark.slow
def test_each_verifier_catches_a_spoilt_kernel(fake_backends, benchmark, kernel, halved_argument):
    fault = (
        {"fault": "skip_block"} if halved_argument is None else {"fault": "halve_argument", "argument": halved_argument}
    )
    env = fake_backends(cuda={"kernel": kernel, **fault})
    program = BUILD / f"bin/hwlimits-{benchmark}"
    run = json.loads(call("--verify", "--result", program=program, env=env, status=4).stdout)["benchmarks"][0]
    assert run["status"] == "failed"
    assert "cuda:0" in run["reason"]
    call("--verify", program=program, env=env | {"HWLIMITS_FAKE_cuda": ""})


def devices_in(result):
    return [fact["on"] for fact in result.data["facts"] if fact["id"] == "gpu.name"]


def test_a_card_that_two_back_ends_see_is_measured_once_natively(fake_backends):
    env = fake_backends(cuda={}, opencl={"cards": 2})
    assert devices_in(measure("gpu-warp", env=env)) == ["cuda:0", "opencl:1"]
    assert devices_in(measure("gpu-warp", "--device", "opencl:0", env=env)) == ["opencl:0"]


@pytest.mark.parametrize(
    "cuda",
    [{"unusable": "is sm_35, too old"}, {"cards": 0, "problem": "the driver is too old"}],
    ids=["card", "driver"],
)
def test_what_is_too_old_for_cuda_falls_back_to_opencl(fake_backends, cuda):
    result = measure("gpu-warp", env=fake_backends(cuda=cuda, opencl={"name": "NVIDIA test device"}))
    assert result.statuses("opencl:0") == {"gpu-warp": "ok"}
    assert "too old" in result.at("findings", "opencl:0")["gpu.fallback"]["message"]


def test_no_device_is_a_skip_with_the_reason(fake_backends):
    result = measure("gpu", env=fake_backends(cuda={"cards": 0, "problem": "the driver sees no device"}))
    assert set(result.statuses().values()) == {"skipped"}
    assert "cuda: the driver sees no device; hip: not in this build" in result.at("benchmarks")["gpu-flops"]["reason"]
    assert result.values("facts")["gpu.count"] == 0


def test_an_unknown_device_lists_the_known_ones(fake_backends):
    env = fake_backends(cuda={"cards": 2})
    for program, words in ((HWLIMITS, ["run", "gpu"]), (BUILD / "bin/hwlimits-gpu-warp", [])):
        line = refusal(*words, "--device", "cuda:7", program=program, env=env)
        assert all(name in line for name in ("cuda:7", "cuda:0", "cuda:1"))


def test_a_driver_that_crashes_costs_only_the_gpu_benchmarks(fake_backends):
    call(
        "run",
        "cpu-clock",
        "gpu-warp",
        "--quick",
        "-o",
        "r.json",
        env=fake_backends(cuda={"fault": "crash_in_probe"}),
        status=4,
    )
    assert Result("r.json").statuses() == {"cpu-clock": "ok", "gpu-warp": "failed"}


def test_a_mig_slice_is_recorded_and_gets_no_peak_of_the_whole_card(fake_backends):
    result = measure("gpu-bandwidth", env=fake_backends(cuda={"mig": "yes"}))
    assert "limit" not in result.at("metrics", "cuda:0")["gpu.bandwidth.read"]
    assert any("MIG slice" in finding["message"] for finding in result.data["findings"])


@pytest.mark.slow
def test_sustained_rates_are_the_true_ones(fake_backends):
    result = measure("sustain-gpu", "--sustain", "1s", env=fake_backends(cuda={}))
    expected = {"sustained.gpu.flops": 10e9, "sustained.gpu.bandwidth": 2e9}
    assert result.values("metrics", "cuda:0") == pytest.approx(expected, rel=0.005)
    assert "load.throttled" not in result.at("findings", "cuda:0")
