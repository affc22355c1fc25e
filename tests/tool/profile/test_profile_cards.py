"""A GPU and its bus, on the stand-in NVML."""

import json
from pathlib import Path

import pytest

from fake_nvml import FIRST_CARD, set_card
from profiles import KINDS, profile_of, require_sampling
from support import ROOT, call

SECOND_CARD = "0000:04:00.0"
H100 = ROOT / "results/h100-sxm.json"


def kib(bytes_per_second):
    return round(bytes_per_second / 1024)


def on_card(*command, **readings):
    env = set_card(**readings) | {"HWLIMITS_SYSTEM_ROOT": Path("system").resolve()}
    return profile_of(*(command or ("sleep", 1)), card=FIRST_CARD, env=env)


def test_a_full_bus_names_its_direction_and_the_gain_from_a_better_slot():
    profile = on_card(pcie_received=kib(0.93 * 12e9), busy=100)
    assert profile["bound"] == "pcie"
    assert profile["finding"].startswith("The bus is 93% full towards the card for ")
    assert profile["remedy"].startswith("With PCIe 4.0 x16 the run would take 0.")
    assert profile["time_with_better_link"] == pytest.approx(1 - profile["shares"]["pcie"] / 2, abs=0.01)
    assert "the whole card's" in profile["text"]

    answer = json.loads(call("offload", H100, "--profile", "profile.json", "--json").stdout)
    assert answer["job"]["bytes_in"] == pytest.approx(profile["shares"]["pcie"] * 12e9 * profile["seconds"], rel=0.01)
    assert "full from the card" in on_card(pcie_sent=kib(12e9))["finding"]


def test_a_busy_card_on_an_idle_bus_is_the_bound():
    profile = on_card(busy=97, memory_busy=90, pcie_received=kib(1.2e8))
    assert profile["bound"] == "gpu"
    assert "97% busy, and its memory 90%" in profile["finding"]
    assert profile["time_with_better_link"] > 0.99


def test_copies_at_the_rate_of_pageable_memory_are_pointed_out():
    assert "Pinned memory allows 12.0 GB/s" in on_card(pcie_received=kib(4.9e9))["text"]


def test_a_card_that_others_keep_busy_is_left_out():
    profile = on_card("sleep", 0.4, busy=100, pcie_received=kib(12e9), processes=1)
    assert profile["bound"] == "waiting"
    assert f"other programs keep them busy: the cards at {FIRST_CARD}" in profile["text"]


def test_a_card_counts_only_for_a_program_that_opens_a_gpu():
    Path("system/dev").mkdir(parents=True)
    Path("system/dev/nvidiactl").touch()
    assert on_card("sleep", 0.4, busy=100)["bound"] == "waiting"
    # As in a container, the card lists it under another id.
    opens = ("sh", "-c", "exec sleep 0.8 3< system/dev/nvidiactl")
    assert on_card(*opens, busy=100, processes=1)["bound"] == "gpu"


def test_of_several_cards_the_one_that_lists_the_program_counts():
    set_card(SECOND_CARD, busy=100)
    profile = on_card("sh", "-c", f"echo processes=$$ >> nvml-cards/{FIRST_CARD}; exec sleep 1", busy=10)
    assert [card["used"] for card in profile["runs"][0]["cards"]] == [True, False]
    assert profile["shares"]["gpu"] == pytest.approx(0.1, abs=0.02)


def test_a_card_that_waits_for_the_host_says_what_the_host_does():
    require_sampling()
    profile = on_card("sh", "-c", f"echo processes=$$ >> nvml-cards/{FIRST_CARD}; exec {KINDS} hash 0.8", busy=20)
    assert profile["bound"] == "gpu_starved"
    assert "the card waits for the host and is only 20% busy" in profile["finding"]
    assert "most in hash" in profile["finding"]


def test_a_card_that_is_only_opened_does_not_starve():
    assert on_card("sh", "-c", f"echo processes=$$ >> nvml-cards/{FIRST_CARD}; sleep 0.5", busy=0)["bound"] == "waiting"


def test_amds_count_of_packets_cannot_prove_a_full_bus():
    folder = Path("system/sys/bus/pci/devices", FIRST_CARD)
    (folder / "hwmon").mkdir(parents=True)
    for name, text in {"vendor": "0x1002", "pcie_bw": "45000000 10 256", "gpu_busy_percent": "5"}.items():
        (folder / name).write_text(text)
    profile = profile_of("sleep", 0.4, card=FIRST_CARD, env={"HWLIMITS_SYSTEM_ROOT": Path("system").resolve()})
    assert profile["bound"] == "waiting"
    assert "at most" in profile["text"]
    assert "time_with_better_link" not in profile
