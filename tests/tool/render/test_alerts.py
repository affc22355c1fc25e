"""The example's alert rules, under promtool, on the gauges that hwlimits really writes."""

import json
import re
import shutil
from pathlib import Path

import pytest

from exports import PROMTOOL, promtool_accepts
from fleets import node_result, slowed, tree, write_links, write_nodes
from simulated import save
from support import ROOT, call

pytestmark = pytest.mark.slow


def alerts_on(gauges):
    """The summaries of the alerts that fire, which promtool lists when it is told to expect none."""
    promtool_accepts(gauges)
    shutil.copy(ROOT / "examples/alerts.yml", ".")
    call("check", "rules", "alerts.yml", program=PROMTOOL)
    samples = [line.rsplit(" ", 1) for line in gauges.splitlines() if not line.startswith("#")]
    names = re.findall(r"alert: (\w+)", Path("alerts.yml").read_text())
    test = {
        "interval": "1m",
        "input_series": [{"series": series, "values": f"{float(value):f}"} for series, value in samples],
        "alert_rule_test": [{"eval_time": "1m", "alertname": name, "exp_alerts": []} for name in names],
    }
    Path("test.yml").write_text(json.dumps({"rule_files": ["alerts.yml"], "tests": [test]}))
    done = call("test", "rules", "test.yml", program=PROMTOOL, status=None)
    summaries = re.findall(r'summary="(.*)"', done.stdout + done.stderr)
    assert (done.returncode == 0) == (summaries == []), done.stdout + done.stderr
    return sorted(summaries)


def test_a_sound_fleet_raises_nothing_and_each_fault_one_alert_with_its_reason():
    write_nodes("f", 8, gpus=lambda _: 8)
    write_links("f", 8, tree(8))
    assert alerts_on(call("fleet", "f", "--prometheus").stdout) == []

    write_nodes("f", 8, slowed([2], "cpu.flops.fp64", 0.4), gpus=lambda node: range(7) if node == 5 else 8)
    write_links("f", 8, lambda *pair: (1e-6, 1e9 if pair == (0, 1) else 12e9))
    Path("f/n007.json").unlink()
    link, slow, lost, missing = alerts_on(call("fleet", "f", "--prometheus", status=1).stdout)
    assert link.startswith("n000 to n001: mpi.link.bandwidth")
    assert slow.startswith("n002: cpu.flops.fp64: 1.2")
    assert lost.startswith("n005: Has 7 GPUs")
    assert missing == "n007 got no verdict; measure it again"


def test_healths_verdict_on_one_machine_raises_its_alert():
    save("slow.json", node_result("box", lambda metric, _: 1e-4 if metric == "ram.bandwidth.triad" else 1))
    gauges = call("health", "slow.json", "--prometheus", status=1).stdout
    assert 'hwlimits_health_status{node="box"} 1\n' in gauges
    assert gauges == call("show", "slow.json", "--prometheus").stdout
    (alert,) = alerts_on(gauges)
    assert re.match("box: .*RAM", alert)


def test_an_old_result_raises_the_stale_alert():
    # promtool's clock starts in 1970.
    gauges = "# HELP hwlimits_run_start_time_seconds When\n# TYPE hwlimits_run_start_time_seconds gauge\n"
    gauges += 'hwlimits_run_start_time_seconds{node="old"} -4e6\nhwlimits_run_start_time_seconds{node="new"} -4e5\n'
    assert alerts_on(gauges) == ["old was last measured over five weeks ago"]
