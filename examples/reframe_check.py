"""A ReFrame test that runs hwlimits, and holds its figures to your references.

Run it with `reframe -c reframe_check.py -r --performance-report`. hwlimits must be on the job's PATH.
"""

import json
from pathlib import Path

import reframe as rfm
import reframe.utility.sanity as sn
from reframe.core.builtins import performance_function, run_after, sanity_function


@rfm.simple_test
class HwlimitsCheck(rfm.RunOnlyRegressionTest):
    valid_systems = ["*"]
    valid_prog_environs = ["*"]
    exclusive_access = True
    executable = "hwlimits"

    @run_after("init")
    def choose_benchmarks(self) -> None:
        self.executable_opts += ["run", "cpu-flops", "memory-bandwidth", "-o", "result.json"]
        # Put each partition's own figure here, with the share by which it may be lower.
        self.reference = {"*": {"ram_triad": (1, -0.1, None, "GB/s")}}

    def result(self) -> dict:
        return json.loads(Path(self.stagedir, "result.json").read_text())

    def figure(self, name: str) -> float:
        return next(one["value"] for one in self.result()["metrics"] if (one["id"], one["on"]) == (name, "host"))

    @sanity_function
    def every_benchmark_ran(self) -> bool:
        return sn.assert_eq({run["status"] for run in self.result()["benchmarks"]}, {"ok"})

    @performance_function("GB/s")
    def ram_triad(self) -> float:
        return self.figure("ram.bandwidth.triad") / 1e9

    @performance_function("GFLOP/s")
    def fp64(self) -> float:
        return self.figure("cpu.flops.fp64") / 1e9
