"""Profiles of the programs in profiled/known_bound.cpp, against limits that a test sets."""

import json
from pathlib import Path

from support import BUILD, call, require

KNOWN_BOUND = BUILD / "tests/known-bound"
KINDS = BUILD / "tests/kinds"

LIMITS = {
    "cpu.core_flops.fp64": 100e9,
    "cpu.core_flops.fp32": 200e9,
    "cpu.flops.fp64": 1600e9,
    "cpu.flops.fp32": 3200e9,
    "ram.core_bandwidth.read": 10e9,
    "ram.core_bandwidth.triad": 16e9,
    "ram.bandwidth.read": 80e9,
    "ram.bandwidth.triad": 90e9,
    # Dearer than any machine's, so that the kernel's own account of its time decides.
    "fault.minor.latency": 1e-4,
    "disk.bandwidth.read": 100e9,
}


def limits_file(card=None):
    """`card` is the address of one in a PCIe 3.0 x16 slot, which could do 4.0."""
    metrics = [(key, "host", value) for key, value in LIMITS.items()]
    facts = {}
    if card:
        metrics += [("gpu.h2d.pinned", "cuda:0", 12e9), ("gpu.d2h.pinned", "cuda:0", 13e9)]
        metrics += [("gpu.h2d.pageable", "cuda:0", 5e9)]
        facts = {"gpu.name": "NVIDIA Test Card", "gpu.kind": "discrete", "gpu.pci_address": card}
        facts |= {"pcie.generation": 3, "pcie.width": 16, "pcie.card_generation": 4, "pcie.card_width": 16}
    units = {"cpu": "FLOP/s", "fault": "s"}
    result = {
        "format": "hwlimits-result",
        "format_version": 1,
        "name": "secret-host",
        "started": "2026-12-25T11:30:00Z",
        "complete": True,
        "tool": {"version": "0.1.0", "commit": "0", "command": []},
        "facts": [{"id": key, "on": "cuda:0", "value": value} for key, value in facts.items()],
        "metrics": [
            {"id": key, "on": on, "value": value, "unit": units.get(key.split(".")[0], "B/s"), "statistic": "median"}
            | {"better": "lower" if key.startswith("fault") else "higher"}
            for key, on, value in metrics
        ],
    }
    Path("limits.json").write_text(json.dumps(result))
    return "limits.json"


def profile_of(*command, options=(), card=None, **arguments):
    """The file's content, with what was printed as "text"."""
    done = call("profile", "--machine", limits_file(card), "-o", "profile.json", *options, "--", *command, **arguments)
    return json.loads(Path("profile.json").read_text()) | {"text": " ".join(done.stderr.split())}


def require_perf_events():
    require(int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) <= 2, "perf events")


def require_sampling():
    require_perf_events()
    require("HWLIMITS_TRACING_SUMMARY:INTERNAL=with" in (BUILD / "CMakeCache.txt").read_text(), "Zydis and libdw")


def counters(processor, events):
    """The environment of profiled/recorded_counters.cpp. `processor` is libpfm4's name for one."""
    if "refuse" not in events:
        require_perf_events()
    return {
        "LD_PRELOAD": BUILD / "tests/librecorded-counters.so",
        "LIBPFM_FORCE_PMU": processor,
        "HWLIMITS_FAKE_COUNTERS": events,
        "HWLIMITS_SYSTEM_ROOT": Path("system").resolve(),
    }
