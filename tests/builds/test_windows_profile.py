"""`profile` under Wine, which counts neither a process's page faults nor a disk's requests."""

import json
from pathlib import Path

import pytest

from fake_nvml import FIRST_CARD, set_card
from profiles import limits_file
from support import call
from windows_rig import WINDOWS, windows_path, wine, with_stand_ins

pytestmark = pytest.mark.usefixtures("under_wine")

KINDS = windows_path(WINDOWS / "bin/windows-kinds.exe")


def profiled(*command, options=(), card=None, **more):
    wine("profile", "--machine", limits_file(card), "-o", "à.json", *options, "--", *command, **more)
    return json.loads(Path("à.json").read_text())


def test_a_busy_program_has_its_time_its_function_and_its_status():
    profile = profiled(KINDS, "chain", 1.5, 7, status=7)
    assert (profile["exit_status"], profile["bound"]) == (7, "compute")
    assert profile["counts"]["user_seconds"] == pytest.approx(1.5, rel=0.3)
    assert (profile["functions"][0]["name"], profile["functions"][0]["vector_bits"]) == ("chain", 0)
    assert "Bound: compute" in call("show", "à.json").stdout


def test_a_childs_scattered_reads_are_found():
    profile = profiled("cmd", "/c", KINDS, "chase", 3)
    assert (profile["bound"], profile["functions"][0]["name"]) == ("ram_latency", "chase")
    assert profile["runs"][0]["peak_resident_bytes"] == pytest.approx(2**28, rel=0.2)


def test_a_sleeper_waits_and_each_count_of_threads_is_named():
    assert profiled(KINDS, "sleep", 1)["bound"] == "waiting"
    words = ["--machine", limits_file(), "--threads", "1,2", "--repeats", 1]
    done = wine("profile", *words, "--", "cmd", "/c", "echo", "%OMP_NUM_THREADS%-{threads}")
    assert done.stdout.split() == ["1-1", "2-2"]


def test_what_cannot_run_is_refused():
    Path("job.bat").write_text("echo ran\r\n")
    assert "no such program" in wine("profile", "--", "nosuch", status=2).stderr
    assert "put cmd /c before it" in wine("profile", "--", "job.bat", status=2).stderr


def test_a_full_bus_shows_through_nvml():
    program, env = with_stand_ins("nvml", "cfgmgr32", "cuda_driver")
    cards = set_card(pcie_received=round(0.93 * 12e9 / 1024), busy=100)["HWLIMITS_FAKE_NVML"]
    # No file of Windows's has a colon in its name.
    (cards / FIRST_CARD).rename(cards / FIRST_CARD.replace(":", "_"))
    env |= {"HWLIMITS_FAKE_NVML": windows_path(cards)}
    env |= {"HWLIMITS_FAKE_PCI": r"ACPI\PNP0A08\0 -1 0 0 0 0 0 0 0;PCI\VEN_10DE&DEV_2504\2 0 3 3 0 3 16 4 16;"}
    # It stands for a program that has loaded the driver.
    profile = profiled(
        KINDS, "cuda", 1.5, card=FIRST_CARD, program=program, env=env | {"WINEPATH": windows_path(program.parent)}
    )
    assert profile["bound"] == "pcie"
    assert profile["finding"].startswith("The bus is 93% full towards the card")


def test_the_checker_puts_the_vendors_program_in_the_support_file():
    Path("acme.toml").write_text("[require]\ncpu.cores = 1\n")
    arguments = ["--argument", "chain", "--argument", 1]
    wine("check", "acme.toml", "--support", "à.json", "--profile", KINDS, *arguments)
    profile = json.loads(Path("à.json").read_text())["check"]["profile"]
    assert (profile["command"], profile["functions"][0]["name"]) == (["windows-kinds.exe"], "chain")
