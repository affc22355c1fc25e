import json
import os
import random
import re
import subprocess
from pathlib import Path

import pytest

from support import BUILD, HWLIMITS, Result, call, refusal


def osu(title, header, value, sizes=None):
    rows = "".join(f"{size:<10}{value(size):>18.2f}\n" for size in sizes or [2**power for power in range(23)])
    return f"# OSU MPI {title} Test v7.1\n# Size          {header}\n{rows}"


def stream(rate=20000.0, threads=8, elements=100_000_000):
    rows = [
        f"{name + ':':<12}{rate:12.1f}" + f"{arrays * 8 * elements / rate / 1e6:13.6f}" * 3
        for name, arrays in (("Copy", 2), ("Scale", 2), ("Add", 3), ("Triad", 3))
    ]
    head = [
        "STREAM version $Revision: 5.10 $",
        f"Array size = {elements} (elements), Offset = 0 (elements)",
        f"Number of Threads counted = {threads}",
    ]
    return "\n".join(
        [*head, "Function    Best Rate MB/s  Avg time     Min time     Max time", *rows, "Solution Validates", ""]
    )


def fio(read=None, **options):
    percentiles = {"percentile": {"50.000000": 80000, "99.000000": 200000}}
    read = read or {"bw_bytes": 4e8, "iops": 1e5, "lat_ns": {"mean": 9e4}, "clat_ns": percentiles}
    job = {
        "jobname": "My job",
        "job options": {"rw": "randread", "bs": "4k"} | options,
        "read": read,
        "write": {"iops": 0},
    }
    return json.dumps(
        {"fio version": "fio-3.33", "global options": {"direct": "1", "ioengine": "libaio"}, "jobs": [job]}, indent=1
    )


LATENCY = osu("Latency", "Latency (us)", lambda size: 1.5 + size / 1e4 + 2 * (size >= 8192))
IMB = """# Benchmarking PingPong
       #bytes #repetitions      t[usec]   Mbytes/sec
            8         1000         2.00         3.81
      1048576           40       100.00     10000.00
# All processes entering MPI_Finalize
"""
BABEL = """BabelStream
Implementation: CUDA
Array size: 256.0 MiB (=0.2 GiB)
Using CUDA device Card X
Function    MiBytes/sec Min (sec)   Max         Average
Copy        512000.000  0.00100     0.00100     0.00100
Triad       768000.000  0.00100     0.00100     0.00100
Dot         512000.000  0.00100     0.00100     0.00100
"""
BANDWIDTH_TEST = """[CUDA Bandwidth Test] - Starting...
 Device 1: Card Y
 Host to Device Bandwidth, 1 Device(s)
 PAGEABLE Memory Transfers
   Transfer Size (Bytes)\tBandwidth(MB/s)
   33554432\t\t\t5000.0
Result = PASS
"""
NVBANDWIDTH = """nvbandwidth Version: v0.7
Driver Version: 550.54.15
Device 0: Card Z (00000000:34:00)
Device 1: Card Z (00000000:35:00)
Running host_to_device_memcpy_ce.
memcpy CE CPU(row) -> GPU(column) bandwidth (GB/s)
           0         1
 0     25.00     12.50

SUM host_to_device_memcpy_ce 37.50
Running device_to_device_memcpy_write_ce.
memcpy CE GPU(row) <- GPU(column) bandwidth (GB/s)
           0         1
 0       N/A    200.00
 1    100.00       N/A

SUM device_to_device_memcpy_write_ce 300.00
"""
NO_UNIT = '{"name": "x", "status": "Passed", "bandwidth_description": "", "bandwidth_matrix": [["1"]]}'
CASES = {
    "osu": (LATENCY, {"mpi.latency": 1.5e-6}),
    "osu bandwidth": (osu("Bandwidth", "Bandwidth (MB/s)", lambda size: min(size, 9000)), {"mpi.bandwidth": 9e9}),
    "osu short": (osu("Bandwidth", "Bandwidth (MB/s)", float, [1, 2, 4]), {"osu.bandwidth": 4e6}),
    "osu both ways": (osu("Bi-Directional Bandwidth", "Bandwidth (MB/s)", lambda _: 7), {"mpi.duplex": 7e6}),
    "osu device": (LATENCY.replace("# Size", "# Send Buffer on DEVICE (D)\n# Size"), {"osu.latency_device": 1.5e-6}),
    "imb": (IMB, {"mpi.latency": 2e-6, "imb.pingpong.bandwidth": 1.048576e10}),
    "stream": (
        stream(),
        dict.fromkeys(["ram.bandwidth.copy", "stream.scale", "stream.add", "ram.bandwidth.triad"], 2e10),
    ),
    "babel": (
        BABEL,
        {
            "gpu.bandwidth.copy cuda:0": 512000 << 20,
            "gpu.bandwidth.triad cuda:0": 768000 << 20,
            "babelstream.dot cuda:0": 512000 << 20,
        },
    ),
    "bandwidthTest": (BANDWIDTH_TEST, {"gpu.h2d.pageable cuda:1": 5.12e9}),
    "nvbandwidth": (
        NVBANDWIDTH,
        {"gpu.h2d.pinned cuda:0": 25e9, "gpu.h2d.pinned cuda:1": 12.5e9}
        | {
            f"nvbandwidth.device_to_device_memcpy_write_ce cuda:{a}>cuda:{1 - a}": rate
            for a, rate in ((1, 2e11), (0, 1e11))
        },
    ),
}


def imported(*texts):
    for index, text in enumerate(texts):
        Path(f"{index}.log").write_bytes(text.encode())
    call("import", *(f"{index}.log" for index in range(len(texts))), "-o", "r.json")
    return Result("r.json")


def values(result):
    return {
        f"{metric['id']} {metric['on']}".removesuffix(" host"): metric["value"] for metric in result.data["metrics"]
    }


@pytest.mark.parametrize("case", CASES)
def test_each_tool_is_read_by_its_own_conventions_however_it_was_saved(case):
    text, expected = CASES[case]
    chatter = "Warning: no OpenFabrics\n1 more process has sent help message\n"
    for variant in (
        text,
        "\ufeff" + text.replace("\n", "\r\n"),
        chatter + text + chatter,
        re.sub("(?m)^", " 0: ", text),
        text.rstrip(),
        text + text,
    ):
        result = imported(variant)
        assert values(result) == pytest.approx(expected)
    assert all(metric["conditions"]["imported_from"] and "low" not in metric for metric in result.data["metrics"])


@pytest.mark.parametrize("case", ["imb", "stream", "babel", "bandwidthTest", "nvbandwidth", "osu bandwidth"])
@pytest.mark.slow
def test_a_log_cut_anywhere_gives_its_line_or_only_right_figures(case):
    text, expected = CASES[case]
    for end in random.Random(1).sample(range(len(text)), 25):
        Path("cut.log").write_text(text[:end])
        done = subprocess.run([HWLIMITS, "import", "cut.log", "-o", "r.json"], capture_output=True, text=True)
        if done.returncode == 0:
            ours = {key: value for key, value in values(Result("r.json")).items() if not key.startswith("osu.")}
            assert ours == pytest.approx({key: expected[key] for key in ours}), end
        else:
            assert (done.returncode, bool(re.match(r"hwlimits: cut.log:\d+: ", done.stderr))) == (2, True), done.stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "1: the file is empty"),
        ("hello\n", "1: no figure of a known tool"),
        (LATENCY[:-3], "25: cut off"),
        (LATENCY + LATENCY.split("(us)")[1], "27: garbled: the sizes do not rise"),
        (
            stream().replace("Solution Validates", "Failed Validation on array a[]"),
            "9: the tool's own validation failed",
        ),
        (BABEL.replace("Function", "Validation failed on a[]. Average error 1\nFunction"), "5: the tool's own"),
        (BANDWIDTH_TEST.replace("PASS", "FAIL"), "7: bandwidthTest did not pass"),
        ('{"nvbandwidth": {"testcases": [' + NO_UNIT + "]}}", "names no unit"),
        (fio()[:200], "cut off: the JSON has no end"),
        (fio().replace('"iops": 100000.0', '"iops": "many"'), "1: garbled"),
        ('{"a": ' + "[" * 100000, "nested more than the limit of 32 deep"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_log_is_refused_with_its_line(text, message):
    Path("x.log").write_text(text)
    assert message in refusal("import", "x.log", "-o", "r.json")
    assert not Path("r.json").exists()


@pytest.mark.parametrize(
    ("case", "sound", "odd", "warning", "lost"),
    [
        ("osu", "1.51", "1.x1", '9: garbled: "1.x1" is not a number', []),
        ("osu", "1.50\n16 ", "1.50 7\n16 ", "6: garbled: the row has other columns", ["mpi.latency"]),
        ("imb", "100.00", "10.00", "4: garbled: the rate does not fit", ["imb.pingpong.bandwidth"]),
        ("stream", "20000.0", "2000.0", "5: garbled: the rate does not fit", ["ram.bandwidth.copy"]),
        (
            "babel",
            "768000.000  0.00100",
            "2.979008268e60.00018",
            "7: garbled: the columns have run together",
            ["gpu.bandwidth.triad cuda:0"],
        ),
        ("nvbandwidth", "12.50", "2.50", "10: garbled: the SUM", ["gpu.h2d.pinned cuda:0", "gpu.h2d.pinned cuda:1"]),
    ],
)
def test_an_odd_row_costs_that_row_with_a_warning(case, sound, odd, warning, lost):
    text, expected = CASES[case]
    Path("x.log").write_text(text.replace(sound, odd, 1))
    assert f"x.log:{warning}" in call("import", "x.log", "-o", "r.json").stderr
    found = values(Result("r.json"))
    for key, value in expected.items():
        assert (found.get(key) == pytest.approx(value)) == (key not in lost), key


def test_a_run_that_is_cut_off_costs_that_run_alone():
    Path("x.log").write_text(stream() + LATENCY[:-3])
    assert "x.log:34: cut off" in call("import", "x.log", "-o", "r.json").stderr
    assert values(Result("r.json")) == pytest.approx(CASES["stream"][1])


def test_a_result_for_a_stream_is_named_after_its_log_and_comes_once():
    Path("node7.log").write_text(LATENCY)
    for flags in ([], ["--json"]):
        assert json.loads(call("import", "node7.log", "-o", "/dev/stdout", *flags).stdout)["name"] == "node7"


def test_fio_maps_only_the_same_work():
    def ours(text):
        return {
            key: value for key, value in values(imported("fio: a remark\n" + text)).items() if key.startswith("disk.")
        }

    assert ours(fio(iodepth="32")) == {"disk.iops.read": 1e5}
    assert ours(fio()) == pytest.approx({"disk.latency.read": 80e-6, "disk.latency.read_p99": 200e-6})
    assert ours(fio(rw="read", bs="1M")) == {"disk.bandwidth.read": 4e8}
    assert ours(fio({"bw": 1000, "iops": 1}, rw="read", bs="1M")) == {"disk.bandwidth.read": 1024000}
    for other in (
        {"bs": "16k"},
        {"rw": "randrw"},
        {"direct": "0"},
        {"numjobs": "4"},
        {"rate_iops": "9"},
        {"bs": "4KiB"},
        {"filename": "/dev/sda:/dev/sdb"},
    ):
        assert ours(fio(iodepth="32", **other)) == {}
    assert values(Result("r.json"))["fio.my_job.read.iops"] == 1e5


def test_runs_merge_only_where_they_are_repeats():
    result = imported(stream(10000, 2) + stream(20000) + stream(21000) + stream(7000, 1), LATENCY, IMB)
    found = values(result)
    assert (found["ram.bandwidth.triad"], found["stream.triad"], found["ram.core_bandwidth.triad"]) == (21e9, 10e9, 7e9)
    assert result.at("metrics")["ram.bandwidth.triad"]["statistic"] == "best"
    assert (found["mpi.latency"], found["imb.pingpong.latency"]) == (1.5e-6, 2e-6)


def test_an_imported_result_works_everywhere_and_its_steps_are_found():
    result = imported(LATENCY, stream(), NVBANDWIDTH)
    assert result.at("findings")["mpi.step"]["evidence"] | {"ratio": 0} == {
        "below": 4096,
        "size": 8192,
        "cause": "unexplained",
        "ratio": 0,
    }
    Path("s.toml").write_text(
        '[require]\nmpi.latency = "2 us"\nstream.add = "19 GB/s"\ngpu.h2d.pinned = "20 GB/s"\ngpu.driver = "550"'
    )
    call("check", "s.toml", "r.json")
    assert "imported from logs of OSU, STREAM, nvbandwidth" in call("compare", "r.json", "r.json").stdout
    call("report", "r.json", "-o", "r.html")


def test_our_own_binaries_come_back_and_a_cpu_device_stays_one():
    text = call(
        "--quick",
        "--device=opencl:0",
        "--benchmark_format=json",
        "--benchmark_filter=fp32",
        program=BUILD / "bin/hwlimits-gpu-flops",
    ).stdout
    result = imported(text)
    assert values(result) == {
        "gpu.flops.fp32 opencl:0": pytest.approx(json.loads(text)["benchmarks"][0]["gpu.flops.fp32"])
    }
    assert result.values("facts", "opencl:0")["gpu.kind"] == json.loads(text)["context"]["hwlimits_device_kind"]


REAL_LOGS = {
    "osu/osu_bw_alaska_ib.txt": {"mpi.bandwidth": 12171.87e6},
    "osu/osu_latency_v5.7.1_preamble.txt": {"mpi.latency": 25.03e-6},
    "osu/osu_latency_v7.2_aks.txt": {"mpi.latency": 3.71e-6},
    "imb/pingpong_alaska_ib.txt": {"mpi.latency": 1.05e-6},
    "imb/multi_pingpong_gcp.txt": {},
    "stream/stream_neo.txt": {"ram.bandwidth.copy": 108180.5e6, "ram.bandwidth.triad": 105256e6},
    "babelstream/a64fx_omp.txt": {},
    "bandwidthtest/k80_quick_MBs.txt": {},
    "bandwidthtest/v100_h2d_shmoo_csv.txt": {"gpu.h2d.pinned cuda:0": 12.4e9},
    "nvbandwidth/dcgm_v0.5.json": {"gpu.h2d.pinned cuda:0": 12.3964e9, "gpu.d2h.pinned cuda:0": 13.2001e9},
    "fio/fio-3.16_nvme.json": {},
    "fio/fio-2.17_gcp.json": {},
    "gbench/fib_2019.json": {},
}


@pytest.mark.parametrize("name", REAL_LOGS)
def test_real_logs(name):
    if "HWLIMITS_SAMPLES" not in os.environ:
        pytest.skip("needs HWLIMITS_SAMPLES")
    call("import", Path(os.environ["HWLIMITS_SAMPLES"], "logs", name), "-o", "r.json")
    found = values(Result("r.json"))
    assert {
        key: value for key, value in found.items() if key.startswith(("mpi.", "ram.", "gpu.", "disk."))
    } == pytest.approx(REAL_LOGS[name], rel=1e-6)
    assert found
