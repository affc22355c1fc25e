"""From a program to its hardware, on recordings whose answers can be worked out by hand."""

import json
from pathlib import Path

import pytest
import tomllib

from support import ROOT, call, refusal

BOX = ROOT / "results/epyc-zen5-vm.json"
H100 = ROOT / "results/h100-sxm.json"
CORE = {"activity": "core"}
CHASE = {"activity": "scatter", "data_bytes": 2e9, "reach_bytes": 2e9}
STREAM = {"activity": "stream", "data_bytes": 2e9, "read_rate": 24e9, "write_rate": 12e9}


def figure(name):
    metrics = json.loads(BOX.read_text())["metrics"]
    return next(metric["value"] for metric in metrics if (metric["id"], metric["on"]) == (name, "host"))


def write_profile(*phases, held=1e8):
    """Each phase is its seconds, its busy CPUs and its one spot."""
    timeline = [
        {
            "seconds": seconds,
            "resident_bytes": held,
            "counts": {"user_seconds": seconds * cpus, "idle_seconds": 0 if cpus else seconds},
            "cards": [],
            "samples": f"{place}:1000" if cpus else "",
        }
        for place, (seconds, cpus, _) in enumerate(phases)
    ]
    spots = [{"function": "f", "file": "app", "line": "", "flop_rate": 0} | spot for _, _, spot in phases]
    run = {"thread_count": 0, "cpus": 2, "cores": 2, "exit_status": 0, "peak_resident_bytes": held, "cards": []}
    run |= {"watching_seconds": 0, "counted_share": 1, "threads_seen": 1, "timeline": timeline, "spots": spots}
    run |= {"caches": {"own": 2**20, "last": 2**25, "all_last": 2**25}}
    profile = {"format": "hwlimits-profile", "format_version": 1, "command": ["app"], "runs": [run]}
    profile |= {"tool": {"version": "0", "commit": "0"}, "machine": json.loads(BOX.read_text())}
    Path("app.json").write_text(json.dumps(profile))


def write_machine(name, factors, facts=()):
    result = json.loads(BOX.read_text()) | {"name": name}
    for metric in result["metrics"]:
        metric |= {key: metric[key] * factors.get(metric["id"], 1) for key in ("value", "low", "high") if key in metric}
    for fact in result["facts"]:
        fact["value"] = dict(facts).get(fact["id"], fact["value"])
    Path(f"{name}.json").write_text(json.dumps(result))
    return f"{name}.json"


def lines_at(slowdown):
    call("spec", "--profile", "app.json", "--slowdown", slowdown, "-o", "app.toml")
    return {name: line.split() for name, line in tomllib.loads(Path("app.toml").read_text())["require"].items()}


def test_a_spec_has_only_what_the_program_depends_on_and_a_wait_leaves_more_for_the_rest():
    write_profile((5, 1, CHASE), (5, 0, CORE), held=2.5e9)
    lines = lines_at(1.5)
    assert set(lines) == {"ram.latency", "ram.size"}
    assert lines["ram.size"] == [">=", "3", "GiB"]
    assert float(lines["ram.latency"][1]) == pytest.approx(2e9 * figure("ram.latency"), rel=0.01)
    call("check", "app.toml", BOX)
    call("check", "app.toml", write_machine("slow", {"ram.latency": 2.6}), status=1)


def test_a_parallel_program_needs_its_cores_until_the_allowance_pays_for_fewer():
    write_profile((10, 2, CORE))
    assert lines_at(1.5).keys() == {"cpu.cores", "cpu.clock"}
    lines = lines_at(4)
    assert list(lines) == ["cpu.clock"]
    assert float(lines["cpu.clock"][1]) == pytest.approx(figure("cpu.clock") / 2e9, rel=0.01)


def test_what_cannot_give_a_spec_is_refused():
    write_profile((10, 0, CORE))
    assert "only waits" in refusal("spec", "--profile", "app.json", "--slowdown", 2)
    assert "--slowdown" in refusal("spec", "--profile", "app.json")
    assert "--slowdown" in refusal("spec", "--profile", "app.json", "--slowdown", 0.5)
    assert "goes with --profile" in refusal("spec", BOX, "--slowdown", 2)
    write_profile((10, 1, CORE))
    assert "input" in refusal("spec", "--profile", "app.json", "--slowdown", 2, "-o", "app.json")
    profile = json.loads(Path("app.json").read_text())
    profile["machine"]["metrics"] = []
    Path("app.json").write_text(json.dumps(profile))
    assert "the profile has no cpu.clock" in refusal("spec", "--profile", "app.json", "--slowdown", 2)


def forecast_on(other):
    forecast = json.loads(call("compare", BOX, other, "--profile", "app.json", "--json").stdout)["profile"]
    return forecast["machines"][1]["seconds"], " ".join(forecast["findings"] + forecast["notes"])


def test_a_better_pc_is_slower_for_the_one_figure_that_the_program_depends_on():
    better = write_machine("better", {"cpu.clock": 1.5, "ram.core_bandwidth.triad": 2, "ram.latency": 3})
    write_profile((10, 1, CHASE), held=2.5e9)
    seconds, said = forecast_on(better)
    assert 15 < seconds["low"] < 30 < seconds["high"] < 60
    assert "On better it is slower" in said
    assert "100% of the time is ram_latency, and ram.latency is" in said
    write_profile((10, 1, CORE))
    assert "cpu.clock is" in forecast_on(better)[1]
    assert "differ little" in forecast_on(write_machine("other", {"ram.latency": 3}))[1]


def test_fewer_cores_slow_only_the_parallel_part_and_too_little_ram_leaves_no_upper_bound():
    write_profile((5, 1, CORE), (10, 2, CORE), held=3e9)
    seconds, said = forecast_on(write_machine("single", {}, {"cpu.cores": 1, "cpu.threads": 1}))
    assert 18 < seconds["low"] < 25 < seconds["high"] < 33
    assert "cpu.cores is 1 against 2" in said
    seconds, said = forecast_on(write_machine("small", {}, {"ram.size": 2**31}))
    assert seconds["high"] is None
    assert "small has less RAM" in said


def test_offload_takes_the_profiles_traffic_and_joins_a_cpu_with_another_machines_card():
    write_profile((10, 1, STREAM | {"flop_rate": 3e9, "precision_bits": 64, "vector_bits": 128}), held=2e9)
    words = ["offload", BOX, "--gpu-from", H100, "--device", "cuda:0", "--profile", "app.json", "--json"]
    answer = json.loads(call(*words, "--iterations", 180).stdout)
    job = {"bytes_in": 2e9, "bytes_out": 0, "flops": 3e10, "traffic": 3.6e11, "launches": 180, "precision": "fp64"}
    assert answer["job"] == pytest.approx(job)
    assert answer["cpu"]["limited_by"] == "memory"
    assert [device["on"] for device in answer["devices"]] == ["cuda:0"]
    assert "no result has a device" in refusal("offload", BOX, "--device", "cuda:0", "--flops", 1e9)


def test_iterations_repeat_the_kernel_and_not_the_copies():
    def pinned(*more):
        answer = json.loads(call("offload", H100, "--kernel", "stencil", "--size", 500, "--json", *more).stdout)
        return next(bound for bound in answer["devices"][0]["bounds"] if bound["mode"] == "pinned")

    once, often = pinned(), pinned("--iterations", 100)
    assert (often["copy_in"], often["kernel"]) == pytest.approx((once["copy_in"], 100 * once["kernel"]))


def test_a_bandwidth_with_room_to_spare_can_fall_before_the_program_does():
    write_profile((10, 0, CORE))
    profile = json.loads(Path("app.json").read_text())
    read = 2 * figure("disk.bandwidth.read")
    profile["runs"][0]["timeline"][0]["counts"] |= {"read_bytes": read, "blocked_seconds": 10}
    Path("app.json").write_text(json.dumps(profile))
    seconds, said = forecast_on(write_machine("throttled", {"disk.bandwidth.read": 0.01}))
    assert 100 < seconds["low"] < 200
    assert "disk.bandwidth.read is" in said
