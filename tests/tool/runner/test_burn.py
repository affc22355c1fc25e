"""`health --burn`, on this machine's CPUs and on the test device."""

import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest

from fake_nvml import set_card
from matrix_listings import matrix_units
from pages import assert_labels_are_clear, pictures_of
from rated import Health
from standins import standins
from support import HWLIMITS, Result, call
from system_tree import plant

SMALL = ["--max-memory", "88MiB", "-o", "burn.json"]
SENSORS = {"/sys/class/hwmon/hwmon2/name": "k10temp", "/sys/class/hwmon/hwmon2/temp1_input": 71500}


@pytest.mark.alone
def test_sound_parts_pass_and_their_curves_are_drawn(fake_backends):
    env = (
        fake_backends(cuda={"cards": 2}) | plant(SENSORS) | set_card() | set_card("0000:04:00.0", temperature="50+3/s")
    )
    health = Health("--burn", "3s", *SMALL, env=env)
    assert health.verdict == "PASS"
    assert re.search(r"Burn-in 0:0\d of 0:03: no errors; CPU .*FLOP/s, 72 °C; 2 GPUs", health.errors)
    result = Result("burn.json")
    for place in ("host", "cuda:0", "cuda:1"):
        assert {("burn.wrong_answers", place), ("burn.wrong_reads", place)} <= health.with_verdict("PASS")
        assert result.values("facts", place)["burn.memory_size"] >= 16 << 20
    assert set(result.at("curves", "cuda:1")) == {
        f"burn.gpu.{name}" for name in ("flops", "bandwidth", "clock", "temperature", "power")
    }
    assert result.at("curves", "cuda:0")["burn.gpu.power"]["points"][0]["value"] == 400
    pictures = pictures_of("burn.json")
    assert [picture.title for picture in pictures][-3:] == ["Clocks", "Temperatures", "Power"]
    assert_labels_are_clear(pictures)


def start_burn(*words):
    burn = subprocess.Popen(
        [HWLIMITS, "health", "--burn", "10m", *SMALL, *words],
        env=os.environ | {"HWLIMITS_BACKEND_DIR": "none"},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )
    assert burn.stderr.readline().startswith("Burn-in 0:00 of 10:00")
    return burn


def worker_of(burn):
    return int(Path(f"/proc/{burn.pid}/task/{burn.pid}/children").read_text())


@pytest.mark.alone
def test_an_interrupted_burn_keeps_what_it_saw_and_leaves_nothing_running():
    burn = start_burn()
    worker = worker_of(burn)
    time.sleep(3)
    burn.send_signal(signal.SIGINT)
    assert burn.communicate(timeout=20)[0].startswith("No verdict: The run was stopped")
    assert burn.returncode == 130
    assert not Path(f"/proc/{worker}").exists()
    result = Result("burn.json")
    assert not result.data["complete"]
    assert result.values("facts")["burn.answers"] > 0
    assert result.at("curves")["burn.cpu.flops"]["points"]


@pytest.mark.alone
@pytest.mark.parametrize(("number", "status"), [(signal.SIGBUS, 1), (signal.SIGKILL, 3)])
def test_a_crash_under_load_is_a_fault_but_a_kill_is_not(number, status):
    burn = start_burn()
    time.sleep(1.5)
    os.kill(worker_of(burn), number)
    assert f"burn-cpu failed: it was killed by signal {number}" in burn.communicate(timeout=20)[0]
    assert burn.returncode == status


@pytest.mark.alone
@pytest.mark.parametrize(
    ("settings", "name"),
    [
        ({"kernel": "intensity_16", "fault": "halve_argument", "argument": 2}, "burn.wrong_answers"),
        ({"kernel": "array_fill", "fault": "skip_block"}, "burn.wrong_answers"),
    ],
)
def test_wrong_answers_name_their_card(fake_backends, settings, name):
    health = Health("--burn", "1s", *SMALL, env=fake_backends(cuda={}, hip=settings | {"addresses": "0000:09:00.0"}))
    assert (name, "hip:0") in health.with_verdict("FAIL")
    assert {on for _, on in health.with_verdict("FAIL")} == {"hip:0"}
    assert "ERRORS on hip:0" in health.errors


@pytest.mark.alone
@pytest.mark.parametrize("value", [0, 1])
def test_a_top_bit_that_is_stuck_is_found_whatever_its_value(fake_backends, value):
    env = fake_backends(cuda={"stuck_bit": 31, "stuck_at": value})
    assert Health("--burn", "2s", *SMALL, env=env).with_verdict("FAIL") == {("burn.wrong_reads", "cuda:0")}


@pytest.mark.alone
@pytest.mark.parametrize("target", ["gfx90a", "sm_80"])
def test_matrix_units_are_loaded_and_checked_without_any_library(target):
    def burn(settings):
        env = standins(".", architecture=target, settings=settings) | matrix_units(target)
        return Health("--burn", "1s", *SMALL, env=env)

    card = "hip:0" if target.startswith("gfx") else "cuda:0"
    assert burn("").of("burn.wrong_answers", card)["verdict"] == "PASS"
    assert Result("burn.json").values("facts", card)["burn.matrix_load"] == 1
    assert burn("fault=lost_instruction").with_verdict("FAIL") == {("burn.wrong_answers", card)}


@pytest.mark.alone
def test_a_cuda_card_also_multiplies_matrices(tmp_path):
    health = Health("--burn", "1s", *SMALL, env=standins(tmp_path, "cublaslt") | matrix_units("sm_90"))
    assert health.of("burn.wrong_answers", "cuda:0")["verdict"] == "PASS"
    assert Result("burn.json").values("facts", "cuda:0")["burn.matrix_load"] == 1
    env = standins(tmp_path, "cublaslt", settings="fault=short_k") | matrix_units("sm_90")
    spoilt = Health("--burn", "1s", *SMALL, env=env)
    assert spoilt.line.startswith("cuda:0: 1 wrong answer in the burn-in")


def burn_with_worker(suite, body, *words, status):
    program = suite(**{"sustain-cpu": body})
    return call(
        "health",
        "--burn",
        "1s",
        "-o",
        "burn.json",
        *words,
        program=program,
        env={"HWLIMITS_BACKEND_DIR": "none"},
        status=status,
    ).stdout


def reading(place, **values):
    return f"echo '{json.dumps({'reading': place, 'values': values})}'"


def test_wrong_answers_name_their_cpu(suite):
    lines = [
        reading("host", answers=900, reads=50, flops=1e9),
        reading("cpu:17", wrong_answers=3),
        reading("cpu:4", wrong_reads=1),
    ]
    text = burn_with_worker(suite, "\n".join(lines), status=1)
    assert "cpu:17: 3 wrong answers in the burn-in" in text
    assert "cpu:4: 1 wrong read from memory in the burn-in" in text
    assert not re.search("PASS +Wrong", text)


def test_a_worker_that_hangs_is_a_fault(suite):
    text = burn_with_worker(suite, reading("host", answers=5) + "; exec sleep 60", "--timeout", "0.5s", status=1)
    assert text.startswith("burn-cpu failed: it hung")


@pytest.mark.slow
def test_a_days_readings_make_a_few_points_that_keep_the_extremes(suite):
    rates = "awk 'BEGIN { for (i = 0; i < 86400; i++) print 1e9 * (i == 777 ? 1 : i < 40000 ? 100 : 50) }'"
    body = rates + """ | sed 's/.*/{"reading":"host","values":{"answers":1,"reads":1,"flops":&}}/' """
    text = burn_with_worker(suite, body, status=0)
    points = Result("burn.json").at("curves")["burn.cpu.flops"]["points"]
    assert 120 <= len(points) <= 240
    assert min(point["low"] for point in points) == 1e9
    assert "CPU arithmetic ended the burn-in at 50% of its rate at the start" in text
    assert re.search("█{8}.*[▄▅]{8}", text)
    assert re.search("█{8}.*[▄▅]{8}", call("show", "burn.json").stdout)


@pytest.mark.alone
def test_a_suspended_burn_names_the_pause_and_gives_no_verdict():
    words = [HWLIMITS, "health", "--burn", "4s", "--timeout", "2s", *SMALL]
    burn = subprocess.Popen(words, env=os.environ | {"HWLIMITS_BACKEND_DIR": "none"}, stdout=subprocess.PIPE, text=True)
    time.sleep(1.5)
    both = (burn.pid, worker_of(burn))
    for number, wait in ((signal.SIGSTOP, 8), (signal.SIGCONT, 0)):
        for process in both:
            os.kill(process, number)
        time.sleep(wait)
    assert re.match("No verdict: The burn-in (was paused for|had the CPUs for only)", burn.communicate(timeout=60)[0])
    assert burn.returncode == 3
