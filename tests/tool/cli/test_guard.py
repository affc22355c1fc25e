"""No command loses a file, and each stops on a signal."""

import json
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from profiles import limits_file, profile_of
from simulated import fleet, save, workstation
from support import HWLIMITS, Result, call, refusal

SPEC = "[require]\ncpu.cores = 1\n"
LOG = "# OSU MPI Latency Test v5.6\n# Size  Latency (us)\n8  1.50\n16  1.60\n"
# Each option that names a file to write, with a command that uses it, and the kind that it writes.
WRITERS = {
    ("run", "--output"): (["run", "cpu-clock", "--quick", "-o"], "result"),
    ("spec", "--output"): (["spec", "in.json", "-o"], "spec"),
    ("check", "--output"): (["check", "in.toml", "-o"], "result"),
    ("check", "--html"): (["check", "in.toml", "in.json", "--html"], None),
    ("check", "--junit"): (["check", "in.toml", "in.json", "--junit"], None),
    ("check", "--support"): (["check", "in.toml", "in.json", "--support"], "support"),
    ("health", "--output"): (["health", "-o"], "result"),
    ("health", "--junit"): (["health", "in.json", "--junit"], None),
    ("compare", "--junit"): (["compare", "in.json", "in.json", "--junit"], None),
    ("profile", "--output"): (["profile", "--machine", "in.json", "-o"], "profile"),
    ("import", "--output"): (["import", "in.txt", "-o"], "result"),
    ("report", "--output"): (["report", "in.json", "-o"], None),
}
# The other options that take a path. Those that fill a folder have tests of their own.
READ_ONLY = {"--gpu-from", "--machine", "--profile", "--kernels", "--spec", "--baseline", "--replay", "--dir", "--bad"}
# It gets a new folder of ours, which is removed again.
READ_ONLY |= {"--shared-dir"}
FOLDERS = {("report", "--figures"), ("report", "--site"), ("slurm", "--output"), ("info", "--capture")}


@pytest.fixture(autouse=True)
def _inputs():
    save("in.json", workstation("named-host"))
    Path("in.toml").write_text(SPEC)
    Path("in.txt").write_text(LOG)


def contents(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def is_refused(*words, **options):
    before = contents()
    message = refusal(*words, **options)
    assert contents() == before
    return message


def test_every_option_with_a_path_is_walked_here():
    found = set()
    for command in re.findall(r"^  ([a-z][a-z-]+)  ", call("--help").stdout, re.MULTILINE):
        options = re.findall(r"(--[a-z-]+) (?:FILE|DIR|PAGE|SPEC|RESULT)\b", call("help", command).stdout)
        found |= {(command, option) for option in options if option not in READ_ONLY}
    assert found == {*WRITERS, *FOLDERS}


@pytest.mark.parametrize("writer", WRITERS, ids=" ".join)
def test_nothing_that_cannot_be_made_again_is_replaced_by_another_kind(writer):
    words, own_kind = WRITERS[writer]
    call("check", "in.toml", "in.json", "--support", "support.json")
    profile_of("true")
    result = Path("in.json").read_text()
    originals = [
        ("result", result.encode()),
        ("result", result.encode("utf-16")),
        ("result", result[:200].encode()),
        ("support", Path("support.json").read_bytes()),
        ("profile", Path("profile.json").read_bytes()),
        ("spec", SPEC.encode()),
        ("log", LOG.encode()),
        ("log", b'{"fio version": "fio-3.16", "jobs": []}'),
    ]
    for kind, content in originals:
        # A report takes only such a name.
        name = "old.html" if words[0] == "report" else "old.json"
        Path(name).write_bytes(content)
        if kind != own_kind:
            assert "would be lost" in is_refused(*words, name, *(["--", "true"] if words[0] == "profile" else []))


@pytest.mark.parametrize("writer", [one for one in WRITERS if one != ("health", "--output")], ids=" ".join)
def test_a_named_file_of_no_such_kind_is_replaced_and_so_is_an_earlier_output(writer):
    words, _ = WRITERS[writer]
    name = "out.html" if words[0] == "report" else "out"
    Path(name).write_text("notes")
    for _ in range(2):
        done = call(*words, name, *(["--", "true"] if words[0] == "profile" else []), status=None)
        assert done.returncode in (0, 3), done.stderr
    assert Path(name).read_text() != "notes"


@pytest.mark.parametrize("words", [["run", "cpu-clock", "--quick"], ["health", "--burn", "1s"]], ids=lambda w: w[0])
def test_the_page_beside_a_result_replaces_only_a_page_of_ours(words):
    Path("box.html").write_text("<p>mine</p>")
    assert "box.html is not part of a report" in is_refused(*words, "-o", "box.json", "--html")


def test_two_outputs_never_share_a_file():
    assert "same file" in is_refused("health", "-o", "j.json", "--html", "--junit", "j.html")
    Path("link").symlink_to("x")
    assert "same file" in is_refused("check", "in.toml", "in.json", "--junit", "x", "--html", "link")


def test_a_file_that_a_folder_leaves_out_is_still_an_input():
    Path("inbox").mkdir()
    for name in ("a", "copy"):
        shutil.copy("in.json", f"inbox/{name}.json")
    Path("inbox/notes.json").write_text('{"from": "a customer"}')
    Path("inbox/broken.json").write_text("{")
    for name in ("copy", "notes", "broken"):
        assert "input" in is_refused("check", "in.toml", "inbox", "--junit", f"inbox/{name}.json")


@pytest.mark.slow
@pytest.mark.parametrize("form", ["svg", "png", "pdf"])
def test_a_reports_folder_loses_only_what_a_report_wrote(form):
    words = ["report", "in.json", "-o", "p.md", "--figures", "figures", "--figure-format", form]
    call(*words)
    save("in.json", workstation("named-host", cpu__cores=2))
    call(*words)
    for file in (next(Path("figures").iterdir()), next(Path("p-files").glob("*.[sp][vn]g"))):
        ours = file.read_bytes()
        file.write_text("mine")
        assert "would be overwritten" in is_refused(*words)
        file.write_bytes(ours)
    Path("p.md").unlink()
    save("p-files/named-host.json", workstation("the only copy"))
    assert "named-host.json is not part of a report" in is_refused(*words)


def test_a_burn_in_does_not_replace_a_finished_result():
    assert "finished result" in is_refused("health", "--burn", "1s", "-o", "in.json")


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_leaves_a_finished_result_in_place(suite, stop):
    program = suite(slow="echo $$ > started; exec sleep 60")
    finished = Path("in.json").read_text()
    with subprocess.Popen([program, "run", "--quick", "-o", "in.json"], stdout=subprocess.DEVNULL) as run:
        while not (Path("started").exists() and Path("in.json.unfinished").exists()):
            assert run.poll() is None
            time.sleep(0.02)
        run.send_signal(stop)
    assert Path("in.json").read_text() == finished
    assert Result("in.json.unfinished").statuses() == {"cpu-clock": "ok"}
    call("run", "cpu-clock", "--quick", "-o", "in.json")
    assert "cpu.clock" in Result("in.json").values("metrics")
    assert [path.name for path in Path().glob("*.unfinished")] == ["in.json.unfinished"]


@pytest.mark.parametrize(
    "command", ["dd if=data", "grep --file=data x", "grep -fdata x", "sh|-c|wc <data; true", "cat"]
)
def test_a_profile_never_replaces_its_programs_input(command):
    Path("data").write_text("mine")
    limits = limits_file()
    with Path("data" if command == "cat" else os.devnull).open() as stdin:
        words = command.split("|" if "|" in command else " ")
        assert "input" in is_refused("profile", "--machine", limits, "-o", "data", "--", *words, stdin=stdin)


def test_a_profile_gives_way_to_what_its_program_wrote():
    done = call("profile", "--machine", limits_file(), "-o", "new.json", "--", "cp", "in.json", "new.json")
    assert Path("new.json").read_text() == Path("in.json").read_text()
    assert json.loads(Path("new-2.json").read_text())["exit_status"] == 0
    assert "Profile: new-2.json" in done.stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_replaced_file_keeps_its_owner_and_its_mode():
    Path("s.toml").touch(0o600)
    os.chown("s.toml", 4711, 4712)
    call("spec", "in.json", "-o", "s.toml")
    status = Path("s.toml").stat()
    assert (status.st_uid, status.st_gid, status.st_mode & 0o777) == (4711, 4712, 0o600)


READERS = [
    *("show PIPE", "spec PIPE", "check PIPE", "check in.toml PIPE", "health PIPE", "compare in.json PIPE"),
    *("import PIPE -o r.json", "report PIPE -o r.html", "report in.json --kernels PIPE -o r.html"),
    *("profile --machine PIPE -- true", "offload PIPE --flops 1 --bytes-in 1", "node-check --spec PIPE"),
]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("words", READERS)
def test_a_signal_stops_a_command_that_waits_for_its_input(words, stop):
    os.mkfifo("PIPE")
    # A shell's background job would else hand on an ignored SIGINT.
    command = ["env", "--default-signal", HWLIMITS, *words.split()]
    with subprocess.Popen(command) as waiting, Path("PIPE").open("w"):
        waiting.send_signal(stop)
        assert waiting.wait(30) in (-stop, 128 + stop)


def test_a_fifo_in_a_folder_is_passed_over():
    fleet("f", 4)
    os.mkfifo("f/pipe.json")
    assert "4 of 4" in call("check", "in.toml", "f", timeout=30).stdout
    assert "4 nodes" in call("fleet", "f", timeout=30).stdout
