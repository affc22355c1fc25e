"""Passes, disturbance and sustained load, in real runs. The pooling itself has unit tests."""

import json
import os
import shlex
import statistics
import subprocess
import sys
from pathlib import Path

import pytest

from support import BUILD, Result, call, measure, on_a_terminal, refusal

HOGS = {
    "busy loop": "while True: pass",
    "memory hog": "a = bytearray(1 << 28)\nwhile True: a = bytearray(a)",
}


@pytest.mark.alone
def test_a_default_run_pools_passes_and_gives_each_curve_once(disk_folder):
    log = call("run", "cpu-flops", "disk-latency", "memory-numa", "--dir", disk_folder, "-o", "r.json").stderr
    result = Result("r.json")
    assert "memory-numa" not in log
    assert all(run["passes"] >= 3 for run in result.data["benchmarks"] if run["id"] != "memory-numa")
    metrics = result.at("metrics")
    latency, tail, flops = (metrics[name] for name in ("disk.latency.read", "disk.latency.read_p99", "cpu.flops.fp64"))
    assert (latency["statistic"], tail["statistic"], flops["statistic"]) == ("median", "p99", "ceiling")
    assert latency["value"] <= tail["value"]
    assert len(latency["samples"]) == latency["conditions"]["passes"]
    assert flops["value"] in flops["samples"]
    (widths,) = [curve for curve in result.data["curves"] if curve["id"] == "cpu.flops.fp64"]
    assert max(point["value"] for point in widths["points"]) <= max(flops["high"], flops["value"] * 1.03)
    assert not [fact for fact in result.at("facts") if fact.startswith("note:")]


def test_every_pass_times_every_vector_width():
    def widths(number):
        flags = ["--result", "--quick", f"--pass={number}", "--benchmark_filter=fp64"]
        curves = json.loads(call(*flags, program=BUILD / "bin/hwlimits-cpu-flops").stdout)["curves"]
        return [point["x"] for point in curves[-1]["points"]]

    assert widths(2) == widths(1) >= [64, 128]


def test_the_l2s_working_set_overflows_the_l1_and_fits_the_l2():
    result = measure("memory-cache-bandwidth")
    facts = result.values("facts")
    if "l2.reported_size" not in facts:
        pytest.skip("the OS reports no L2")
    size = result.at("metrics")["l2.core_bandwidth.read"]["conditions"]["working_set"]
    assert 2 * facts["l1.reported_size"] <= size <= 0.65 * facts["l2.reported_size"]


@pytest.mark.parametrize(("number", "curves"), [(1, ["tlb.cost"]), (2, []), (3, ["tlb.cost"])])
def test_a_costly_curve_is_drawn_only_in_the_full_passes(number, curves):
    printed = call("--result", "--quick", f"--pass={number}", program=BUILD / "bin/hwlimits-memory-tlb").stdout
    assert [curve["id"] for curve in json.loads(printed)["curves"]] == curves


@pytest.mark.alone
def test_a_failure_in_a_later_pass_drops_the_earlier_figures(suite):
    flops = shlex.quote(str(BUILD / "bin/hwlimits-cpu-flops"))
    program = suite(fickle=f'case "$*" in *--pass=2*) echo spoilt >&2; exit 9;; esac; exec {flops} "$@"')
    call("run", "-o", "r.json", program=program, status=4)
    result = Result("r.json")
    assert result.statuses() == {"cpu-clock": "ok", "fickle": "failed"}
    assert list(result.at("metrics")) == ["cpu.clock"]


@pytest.mark.parametrize("hog", HOGS.values(), ids=list(HOGS))
@pytest.mark.parametrize("effort", [[], ["--quick"]], ids=["default", "quick"])
@pytest.mark.alone
def test_a_hog_on_the_measuring_core_makes_the_run_noisy(hog, effort):
    def on_one_cpu():
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

    command = [sys.executable, "-c", "print(flush=True)\n" + hog]
    with subprocess.Popen(command, preexec_fn=on_one_cpu, stdout=subprocess.PIPE) as other:
        try:
            other.stdout.readline()
            call("run", "cpu", "memory-tlb", *effort, "-o", "r.json")
        finally:
            other.kill()
    assert "machine.noisy" in Result("r.json").at("findings")


@pytest.mark.alone
def test_sustain_draws_both_loads_against_time():
    result = measure("cpu-clock", "--sustain", "2s", "--html")
    assert result.statuses() == {"cpu-clock": "ok", "sustain-cpu": "ok"}
    for name in ("sustained.cpu.flops", "sustained.ram.bandwidth"):
        points = result.at("curves")[name]["points"]
        assert points[-1]["x"] >= 1.95
        assert result.values("metrics")[name] == pytest.approx(
            statistics.median(point["value"] for point in points[-6:]), rel=1e-5
        )
    assert "CPU arithmetic over time" in Path("result.html").read_text()


@pytest.mark.alone
def test_sustain_waits_for_every_other_pass():
    shown = on_a_terminal("run", "cpu-clock", "--sustain", "1s")
    assert shown.rindex("left: cpu-clock") < shown.index("left: sustain-cpu")


def test_sustain_is_planned_only_when_asked_for():
    def planned(*words):
        steps = json.loads(call("run", "--dry-run", "--json", *words).stdout)["benchmarks"]
        return {step["id"]: step["seconds"] for step in steps if step["topic"] == "sustain"}

    assert planned() == {}
    assert planned("memory", "--quick", "--sustain", "2min") == {"sustain-cpu": 121}
    assert planned("sustain-cpu") == {"sustain-cpu": 61}
    assert "a number and a unit" in refusal("run", "--sustain", "60")
    assert "at most 24h" in refusal("run", "--sustain", "25h")
