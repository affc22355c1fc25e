"""An imported figure passes for no more than its log shows."""

import json
import re
from pathlib import Path

import pytest

from simulated import save, workstation
from support import call, refusal
from test_layouts import import_text, ours, read


def stream_with(threads):
    line = f"Number of Threads counted = {threads}\nFunction"
    return read("stream-without-openmp.txt").replace("Function", line)


def imported(name, text):
    Path(f"{name}.txt").write_text(text)
    call("import", f"{name}.txt", "-o", f"{name}.json")
    return f"{name}.json"


def verdict_on(metric, *files):
    rows = json.loads(call("compare", *files, "--json").stdout)["metrics"]
    return next(row["values"][1]["verdict"] for row in rows if row["id"] == metric)


def test_fewer_threads_are_not_comparable_with_a_whole_machine():
    triad = (100e9, "B/s", {"conditions": {"threads": 128}})
    whole = save("whole.json", workstation(cpu__cores=64, ram__bandwidth__triad=triad))
    two, cores = imported("two", stream_with(2)), imported("cores", stream_with(64))
    assert verdict_on("ram.bandwidth.triad", whole, cores) == "worse"
    for files in ((whole, two), (two, whole), (cores, two)):
        assert verdict_on("ram.bandwidth.triad", *files) == "not comparable"
    assert "threads 2 against 64" in call("compare", whole, two).stdout
    summary = call("show", two).stdout
    assert ("2 threads" in summary, "all cores" in summary) == (True, False)
    Path("s.toml").write_text('[require]\nram.bandwidth.triad = "50 GB/s"\n')
    assert "13.5 GB/s with 2 threads" in call("check", "s.toml", two, status=1).stdout


def test_hpl_on_other_ranks_is_not_comparable():
    eight, one = imported("eight", read("hpl-three-tests.txt")), imported("one", read("intel-linpack.txt"))
    assert verdict_on("cpu.flops.hpl", eight, one) == "not comparable"
    assert "HPL, 8 ranks" in call("show", eight).stdout


@pytest.mark.parametrize(
    ("command", "flags", "expected"),
    [
        ("$ srun osu_latency -d cuda D D\n", [], ["mpi.gpu.latency"]),
        ("$ srun osu_latency -d cuda H D\n", ["--on", "gpu"], []),
        ("", ["--on", "gpu"], ["mpi.gpu.latency"]),
    ],
)
def test_osus_buffers_are_taken_from_its_command_or_the_user(command, flags, expected):
    assert list(ours(command + read("osu-latency-device-buffers.txt"), *flags)) == expected


@pytest.mark.parametrize(("last", "is_lower_bound"), [("9000.00", True), ("6100.00", False)])
def test_a_table_that_ends_early_while_it_rises_gives_a_lower_bound(last, is_lower_bound):
    result, _ = import_text(f"# OSU MPI Bandwidth Test v7.4\n# Size Bandwidth (MB/s)\n524288 6000.00\n1048576 {last}\n")
    assert ("lower_bound" in result.at("metrics")["mpi.bandwidth"]["conditions"]) == is_lower_bound


def test_an_allgather_of_512_ranks_is_no_hypercube():
    log = "# nThread 1 nGpus 1 minBytes 8 maxBytes 4294967296\n"
    log += "".join(f"# Rank {n} Group 0 Pid 7 on g{n // 8} device {n % 8} [0x1{n % 8}] A40\n" for n in range(512))
    log += "# size count type redop root time algbw busbw #wrong time algbw busbw #wrong\n"
    log += "4294967296 2097152 float none -1 107374 40.00 {0} 0 107374 40.00 {0} 0\n"
    assert ours(log.format(39.92)) == pytest.approx({"mpi.gpu.allgather.bandwidth": 39.92e9})
    assert ours(log.format("40.00")) == {}


def test_nccls_json_lists_one_device_for_each_process():
    """As writeDeviceReport() in nccl-tests' util.cu does, whose booleans are strings too."""
    log = json.loads(read("nccl-json-output.json"))
    del log["config"]["devices"][1:]
    log |= {"out_of_bounds": {"count": 0, "okay": "true"}, "errors": [""], "env": ["TOKEN=hunter2"]}
    result, remarks = import_text(json.dumps(log, separators=(",", ":")))
    assert (result.at("metrics")["gpu.allreduce.bandwidth"]["conditions"]["gpus"], remarks) == (4, "")
    assert "hunter2" not in result.path.read_text()


def nvbandwidth_with(**matrices):
    log = json.loads(read("nvbandwidth-cards-share-the-host.json"))
    for name, (description, matrix) in matrices.items():
        test = {"name": name, "status": "Passed", "bandwidth_description": description, "bandwidth_matrix": matrix}
        log["nvbandwidth"]["testcases"].append(test)
    return import_text(json.dumps(log))[0]


def test_a_card_is_marked_only_for_what_it_does_alone():
    summary = call("show", nvbandwidth_with().path).stdout
    assert ("!" in summary, "differs" in summary, "…" in summary) == (False, False, False)
    slow = nvbandwidth_with(device_local_copy=("memcpy local GPU(column) bandwidth (GB/s)", [["400"] * 7 + ["200"]]))
    assert re.findall(r"(cuda:\d) differs", call("show", slow.path).stdout) == ["cuda:7"]


def test_the_ranks_of_other_nodes_are_no_cards():
    matrix = [["N/A" if row == column else "700" for column in range(16)] for row in range(16)]
    result = nvbandwidth_with(multinode_device_to_device_memcpy_read_ce=("GPU(row) -> GPU(column) (GB/s)", matrix))
    assert result.values("metrics") == {"nvbandwidth.multinode_device_to_device_memcpy_read_ce": 700e9}
    assert "cuda:8" not in result.path.read_text()


@pytest.mark.parametrize(
    ("options", "is_ours"),
    [
        ({"buffered": "1", "direct": "1"}, True),
        ({"direct": "1", "buffered": "1"}, False),
        ({"direct": "0", "buffered": "0", "percentage_random": "100"}, True),
        ({"direct": "1", "random_distribution": "zipf:1.2"}, False),
        ({"direct": "1", "filename": "/dev/zram0"}, False),
    ],
)
def test_fios_options_decide_whether_a_disk_was_read_at_random(options, is_ours):
    log = json.loads(read("fio-random-share-zero.json"))
    log["jobs"][0]["job options"] = {"rw": "randread", "bs": "4k", "iodepth": "1"} | options
    assert ("disk.latency.read" in ours(json.dumps(log))) == is_ours


@pytest.mark.parametrize(
    ("start", "error"),
    [
        ("# nThread 1 nGpus 1 minBytes 8 maxBytes 8\n", "elm: Test NCCL failure common.cu:9 'unhandled system error'"),
        ("nvbandwidth Version: v0.7\nRunning device_local_copy.\n", "ASSERT in expression h_errorFlag == 0"),
        ("# OSU MPI Latency Test v7.4\n# Size Latency (us)\n", "mpirun noticed that rank 0 exited on signal 11"),
        ("STREAM version $Revision: 5.10 $\n", "Segmentation fault (core dumped)"),
        ("HPLinpack 2.3 -- High-Performance Linpack\n" + "=\n" * 9, ">>> Memory allocation failed for A <<<"),
        ("", "./stream: error while loading shared libraries: libgomp.so.1"),
    ],
)
def test_a_failed_run_is_quoted(start, error):
    Path("x.log").write_text(f"{start}{error}\n")
    assert f'the log says "{error}"' in refusal("import", "x.log", "-o", "r.json")


def test_an_error_within_json_is_quoted():
    Path("x.json").write_text('{"nvbandwidth": {"error": "[CUDA_ERROR_NO_DEVICE] no card", "version": "v0.8"}}')
    assert '"[CUDA_ERROR_NO_DEVICE] no card"' in refusal("import", "x.json", "-o", "r.json")
