"""What others build on an install: a CMake project, a benchmark of their own, a module and a ReFrame test."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from simulated import save, workstation
from support import BUILD, ROOT, call, measure, require

pytestmark = pytest.mark.xdist_group("installed")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    call("--install", BUILD, "--prefix", folder / "first", program="cmake")
    return (folder / "first").rename(folder / "a prefix")


def block_of(page, language, word):
    blocks = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    return next(block for block in blocks if word in block)


def configure(prefix, lines, languages="NONE", status=0):
    Path("CMakeLists.txt").write_text(f"cmake_minimum_required(VERSION 3.22)\nproject(mine {languages})\n{lines}")
    return call("-S.", "-Bout", "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}", program="cmake", status=status)


def test_a_build_reads_figures_as_the_manual_says(prefix):
    lines = block_of("programs.md", "cmake", "hwlimits_get") + 'message(STATUS "got ${block} ${threads}")'
    save("box.json", workstation(l2__size=(3 << 20, "B")))
    assert f"got {3 << 19} 8\n" in configure(prefix, lines).stdout
    save("box.json", workstation())
    assert f"got {1 << 17} 8\n" in configure(prefix, lines).stdout
    save("box.json", workstation(cpu__cores=None))
    assert "has no cpu.cores" in " ".join(configure(prefix, lines, status=1).stderr.split())


@pytest.mark.slow
def test_the_manuals_benchmark_builds_outside_the_tree_and_is_judged(prefix):
    Path("cpu_timer.cpp").write_text(block_of("add-a-benchmark.md", "cpp", "define_benchmark"))
    configure(prefix, block_of("add-a-benchmark.md", "cmake", "hwlimits::harness"), "CXX")
    call("--build", "out", program="cmake")
    options = {"program": prefix / "bin/hwlimits", "env": {"HWLIMITS_PATH": "out"}}
    assert measure("cpu-timer", **options).values("metrics")["cpu.timer.latency"] > 0
    Path("s.toml").write_text('[require]\ncpu.timer.latency = "1 s"\n')
    call("check", "s.toml", "--quick", **options)
    assert "cpu-timer" not in call("list", program=prefix / "bin/hwlimits").stdout


def test_a_gpu_benchmark_finds_the_back_ends_from_another_folder(prefix):
    require((prefix / "lib/hwlimits/libhwlimits-opencl.so").exists(), "OpenCL")
    program = Path(shutil.copy(prefix / "bin/hwlimits-gpu-launch", ".")).resolve()
    said = call(
        "--verify", "--result", "--device=opencl:0", program=program, env={"LD_LIBRARY_PATH": prefix / "lib/hwlimits"}
    )
    assert [run["status"] for run in json.loads(said.stdout)["benchmarks"]] == ["ok"]


def test_the_example_script_is_a_benchmark(prefix):
    env = {"HWLIMITS_PATH": f"/nowhere::{prefix}/share/doc/hwlimits/examples"}
    figure = measure("file-creation", program=prefix / "bin/hwlimits", env=env).at("metrics")["example.file_creation"]
    assert 0 < figure["low"] <= figure["value"] <= figure["high"]
    assert (figure["unit"], figure["better"], figure["benchmark"]) == ("s", "lower", "file-creation")
    assert [path.name for path in Path().iterdir()] == ["result.json"]
    assert call("list", env=env).stderr.count("/nowhere is not a folder") == 1


def script(body, name="mine"):
    about = {"id": name, "metrics": [{"id": f"mine.{key}", "unit": "B/s", "better": "higher"} for key in "ab"]}
    Path(f"hwlimits-{name}").write_text(f"#!/bin/sh\n[ $1 = --describe ] && exec echo '{json.dumps(about)}'\n{body}\n")
    Path(f"hwlimits-{name}").chmod(0o755)
    return {"HWLIMITS_PATH": "."}


def test_a_scripts_samples_give_a_median_and_one_number_no_interval():
    result = measure("mine", env=script(r"printf 'banner\nmine.a 3e9\r\nmine.a\t1 GB/s\nmine.a 2e9\nmine.b 5\n'"))
    figures = {key: [one.get(end) for end in ("low", "value", "high")] for key, one in result.at("metrics").items()}
    assert figures == {"mine.a": [1e9, 2e9, 3e9], "mine.b": [None, 5, None]}
    assert list(measure("mine", env=script("echo mine.a 1")).at("unmeasured")) == ["mine.b"]


@pytest.mark.parametrize(
    "body", ["echo mine.a 1; exit 1", "echo mine.a nan", "echo mine.a 3 ms", "echo mine.a", "echo 1"]
)
def test_a_script_that_fails_gives_no_figure(body):
    result = measure("mine", env=script(body), status=4)
    assert (result.statuses(), result.data["metrics"]) == ({"mine": "failed"}, [])


def test_our_own_benchmark_is_never_displaced():
    assert "cpu.clock" in measure("cpu-clock", env=script("echo mine.a 1", "cpu-clock")).at("metrics")


def test_the_module_gives_the_program_and_the_python_package(prefix):
    require(Path("/usr/share/modules/init/bash").exists(), "environment-modules")
    steps = """. /usr/share/modules/init/bash; module use "$0/share/modulefiles"; module load hwlimits
        command -v hwlimits; "$1" -B -c 'import hwlimits; print(hwlimits.__file__)'"""
    found = call("-ec", steps, prefix, sys.executable, program="bash", env={"PYTHONPATH": ""}).stdout.splitlines()
    assert found == [f"{prefix}/bin/hwlimits", f"{prefix}/share/hwlimits/hwlimits/__init__.py"]


@pytest.mark.slow
def test_reframe_runs_the_example_and_holds_it_to_its_reference(prefix):
    text = (ROOT / "examples/reframe_check.py").read_text().replace('"-o"', '"--quick", "-o"')
    options = {
        "program": shutil.which("reframe", path=Path(sys.executable).parent),
        "env": {"PATH": f"{prefix}/bin:{os.environ['PATH']}", "HOME": Path.cwd()},
    }
    for reference, status in (("0.001", 0), ("1e6", 1)):
        Path("check.py").write_text(text.replace("(1, -0.1", f"({reference}, -0.1"))
        said = call("-c", "check.py", "-r", "--performance-report", status=status, **options).stdout
        assert re.search(r"ram_triad: [\d.]+ GB/s", said)
