"""A wrong-way include does not compile."""

import json
import shlex
from pathlib import Path

import pytest

from support import BUILD, call


def finds(target, header):
    """Whether the compiler finds the header with the target's own include folders."""
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    compiler, *flags = shlex.split(next(entry["command"] for entry in entries if f"/{target}.dir/" in entry["command"]))
    Path("probe.cpp").write_text(f'#if !__has_include("{header}")\n#error\n#endif\n')
    folders = [flag for flag in flags if flag.startswith("-I")]
    return call("-E", *folders, "probe.cpp", program=compiler, status=None).returncode == 0


@pytest.mark.parametrize(
    ("target", "allowed", "forbidden"),
    [
        ("hwlimits_support", "support/text.hpp", "result/result.hpp"),
        ("hwlimits_machine", "result/result.hpp", "harness/lab.hpp"),
        ("hwlimits_harness", "device/device.hpp", "workloads/chain.hpp"),
        ("hwlimits_judge", "analysis/statistics.hpp", "machine/files.hpp"),
        ("hwlimits_judge", "result/result.hpp", "protocol/description.hpp"),
        ("hwlimits_runner", "judge/pooling.hpp", "render/document.hpp"),
        ("hwlimits_render", "judge/cards.hpp", "machine/process.hpp"),
        ("hwlimits_judge", "judge/cards.hpp", "privacy/anonymize.hpp"),
        ("hwlimits_cli", "protocol/link_report.hpp", "mpi/ranks.hpp"),
        ("hwlimits_cli", "device/discovery.hpp", "harness/lab.hpp"),
        ("hwlimits-cpu-flops", "workloads/fma_kernels.hpp", "memory/host/ladder.hpp"),
        ("hwlimits-memory-latency", "memory/host/ladder.hpp", "compute/cpu/cpu_peaks.hpp"),
        ("hwlimits-memory-latency", "analysis/plateaus.hpp", "judge/pooling.hpp"),
    ],
)
def test_a_layer_sees_only_those_that_it_uses(target, allowed, forbidden):
    assert finds(target, allowed)
    assert not finds(target, forbidden)
