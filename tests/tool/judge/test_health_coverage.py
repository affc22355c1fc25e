"""No pass without judging: what a verdict covers, and what its first line says of that."""

import json
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest

from fake_nvml import set_card
from rated import H100, SERVER, Health, health_of, result_of
from simulated import save
from support import ROOT, call, measure
from system_tree import plant

CARD_FACTS = {key: value for key, value in H100.items() if not isinstance(value, tuple)}
CPU_ONLY = {key: value for key, value in SERVER.items() if "triad" not in key}
ONE_NODE = {"mpi.latency": (3e-7, "s", {"conditions": {"placement": "same-node"}})}


def on_bus(compute, usable=None, own=0):
    return {"machine.graphics_cards": compute + own, "machine.compute_cards": compute, "gpu.count": usable}


@pytest.mark.parametrize(
    ("places", "verdict", "line"),
    [
        ({"host": SERVER}, "PASS", "Healthy: 6 of 6 checks of the CPU and RAM"),
        ({"host": SERVER | ONE_NODE}, "PASS", "Healthy: 6 of 6 checks of the CPU and RAM; not judged: MPI"),
        ({"host": CPU_ONLY}, "PASS", "No fault in the CPU: 5 of 5 checks; not measured: RAM"),
        ({"host": SERVER | on_bus(0, 0, own=1)}, "PASS", "Healthy: 6 of 6 checks of the CPU and RAM"),
        (
            {"host": SERVER | on_bus(8)},
            "PASS",
            "No fault in the CPU and RAM: 6 of 6 checks; not measured: 8 GPUs on the bus",
        ),
        (
            {"host": SERVER | on_bus(1, 1, own=1), "cuda:0": H100},
            "PASS",
            "Healthy: 13 of 13 checks of the CPU, RAM and 1 GPU",
        ),
        (
            {"host": SERVER | on_bus(8, 1), "cuda:0": H100},
            "NOT JUDGED",
            "Not judged: 7 of the 8 GPUs on the bus; no fault in the CPU, RAM and 1 GPU",
        ),
        (
            {"host": SERVER, "cuda:0": H100, "cuda:1": CARD_FACTS},
            "NOT JUDGED",
            "Not judged: cuda:1; no fault in the CPU, RAM and 1 GPU",
        ),
        ({"host": CPU_ONLY | {"ram.parallelism": (16, "1")}}, "NOT JUDGED", "Not judged: RAM; no fault in the CPU"),
        ({"host": ONE_NODE | {"os.huge_pages": "madvise"}}, "NOT JUDGED", "Not judged: MPI"),
        ({"host": {"os.huge_pages": "madvise"}}, "NOT JUDGED", "Not judged: it has no figure that health checks"),
    ],
)
def test_the_first_line_says_what_was_judged(places, verdict, line):
    health = health_of(places)
    assert (health.verdict, health.line) == (verdict, line)
    call("health", "planted.json", "--junit", "j.xml", status=None)
    assert bool(list(ET.parse("j.xml").iter("error"))) == (verdict != "PASS")


def test_a_topic_whose_benchmarks_were_all_skipped_is_a_gap():
    skipped = {"benchmarks": [{"id": "memory-bandwidth", "on": "host", "status": "skipped", "reason": "no memory"}]}
    health = Health(save("a.json", result_of({"host": CPU_ONLY}) | skipped))
    assert (health.verdict, health.data["results"][0]["not_judged"]) == ("NOT JUDGED", ["RAM"])


def test_an_earlier_result_of_a_pc_may_count_its_cpus_graphics():
    host = {"machine.graphics_cards": 2, "gpu.count": 1}
    assert health_of({"host": host | {"cpu.model": "Intel Core i7-12700"}, "cuda:0": H100}).verdict == "PASS"
    health = health_of({"host": host, "cuda:0": H100})
    assert health.verdict == "NOT JUDGED"
    assert health.of("gpu.count")["problem"] == "2 GPUs are on the PCI bus, and 1 can be used"


@pytest.mark.parametrize(
    ("file", "start", "factor"),
    [("epyc-zen5-vm", "ram.", 100), ("epyc-zen5-vm", "cpu.", 10), ("h100-sxm", "gpu.flops.fp64", 50)],
)
def test_a_real_guest_fails_at_a_speed_that_no_working_machine_has(file, start, factor):
    result = json.loads((ROOT / f"results/{file}.json").read_text())
    for metric in result["metrics"]:
        if not metric["id"].startswith(start):
            continue
        scale = factor if metric["unit"] == "s" else 1 / factor
        keys = ("value", "low", "high", "limit") if start == "cpu." else ("value", "low", "high")
        metric |= {key: scale * metric[key] for key in keys if key in metric}
        if start == "cpu." and "clock" in metric.get("conditions", {}):
            metric["conditions"]["clock"] *= scale
    assert Health(save("slow.json", result)).verdict == "FAIL"


@pytest.mark.parametrize(
    ("record", "verdict"),
    [
        ({"reason": "it is not as it should be", "wrong_output": True}, "FAIL"),
        ({"reason": "wgmma on cuda:0 gave a wrong product in FP16"}, "FAIL"),
        ({"reason": "out of memory"}, "INCONCLUSIVE"),
    ],
)
def test_a_wrong_answer_fails_a_machine_and_its_spec(record, verdict):
    run = {"id": "gpu-matrix", "on": "cuda:0", "status": "failed"} | record
    file = save("a.json", result_of({"cuda:0": H100 | {"gpu.flops.matrix.fp16": None}}) | {"benchmarks": [run]})
    assert Health(file).verdict == verdict
    Path("s.toml").write_text('[require]\n"gpu.flops.matrix.fp16" = "1 TFLOP/s"\n')
    call("check", "s.toml", file, status=1 if verdict == "FAIL" else 3)


def cards_on_the_bus(*addresses):
    fields = {"class": "0x030200", "vendor": "0x10de"}
    return plant({f"/sys/bus/pci/devices/{at}/{file}": text for at in addresses for file, text in fields.items()})


def test_a_card_without_a_driver_is_named_and_a_lost_one_fails(fake_backends):
    env = fake_backends(cuda={}) | cards_on_the_bus("0000:03:00.0", "0000:51:00.0") | set_card()
    line = call("node-check", "--facts-only", env=env, status=3).stdout
    assert line == "No verdict: not judged: 1 of the 2 GPUs on the bus\n"
    result = measure("gpu-launch", env=env)
    assert Health(result.path).of("gpu.count")["problem"].endswith("and 1 can be used; not 0000:51:00.0")
    assert "0000:51" not in call("show", result.path, "--anonymize").stdout
    call("node-check", "--facts-only", env=env | {"CUDA_VISIBLE_DEVICES": "0"})
    set_card("0000:51:00.0", lost=1)
    assert call("node-check", "--facts-only", env=env, status=1).stdout == "1 of the GPUs fell off the bus\n"


@pytest.mark.alone
def test_a_burn_in_that_left_a_card_idle_is_no_pass():
    env = cards_on_the_bus("0000:51:00.0") | {"HWLIMITS_BACKEND_DIR": "none"}
    health = Health("--burn", "1s", "--max-memory", "88MiB", "-o", "burn.json", env=env)
    assert health.line == "Not judged: 1 GPU on the bus; no fault in the CPU and RAM"


BURNT = {"burn.seconds": 60, "burn.answers": 1000, "burn.reads": 1000}


@pytest.mark.parametrize(("share", "verdict"), [(0.97, "PASS"), (0.5, "WARN"), (0.06, "INCONCLUSIVE")])
def test_a_burn_in_says_when_it_did_not_get_the_cpus(share, verdict):
    assert health_of({"host": BURNT | {"burn.cpu_share": share}}).of("burn.cpu_share")["verdict"] == verdict


@pytest.mark.parametrize(("rate", "verdict"), [(5e9, "PASS"), (5e7, "FAIL")])
def test_a_burn_in_is_held_to_the_floors(rate, verdict):
    curve = {"id": "burn.ram.bandwidth", "on": "host", "label": "RAM traffic", "x_unit": "s", "unit": "B/s"}
    curve["points"] = [{"x": second, "value": rate} for second in range(1, 60)]
    assert Health(save("b.json", result_of({"host": BURNT}) | {"curves": [curve]})).verdict == verdict


def test_measuring_must_cover_the_whole_machine(suite):
    health = Health("--quick", program=suite(), env={"HWLIMITS_BACKEND_DIR": "none"} | plant({}))
    assert health.line == "Not judged: RAM; no fault in the CPU"
