"""Several cards in one run: what runs at once, what in turns, and where."""

import itertools
import json
import os
from pathlib import Path

import pytest

from support import call, measure

TAKE_TURNS = {"gpu-host-memory", "gpu-launch", "gpu-overlap", "gpu-round-trip", "gpu-transfer"}


@pytest.fixture(autouse=True)
def _with_room_for_eight_drivers():
    Path("system/proc").mkdir(parents=True)
    Path("system/proc/meminfo").write_text("MemTotal: 67108864 kB\nMemAvailable: 33554432 kB\n")


def plan_of(*words, env):
    return json.loads(call("run", *words, "--dry-run", "--json", env=env).stdout)


def batches_in(plan):
    """The places that run together, in the plan's order."""
    groups = itertools.groupby(plan["benchmarks"], lambda step: step.get("batch", step["on"]))
    return [[step["on"] for step in steps] for _, steps in groups]


def journal(kind):
    return [words[1:] for words in map(str.split, Path("journal").read_text().splitlines()) if words[0] == kind]


def test_eight_cards_are_planned_within_90_seconds(fake_backends):
    env = fake_backends(cuda={"cards": 8})
    eight = plan_of("gpu", env=env)
    assert not [step for step in eight["benchmarks"] if "skip" in step]
    assert eight["seconds"] <= 90

    alone = {step["id"]: step for step in plan_of("gpu", "--device", "cuda:0", env=env)["benchmarks"]}
    on_cards = [step for step in eight["benchmarks"] if step["on"] != "host"]
    assert len({step["batch"] for step in on_cards}) * 8 == len(on_cards)
    assert {step["id"] for step in on_cards if step["seconds"] > alone[step["id"]]["seconds"]} == TAKE_TURNS
    assert eight["memory"] >= 8 * alone["gpu-transfer"]["memory"]

    text = call("run", "gpu", "--dry-run", env=env).stdout
    assert "gpu-flops on 8 cards at once" in text
    assert "gpu-transfer on 8 cards in turns" in text


@pytest.mark.parametrize(
    ("cards", "flags", "batches"),
    [
        ({"addresses": "0000:03:00.0,0000:03:00.0,0000:04:00.0,0000:04:00.1"}, [], [[0, 2], [1, 3]]),
        ({"cards": 2, "integrated": "yes"}, [], [[0], [1]]),
        ({"cards": 3}, ["--max-memory", "600MiB"], [[0, 1], [2]]),
    ],
    ids=["slices of one card", "in the host's memory", "a memory limit"],
)
def test_cards_that_would_disturb_each_other_run_apart(fake_backends, cards, flags, batches):
    plan = plan_of("gpu-flops", *flags, env=fake_backends(cuda=cards))
    assert batches_in(plan) == [[f"cuda:{index}" for index in batch] for batch in batches]


def test_the_buffers_of_all_cards_take_at_most_a_quarter_of_the_memory(fake_backends):
    Path("system/proc/meminfo").write_text("MemTotal: 16777216 kB\nMemAvailable: 8388608 kB\n")
    plan = plan_of("gpu-transfer", env=fake_backends(cuda={"cards": 8}))
    assert (plan["memory"], [len(batch) for batch in batches_in(plan)]) == (2 << 30, [4, 4])


def test_a_benchmark_that_stays_on_the_card_runs_on_all_at_once(fake_backends):
    Path("meeting").mkdir()
    env = fake_backends(cuda={"cards": 8, "meeting": "meeting", "journal": "journal"})
    result = measure("gpu-warp", env=env, preexec_fn=lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]))
    assert [result.values("metrics", f"cuda:{index}")["gpu.warp.size"] for index in range(8)] == [32] * 8
    assert len(journal("sleeps")) == 8


def test_transfers_take_turns(fake_backends):
    Path("meeting").mkdir()
    env = fake_backends(cuda={"cards": 3, "meeting": "meeting", "journal": "journal", "free_mib": 12})
    result = measure("gpu-transfer", env=env)
    # Hundreds of timed copies from each card, with none of another's among them.
    cards = [card for card, _ in journal("copy")]
    assert len(cards) > 300
    assert sorted(card for card, _ in itertools.groupby(cards)) == ["0", "1", "2"]
    rates = [result.values("metrics", f"cuda:{index}")["gpu.h2d.pinned"] for index in range(3)]
    assert rates == pytest.approx([1e9] * 3, rel=0.005)


@pytest.mark.alone
@pytest.mark.parametrize("benchmark", ["gpu-warp", "gpu-launch"], ids=["at once", "in turns"])
def test_a_card_that_hangs_costs_only_its_own_figures(fake_backends, benchmark):
    result = measure(benchmark, "--timeout", "4s", env=fake_backends(cuda={"cards": 3, "hanging_card": 1}), status=4)
    assert [result.statuses(f"cuda:{index}")[benchmark] for index in range(3)] == ["ok", "failed", "ok"]


def put_cards_below(*root_ports):
    Path("system/sys/bus/pci/devices").mkdir(parents=True)
    for bus, port in enumerate(root_ports, start=3):
        card = Path(f"system/sys/devices/pci0000:00/{port}/0000:{bus:02x}:00.0").resolve()
        card.mkdir(parents=True)
        (card.parent / "max_link_speed").write_text("16.0 GT/s PCIe\n")
        (card.parent / "max_link_width").write_text("16\n")
        Path("system/sys/bus/pci/devices", card.name).symlink_to(card)


def test_copies_at_once_show_which_cards_share_a_root_port(fake_backends):
    put_cards_below("0000:00:01.0", "0000:00:02.0", "0000:00:01.0")
    result = measure("gpu-peer", env=fake_backends(cuda={"cards": 3, "switches": "a,b,a"}))
    contended = [result.at("metrics", f"cuda:{index}")["gpu.d2h.contended"] for index in range(3)]
    assert [metric["value"] for metric in contended] == pytest.approx([0.5e9, 1e9, 0.5e9], rel=0.15)
    assert [metric["conditions"]["alone"] for metric in contended] == pytest.approx([1e9] * 3, rel=0.005)
    (finding,) = (finding for finding in result.data["findings"] if finding["id"] == "pcie.link.shared")
    assert "cuda:0, cuda:2 fall to" in finding["message"]
    assert "share the CPU's PCIe port 0000:00:01.0" in finding["message"]


def test_threads_and_buffers_sit_next_to_each_card(fake_backends):
    cpus = sorted(os.sched_getaffinity(0))[:2]
    if len(cpus) < 2 or not Path("/proc/self/numa_maps").exists():
        pytest.skip("needs two CPUs and a kernel with NUMA")
    put_cards_below("0000:00:01.0", "0000:00:02.0")
    for bus, cpu in zip((3, 4), cpus, strict=True):
        Path(f"system/sys/bus/pci/devices/0000:{bus:02x}:00.0/local_cpulist").write_text(f"{cpu}\n")
        Path(f"system/sys/bus/pci/devices/0000:{bus:02x}:00.0/numa_node").write_text("0\n")
    env = fake_backends(cuda={"cards": 2, "journal": "journal", "free_mib": 32})
    measure("gpu-overlap", "gpu-peer", env=env)
    assert {(card, cpu) for card, cpu, _ in journal("pinned")} == {("0", str(cpus[0])), ("1", str(cpus[1]))}
    assert all(policy.startswith(("prefer", "bind")) for _, _, policy in journal("pinned"))

    def on_first_cpu():
        os.sched_setaffinity(0, cpus[:1])

    far = measure("gpu-transfer", "--device", "cuda:1", env=env, output="far.json", preexec_fn=on_first_cpu)
    assert "no CPU on the card's NUMA node" in far.at("findings", "cuda:1")["gpu.far_node"]["message"]
