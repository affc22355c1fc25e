import io
import json

import pandas as pd
import pytest

from exports import promtool_accepts, samples_in
from simulated import HEAD, figure, save, workstation
from support import ROOT, call

ODD_NAME = 'a"b\\c,\nd} \x1b[2J\x9b1m é'
CONTROLS = "\x1b\x9b\x07\x08\r"


@pytest.mark.slow
def test_every_metric_makes_a_family_that_promtool_accepts():
    listed = json.loads(call("list", "--json").stdout)["benchmarks"]
    units = {metric["id"]: metric["unit"] for benchmark in listed for metric in benchmark["metrics"]}
    result = HEAD | {"name": "box", "metrics": [figure(name, 2.5, unit) for name, unit in units.items()]}
    samples = promtool_accepts(call("show", save("r.json", result), "--prometheus").stdout)
    families = {family for family, _, value in samples if value == 2.5}
    assert len(families) == len(units) > 0
    assert "hwlimits_other_figure" not in families


@pytest.mark.slow
def test_promtool_accepts_real_results_and_any_name():
    for path in ROOT.glob("results/*.json"):
        promtool_accepts(call("show", path, "--prometheus").stdout)
    result = workstation(ODD_NAME, cpu__model=ODD_NAME)
    result["metrics"] += [figure("fio.My job-1.iops", 7, "1/s", label=ODD_NAME), figure("ram_latency", 8, "s")]
    samples = promtool_accepts(call("show", save("r.json", result), "--prometheus").stdout)
    assert {labels["node"] for _, labels, _ in samples} == {'a"b\\c,\nd} <U+001B>[2J<U+009B>1m é'}
    others = {labels["id"]: value for family, labels, value in samples if family == "hwlimits_other_figure"}
    assert others == {"fio.My job-1.iops": 7, "ram_latency": 8}


def test_gauges_hold_the_figures_in_base_units_and_the_state_of_the_run():
    result = workstation(cards=[{}, {"gpu.h2d.pinned": (3.1e9, "B/s")}]) | {"complete": False}
    result["benchmarks"] = [{"id": "gpu-flops", "on": "cuda:1", "status": "failed", "reason": "wrong output"}]
    samples = samples_in(call("show", save("r.json", result), "--prometheus").stdout)
    values = {(family, labels.get("on")): value for family, labels, value in samples}
    assert values["hwlimits_ram_latency_seconds", "host"] == 1e-7
    assert values["hwlimits_gpu_h2d_pinned_bytes_per_second", "cuda:1"] == 3.1e9
    assert values["hwlimits_gpus", None] == 2
    assert values["hwlimits_run_start_time_seconds", None] == 1767225600
    assert values["hwlimits_run_complete", None] == 0
    assert values["hwlimits_run_failed_benchmarks", None] == 1


def test_pandas_reads_the_csv_as_it_is():
    result = workstation('a,"b"\nc', cards=[{}, {}])
    table = pd.read_csv(io.StringIO(call("show", save("r.json", result), "--csv").stdout))
    assert set(table["name"]) == {result["name"]}
    assert list(table["value"]) == pytest.approx([metric["value"] for metric in result["metrics"]])
    assert table.pivot(index="on", columns="id", values="value").loc["cuda:1", "gpu.h2d.pinned"] == 6.4e9


@pytest.mark.parametrize(
    "words", ["show --csv", "show --prometheus", "show --json", "compare r.json --csv", "compare r.json --markdown"]
)
def test_no_export_can_steer_a_terminal(words):
    result = workstation(f"a{CONTROLS}b")
    result["metrics"].append(figure(f"x{CONTROLS}y", 1, "s", label=CONTROLS, benchmark=CONTROLS))
    text = call(*words.split(), save("r.json", result)).stdout
    is_spelt_out = words.endswith(("--prometheus", "--json"))
    assert is_spelt_out or f"a{' ' * len(CONTROLS)}b" in text
    assert not is_spelt_out or "009b" in text.lower()
    assert not set(text) & set(CONTROLS)
