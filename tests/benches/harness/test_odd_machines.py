"""Real runs under limits and with parts missing. Each must measure, or skip with the reason."""

import errno
import fcntl
import json
import os
import resource
import shutil
import tempfile
from pathlib import Path

import pytest

from rigs import in_own_mounts, needs_root, own_cgroup, refuse, topology_xml, without_huge_pages
from support import BUILD, HWLIMITS, Result, call, measure, require

pytestmark = pytest.mark.slow

HOST = ("cpu", "memory", "disk")
MiB = 1 << 20
CPUS = sorted(os.sched_getaffinity(0))
two_cpus = pytest.mark.skipif(len(CPUS) < 2 or CPUS[1] > 30, reason="needs two CPUs with low numbers")


# What a sound machine may lack.
ABSENT = {"cpu-matrix": "AMX", "memory-numa": "two NUMA nodes"}
ABSENT |= dict.fromkeys(["disk-bandwidth", "disk-latency", "disk-sweep"], "memory")
# Other tests run meanwhile, and a difference of two timings may drown in them.
DISTURBED = {"memory-tlb": "lost in the noise"}


def sound(result, *excuses):
    """Each benchmark gave a figure, unless the test's own limit, the hardware or other tests are the reason."""
    assert result.data["complete"]
    measured = {metric["benchmark"] for metric in result.data["metrics"]}
    for run in result.data["benchmarks"]:
        if run["id"] not in measured:
            assert run["status"] == "skipped", run
            allowed = filter(None, [*excuses, ABSENT.get(run["id"]), DISTURBED.get(run["id"])])
            assert any(words in run["reason"] for words in allowed), f"{run['id']}: {run['reason']}"
    assert all(metric["value"] > 0 for metric in result.data["metrics"])
    assert "cpu.flops.fp64" in result.at("metrics")
    return result


def test_one_cpu_other_than_the_first_is_used_and_reported_alone():
    result = sound(measure(*HOST, "mpi", preexec_fn=lambda: os.sched_setaffinity(0, CPUS[-1:])), "needs two")
    assert result.values("facts")["cpu.allowed"] == str(CPUS[-1])
    assert {metric["conditions"].get("threads", 1) for metric in result.data["metrics"]} == {1}
    assert result.at("benchmarks")["cpu-core-to-core"]["reason"] == "needs two cores"
    assert "needs two CPUs" in result.at("benchmarks")["mpi-latency"]["reason"]


def short_or_skipped(result):
    for name, benchmark in (("ram.latency", "memory-latency"), ("ram.bandwidth.triad", "memory-bandwidth")):
        if name in result.at("metrics"):
            assert result.at("metrics")[name]["conditions"]["short_working_set"]
        else:
            assert "memory limit" in result.at("benchmarks")[benchmark]["reason"]


def test_a_memory_cgroup_of_512_mib_is_obeyed():
    with own_cgroup("memory", {"memory.limit_in_bytes": 512 * MiB}, {"memory.max": 512 * MiB}) as join:
        result = sound(measure(*HOST, preexec_fn=join), "memory limit")
    assert result.values("facts")["ram.cgroup_limit"] == 512 * MiB
    short_or_skipped(result)


def test_a_ulimit_of_512_mib_is_obeyed():
    limit = (512 * MiB, 512 * MiB)
    short_or_skipped(
        sound(measure(*HOST, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, limit)), "memory limit")
    )


@pytest.mark.alone
def test_half_a_cpu_of_quota_gets_one_thread_and_is_named():
    with own_cgroup("cpu", {"cpu.cfs_quota_us": 50_000}, {"cpu.max": "50000 100000"}) as join:
        result = sound(measure("cpu", "memory-cache-bandwidth", preexec_fn=join), "needs two")
    assert result.values("facts")["cpu.quota"] == 0.5
    assert result.at("metrics")["cpu.flops.fp64"]["conditions"]["threads"] == 1
    assert "CPU quota" in result.at("findings")["machine.noisy"]["message"]


@pytest.mark.parametrize(
    "files",
    [
        {"proc/self/cgroup": "0::/job", "sys/fs/cgroup/job/cpu.max": "100000 100000"},
        {
            "proc/self/cgroup": "3:cpu,cpuacct:/job",
            "sys/fs/cgroup/cpu/job/cpu.cfs_quota_us": "100000",
            "sys/fs/cgroup/cpu/job/cpu.cfs_period_us": "100000",
        },
    ],
    ids=["v2", "v1"],
)
def test_either_version_of_cgroups_limits_the_team(files):
    for name, text in files.items():
        Path("system", name).parent.mkdir(parents=True, exist_ok=True)
        Path("system", name).write_text(text)
    result = sound(measure("cpu", env={"HWLIMITS_SYSTEM_ROOT": Path("system").resolve()}), "needs two")
    assert result.at("metrics")["cpu.flops.fp64"]["conditions"]["threads"] == 1


def test_an_ordinary_user_in_a_read_only_folder_still_gets_a_result():
    needs_root()
    with tempfile.TemporaryDirectory() as name:
        place = Path(name)
        call("--install", BUILD, "--prefix", place, program="cmake")
        (place / "tmp").mkdir()
        os.chown(place / "tmp", 65534, 65534)
        place.chmod(0o755)
        as_nobody = {"user": 65534, "group": 65534, "extra_groups": [], "cwd": place, "env": {"TMPDIR": place / "tmp"}}
        done = call("run", *HOST, "--quick", program=place / "bin/hwlimits", **as_nobody)
        (file,) = (place / "tmp").iterdir()
        result = sound(Result(file), "not writable")
    assert f"the result goes to {file.parent}" in done.stderr
    assert "ram.latency" in result.at("metrics")
    assert result.statuses()["disk-latency"] == "skipped"


def test_no_huge_pages_is_recorded():
    metrics = measure("memory-latency", "memory-bandwidth", preexec_fn=without_huge_pages).at("metrics")
    for name in ("ram.latency", "ram.bandwidth.read"):
        assert metrics[name]["conditions"]["page_size"] == resource.getpagesize()


def test_native_aio_stands_in_where_io_uring_is_refused(disk_folder):
    metrics = measure("disk", "--dir", disk_folder, preexec_fn=refuse("io_uring_setup", errno.EPERM)).at("metrics")
    assert {metrics[name]["conditions"]["engine"] for name in ("disk.iops.read", "disk.bandwidth.write")} == {
        "native AIO"
    }
    assert metrics["disk.latency.read"]["conditions"]["engine"] != "io_uring"


def test_with_no_queue_at_all_latency_is_still_measured(disk_folder):
    filters = [refuse("io_uring_setup", errno.EPERM), refuse("io_setup", errno.ENOSYS)]
    result = measure("disk", "--dir", disk_folder, preexec_fn=lambda: [install() for install in filters])
    assert result.at("metrics")["disk.latency.sync"]["conditions"]["engine"] == "plain calls"
    assert "both io_uring and native AIO" in result.at("benchmarks")["disk-bandwidth"]["reason"]


def test_a_file_system_that_refuses_direct_io_is_skipped(disk_folder):
    result = measure("disk", "--dir", disk_folder, preexec_fn=refuse("fcntl", errno.EINVAL, fcntl.F_SETFL, os.O_DIRECT))
    assert all("refuses direct I/O" in run["reason"] for run in result.data["benchmarks"])
    assert result.data["metrics"] == []


def test_an_empty_sysfs_still_gives_the_figures():
    call(
        *in_own_mounts("mount -t tmpfs none /sys"), HWLIMITS, "run", *HOST, "--quick", "-o", "r.json", program="unshare"
    )
    result = sound(Result("r.json"))
    assert {"ram.latency", "ram.bandwidth.triad"} <= set(result.at("metrics"))
    assert result.values("facts")["cpu.threads"] == len(CPUS)


def test_a_german_locale_changes_no_file_and_no_number():
    require(shutil.which("localedef") and Path("/usr/share/i18n/locales/de_DE").exists(), "locales")
    call("-i", "de_DE", "-f", "ISO-8859-1", Path("de_DE").resolve(), program="localedef")
    german = {"LOCPATH": Path.cwd(), "LC_ALL": "de_DE", "LANG": "de_DE"}
    assert call("%.1f", "1", program="/usr/bin/printf", env=german).stdout == "1,0"
    sound(measure("cpu", "--html", "--name", "Müller", "--max-memory", "0.5GiB", env=german))
    assert call("show", "--csv", "result.json", env=german).stdout == call("show", "--csv", "result.json").stdout
    call("report", "result.json", "-o", "plain.html")
    assert Path("result.html").read_bytes() == Path("plain.html").read_bytes()
    alone = call("--benchmark_format=json", program=BUILD / "bin/hwlimits-cpu-clock", env=german).stdout
    assert json.loads(alone)["benchmarks"][0]["cpu.clock"] > 0


@two_cpus
def test_each_kind_of_core_gets_a_peak_and_a_ladder():
    hybrid = topology_xml([MiB, 2 * MiB], [([0, 1], 1 << 34)])
    result = measure("cpu-flops", "memory-latency", env=hybrid)
    for place in ("cpukind:0", "cpukind:1"):
        assert {"cpu.core_flops.fp64", "ram.latency"} <= set(result.at("metrics", place))
        assert "memory.latency" in result.at("curves", place)
    assert result.values("metrics")["ram.latency"] == result.values("metrics", "cpukind:1")["ram.latency"]


@two_cpus
def test_an_emptied_socket_and_a_node_without_memory_are_skipped_with_reasons():
    sockets = topology_xml([MiB, MiB], [([0], 1 << 34), ([1], 0)])
    result = measure("memory-numa", env=sockets, preexec_fn=lambda: os.sched_setaffinity(0, CPUS[:1]))
    assert {metric["on"] for metric in result.data["metrics"]} == {"numa:0>numa:0"}
    assert "no CPU" in result.at("unmeasured", "numa:1")["numa.latency"]["reason"]
    assert "too little memory" in result.at("unmeasured", "numa:0>numa:1")["numa.latency"]["reason"]
    assert "no pair" in result.at("unmeasured")["numa.latency"]["reason"]


@two_cpus
def test_a_node_that_windows_has_filled_with_its_file_cache_is_still_measured():
    sockets = topology_xml([MiB, MiB], [([0], 4 * MiB), ([1], 4 * MiB)], system="Windows")
    assert "numa.latency" in measure("memory-numa", env=sockets).at("metrics", "numa:0>numa:0")


@two_cpus
@pytest.mark.parametrize("size", [0, 2**64 - 1, 4096])
def test_a_missing_or_false_cache_size_does_not_shorten_the_sweep(size):
    result = measure("memory-latency", env=topology_xml([size, size], [([0, 1], 1 << 34)]))
    sizes = [point["x"] for point in result.at("curves")["memory.latency"]["points"]]
    assert (sizes[0], sizes[-1]) == (4096, 256 * MiB)
    assert {32768, 49152, 524288, 1310720} <= set(sizes)
