"""The Arm build, cross-compiled and run under qemu-user. That checks its results, and says nothing of its speed."""

import json
import platform
import re
import shlex
from pathlib import Path

import pytest

from building import build
from support import ROOT, call

SYSROOT = ROOT / ".tools/arm64"
LIBRARIES = "benchmark boost capstone cli11 dw fmt gtest hwloc hwy pugixml rapidcheck tomlplusplus uring utf8proc"
FROM_THE_COMPILER = ("libc6", "libc-dev", "libstdc++", "libgcc", "linux-libc", "gcc-")


def unpack_libraries():
    """With a state folder of its own, so that this machine's apt stays as it is."""
    apt = Path("apt").resolve()
    for folder in ("lists/partial", "archives/partial"):
        (apt / folder).mkdir(parents=True)
    (apt / "status").touch()
    settings = {"APT::Architecture": "arm64", "APT::Architectures::": "arm64", "Dir::State": apt, "Dir::Cache": apt}
    options = [f"-o{key}={value}" for key, value in (settings | {"Dir::State::status": apt / "status"}).items()]
    call(*options, "update", program="apt-get")
    packages = [*(f"lib{name}-dev" for name in LIBRARIES.split()), "nlohmann-json3-dev"]
    call(*options, "install", "--yes", "--download-only", "--no-install-recommends", *packages, program="apt-get")
    SYSROOT.mkdir(parents=True, exist_ok=True)
    for package in apt.glob("archives/*.deb"):
        if not package.name.startswith(FROM_THE_COMPILER):
            call("--extract", package, SYSROOT, program="dpkg-deb")
    (SYSROOT / "complete").touch()


@pytest.fixture(scope="module")
def arm(tmp_path_factory):
    if platform.machine() != "x86_64":
        pytest.skip("the ordinary tests run the Arm kernels here")
    libraries = f"{SYSROOT}/usr/lib/aarch64-linux-gnu"
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("arm"))
        if not (SYSROOT / "complete").exists():
            unpack_libraries()
        patch.setenv("PKG_CONFIG_LIBDIR", f"{libraries}/pkgconfig")
        patch.setenv("PKG_CONFIG_SYSROOT_DIR", str(SYSROOT))
        settings = {
            "SYSTEM_NAME": "Linux",
            "SYSTEM_PROCESSOR": "aarch64",
            "CXX_COMPILER": "aarch64-linux-gnu-g++",
            "PREFIX_PATH": SYSROOT / "usr",
            "CXX_FLAGS": f"-isystem {SYSROOT}/usr/include/aarch64-linux-gnu",
            "EXE_LINKER_FLAGS": f"-Wl,-rpath-link,{libraries}",
        }
        options = [f"-DCMAKE_{key}={value}" for key, value in settings.items()]
        targets = ["kernel_tests", "hwlimits-cpu-clock", "hwlimits-cpu-flops", "hwlimits-memory-cache-bandwidth"]
        folder = build("aarch64", *options, "-DHWLIMITS_TESTS=ON", "-DHWLIMITS_WERROR=ON", targets=targets)

    def run(cpu, program, *words):
        emulator = ["-cpu", cpu, "-L", "/usr/aarch64-linux-gnu", "-E", f"LD_LIBRARY_PATH={libraries}"]
        return call(*emulator, folder / program, *words, program="qemu-aarch64").stdout

    return run


@pytest.mark.parametrize(
    ("cpu", "widest"), [("neoverse-n1", 128), ("max,sve128=on", 128), ("max,sve256=on", 256), ("a64fx", 512)]
)
def test_the_kernels_are_right_with_neon_and_each_width_of_sve(arm, cpu, widest):
    assert "PASSED" in arm(cpu, "tests/kernel_tests")
    result = json.loads(arm(cpu, "bin/hwlimits-cpu-flops", "--quick", "--result"))
    assert result["curves"][0]["points"][-1]["x"] == widest


@pytest.mark.parametrize("name", ["cpu-clock", "memory-cache-bandwidth"])
def test_a_benchmark_runs_and_verifies_its_output(arm, name):
    printed = arm("neoverse-n1", f"bin/hwlimits-{name}", "--quick", "--result", "--benchmark_filter=clock|l1")
    assert json.loads(printed)["benchmarks"][0]["status"] == "ok"


def multiply_add_loops(folder):
    """The innermost loops of the multiply-add kernels, as the cross compiler wrote them."""
    (command,) = [
        entry["command"]
        for entry in json.loads((folder / "compile_commands.json").read_text())
        if entry["file"].endswith("/fma_kernels.cpp")
    ]
    words = shlex.split(command)
    words[words.index("-o") + 1] = "-"
    listing = call(*words[1:], "-S", program=words[0], cwd=folder).stdout
    loops = re.findall(r"^(\.L\d+):\n((?:\t.*\n)+?)\tb\.?\w+\t\1$", listing, re.MULTILINE)
    return [body for _, body in loops if re.search(r"\tfm(la|ad)\t", body)]


@pytest.mark.usefixtures("arm")
@pytest.mark.parametrize(
    ("core", "neon_pipes", "sve_pipes"), [("n1", 2, None), ("n2", 2, 2), ("v1", 4, 2), ("v2", 4, 4)]
)
def test_the_multiply_add_loops_fill_a_neoverse_cores_pipes(core, neon_pipes, sve_pipes):
    """By llvm-mca's model of the core. A copy between registers would take a pipe's turn."""
    loops = multiply_add_loops(ROOT / "build/aarch64")
    for registers, pipes in ((r"\tv\d+\.", neon_pipes), (r"\tz\d+\.", sve_pipes)):
        own = {loop for loop in loops if re.search(registers, loop)}
        assert len(own) >= 2
        for loop in own if pipes else []:
            assert "mov" not in loop
            flags = ["-mtriple=aarch64", f"-mcpu=neoverse-{core}", "-iterations=1000"]
            report = call(*flags, program="llvm-mca-19", input=loop).stdout
            cycles = int(re.search(r"Total Cycles: +(\d+)", report)[1])
            assert 1000 * loop.count("\tfm") / cycles > 0.99 * pipes
