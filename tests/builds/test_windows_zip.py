"""The zip for customers, where a customer would unpack it."""

import json
import os
import pty
import re
import select
import subprocess
import time
import zipfile
from pathlib import Path

import pytest

from support import ROOT, Result, call
from windows_rig import FOLDER, wine

pytestmark = pytest.mark.usefixtures("under_wine")

SPEC = """name = "Äcme ±"
[require]
cpu.cores = 1
cpu.flops.fp32 = "1 MFLOP/s"
ram.latency = "900 µs"
disk.iops.read = 1
[recommend]
gpu.memory = "1 GiB"
"""
WINDOWS_OWN = {
    "advapi32",
    "cfgmgr32",
    "dbghelp",
    "kernel32",
    "msvcrt",
    "ntdll",
    "powrprof",
    "psapi",
    "shlwapi",
    "user32",
}


def bundle(folder, spec, **options):
    (folder / "acme.toml").write_text(spec)
    words = ["--windows", "--spec", folder / "acme.toml", "-o", folder]
    return call(*words, program=ROOT / "scripts/bundle", timeout=3600, **options)


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("zip")
    bundle(folder, SPEC)
    return folder / "acme-check-windows.zip"


@pytest.fixture
def unpacked(archive, under_wine):
    zipfile.ZipFile(archive).extractall()
    return Path("acme-check-windows").resolve()


def test_it_is_small_and_has_its_licences(archive):
    assert archive.stat().st_size <= 25e6
    names = {Path(name).name for name in zipfile.ZipFile(archive).namelist()}
    assert {
        "check.exe",
        "hwlimits.exe",
        "README.txt",
        "hwlimits.txt",
        "libhwloc-dev.txt",
        "gcc-mingw-w64-base.txt",
    } <= names
    assert not [name for name in names if "test" in name or name.endswith(".a")]


def test_it_needs_nothing_but_windows_and_the_gpus_driver(unpacked):
    files = [*unpacked.rglob("*.exe"), *unpacked.rglob("*.dll")]
    for file in files:
        headers = call("-p", file, program="x86_64-w64-mingw32-objdump").stdout
        needed = {name.lower() for name in re.findall(r"DLL Name: (.*)\.dll", headers)}
        beside = {other.stem for other in files if other.parent == file.parent}
        assert needed - WINDOWS_OWN - beside == ({"opencl"} if file.stem == "libhwlimits-opencl" else set()), file
        assert file.suffix == ".dll" or b'level="asInvoker"' in file.read_bytes()


def test_it_checks_from_any_folder_and_writes_what_is_asked(unpacked):
    done = wine("--quick", "--html", "à.html", "--support", "à.json", program=unpacked / "check.exe")
    assert "meets all 4 requirements of Äcme ±" in done.stdout
    assert "Measuring, about" in done.stderr
    assert "This computer meets the requirements of Äcme ±" in Path("à.html").read_text()
    assert Result("à.json").data["check"]["verdict"] == "PASS"
    assert not re.search(r"Zo|字|\\\\", Path("à.json").read_text().replace('\\"', "").replace("\\n", ""))
    assert json.loads(call("check", "à.json", "--json").stdout)["verdict"] == "PASS"
    assert sorted(os.listdir()) == ["acme-check-windows", "à.html", "à.json"]


def test_its_status_is_the_verdicts(unpacked):
    (unpacked / "spec.toml").write_text("[require]\ncpu.cores = 4096\n")
    assert "FAIL" in wine(program=unpacked / "check.exe", status=1).stdout


def test_alone_it_asks_to_be_unpacked(unpacked):
    (unpacked / "check.exe").rename("check.exe")
    assert "Extract All" in wine(program=Path("check.exe").resolve(), status=2).stderr


def test_without_one_of_its_libraries_it_says_so(unpacked):
    (unpacked / "bin/libstdc++-6.dll").unlink()
    assert "Unpack the whole zip file again" in wine(program=unpacked / "check.exe", status=4).stderr


def in_its_own_window(*command):
    """Its status, its screen, and whether it waited for Enter."""
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        ["setsid", "--ctty", "--wait", "wine", *command], stdin=theirs, stdout=theirs, stderr=theirs
    )
    screen = b""
    deadline = time.monotonic() + 120
    while b"this window" not in screen and process.poll() is None and time.monotonic() < deadline:
        screen += os.read(ours, 4096) if select.select([ours], [], [], 1)[0] else b""
    waits = process.poll() is None
    os.write(ours, b"\r")
    return process.wait(60), screen, waits


def test_started_with_options_it_waits_for_no_key(unpacked):
    (unpacked / "spec.toml").write_text("[require]\ncpu.cores = 4096\n")
    status, _, waits = in_its_own_window(unpacked / "check.exe", "--plain")
    assert (status, waits) == (1, False)


def test_in_a_window_of_its_own_it_leaves_the_verdict_on_the_screen(unpacked):
    status, screen, waits = in_its_own_window(unpacked / "check.exe")
    assert (status, waits) == (0, True)
    assert {"Äcme", "±.", "µs", "PASS:"} <= set(re.sub(r"\x1b\[[?\d;]*\w", " ", screen.decode()).split())
    assert {"verdict.html", "for-support.json"} <= set(os.listdir(unpacked))
    assert FOLDER not in (unpacked / "for-support.json").read_text()


def test_a_double_click_profiles_the_program_that_the_vendor_named(under_wine, tmp_path):
    (tmp_path / "acme.toml").write_text("[require]\ncpu.cores = 1\n")
    words = ["--windows", "--spec", tmp_path / "acme.toml", "--profile", r"%SystemRoot%\system32\hostname.exe"]
    call(*words, "-o", ".", program=ROOT / "scripts/bundle", timeout=3600)
    folder = Path("acme-check-windows").resolve()
    assert "hostname.exe" in (folder / "README.txt").read_text()
    assert in_its_own_window(folder / "check.exe")[0] == 0
    profile = json.loads((folder / "for-support.json").read_text())["check"]["profile"]
    assert (profile["command"], profile["exit_status"]) == (["hostname.exe"], 0)


def test_a_spec_that_no_customer_could_meet_makes_no_zip(tmp_path):
    done = bundle(tmp_path, SPEC + 'os.glibc = "2.28"\nfault.major.latency = "1 s"\n', status=2)
    assert "remove them: fault.major.latency os.glibc" in done.stderr
    assert os.listdir(tmp_path) == ["acme.toml"]
