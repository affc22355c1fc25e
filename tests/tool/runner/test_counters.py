"""Counters that rise during a run, from a made-up sysfs and the stand-in NVML. Those from before it do not count."""

import json
import shlex

import pytest

from fake_nvml import set_card
from rated import Health
from support import BUILD, Result, call
from system_tree import plant

CONTROLLER = "/sys/devices/system/edac/mc/mc1"
THROTTLE = "/sys/devices/system/cpu/cpu0/thermal_throttle"
PORT = "/sys/class/infiniband/mlx5_0/ports/1"
LIFETIME = {
    f"{CONTROLLER}/ce_count": 5000,
    f"{CONTROLLER}/ue_count": 2,
    f"{CONTROLLER}/dimm3/dimm_label": "CPU1_DIMM_B1",
    f"{CONTROLLER}/dimm3/dimm_ce_count": 5000,
    f"{THROTTLE}/package_throttle_count": 900,
    f"{THROTTLE}/package_throttle_total_time_ms": 70000,
    f"{PORT}/state": "4: ACTIVE",
    f"{PORT}/counters/link_downed": 3,
    f"{PORT}/counters/symbol_error": 8,
}
NOTHING = {"format": "hwlimits-result", "format_version": 1, "name": "x", "complete": True}


def script(*commands):
    """A benchmark that does this and measures nothing."""
    result = json.dumps(NOTHING | {"metrics": [], "benchmarks": [{"id": "load", "on": "host", "status": "ok"}]})
    return "\n".join([*commands, f"echo {shlex.quote(result)}"])


@pytest.mark.parametrize(
    ("changes", "name", "verdict", "words"),
    [
        ({}, "during.ram.corrected_errors", "PASS", ""),
        ({f"{CONTROLLER}/ce_count": 0}, "during.ram.corrected_errors", "PASS", ""),
        ({f"{CONTROLLER}/ce_count": 5002}, "during.ram.corrected_errors", "WARN", "2 corrected"),
        (
            {f"{CONTROLLER}/ce_count": 5040, f"{CONTROLLER}/dimm3/dimm_ce_count": 5040},
            "during.ram.corrected_errors",
            "FAIL",
            "replace CPU1_DIMM_B1",
        ),
        ({f"{CONTROLLER}/dimm3/dimm_ce_count": 5045}, "during.ram.corrected_errors", "FAIL", "45 corrected"),
        ({f"{CONTROLLER}/ue_count": 3}, "during.ram.uncorrected_errors", "FAIL", "1 uncorrected"),
        ({f"{THROTTLE}/package_throttle_count": 901}, "during.cpu.throttle_events", "WARN", "1 CPU thermal"),
        (
            {f"{THROTTLE}/package_throttle_count": 960, f"{THROTTLE}/package_throttle_total_time_ms": 75000},
            "during.cpu.throttle_events",
            "FAIL",
            "fans",
        ),
        ({f"{PORT}/counters/symbol_error": 9}, "during.net.errors", "WARN", "1 link error"),
        ({f"{PORT}/counters/link_downed": 4}, "during.net.link_drops", "FAIL", "cable"),
    ],
)
def test_the_hosts_counters(suite, changes, name, verdict, words):
    env = plant(LIFETIME)
    program = suite(load=script(*(f"echo {count} > system{file}" for file, count in changes.items())))
    summary = call("run", "load", "-o", "result.json", program=program, env=env).stdout
    health = Health(Result("result.json").path)
    check = health.of(name, "port:mlx5_0:1" if ".net." in name else "host")
    assert check["verdict"] == verdict
    assert words in check["problem"] + check["advice"]
    assert len(health.with_verdict("FAIL")) == (verdict == "FAIL")
    assert summary.splitlines()[0] == health.line


@pytest.mark.parametrize(("before", "after", "verdict"), [(100, 99, "FAIL"), (40, 100, "PASS")])
def test_throttling_that_outlasts_the_run_shows_in_the_temperature(suite, before, after, verdict):
    sensor = "/sys/class/hwmon/hwmon1"
    env = plant({f"{sensor}/name": "coretemp", f"{sensor}/temp1_crit": 100_000, f"{sensor}/temp1_input": 1000 * before})
    program = suite(load=script(f"echo {1000 * after} > system{sensor}/temp1_input"))
    call("run", "load", "-o", "result.json", program=program, env=env)
    assert Health("result.json").of("during.cpu.at_heat_limit")["verdict"] == verdict


# Each list gives the value before the load, and then the one after it.
CARD_CASES = {
    "old errors": ({"ecc_corrected": 900, "ecc_uncorrected": 4, "remapped_rows": 3, "pcie_replays": 7000}, {}),
    "a power cap": ({"reasons": 0x4}, {}),
    "a change of clock": ({"reasons": "0,8,8,0"}, {}),
    "heat": ({"reasons": 0x48, "temperature": 91}, {"during.gpu.throttled_share": ("FAIL", "heat in 100%")}),
    "the power brake": ({"reasons": 0x88}, {"during.gpu.throttled_share": ("FAIL", "power brake")}),
    "uncorrected": ({"ecc_uncorrected": "4,5"}, {"during.gpu.uncorrected_errors": ("FAIL", "1 uncorrected")}),
    "corrected": ({"ecc_corrected": "4,7"}, {"during.gpu.corrected_errors": ("WARN", "3 corrected")}),
    "many corrected": ({"ecc_corrected": "4,700"}, {"during.gpu.corrected_errors": ("FAIL", "696 corrected")}),
    "a remapped row": ({"remapped_rows": "0,1"}, {"during.gpu.remapped_rows": ("WARN", "1 newly")}),
    "remapping waits": ({"remap_pending": 1}, {"during.gpu.remap_pending": ("FAIL", "still in use")}),
    "remapping failed": ({"remap_failed": 1}, {"during.gpu.remap_failed": ("FAIL", "no spare row")}),
    "a reset is due": ({"recovery_action": 1}, {"during.gpu.needs_reset": ("FAIL", "asks for a reset")}),
    "no fabric": ({"fabric_status": 27}, {"during.gpu.fabric_failed": ("FAIL", "could not join")}),
    "hot without a word": ({"temperature": 90}, {"during.gpu.temperature": ("WARN", "90 °C")}),
    "a few replays": ({"pcie_replays": "100,120"}, {}),
    "replays": ({"pcie_replays": "100,200"}, {"during.pcie.replays": ("FAIL", "100 PCIe replays")}),
    "an NVLink's replays": ({"link_replays": "5,6"}, {"during.nvlink.errors": ("FAIL", "1 NVLink")}),
    "a few CRC errors": ({"link_flit_crc": "0,50"}, {}),
    "CRC errors": ({"link_flit_crc": "0,9000"}, {"during.nvlink.crc_errors": ("FAIL", "9000")}),
    "a lost card": ({"lost": 1}, {"during.gpu.lost": ("FAIL", "fell off the bus")}),
}


def test_the_cards_counters(suite, fake_backends, tmp_path):
    """Each case is a card of its own, and one benchmark works on them all."""
    env = fake_backends(cuda={"cards": len(CARD_CASES)})
    for index, (changes, _) in enumerate(CARD_CASES.values()):
        env |= set_card(f"0000:{3 + index:02x}:00.0", **changes)
    program = suite(load="")
    about = json.loads(call("--describe", program=BUILD / "bin/hwlimits-cpu-clock").stdout)
    about |= {"id": "load", "topic": "gpu", "scope": "all_devices"}
    about["plan"] |= {"repeat_seconds": 0, "passes": 1}
    describe = f'if [ "$1" = --describe ]; then echo {shlex.quote(json.dumps(about))}; exit; fi'
    (tmp_path / "bin/hwlimits-load").write_text("#!/bin/sh\n" + script(describe, "sleep 2"))
    call("run", "load", "-o", "result.json", program=program, env=env)
    health = Health(Result("result.json").path)
    for index, (case, (_, expected)) in enumerate(CARD_CASES.items()):
        own = {name: check for (name, on), check in health.checks.items() if on == f"cuda:{index}"}
        amiss = {name: check for name, check in own.items() if check["problem"]}
        assert {name: check["verdict"] for name, check in amiss.items()} == {
            name: verdict for name, (verdict, _) in expected.items()
        }, case
        assert all(words in amiss[name]["problem"] for name, (_, words) in expected.items()), amiss
        assert len(own) >= 10 or case == "a lost card"


@pytest.mark.slow
def test_a_card_without_a_monitor_is_not_passed(fake_backends):
    call("run", "gpu-flops", "--quick", "-o", "result.json", env=fake_backends(cuda={}))
    assert Health("result.json").of("during.gpu.throttled_share", "cuda:0")["verdict"] == "NOT JUDGED"


@pytest.mark.alone
def test_health_measures_only_what_it_checks(fake_backends):
    env = fake_backends(cuda={}) | set_card(ecc_uncorrected="0,1")
    health = Health("--quick", "--max-memory", "512MiB", "--dir", "/dev/shm", "-o", "result.json", env=env)
    assert health.line.startswith("cuda:0: 1 uncorrected GPU memory error during the run")
    assert health.of("gpu.bandwidth.triad", "cuda:0")["verdict"] == "PASS"
    ran = {run["id"] for run in Result("result.json").data["benchmarks"]}
    assert {"cpu-flops", "memory-bandwidth", "gpu-transfer"} <= ran
    assert not {"memory-tlb", "gpu-launch", "mpi-latency"} & ran
    assert Health("result.json").line == health.line
