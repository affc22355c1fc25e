"""The archive for customers, where a customer would run it."""

import os
import platform
import shutil
from pathlib import Path

import pytest

from rigs import minimal_debian
from support import BUILD, ROOT, Result, call, refusal, require

SPEC = """name = "Acme"
[require]
cpu.cores = 1
cpu.flops.fp32 = "1 MFLOP/s"
disk.iops.read = 1
[recommend]
gpu.memory = "1 GiB"
"""
PLACE = "home/a customer"


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    if os.geteuid() != 0 or platform.machine() != "x86_64" or not (shutil.which("micromamba") or shutil.which("conda")):
        pytest.skip("needs root, x86-64, and micromamba or conda")
    require(BUILD == ROOT / "build", "the build in build/")
    folder = tmp_path_factory.mktemp("bundle")
    (folder / "acme.toml").write_text(SPEC)
    call("--spec", folder / "acme.toml", "-o", folder, program=ROOT / "scripts/bundle", timeout=2400)
    return folder / "acme-check.tar.gz"


def run_inside(root, archive, *command, **options):
    """As nobody, with no network and an empty environment."""
    shutil.unpack_archive(archive, root / PLACE)
    os.chown(root / PLACE, 65534, 65534)
    for name in ("proc", "sys"):
        (root / name).mkdir(exist_ok=True)
    enter = 'mount -t proc proc "$0/proc" && mount --rbind /sys "$0/sys" && '
    enter += 'exec env -i "$(command -v unshare)" --root "$0" "$@"'
    user = ["--wd", f"/{PLACE}", "--setgid", 65534, "--setuid", 65534]
    return call("--mount", "--net", "sh", "-c", enter, root, *user, *command, program="unshare", **options)


def test_it_runs_in_a_minimal_debian_as_an_ordinary_user(archive):
    root = minimal_debian("debian")
    assert not list(root.glob("usr/bin/python*"))
    done = run_inside(root, archive, f"/{PLACE}/acme-check/check", "--quick", "-o", "support.json")
    assert "meets all 3 requirements of Acme" in done.stdout
    assert "cpu.flops.fp32" in Result(root / PLACE / "support.json").at("metrics")


def test_it_runs_with_nothing_but_glibc_2_28(archive):
    root = Path("bare").resolve()
    (root / "lib64").mkdir(parents=True)
    (sysroot,) = ROOT.glob(".tools/portable/*/sysroot/lib64")
    for name in ("ld-linux-x86-64.so.2", "libc.so.6", "libm.so.6", "libdl.so.2", "librt.so.1", "libpthread.so.0"):
        shutil.copy(sysroot / name, root / "lib64")
    run_inside(root, archive, "acme-check/bin/hwlimits", "check", "acme-check/spec.toml", "--quick", "-o", "r.json")
    facts = Result(root / PLACE / "r.json").values("facts")
    assert facts["os.glibc"] == "2.28"
    assert not [value for key, value in facts.items() if key.startswith("gpu.backend") and "GLIBC" in value]


def test_it_is_small_and_has_its_licences(archive):
    assert archive.stat().st_size < 20e6
    licences = {path.name for path in archive.with_name("acme-check").glob("licenses/*")}
    assert {"hwlimits", "NOTICE", "libhwloc", "libhwy", "benchmark", "fmt", "libstdcxx", "tomlplusplus"} <= licences


def test_it_starts_on_a_cpu_without_avx(archive):
    require(shutil.which("qemu-x86_64"), "qemu-user")
    program = archive.with_name("acme-check") / "bin/hwlimits-cpu-flops"
    assert (
        "cpu.flops.fp64"
        in call("-cpu", "qemu64", program, "--quick", "--benchmark_filter=fp64", program="qemu-x86_64").stdout
    )
    assert (
        "System requirements"
        in call(
            "-cpu",
            "qemu64",
            program.with_name("hwlimits"),
            "check",
            "--markdown",
            archive.with_name("acme.toml"),
            program="qemu-x86_64",
        ).stdout
    )


def test_a_bad_spec_makes_no_bundle():
    Path("s.toml").write_text("[require]\ncpu.coers = 1\n")
    done = call(
        "--spec", Path("s.toml").resolve(), "-o", Path("out").resolve(), program=ROOT / "scripts/bundle", status=2
    )
    assert "did you mean" in done.stderr
    assert not Path("out").exists()
    assert "usage" in refusal("--spec", program=ROOT / "scripts/bundle")
