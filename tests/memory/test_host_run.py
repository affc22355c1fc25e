"""Real runs on this machine. They check what must hold anywhere, never speed."""

import json
import os
import platform
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

from support import BUILD, HWLIMITS, ROOT, Result, call, measure, require

OPERATIONS = ("read", "write", "copy", "triad")
ALWAYS = [
    "cpu.clock",
    *(f"cpu.{scope}.{precision}" for scope in ("flops", "core_flops") for precision in ("fp64", "fp32")),
    *(f"ram.{scope}.{operation}" for scope in ("bandwidth", "core_bandwidth") for operation in OPERATIONS),
    *("ram.latency", "ram.parallelism", "ram.store.scattered", "ram.store.fenced"),
    *("cpu.core_flops.scalar", "os.jitter.share", "os.jitter.worst"),
    *("os.syscall.latency", "os.thread_start.latency", "cpu.atomic.alone", "cpu.all_core_clock"),
]
WHERE_THE_HARDWARE_HAS_THEM = [
    *(
        f"l{level}.{name}"
        for level in (1, 2, 3)
        for name in ("size", "latency", "bandwidth.read", "core_bandwidth.read", "core_bandwidth.write")
    ),
    *(f"l{level}.store.{kind}" for level in (1, 2, 3) for kind in ("scattered", "fenced")),
    *("cpu.flops.matrix.bf16", "cpu.core_to_core.latency", "ram.loaded_latency", "tlb.miss.latency"),
    *("fault.minor.latency", "fault.major.latency", "disk.iops.read", "disk.bandwidth.read", "disk.bandwidth.write"),
    *("os.wakeup.latency", "cpu.atomic.contended", "ram.mixed_latency", "disk.knee.block", "disk.knee.depth"),
    *(f"disk.latency.{name}" for name in ("read", "read_p99", "sync")),
]


def declared():
    benchmarks = json.loads(call("list", "--json").stdout)["benchmarks"]
    return {metric["id"]: benchmark["id"] for benchmark in benchmarks for metric in benchmark["metrics"]}


@pytest.mark.alone
def test_a_quick_run_gives_every_metric_or_a_reason_and_a_report():
    Path("keep.txt").write_text("mine")
    summary = call("run", "cpu", "memory", "disk", "--quick", "--html", "-o", "r.json").stdout
    assert sorted(os.listdir()) == ["keep.txt", "r.html", "r.json"]
    result = Result("r.json")
    metrics, owners = result.at("metrics"), declared()
    assert result.data["complete"]
    assert set(ALWAYS) <= set(metrics)
    for name in WHERE_THE_HARDWARE_HAS_THEM:
        assert (name in metrics) != (name in result.at("unmeasured") or result.statuses()[owners[name]] == "skipped")
    assert all(
        metric["low"] <= metric["value"] <= metric["high"] and metric["value"] > 0 for metric in metrics.values()
    )
    last_cache = max(
        value for key, value in {"reported_size": 0, **result.values("facts")}.items() if "reported_size" in key
    )
    for name in ("ram.latency", "ram.bandwidth.read"):
        conditions = metrics[name]["conditions"]
        assert conditions["working_set"] >= max(256 << 20, 4 * last_cache) or conditions["short_working_set"]
    assert call("show", "r.json").stdout == summary
    titles = ("Roofline", "Latency ladder", "Stores by working set", "RAM bandwidth by threads")
    assert [title for title in titles if title not in Path("r.html").read_text()] == []


@pytest.mark.alone
def test_the_cost_of_a_tlb_miss_is_measured_where_there_are_huge_pages():
    # A neighbour on the host may drown it in one run, but not in every one.
    for _ in range(5):
        result = measure("memory-tlb")
        if result.values("facts").get("os.huge_pages", "never") == "never":
            pytest.skip("needs transparent huge pages")
        if "tlb.miss.latency" in result.at("metrics"):
            break
    assert result.values("metrics")["tlb.miss.latency"] > 0


def test_no_metric_name_is_a_dotted_prefix_of_another():
    names = list(declared())
    assert [name for name in names if any(other.startswith(name + ".") for other in names)] == []


def test_each_binary_is_an_ordinary_google_benchmark_program():
    for program in BUILD.glob("bin/hwlimits-*"):
        assert "/iterations:1" in call("--benchmark_list_tests", program=program).stdout
    flags = ["--quick", "--benchmark_filter=fp32", "--benchmark_format=json"]
    Path("log.json").write_text(call(*flags, program=BUILD / "bin/hwlimits-cpu-flops").stdout)
    (case,) = json.loads(Path("log.json").read_text())["benchmarks"]
    assert case["cpu.flops.fp32"] > 0
    assert "cpu.flops.fp64" not in case
    call("import", "log.json", "-o", "r.json")
    imported = Result("r.json").at("metrics")["cpu.flops.fp32"]
    assert imported["statistic"] == "ceiling"
    assert imported["typical"] == pytest.approx(case["cpu.flops.fp32:typical"], rel=1e-5)


@pytest.mark.slow
def test_max_memory_holds_and_its_cost_is_flagged():
    watcher = (
        "import resource, subprocess, sys; subprocess.check_call(sys.argv[1:]);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    words = ["-c", watcher, HWLIMITS, "run", "memory", "--quick", "--max-memory", "200MiB", "-o", "r.json"]
    assert int(call(*words, program=sys.executable).stdout.split()[-1]) <= 200 * 1024
    result = Result("r.json")
    if "ram.latency" in result.at("metrics"):
        assert "ram.latency" in result.at("findings")["metric.short_working_set"]["evidence"]["metrics"]
    else:
        assert "memory limit" in result.at("benchmarks")["memory-latency"]["reason"]


@pytest.mark.slow
def test_the_numa_matrix_covers_a_single_node_in_a_full_run():
    call("run", "memory-numa", "--full", "-o", "r.json")
    result = Result("r.json")
    if result.statuses() == {"memory-numa": "skipped"}:
        pytest.skip(result.at("benchmarks")["memory-numa"]["reason"])
    headline = result.at("metrics")["numa.latency"]
    assert result.values("metrics", headline["conditions"]["pair"])["numa.latency"] == headline["value"]


def test_tmpfs_is_not_called_a_disk():
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        result = measure("disk", "--dir", folder)
    assert result.data["metrics"] == []
    assert set(result.statuses().values()) == {"skipped"}
    assert "disk.not_a_device" in result.at("findings")


def has_file_open_in(folder, pid):
    try:
        return any(str(folder) in os.readlink(link) for link in Path(f"/proc/{pid}/fd").glob("[3-9]"))
    except FileNotFoundError:
        # It has closed one since they were listed.
        return False


@pytest.mark.slow
def test_a_killed_disk_benchmark_leaves_no_file(disk_folder):
    with subprocess.Popen([BUILD / "bin/hwlimits-disk-bandwidth", "--full", "--dir", disk_folder]) as run:
        while not has_file_open_in(disk_folder, run.pid):
            assert run.poll() is None
            time.sleep(0.05)
        run.send_signal(signal.SIGKILL)
    assert list(disk_folder.iterdir()) == []


@pytest.mark.slow
@pytest.mark.xdist_group("bundle")
def test_the_bundle_is_small_and_runs_from_anywhere():
    require(shutil.which("patchelf") and BUILD == ROOT / "build", "patchelf, and the build in build/")
    call("--this-build", "-o", Path("dist").resolve(), program=ROOT / "scripts/bundle")
    assert Path("dist/hwlimits.tar.gz").stat().st_size < 40e6
    shutil.unpack_archive("dist/hwlimits.tar.gz", "a place")
    shutil.rmtree("dist")
    program = Path("a place/hwlimits/bin/hwlimits").resolve()
    assert "cpu.clock" in measure("cpu-clock", "--html", program=program).at("metrics")
    for line in call(program.with_name("hwlimits-cpu-flops"), program="ldd").stdout.splitlines():
        bundled = ("hwlimits", "hwloc", "hwy", "benchmark", "fmt", "utf8proc", "pugixml", "uring", "udev")
        assert ("a place" in line) == any(name in line for name in bundled)


@pytest.mark.slow
def test_the_kernels_are_right_on_a_cpu_without_avx():
    if platform.machine() != "x86_64":
        pytest.skip("emulates an old x86-64 CPU")
    require(shutil.which("qemu-x86_64"), "qemu-user")
    assert "PASSED" in call("-cpu", "Nehalem", BUILD / "tests/kernel_tests", program="qemu-x86_64").stdout
    printed = call("-cpu", "Nehalem", BUILD / "bin/hwlimits-cpu-flops", "--quick", "--result", program="qemu-x86_64")
    assert json.loads(printed.stdout)["curves"][0]["points"][-1]["x"] == 128
