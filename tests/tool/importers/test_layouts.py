"""Each log in tests/fixtures/logs is in its tool's layout, with invented figures."""

import os
import re
from pathlib import Path

import pytest

from support import FIXTURE, ROOT, Result, call, refusal
from test_import import values

LOGS = FIXTURE.with_name("logs")
KiB, MiB = 1 << 10, 1 << 20
OURS = ("cpu.", "disk.", "gpu.", "l1.", "l2.", "l3.", "mpi.", "numa.", "ram.")
LADDER = {
    **{"l1.size": 32 * KiB, "l2.size": MiB, "l3.size": 16 * MiB},
    **{"l1.latency": 1.2e-9, "l2.latency": 4e-9, "l3.latency": 20e-9, "ram.latency": 90e-9},
}


def on(place, figures):
    return {f"{key} {place}": value for key, value in figures.items()}


def pairs(name, cells):
    return {f"{name} numa:{a}>numa:{b}": value for (a, b), value in zip(("00", "01", "10", "11"), cells, strict=True)}


# Every figure that gets one of our names, and some that keep the tool's.
FIGURES = {
    "osu-latency-device-buffers.txt": {"osu.latency_device": 12.4e-6},
    "osu-bandwidth-device-buffers.txt": {"osu.bandwidth_device": 139.99e9},
    "osu-remarks-before-first-row.txt": {"mpi.latency": 1.86e-6},
    "osu-barrier.txt": {"mpi.barrier.latency": 3.25e-6},
    "imb-allreduce-only.txt": {"mpi.allreduce.latency": 4.5e-6},
    "imb-several-tests.txt": {
        "mpi.bandwidth": 4 * MiB * 2500,
        "mpi.allreduce.latency": 3e-6,
        "imb.allreduce.latency_2_ranks": 1.5e-6,
        "mpi.barrier.latency": 2e-6,
    },
    "stream-without-openmp.txt": {"ram.core_bandwidth.triad": 13.5e9, "ram.core_bandwidth.copy": 12e9},
    "stream-mpi.txt": {"stream.triad": 640e9, "stream.copy": 560e9},
    "stream-mpi-one-thread-per-rank.txt": {"stream.triad": 640e9, "stream.copy": 560e9},
    "stream-fortran-mpi.txt": {"stream.triad": 48e9},
    "hpcc-stream-sections.txt": {
        "ram.core_bandwidth.triad": 15.5e9,
        "ram.core_bandwidth.copy": 14e9,
        "hpcc.star_stream.triad": 4.5e9,
    },
    "babelstream-openmp-offload.txt": {"babelstream.triad": 1.3e12, "babelstream.copy": 1.25e12},
    "babelstream-dot-rounding.txt": on("cuda:0", {"gpu.bandwidth.triad": 810e9, "gpu.bandwidth.copy": 780e9}),
    "babelstream-triad-only.txt": {"gpu.bandwidth.triad cuda:0": 800e9},
    "babelstream-triad-only.csv": {"gpu.bandwidth.triad hip:0": 1e12},
    "bandwidthtest-two-cards.txt": on("cuda:0", {"gpu.h2d.pinned": 21e9, "gpu.d2h.pinned": 22e9})
    | on("cuda:1", {"gpu.h2d.pinned": 25e9, "gpu.d2h.pinned": 26e9}),
    "bandwidthtest-2011.txt": {"gpu.h2d.pageable cuda:0": 3.072e9},
    "fio-group-reporting-four-disks.json": {"fio.disk1.read.iops": 800e3},
    "fio-numjobs-without-group-reporting.json": {"disk.bandwidth.read": 3.146e9},
    "fio-old-without-job-options.json": {"fio.big_writes.write.bandwidth": 419.4e6},
    "fio-status-interval.json": {"disk.iops.read": 200e3},
    "fio-progress-before-json.txt": {"disk.iops.read": 200e3},
    "gbench-aggregates-only.json": {"google_benchmark.bm_sort_1024": 25e-6, "google_benchmark.bm_hash_1024": 800e-9},
    "nccl-allreduce.txt": {"gpu.allreduce.bandwidth": 298.89e9, "gpu.allreduce.latency": 20e-6},
    "nccl-allreduce-two-nodes.txt": {"mpi.gpu.allreduce.bandwidth": 29.98e9, "mpi.gpu.allreduce.latency": 40e-6},
    "nccl-allgather-then-alltoall.txt": {"gpu.allgather.bandwidth": 179.2e9, "gpu.alltoall.bandwidth": 119.64e9},
    "nccl-2020-allgather-then-alltoall.txt": {"gpu.allgather.bandwidth": 89.8e9, "gpu.alltoall.bandwidth": 59.91e9},
    "nccl-1-allreduce.txt": {"gpu.allreduce.bandwidth": 12e9, "nccl_tests.allreduce.bandwidth_char_sum": 7.5e9},
    "rccl-allreduce-short.txt": {"gpu.allreduce.bandwidth": 29.46e9},
    "hpl-three-tests.txt": {"cpu.flops.hpl": 640e9},
    "hpl-gpus.txt": {"hpl.gpu_flops": 160e12},
    "intel-linpack.txt": {"cpu.flops.hpl": 320e9},
    "mlc-two-sockets.txt": {
        **{"ram.latency": 80e-9, "ram.loaded_latency": 250e-9, "numa.latency": 135e-9, "numa.bandwidth": 40e9},
        **{"ram.bandwidth.read": 200e9, "ram.bandwidth.triad": 170e9, "mlc.bandwidth.1_1_reads_writes": 180e9},
        **pairs("numa.latency", (80e-9, 130e-9, 135e-9, 81e-9)),
        **pairs("numa.bandwidth", (100e9, 40e9, 41e9, 101e9)),
        "mlc.local_socket_l2_l2_hitm": 49e-9,
        "mlc.remote_socket_l2_l2_hitm_homed_in_reader_socket numa:1>numa:0": 171e-9,
    },
    "mlc-idle-latencies.txt": {"ram.latency": 95e-9, "mlc.idle_latency": 20e-9},
    "likwid-bench.txt": {
        "ram.core_bandwidth.read": 14e9,
        "ram.bandwidth.triad": 120e9,
        "cpu.core_flops.fp32": 90e9,
        "likwid_bench.triad_avx.bandwidth": 90e9,
        "likwid_bench.load_avx.bandwidth": 200e9,
    },
    "lat-mem-rd.txt": LADDER,
    "lat-mem-rd-prefetched.txt": {"l1.size": 32 * KiB, "l1.latency": 1.2e-9, "lat_mem_rd.latency": 8e-9},
    "latency-table.csv": LADDER,
    "clpeak-1.txt": {
        **on("opencl:0", {"gpu.bandwidth.read": 420e9, "gpu.flops.fp32": 9.1e12, "gpu.flops.fp64": 300e9}),
        "clpeak.transfer_bandwidth.enqueuewritebuffer opencl:0": 11e9,
        "gpu.bandwidth.read opencl:1": 390e9,
        "clpeak.global_memory_bandwidth.float opencl:2": 30e9,
    },
    "clpeak-2.xml": {"gpu.flops.fp64 hip:0": 51e12},
    "clpeak-3.txt": {
        **on("cuda:0", {"gpu.flops.fp32": 21e12, "gpu.bandwidth.read": 420e9}),
        **on("cuda:0", {"gpu.h2d.pinned": 25e9, "gpu.launch.sync": 6.5e-6}),
        "clpeak.vulkan_0.global_memory_bandwidth.float": 380e9,
    },
    "clpeak-3.json": {"gpu.flops.fp16 cuda:1": 40e12},
    "clpeak-one-card-three-drivers.xml": on("cuda:0", {"gpu.flops.fp32": 7910.5e9, "gpu.bandwidth.read": 268.2e9})
    | {"clpeak.opencl_clvk.global_memory_bandwidth.float cuda:0": 31.5e9},
    "nccl-every-rank-on-device-0.txt": {"mpi.gpu.allreduce.bandwidth": 90e9, "mpi.gpu.allreduce.latency": 21.4e-6},
    "nccl-two-copies-side-by-side.txt": {"nccl_tests.fastest_copy.bandwidth": 20.7e9},
    "nccl-json-output.json": {"gpu.allreduce.bandwidth": 20.7e9},
    "nvbandwidth-stacked-matrices.json": {
        **{"gpu.h2d.pinned cuda:0": 25.1e9, "gpu.h2d.pinned cuda:1": 25.2e9},
        "nvbandwidth.device_to_device_bidirectional_memcpy_read_ce_read2 cuda:0>cuda:1": 21.3e9,
        "nvbandwidth.device_to_device_bidirectional_memcpy_read_ce_total cuda:1>cuda:0": 43e9,
    },
    "nvbandwidth-cards-share-the-host.json": {
        **{f"gpu.h2d.pinned cuda:{card}": (25.1e9, 25.2e9)[card % 2] for card in range(8)},
        **{f"gpu.d2h.pinned cuda:{card}": (26.3e9, 26.2e9)[card % 2] for card in range(8)},
    },
    "hpl-nvidia-settings-lines.txt": {"hpl.gpu_flops": 15.46e12},
    "stream-copies-side-by-side.txt": {"stream.fastest_copy.triad": 3.66e9},
    "fio-direct-undone-by-buffered.json": {"fio.scan.read.iops": 11e3},
    "fio-random-share-zero.json": {"fio.walk.read.latency": 24e-6},
}
# None stands for a condition that must be absent.
CONDITIONS = {
    "imb-allreduce-only.txt": {"ranks": 16},
    "stream-without-openmp.txt": {"threads": 1},
    "stream-mpi.txt": {"ranks": 128},
    "stream-mpi-one-thread-per-rank.txt": {"ranks": 128, "threads": None},
    "stream-fortran-mpi.txt": {"ranks": 4, "working_set": 640e6},
    "fio-group-reporting-four-disks.json": {"jobs": 4},
    "fio-numjobs-without-group-reporting.json": {"jobs": 2},
    "fio-old-without-job-options.json": dict.fromkeys(["pattern", "block", "depth", "engine", "jobs"]),
    "fio-status-interval.json": {"runs": None},
    "nccl-allreduce.txt": {"gpus": 4, "nodes": 1, "lower_bound": None},
    "nccl-allreduce-two-nodes.txt": {"gpus": 4, "nodes": 2},
    "nccl-every-rank-on-device-0.txt": {"gpus": 4, "nodes": 2},
    "nccl-json-output.json": {"gpus": 4, "nodes": 1},
    "rccl-allreduce-short.txt": {"gpus": 2, "lower_bound": True},
    "hpl-three-tests.txt": {"ranks": 8, "block": 192},
    "lat-mem-rd.txt": {"stride": 128, "page_size": None},
}
# The other logs get no remark.
REMARKS = {
    "osu-latency-device-buffers.txt": "--on gpu",
    "osu-bandwidth-device-buffers.txt": "--on gpu",
    "nccl-two-copies-side-by-side.txt": "each with a rank 0, are interleaved",
    "stream-copies-side-by-side.txt": "several copies of STREAM ran at once",
    "stream-mpi.txt": "sums of all MPI ranks",
    "stream-mpi-one-thread-per-rank.txt": "sums of all MPI ranks",
    "stream-fortran-mpi.txt": "sums of all MPI ranks",
    "babelstream-openmp-offload.txt": "--on cpu or --on gpu",
    "babelstream-dot-rounding.txt": "Dot is left out",
    "bandwidthtest-two-cards.txt": "Example GPU B is cuda:1",
    "rccl-allreduce-short.txt": "lower bound",
    "hpl-three-tests.txt": "failed HPL's residual check",
    "hpl-gpus.txt": "how many nodes",
    "lat-mem-rd.txt": "ran with -t",
    "mlc-idle-latencies.txt": "no repeats",
    "lat-mem-rd-prefetched.txt": "prefetchers",
}


def read(name):
    return (LOGS / name).read_text()


def import_text(text, *flags):
    Path("x.log").write_text(text)
    remarks = call("import", "x.log", "-o", "r.json", *flags).stderr.split("Result:")[0].strip()
    return Result("r.json"), remarks


def ours(text, *flags):
    return {key: value for key, value in values(import_text(text, *flags)[0]).items() if key.startswith(OURS)}


def test_every_log_has_its_figures_here():
    assert {log.name for log in LOGS.iterdir()} == {*FIGURES, "ncu-smsp-cycles.csv"}


@pytest.mark.parametrize("name", FIGURES)
def test_a_figure_gets_our_name_only_where_it_means_the_same(name):
    result, remarks = import_text((LOGS / name).read_bytes().decode())
    expected = FIGURES[name]
    found = {key: value for key, value in values(result).items() if key.startswith(OURS) or key in expected}
    assert found == pytest.approx(expected, rel=2e-4, abs=0)
    conditions = next(one for one in result.data["metrics"] if one["id"] == next(iter(expected)).split()[0])[
        "conditions"
    ]
    assert {key: conditions.get(key) for key in CONDITIONS.get(name, {})} == CONDITIONS.get(name, {})
    assert REMARKS[name] in remarks if name in REMARKS else remarks == ""
    assert "side-by-side" not in name or remarks.count("warning") == 1
    assert not {"mpi.latency", "mpi.bandwidth"} & set(result.at("curves")) - set(expected)


def test_on_says_where_babelstream_ran_unless_its_log_does():
    openmp = read("babelstream-openmp-offload.txt")
    for place, memory in (("gpu", "gpu"), ("CPU", "ram")):
        result, remarks = import_text(openmp, "--on", place)
        assert (values(result)[f"{memory}.bandwidth.triad"], remarks) == (1.3e12, "")
    assert ours(openmp.replace("OpenMP", "Kokkos")) == {}
    assert "gpu.bandwidth.triad cuda:0" in ours(read("babelstream-triad-only.txt"), "--on", "cpu")
    assert "--on" in refusal("import", "x.log", "-o", "r.json", "--on", "disk")


def test_cards_of_different_names_are_never_repeats_in_two_files_either():
    Path("a.log").write_text(read("babelstream-triad-only.txt"))
    Path("b.log").write_text(read("babelstream-triad-only.txt").replace("GPU A", "GPU B"))
    call("import", "a.log", "b.log", "a.log", "-o", "r.json")
    result = Result("r.json")
    assert [result.values("facts", f"cuda:{i}")["gpu.name"] for i in (0, 1)] == ["Example GPU A", "Example GPU B"]
    assert [metric["conditions"].get("runs") for metric in result.data["metrics"]] == [2, None]


@pytest.mark.parametrize(
    ("send", "receive", "expected"),
    [("HOST (H)", "HOST (H)", ["mpi.latency"]), ("DEVICE (D)", "HOST (H)", []), ("MANAGED (M)", "MANAGED (M)", [])],
)
def test_osus_line_on_buffers_outranks_its_title(send, receive, expected):
    line = f"# Send Buffer on {send} and Receive Buffer on {receive}\n# Size"
    assert list(ours(read("osu-latency-device-buffers.txt").replace("# Size", line))) == expected


def test_a_collective_that_the_log_does_not_show_keeps_the_tools_name():
    unchecked = re.sub(r"(?<=\.\d\d) +0\b", "    N/A", read("nccl-allgather-then-alltoall.txt").split("# Out of")[0])
    result, remarks = import_text(unchecked)
    assert list(values(result)) == ["nccl_tests.allgather_or_alltoall.bandwidth"]
    assert "which collective" in remarks
    assert list(ours("$ ./build/alltoall_perf -g 4 -c 0\n" + unchecked)) == ["gpu.alltoall.bandwidth"]
    allreduce = read("nccl-allreduce.txt")
    assert ours(re.sub(r"#  Rank  3.*\n", "", allreduce)) == {}
    assert ours(allreduce.replace("Rank  3 Group  0", "Rank  3 Group  1")) == {}
    assert ours(read("nccl-allreduce-two-nodes.txt").replace("node2", "node1")) == {}


def test_a_bare_stream_table_is_rams_only_on_the_users_word():
    head, rows = read("stream-without-openmp.txt").split("Function")
    table = "Function" + rows
    result, remarks = import_text(table)
    assert ("stream.triad" in values(result), "--on cpu" in remarks) == (True, True)
    assert "ram.bandwidth.triad" in ours(table, "--on", "cpu")
    assert set(ours("STREAM Benchmark implementation in CUDA\n" + table)) == {
        "gpu.bandwidth.copy cuda:0",
        "gpu.bandwidth.triad cuda:0",
    }
    two_copies_at_once, a_crash_and_a_run = head + head + table + table, head + head + table
    assert ours(two_copies_at_once) == {}
    assert set(ours(a_crash_and_a_run)) == {"ram.core_bandwidth.copy", "ram.core_bandwidth.triad"}


@pytest.mark.parametrize(
    ("name", "sound", "wrong", "message"),
    [
        ("nccl-allreduce.txt", "0 OK", "4 FAILED", "wrong values"),
        ("nccl-json-output.json", '"nwrong": 0.0', '"nwrong": 3.0', "wrong values"),
        ("hpl-gpus.txt", "PASSED", "FAILED", "residual check"),
        ("hpcc-stream-sections.txt", "Success=1", "Success=0", "void"),
        ("fio-old-without-job-options.json", '"error" : 0', '"error" : 5', "ended with error 5"),
    ],
)
def test_a_log_whose_tool_found_wrong_results_is_refused(name, sound, wrong, message):
    Path("x.log").write_text(read(name).replace(sound, wrong))
    assert message in refusal("import", "x.log", "-o", "r.json")


@pytest.mark.parametrize(
    "save",
    [
        lambda rows: "\r\n".join(f"{b};{a}".replace(".", ",") for a, b in rows),
        lambda rows: "\n".join(f"| {a:>12} | {b} |" for a, b in [rows[0], ("---", "---"), *reversed(rows[1:])]),
    ],
    ids=["spreadsheet", "markdown"],
)
def test_a_latency_table_is_read_as_people_save_it(save):
    rows = [line.split(",") for line in read("latency-table.csv").splitlines()[1:]]
    assert ours(save(rows)) == pytest.approx(LADDER, abs=0)


def test_babelstreams_csv_is_read_as_a_spreadsheet_saves_it():
    saved = read("babelstream-triad-only.csv").replace(",", ";").replace("0.08", "0,08").replace("Triad", '"Triad"')
    assert ours(saved) == FIGURES["babelstream-triad-only.csv"]


def test_of_lmbenchs_several_curves_the_random_one_gives_the_figures():
    random = "Random load latency\n" + read("lat-mem-rd.txt").replace("=128", "=16")
    report = (
        "Memory load latency\n" + read("lat-mem-rd-prefetched.txt") + random + '"read bandwidth\n0.000512 9000.00\n'
    )
    result, _ = import_text(report)
    assert {key: values(result)[key] for key in LADDER} == pytest.approx(LADDER, abs=0)
    assert result.at("curves")["memory.latency"]["conditions"]["access"] == "random"
    assert result.data["findings"] == []


def test_a_real_curve_gives_its_caches():
    if "HWLIMITS_SAMPLES" not in os.environ:
        pytest.skip("needs HWLIMITS_SAMPLES")
    found = ours(Path(os.environ["HWLIMITS_SAMPLES"], "curves/ryzen-9850x3d.csv").read_text())
    assert [found[f"l{level}.size"] for level in (1, 2, 3)] == pytest.approx([48 * KiB, MiB, 96 * MiB], rel=0.2)


@pytest.mark.slow
def test_any_units_cycles_time_a_kernel_and_a_launch_without_counters_costs_only_itself():
    profile = read("ncu-smsp-cycles.csv")
    odd = profile.splitlines()[3].replace('"0","1000"', '"1","1000"').replace('"2,000,000,000"', '"n/a"')
    Path("k.csv").write_text(profile + odd + "\n")
    done = call("report", ROOT / "results/h100-sxm.json", "--kernels", "k.csv", "-o", "out.md")
    assert "k.csv:10: warning: a launch of stencil has no duration" in done.stderr
    row = next(line for line in Path("out.md").read_text().splitlines() if "stencil" in line and "|" in line)
    assert "2.00 TFLOP/s" in row
