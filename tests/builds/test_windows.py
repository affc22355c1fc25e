"""The Windows build under Wine: its unit tests, each command, and its children and files."""

import json
import os
import re
import shutil
import signal
from pathlib import Path

import pytest

from simulated import save, workstation
from support import FIXTURE, ROOT, Result, call
from windows_rig import WINDOWS, benchmarks_alive, facts_of, measured, started, wait_until, wine, with_stand_ins

pytestmark = pytest.mark.usefixtures("under_wine")

HWLIMITS = WINDOWS / "bin/hwlimits.exe"
RELEASE = ROOT / "tests/release/a0a2655"


@pytest.mark.parametrize("tests", ["unit_tests", "kernel_tests"])
def test_the_unit_tests_pass(tests):
    assert "PASSED" in wine("--gtest_brief=1", program=tests).stdout


def test_nothing_above_the_machine_layer_knows_of_windows():
    found = call("grep", "-lE", r"_WIN32|__MINGW|<windows\.h>", "--", "*pp", "*.h", program="git", cwd=ROOT).stdout
    assert all(
        file.startswith(("core/machine/windows/", "tool/checker/windows/", "tests/rigs/windows/"))
        for file in found.split()
    )


def test_no_vector_is_spilled_as_if_the_stack_were_aligned():
    for name in ("cpu-flops", "memory-bandwidth"):
        listing = call("-d", WINDOWS / f"bin/hwlimits-{name}.exe", program="x86_64-w64-mingw32-objdump").stdout
        assert re.search(r"vfmadd.*%zmm", listing)
        assert not re.findall(r"vmov(?:ap[sd]|dqa\d*)\s(?=.*%[yz]mm).*\(%r[sb]p\).*", listing)


def test_the_inventory_agrees_with_linuxs():
    ours = facts_of()
    linux = {fact["id"]: fact["value"] for fact in json.loads(call("info", "--json").stdout)["facts"]}
    for name in ("cpu.model", "cpu.architecture", "cpu.cores", "cpu.threads", "l2.reported_size", "os.page_size"):
        assert ours[name] == linux[name]
    # Linux hides these on CPUs where they are faulty.
    assert set(ours["cpu.features"]) - {"rdseed", "rdrand", "rtm"} <= set(linux["cpu.features"])
    for feature in ("sse4_2", "avx2", "fma", "bmi2", "avx512f", "avx512_bf16", "sha_ni"):
        assert (feature in ours["cpu.features"]) == (feature in linux["cpu.features"])
    assert re.fullmatch(r"Windows 10 \(Wine .*\)", ours["os.name"])


def test_a_run_measures_the_host_and_draws_on_linux():
    result = measured("cpu", "memory", "disk", "--name", "Büro 字")
    assert result.data["name"] == "Büro 字"
    assert "failed" not in result.statuses().values()
    metrics = result.at("metrics")
    assert {"cpu.flops.fp32", "ram.bandwidth.triad", "disk.iops.read", "disk.latency.sync"} <= set(metrics)
    assert metrics["disk.iops.read"]["conditions"]["engine"] == "completion port"
    assert metrics["ram.latency"]["conditions"]["page_size"] == 4096
    assert metrics["ram.latency"]["conditions"]["latency_on_few_pages"] > 0
    # Wine counts neither faults nor a child's time.
    assert {"fault.minor.latency", "fault.major.latency"} <= set(result.at("unmeasured"))
    assert not [run for run in result.data["benchmarks"] if run.get("other_load") == 0]
    assert b"\r" not in result.path.read_bytes()
    assert os.listdir() == [result.path.name]

    call("report", result.path, "-o", "page.html")
    assert "Roofline" in Path("page.html").read_text()
    wine("spec", result.path, "-o", "à.toml")
    assert 'pages = "base"' in Path("à.toml").read_text()
    call("check", "à.toml", result.path)


@pytest.mark.parametrize(
    "words",
    [
        ["show", "card.json"],
        ["show", "card.json", "--csv"],
        ["health", "card.json", "--json"],
        ["spec", "é.json", "--name", "Ünit"],
        ["check", "spec.toml", "é.json", "card.json"],
        ["check", "spec.toml", "card.json", "--html", "/dev/stdout"],
        ["compare", "é.json", "card.json", "--fail-on-regression"],
        ["offload", "box.json", "--bytes-in", "8MB", "--bytes-out", "1MB", "--flops", "2G"],
        ["fleet", "fleet", "--csv"],
        ["show", "spec.toml"],
        ["check", "--nonsense"],
    ],
    ids=" ".join,
)
def test_a_command_answers_as_on_linux(words):
    for name, source in {"é.json": "result.json", "spec.toml": "spec.toml", "fleet": "fleet"}.items():
        call("-r", RELEASE / source, name, program="cp")
    Path("card.json").write_bytes((ROOT / "results/h100-sxm.json").read_bytes())
    save("box.json", workstation())
    linux = call(*words, status=None)
    ours = wine(*words, status=linux.returncode)
    assert (ours.stdout, ours.stderr) == (linux.stdout, linux.stderr)
    assert ours.stdout or ours.returncode == 2


def test_an_import_gives_the_same_figures():
    Path("Strøm.txt").write_text((ROOT / "tests/fixtures/logs/stream-mpi.txt").read_text(), encoding="utf-16")
    wine("import", "Strøm.txt", "-o", "ours.json")
    call("import", "Strøm.txt", "-o", "linux.json")
    assert Result("ours.json").data["metrics"] == Result("linux.json").data["metrics"]


def test_wildcards_stand_for_files():
    for name in ("ä", "ö"):
        save(f"{name}.json", workstation(name))
    assert "ö" in wine("compare", "*.json").stdout


def test_health_measures_and_a_burn_in_checks_its_answers():
    assert json.loads(wine("health", "--quick", "--json", status=None).stdout)["checks"]
    wine("health", "--burn", "3s", "-o", "burn.json", status=None)
    assert Result("burn.json").statuses() == {"burn-cpu": "ok"}


@pytest.mark.parametrize("command", ["slurm", "node-check"])
def test_a_command_of_linuxs_says_so(command):
    assert wine(command, status=2).stderr == f"hwlimits: {command} works only on Linux\n"
    assert command not in wine("--help").stdout.split()


def test_a_benchmark_works_alone():
    printed = wine("--quick", "--benchmark_format=json", program="hwlimits-cpu-clock").stdout
    assert json.loads(printed)["benchmarks"][0]["cpu.clock"] > 0


def test_a_deadline_costs_one_benchmark():
    wine("run", "memory-latency", "--timeout", "0.2s", "-o", "r.json", status=4)
    assert "did not finish in time" in Result("r.json").at("benchmarks")["memory-latency"]["reason"]


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)], ids=["Ctrl+C", "killed"])
def test_a_stopped_run_leaves_no_child_and_no_scratch_file(number, status):
    process = started(HWLIMITS, "run", "cpu-clock", "disk", "--full", "-o", "r.json")
    wait_until(lambda: benchmarks_alive() and any(file.stat().st_size > 1e7 for file in Path().glob(".*.tmp")))
    process.send_signal(number)
    process.communicate(timeout=60)
    assert process.returncode == status
    wait_until(lambda: not benchmarks_alive() and os.listdir() == ["r.json"], 20)
    assert Result("r.json").data["complete"] is False


@pytest.mark.parametrize(
    ("plan", "mode", "facts", "saves"),
    [
        ("381b4222", 4, ("balanced", "best performance"), False),
        ("381b4222", 1, ("balanced", "best efficiency"), True),
        ("a1841308", 2, ("power saver", "balanced"), True),
        ("12345678", 2, ("custom", "balanced"), False),
    ],
)
def test_the_power_plan_is_read_and_judged(plan, mode, facts, saves):
    program, env = with_stand_ins("powrprof")
    result = measured("cpu-clock", program=program, env=env | {"HWLIMITS_FAKE_PLAN": plan, "HWLIMITS_FAKE_MODE": mode})
    assert (result.values("facts")["os.power_plan"], result.values("facts")["os.power_mode"]) == facts
    assert ("os.power_saving" in result.at("findings")) == saves


def test_the_guard_for_outputs_holds_here_too():
    for name in ("a.json", "b.json"):
        shutil.copy(FIXTURE, name)
    assert "would be lost" in wine("health", "--junit", "*.json", status=2).stderr
    assert "input" in wine("spec", "a.json", "-o", "A.JSON", status=2).stderr
    assert Path("a.json").read_bytes() == FIXTURE.read_bytes()
