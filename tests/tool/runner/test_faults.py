"""Kills, full disks, closed pipes and other runs."""

import errno
import os
import random
import re
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest

from cluster import wait_for
from rigs import in_own_mounts, processes_in
from support import FIXTURE, HWLIMITS, Result, call, measure


@pytest.mark.slow
def test_fifty_kills_leave_a_valid_result_or_none_and_nothing_else(disk_folder):
    dice = random.Random(8)
    words = [HWLIMITS, "run", "cpu", "memory-tlb", "disk-latency", "-o", "r.json"]
    saved = 0
    for _ in range(50):
        stop = dice.choice([signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL, signal.SIGKILL])
        with subprocess.Popen(
            words, cwd=disk_folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        ) as run:
            time.sleep(dice.uniform(0, 3))
            run.send_signal(stop)
            finished = set(re.findall(r"\] (\S+): ", run.communicate(timeout=60)[1]))
        assert run.returncode in (0, -stop, 128 + stop)
        wait_for(lambda: not processes_in(disk_folder))
        # A finished draft has a name for the instant between two system calls, where only SIGKILL can strike.
        for draft in disk_folder.glob(".hwlimits-*.tmp") if stop == signal.SIGKILL else []:
            Result(draft).path.unlink()
        assert {path.name for path in disk_folder.iterdir()} <= {"r.json"}
        if finished or (disk_folder / "r.json").exists():
            result = Result(disk_folder / "r.json")
            assert finished <= set(result.statuses())
            assert "failed" not in result.statuses().values()
            result.path.unlink()
            saved += 1
    assert saved > 0


def test_a_disk_that_is_full_when_saving_keeps_the_earlier_file_and_the_summary():
    Path("small").mkdir()
    fill = """mount -t tmpfs -o size=64k none small
        echo earlier > small/r.json
        cat /dev/zero > small/ballast 2>/dev/null || true
        "$@" || echo "status $?"
        ls -A small; cat small/r.json; exit"""
    done = call(*in_own_mounts(fill), HWLIMITS, "run", "cpu-clock", "--quick", "-o", "small/r.json", program="unshare")
    assert "Core clock" in done.stdout
    assert done.stdout.endswith("status 4\nballast\nr.json\nearlier\n")
    assert done.stderr.endswith(f"cannot write small/r.json: {os.strerror(errno.ENOSPC)}\n")
    (spare,) = Path().glob("hwlimits-*.json")
    assert spare.name in done.stderr
    assert "cpu.clock" in Result(spare).at("metrics")


def test_a_disk_that_gives_out_during_its_test_fails_that_benchmark_alone(disk_folder):
    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    done = call("run", "cpu-clock", "disk", "--dir", disk_folder, "-o", "r.json", status=4, preexec_fn=small_files)
    assert "Core clock" in done.stdout
    assert "cannot make a scratch file" in done.stdout
    assert Result("r.json").statuses() == {"cpu-clock": "ok"} | {
        f"disk-{name}": "failed" for name in ("bandwidth", "latency", "sweep")
    }
    assert list(disk_folder.iterdir()) == []


@pytest.mark.alone
def test_a_second_run_warns_and_the_two_do_not_collide():
    with subprocess.Popen([HWLIMITS, "run", "sustain-cpu", "cpu-clock"], stderr=subprocess.PIPE, text=True) as first:
        assert "Measuring," in first.stderr.readline()
        second = call("run", "cpu-clock", "--quick")
        first.terminate()
    assert "the two runs disturb each other" in second.stderr
    assert any("run.concurrent" in Result(path).at("findings") for path in Path().iterdir())
    assert len(os.listdir()) == 2
    assert "run.concurrent" not in measure("cpu-clock").at("findings")


@pytest.mark.parametrize(
    "words",
    [["show", FIXTURE], ["list", "--json"], ["info"], ["--help"], ["run", "cpu-clock", "--quick", "-o", "r.json"]],
    ids=lambda words: words[0],
)
def test_a_closed_pipe_is_no_fault_and_a_full_device_is(words):
    reading, writing = os.pipe()
    os.close(reading)
    assert subprocess.run([HWLIMITS, *words], stdout=writing, stderr=writing).returncode == 0
    os.close(writing)
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([HWLIMITS, *words], stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 4
    assert "cannot write the output" in done.stderr


def test_closed_standard_streams_spoil_no_file():
    call("-c", 'exec "$0" run cpu-clock --quick -o r.json <&- >&- 2>&-', HWLIMITS, program="sh")
    assert "cpu.clock" in Result("r.json").at("metrics")
