import json
import os
from pathlib import Path

import pytest

from support import call, refusal


def plan(*words, **env):
    return json.loads(call("run", "cpu", "memory", "disk", "--dry-run", "--json", *words, env=env).stdout)


def test_a_dry_run_prints_the_plan_and_writes_nothing():
    text = call("run", "cpu", "memory", "--dry-run").stdout
    assert all(word in text for word in ("memory-latency", "MiB", "CPUs", "about"))
    planned = plan("--max-memory", "1GiB")
    assert planned["cpus"] == sorted(os.sched_getaffinity(0))
    assert 0 < planned["memory"] <= 1 << 30
    assert planned["scratch"]["size"] <= 1 << 30
    assert plan("--quick")["seconds"] < plan()["seconds"] < plan("--full")["seconds"]
    assert os.listdir() == []


def test_another_machine_can_be_planned_but_not_measured():
    shape = "package:2 [numa(memory=64GiB)] l3:4(size=32MiB) l2:8(size=512KiB) l1:1(size=32KiB) core:1 pu:2"
    planned = plan(HWLOC_SYNTHETIC=shape)
    steps = {step["id"]: step for step in planned["benchmarks"]}
    assert planned["cpus"] == list(range(128))
    assert steps["memory-bandwidth"]["memory"] == 3 * 4 * (8 * 32 + 32) << 20
    assert "skip" not in steps["memory-numa"]
    assert "GPUs are not planned" in call("run", "gpu", "--dry-run", env={"HWLOC_SYNTHETIC": shape}).stdout
    assert "another machine" in refusal("run", "cpu", env={"HWLOC_SYNTHETIC": shape})


@pytest.mark.parametrize(
    ("name", "cpus"),
    [
        ("epyc-7763-two-sockets", 128),
        ("core-i7-1370p-hybrid", 20),
        ("opteron-restricted-cpuset", 10),
        ("knl-cpuless-numa", 64),
    ],
)
def test_real_topologies_get_a_plan(name, cpus):
    if "HWLIMITS_SAMPLES" not in os.environ:
        pytest.skip("HWLIMITS_SAMPLES names no folder of sample topologies")
    planned = plan(HWLOC_XMLFILE=Path(os.environ["HWLIMITS_SAMPLES"]) / f"topologies/{name}.xml")
    steps = {step["id"]: step for step in planned["benchmarks"]}
    assert len(planned["cpus"]) == cpus
    assert "skip" not in steps["memory-bandwidth"]
    assert steps["cpu-clock"]["seconds"] == (1 if "hybrid" in name else 0.5)
