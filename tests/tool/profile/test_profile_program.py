"""The watched program must not notice: it keeps its streams, terminal, signals and exit status."""

import json
import os
import pty
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from profiles import KNOWN_BOUND, limits_file, profile_of
from support import HWLIMITS, call, refusal

COUNT_SIGNALS = """
import os, signal, sys
wanted = {signal.SIGINT, signal.SIGTERM, signal.SIGUSR1}
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
print(os.getpid(), flush=True)
taken = [signal.sigtimedwait(wanted, 20), signal.sigtimedwait(wanted, 0.4)]
sys.exit(40 + len([one for one in taken if one]))
"""


def watched(*command):
    return ["profile", "--machine", limits_file(), "--", *command]


@contextmanager
def started(*command, **options):
    words = [HWLIMITS, *watched(*command)]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, **options) as process:
        yield process, int(process.stdout.readline())


def test_the_streams_and_the_exit_status_are_the_programs():
    done = call(*watched("sh", "-c", "cat; echo complaint >&2; exit 7"), input="typed\n", status=7)
    assert done.stdout == "typed\n"
    assert done.stderr.startswith("complaint\n")
    assert "exit status 7" in done.stderr


def test_a_death_by_signal_is_128_and_its_number():
    assert profile_of("sh", "-c", "kill -SEGV $$", status=128 + signal.SIGSEGV)["exit_status"] == 139


def test_no_shell_sees_the_arguments():
    words = ["$HOME", "*", "a b", "; touch x", "", "--", "--help", "{threads}", "\x1b[31m"]
    done = call(*watched("printf", "%s\\n", *words))
    assert done.stdout.split("\n")[:-1] == words
    assert "\x1b" not in done.stderr


def test_the_program_inherits_what_it_would_without_hwlimits():
    def prepare():
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGUSR2})
        os.close(0)

    for command in (
        ["grep", "-E", "^(Sig(Blk|Ign)|Cpus_allowed):", "/proc/self/status"],
        ["ls", "/proc/self/fd"],
        ["env"],
    ):
        plain = call(*command[1:], program=command[0], preexec_fn=prepare).stdout
        assert call(*watched(*command), preexec_fn=prepare).stdout == plain


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1])
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_arrives_once_whether_it_was_for_hwlimits_or_for_the_group(number, send):
    with started(sys.executable, "-c", COUNT_SIGNALS, start_new_session=True) as (process, _):
        send(process.pid, number)
        assert process.wait(30) == 41


def test_the_program_has_the_terminal_and_gets_ctrl_c_once():
    terminal, far_end = pty.openpty()
    script = "import os; assert os.tcgetpgrp(0) == os.getpgrp()" + COUNT_SIGNALS

    def take_the_terminal():
        os.close(os.open(os.ttyname(0), os.O_RDWR))

    with started(sys.executable, "-c", script, stdin=far_end, start_new_session=True, preexec_fn=take_the_terminal) as (
        process,
        _,
    ):
        os.write(terminal, b"\x03")
        assert process.wait(30) == 41
    os.close(terminal)
    os.close(far_end)


def test_sigkill_takes_the_program_along():
    with started("sh", "-c", "echo $$; exec sleep 30") as (process, _):
        began = time.monotonic()
        process.kill()
        assert process.stdout.read() == b""
        assert time.monotonic() - began < 20


def test_a_program_that_cannot_run_is_named_before_anything_is_measured():
    Path("plain").write_text("touch ran\n")
    assert '"nosuch": there is no such program on PATH' in refusal("profile", "--", "nosuch")
    assert "./nosuch: there is no such file" in refusal("profile", "--", "./nosuch")
    assert "it is a folder" in refusal("profile", "--", "./")
    assert "chmod +x" in refusal("profile", "--", "./plain")
    Path("plain").chmod(0o755)
    assert "did you mean ./plain?" in refusal("profile", "--", "plain")
    assert "a script needs a #! line" in refusal(*watched("./plain"))
    assert not Path("ran").exists()
    Path("plain").write_text("#!/no/such/python\n")
    assert "interpreter" in refusal(*watched("./plain"))


def test_bad_usage_is_refused_before_the_program_runs():
    Path("data").write_text("precious")
    touch = ["--", "touch", "ran", "data"]
    assert "after --" in refusal("profile")
    assert "after --" in refusal("profile", "touch", "ran")
    for counts in ("0", "1,two", "1.5", "-1", "99999999", ","):
        assert "--threads" in refusal("profile", f"--threads={counts}", *touch)
    assert "cannot read" in refusal("profile", "--machine", "none.json", *touch)
    assert "cannot write" in refusal("profile", "-o", "no/folder/p.json", *touch)
    assert "the input itself" in refusal("profile", "-o", "data", *touch)
    assert not Path("ran").exists()


def test_json_goes_to_standard_error_too():
    done = call("profile", "--json", *watched("echo", "mine")[1:])
    assert done.stdout == "mine\n"
    assert json.loads(done.stderr)["exit_status"] == 0


def test_each_count_of_threads_is_pinned_named_and_given_the_same_input():
    Path("input").write_text("data\n")
    script = 'echo "$OMP_NUM_THREADS" "$1" "$(env -u OMP_NUM_THREADS nproc)" "$(cat)"'
    words = [
        "profile",
        "--threads",
        "2, 1,4096",
        "--repeats",
        "2",
        *watched("sh", "-c", script, "sh", "-j{threads}")[1:],
    ]
    with Path("input").open() as given:
        lines = call(*words, stdin=given, env={"OMP_NUM_THREADS": 9}).stdout.splitlines()
    cpus = len(os.sched_getaffinity(0))
    assert lines == [f"{count} -j{count} {min(count, cpus)} data" for count in (1, 1, 2, 4096, 1, 2, 4096)]
    assert "Standard input is a pipe" in call(*words, input="data").stderr


def test_the_first_run_only_warms_up_and_the_repeats_give_a_range():
    script = "test -e warm || sleep 1; touch warm; echo {threads} >> runs; sleep 0.1"
    profile = profile_of("sh", "-c", script, options=["--threads", "1,2"])
    assert Path("runs").read_text().split() == list("1121212")
    assert [len(run["repeats"]) for run in profile["runs"]] == [3, 3]
    assert all(max(run["repeats"]) < 1 and run["seconds"] == sorted(run["repeats"])[1] for run in profile["runs"])
    point = profile["scaling"]["points"][1]
    assert point["speedup_low"] <= point["speedup"] <= point["speedup_high"]
    Path("runs").unlink()
    profile_of("sh", "-c", script, options=["--threads", "1,2", "--repeats", "1"])
    assert Path("runs").read_text().split() == list("12")
    assert "goes with --threads" in refusal("profile", "--repeats", "2", "--", "true")


def test_a_program_that_dies_of_ctrl_c_takes_hwlimits_along_after_the_file_is_saved():
    words = [HWLIMITS, "profile", "-o", "p.json", *watched("sh", "-c", "kill -INT $$")[1:]]
    assert subprocess.run(["env", "--default-signal", *words], check=False).returncode == -signal.SIGINT
    assert json.loads(Path("p.json").read_text())["exit_status"] == 128 + signal.SIGINT
    call(*watched("sh", "-c", "exit 130"), status=130)


def test_a_run_that_fails_is_the_last():
    profile = profile_of("sh", "-c", "test {threads} = 1", options=["--threads", "1,2,4"], status=1)
    assert [run["exit_status"] for run in profile["runs"]] == [0, 1]
    assert profile["scaling"]["cause"] == "unknown"


def test_a_run_that_lacked_its_input_is_left_out():
    ours, theirs = os.pipe()
    os.write(theirs, b"0.4")
    os.close(theirs)
    script = "read more; sleep 0.4 $more"
    scaling = profile_of("sh", "-c", script, options=["--threads", "1,2"], stdin=ours)["scaling"]
    os.close(ours)
    assert (scaling["cause"], len(scaling["points"])) == ("unknown", 1)


def test_an_interrupted_run_is_left_out():
    script = 'trap "exit 0" INT; test {threads} = 1 || echo $$; '
    script += "for _ in $(seq $((10 * {threads} ** 3))); do sleep 0.05; done"
    words = [HWLIMITS, "profile", "--threads", "1,2", "-o", "p.json", *watched("bash", "-c", script)[1:]]
    with subprocess.Popen(["env", "--default-signal", *words], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        time.sleep(0.2)
        process.send_signal(signal.SIGINT)
    profile = json.loads(Path("p.json").read_text())
    assert [(run["exit_status"], run["partial"]) for run in profile["runs"]] == [(0, False), (0, True)]
    assert profile["scaling"]["finding"] == "There is no speed-up to judge."


@pytest.mark.parametrize("whom", ["both", "the program"])
def test_stopped_time_is_no_waiting(whom):
    script = f"echo $$; exec {KNOWN_BOUND} multiply-add 0.5"
    words = [HWLIMITS, "profile", "-o", "p.json", *watched("sh", "-c", script)[1:]]
    with subprocess.Popen(words, stdout=subprocess.PIPE, start_new_session=True) as process:
        program = int(process.stdout.readline())
        for number, pause in ((signal.SIGSTOP, 2), (signal.SIGCONT, 0)):
            os.kill(-process.pid if whom == "both" else program, number)
            time.sleep(pause)
    profile = json.loads(Path("p.json").read_text())
    assert profile["bound"] != "waiting"
    assert profile["counts"]["stopped_seconds"] > 1.5
