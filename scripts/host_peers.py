"""How each specialist tool does the work of one hwlimits metric, for scripts/peers."""

import json
import math
import re
import subprocess
import sys
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

Metric = dict[str, Any]
MPIRUN = ["mpirun", "--allow-run-as-root", "--mca", "oob_tcp_if_include", "lo", "--bind-to", "core", "-np", "2"]


def output(*command: object) -> str:
    # hwlimits asks for huge pages, so the peers' malloc gets them too.
    words = ["env", "GLIBC_TUNABLES=glibc.malloc.hugetlb=1", *map(str, command)]
    return subprocess.run(words, check=True, capture_output=True, text=True).stdout


# A peer's ways to do one metric's work, by name. The best is chosen once and then kept.
Ways = dict[str, Callable[[], float]]


def likwid_run(kernel: str, size: int, threads: int, iterations: int, key: str) -> float:
    printed = output("likwid-bench", "-t", kernel, "-w", f"N:{size}B:{threads}", "-i", iterations)
    return 1e6 * float(re.findall(rf"{key}:\s+([\d.]+)", printed)[0])


@cache
def likwid_kernels() -> list[str]:
    """Those for the widest vectors that this CPU has."""
    names = [line.split()[0] for line in output("likwid-bench", "-a").splitlines() if line.strip()]
    features = Path("/proc/cpuinfo").read_text().split()
    for feature, suffix in (("avx512f", "avx512"), ("avx2", "avx"), ("sve", "sve"), ("sse2", "sse")):
        if feature in features:
            return [name for name in names if suffix in name.split("_")]
    return names


def likwid(metric: Metric) -> Ways:
    conditions, work = metric["conditions"], metric["id"].rsplit(".", 1)[1]
    threads = conditions["threads"]
    if work.startswith("fp"):
        # Its kernels do about four FLOP a byte in FP64 and eight in FP32.
        size, key, per_pass = 16384 * threads, "MFlops/s", 16384 * threads * (4 if work == "fp64" else 8)
        pattern = r"peakflops_sp_[a-z0-9]+_fma" if work == "fp32" else r"peakflops_[a-z0-9]+_fma"
    else:
        name, arrays = {"read": ("load", 1), "write": ("store", 1), "copy": ("copy", 2), "triad": ("stream", 3)}[work]
        size = per_pass = conditions["working_set"] * arrays
        key, pattern = "MByte/s", rf"{name}(_mem)?_(avx|sse|sve)\d*(_fma)?"
    iterations = math.ceil(0.2 * metric["value"] / per_pass)
    kernels = [kernel for kernel in likwid_kernels() if re.fullmatch(pattern, kernel)]
    return {kernel: partial(likwid_run, kernel, size, threads, iterations, key) for kernel in kernels}


def fio_run(file: Path, flags: list[str], read: Callable[[Any], float]) -> float:
    common = ["--name=peer", "--direct=1", "--output-format=json"]
    # fio reads a colon in a name as a separator.
    printed = output("fio", "--filename=" + str(file).replace(":", r"\:"), *common, *flags)
    return read(json.loads(printed[printed.index("{") :])["jobs"][0])


def fio(file: Path, metric: Metric) -> Ways:
    def percentile(part: Any, which: str) -> float:
        return 1e-9 * float(part["percentile"][f"{which}.000000"])

    def read_latency(job: Any, which: str) -> float:
        return percentile(job["read"]["lat_ns"], which)

    def write_latency(job: Any) -> float:
        return percentile(job["write"]["lat_ns"], "50")

    def synced_write(job: Any) -> float:
        return write_latency(job) + percentile(job["sync"]["lat_ns"], "50")

    jobs: dict[str, tuple[str, Callable[[Any], float]]] = {
        "disk.bandwidth.read": ("--rw=read", lambda job: job["read"]["bw_bytes"]),
        "disk.bandwidth.write": ("--rw=write --end_fsync=1", lambda job: job["write"]["bw_bytes"]),
        "disk.iops.read": ("--rw=randread", lambda job: job["read"]["iops"]),
        "disk.bandwidth.by_block": ("--rw=randread", lambda job: job["read"]["bw_bytes"]),
        "disk.iops.by_depth": ("--rw=randread", lambda job: job["read"]["iops"]),
        "disk.latency.read": ("--rw=randread", partial(read_latency, which="50")),
        "disk.latency.read_p99": ("--rw=randread", partial(read_latency, which="99")),
        "disk.latency.sync": ("--rw=randwrite --fdatasync=1", synced_write),
    }
    if metric["id"] not in jobs:
        return {}
    conditions, (mode, read) = metric["conditions"], jobs[metric["id"]]
    flags = [*mode.split(), f"--size={conditions['file_size']}", f"--bs={conditions['block']}", "--lat_percentiles=1"]
    flags += [f"--iodepth={conditions.get('depth', 1)}"]
    # Written over and over before one sync, most bytes would only reach a cache. hwlimits syncs every byte.
    flags += ["--overwrite=1"] if "--end_fsync=1" in flags else ["--time_based", "--runtime=1"]
    engines = {
        "io_uring": "--ioengine=io_uring",
        "io_uring, registered": "--ioengine=io_uring --fixedbufs --registerfiles",
        "libaio": "--ioengine=libaio",
    }
    if "depth" not in conditions:
        engines["psync"] = "--ioengine=psync"
    if metric["id"] != "disk.latency.sync":
        return {name: partial(fio_run, file, [*flags, *engine.split()], read) for name, engine in engines.items()}
    # Only a blocking engine runs the write and its sync one after the other. The others sync within the write.
    within = [flag.replace("--fdatasync=1", "--sync=dsync") for flag in flags]
    ways: Ways = {"psync, fdatasync": partial(fio_run, file, [*flags, engines["psync"]], read)}
    for name, engine in engines.items():
        ways[f"{name}, O_DSYNC"] = partial(fio_run, file, [*within, *engine.split()], write_latency)
    return ways


def fio_shared(scratch: Path, metric: Metric) -> Ways:
    """The same two writers or readers with a file each, through the cache, on the same folder."""
    way = metric["id"].removeprefix("shared_disk.")
    if way not in ("read", "write"):
        return {}

    def run() -> float:
        flags = ["--name=peer", f"--directory={scratch}", "--numjobs=2", "--group_reporting", "--size=1g", "--bs=1m"]
        flags += [f"--rw={way}", "--end_fsync=1", "--fallocate=none", "--unlink=1", "--output-format=json"]
        printed = output("fio", *flags)
        return float(json.loads(printed[printed.index("{") :])["jobs"][0][way]["bw_bytes"])

    return {"psync, buffered": run}


def perf_run(operations: int, *words: object) -> float:
    printed = output("perf", "bench", *words)
    return 1e-6 * float(re.findall(r"([\d.]+) usecs/op", printed)[0]) / operations


# perf bench has neither of these, so they get the plain loops that anyone would write with Google Benchmark.
PLAIN_LOOPS = """
#include <benchmark/benchmark.h>
#include <atomic>
#include <thread>
alignas(256) std::atomic<unsigned long> counter;
void atomic(benchmark::State& state) { for (auto _ : state) ++counter; }
void thread(benchmark::State& state) { for (auto _ : state) std::thread([] {}).join(); }
BENCHMARK(atomic)->Threads(1)->Threads(2)->UseRealTime();
BENCHMARK(thread)->Threads(1)->UseRealTime();
BENCHMARK_MAIN();
"""


def loop_run(scratch: Path, name: str, threads: int) -> float:
    program = scratch / "loops"
    if not program.exists():
        (scratch / "loops.cpp").write_text(PLAIN_LOOPS)
        output("c++", "-O2", scratch / "loops.cpp", "-lbenchmark", "-pthread", "-o", program)
    printed = output(program, f"--benchmark_filter={name}/.*threads:{threads}", "--benchmark_format=json")
    # Its time is that of one operation of all threads together.
    return 1e-9 * threads * float(json.loads(printed)["benchmarks"][0]["real_time"])


def small_costs(scratch: Path, metric: Metric) -> Ways:
    ways: dict[str, Ways] = {
        "os.syscall.latency": {"perf bench syscall basic": partial(perf_run, 1, "syscall", "basic", "-l", 10**6)},
        # A round trip is two wake-ups.
        "os.wakeup.latency": {"perf bench sched pipe": partial(perf_run, 2, "sched", "pipe", "-T", "-l", 20000)},
        "os.thread_start.latency": {"Google Benchmark's loop": partial(loop_run, scratch, "thread", 1)},
        "cpu.atomic.alone": {"Google Benchmark's loop": partial(loop_run, scratch, "atomic", 1)},
        "cpu.atomic.contended": {"Google Benchmark's loop": partial(loop_run, scratch, "atomic", 2)},
    }
    return ways[metric["id"]]


def clpeak(metric: Metric) -> Ways:
    test = {"read": "--global-bandwidth", "fp32": "--compute-sp", "fp64": "--compute-dp"}[metric["id"].split(".")[-1]]

    def best() -> float:
        printed = output("clpeak", "-p", 0, "-d", 0, test, "--use-event-timer")
        return 1e9 * max(map(float, re.findall(r"(?:float|double)\d*\s*:\s*([\d.]+)", printed)))

    return {"best vector width": best}


def netpipe_run(scratch: Path, flags: list[str], read: Callable[[list[tuple[float, float]]], float]) -> float:
    output(*MPIRUN, "NPopenmpi", "-p", 0, "-o", scratch / "netpipe", *flags)
    rows = [[float(word) for word in line.split()] for line in (scratch / "netpipe").read_text().splitlines()]
    # Its times have only eight decimals, so they are taken from the rate, which is in 2^20 bits a second.
    return read([(size, 8 * size / (rate * 2**20)) for size, rate, _ in rows])


def netpipe(scratch: Path, metric: Metric) -> Ways:
    if metric["id"] == "mpi.latency":
        small = partial(netpipe_run, scratch, read=lambda rows: rows[0][1])
        return {
            name: partial(small, ["-l", "8", "-u", "8", *flags])
            for name, flags in (("ping-pong", []), ("preposted", ["-a"]))
        }
    if metric["id"] != "mpi.bandwidth":
        return {}
    peak = partial(netpipe_run, scratch, read=lambda rows: max(size / seconds for size, seconds in rows))
    sizes = ["-l", "131072", "-u", "4194304"]
    return {name: partial(peak, [*sizes, *flags]) for name, flags in (("ping-pong", []), ("stream", ["-s"]))}


def library_run(threads: int, *words: object, settings: Sequence[str] = ()) -> float:
    program = Path(__file__).with_name("library_peers.py")
    return float(output(f"OPENBLAS_NUM_THREADS={threads}", *settings, sys.executable, program, threads, *words))


def library(metric: Metric) -> Ways:
    """Real programs, which no roof may lie below."""
    conditions, work = metric["conditions"], metric["id"].rsplit(".", 1)[1]
    run = partial(library_run, conditions["threads"])
    if work.startswith("fp"):
        # On a CPU newer than itself, OpenBLAS falls back to narrow kernels unless it is told which to use.
        cores = {"": [], ", AVX-512": ["OPENBLAS_CORETYPE=SkylakeX"], ", AVX2": ["OPENBLAS_CORETYPE=Haswell"]}
        return {f"OpenBLAS GEMM{name}": partial(run, work, settings=core) for name, core in cores.items()}
    return {"glibc memcpy": partial(run, "copy", conditions["working_set"])} if work == "copy" else {}
