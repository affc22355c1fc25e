"""Programs whose bound is known by construction."""

import errno
import json
import os
import platform
import sys
from pathlib import Path

import pytest

from profiles import KINDS, KNOWN_BOUND, counters, profile_of, require_perf_events, require_sampling
from support import call

# libpfm4 knows only the processors of the architecture that it was built for.
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="replays x86 events")
CYCLES = "0:0=3e9"


def cpu_seconds(profile):
    return profile["counts"]["user_seconds"] + profile["counts"]["system_seconds"]


def without_counters(error=errno.ENOENT):
    return counters("", f"refuse={error}")


def test_allocation_churn_is_bound_by_page_faults():
    profile = profile_of(KNOWN_BOUND, "churn", 1024)
    assert profile["bound"] == "page_faults"
    assert profile["counts"]["minor_faults"] == pytest.approx(2**30 / os.sysconf("SC_PAGESIZE"), rel=0.02)
    assert "page faults. Reuse buffers" in profile["text"]


def test_a_sleeper_waits():
    profile = profile_of(KNOWN_BOUND, "sleep", 0.4)
    assert (profile["bound"], profile["exit_status"]) == ("waiting", 0)
    assert profile["seconds"] >= 0.4
    assert profile["shares"]["waiting"] > 0.5


def test_busy_threads_do_not_hide_a_wait_at_another_time():
    profile = profile_of("sh", "-c", f"sleep 0.5; OMP_NUM_THREADS=8 {KNOWN_BOUND} multiply-add 0.6")
    assert profile["counts"]["idle_seconds"] > 0.3


@pytest.mark.alone
def test_direct_reads_are_bound_by_the_disk(disk_folder):
    with (disk_folder / "data").open("wb") as file:
        file.write(os.urandom(2**24))
        os.fsync(file.fileno())
    profile = profile_of(KNOWN_BOUND, "direct", 0.6, disk_folder / "data")
    if "disks_reads" not in profile["counts"]:
        pytest.skip("no disk shows in sysfs")
    assert profile["bound"] == "disk"
    requests = next(use for use in profile["uses"] if use["label"] == "Disk read requests")
    assert requests["value"] * profile["seconds"] == pytest.approx(profile["counts"]["read_bytes"] / 4096, rel=0.3)


@pytest.mark.parametrize(("kind", "amount"), [("multiply-add", 0.3), ("stream", 20480)])
def test_without_counters_a_busy_thread_is_never_guessed_at(kind, amount):
    profile = profile_of(KNOWN_BOUND, kind, amount, env=without_counters())
    assert profile["bound"] == "unknown"
    assert profile["finding"].startswith("One thread is busy")
    assert "would tell" in profile["remedy"]
    assert "this machine has no hardware counters" in profile["text"]
    assert not {"compute", "ram_bandwidth"} & set(profile["shares"])


def test_forbidden_counters_name_the_setting():
    Path("system/proc/sys/kernel").mkdir(parents=True)
    Path("system/proc/sys/kernel/perf_event_paranoid").write_text("4\n")
    text = profile_of("sleep", 0.1, env=without_counters(errno.EACCES))["text"]
    assert "not sampled: kernel.perf_event_paranoid is 4; `sysctl kernel.perf_event_paranoid=2` allows it" in text


def test_the_whole_tree_counts_once_with_its_orphans_and_its_threads():
    work = f"{KNOWN_BOUND} multiply-add"
    script = f"({work} 0.2 &) | cat; {work} 0.01; {work} 0.09; OMP_NUM_THREADS=2 {work} 0.6"
    profile = profile_of("sh", "-c", script)
    assert cpu_seconds(profile) == pytest.approx(0.9, abs=0.08)
    busiest = profile["runs"][0]["threads"][:2]
    assert [thread["name"] for thread in busiest] == ["known-bound"] * 2
    assert all(0.1 < thread["user_seconds"] < 0.33 for thread in busiest)


def test_children_that_nobody_reaps_are_not_lost():
    script = "import os, signal, subprocess, sys; signal.signal(signal.SIGCHLD, signal.SIG_IGN)\n"
    script += "for _ in range(2): subprocess.call(sys.argv[1:])"
    assert cpu_seconds(profile_of(sys.executable, "-c", script, KNOWN_BOUND, "multiply-add", 0.5)) > 0.65


def test_brief_children_that_nobody_reaps_are_counted_by_the_kernels_clock():
    require_perf_events()
    script = "import os, signal, subprocess, sys; signal.signal(signal.SIGCHLD, signal.SIG_IGN)\n"
    script += "for _ in range(40): subprocess.call(sys.argv[1:])"
    profile = profile_of(sys.executable, "-c", script, KNOWN_BOUND, "multiply-add", 0.02)
    assert cpu_seconds(profile) > 0.75
    assert profile["bound"] != "waiting"


def test_memory_that_children_share_counts_once():
    script = "import os, time; table = b'x' * 2**28\nfor _ in range(4): os.fork() or (time.sleep(1), os._exit(0))\n"
    profile = profile_of(sys.executable, "-c", script + "for _ in range(4): os.wait()")
    assert profile["runs"][0]["peak_resident_bytes"] == pytest.approx(2**28, rel=0.2)


def test_memory_is_the_most_that_was_held():
    assert profile_of(KNOWN_BOUND, "stream", 256)["runs"][0]["peak_resident_bytes"] == pytest.approx(2**28, rel=0.05)


@on_x86
def test_intels_flop_are_weighted_by_width_and_scaled_up_from_their_turns():
    events = f"{CYCLES} 0:1=4e9 4:1c7=1e9@0.25 4:10c7=2e9@0.5 4:80c7=10e9@0.25 4:412e=1e6"
    profile = profile_of("sh", "-c", f"{KNOWN_BOUND} multiply-add 0.4; true", env=counters("skx", events))
    per_second = {key: count / profile["counts"]["cycles"] * 3e9 for key, count in profile["counts"].items()}
    expected = {"flops.fp64.scalar": 1e9, "flops.fp64.256": 8e9, "flops.fp32.512": 160e9, "missed_bytes": 64e6}
    assert {key: per_second[key] for key in expected} == pytest.approx(expected, rel=0.02)
    assert profile["counts"]["cycles"] == pytest.approx(3e9 * cpu_seconds(profile), rel=0.25)
    # 9 of 100 GFLOP/s in FP64, and 160 of 200 in FP32.
    assert profile["shares"]["compute"] == pytest.approx(0.89, rel=0.25)
    assert "as little as 25% of the time" in profile["text"]
    assert "95% 512-bit FP32" in profile["text"]


@on_x86
@pytest.mark.parametrize(
    ("processor", "events", "bound", "said"),
    [
        ("spr", "0:1=4e9 4:40c7=11e9 4:412e=1e6", "compute", "Arithmetic runs at"),
        ("spr", "0:1=1e9 4:40c7=1e8 4:412e=1.5e8", "ram_bandwidth", "only estimated, from cache misses"),
        ("spr", "0:1=1e9 4:412e=2e7", "unknown", "0.3 instructions a cycle"),
        ("spr", "0:1=9e9 4:1c7=4e9", "compute", "scalar: vectorise it"),
        ("amd64_fam19h_zen3", "0:1=4e9 4:f03=90e9 4:4844=1e6", "compute", "do not tell FP64 from FP32"),
        ("amd64_fam19h_zen4", "0:1=1e9 4:4844=1.5e8", "ram_bandwidth", "RAM traffic is about"),
        ("amd64_fam17h_zen2", "0:1=1e9 4:4843=0.5e8 4:485a=1e8", "ram_bandwidth", "RAM traffic is about"),
        ("hsw", "0:1=1e9", "unknown", "Arithmetic was not counted"),
    ],
)
def test_recorded_counts_give_the_bound(processor, events, bound, said):
    profile = profile_of(KNOWN_BOUND, "multiply-add", 0.3, env=counters(processor, f"{CYCLES} {events}"))
    assert profile["bound"] == bound
    assert said in profile["text"]


def write_system(files):
    for name, text in files.items():
        Path("system", name).parent.mkdir(parents=True, exist_ok=True)
        Path("system", name).write_text(text + "\n")


def write_processor(vendor, family, model):
    entry = f"vendor_id\t: {vendor}\ncpu family\t: {family}\nmodel\t\t: {model}\n"
    write_system({"proc/cpuinfo": "\n".join(f"processor\t: {cpu}\n{entry}" for cpu in range(os.cpu_count()))})


def per_cpu_second(profile, key):
    return profile["counts"][key] / profile["counts"]["cycles"] * 3e9


@on_x86
@pytest.mark.parametrize(
    ("processor", "events", "flops", "lines"),
    [
        (("GenuineIntel", 6, 0xAD), "4:40c7=2e9 4:2c7=1e9 4:412e=1e7", 17e9, 1e7),
        (("GenuineIntel", 6, 0xB7), "4:20c7=2e9 4:412e=1e7", 16e9, 1e7),
        (("AuthenticAMD", 0x1A, 2), "4:f03=5e9 4:4844=1e7 4:ff72=4e7", 5e9, 5e7),
    ],
)
def test_processors_newer_than_libpfm_are_counted_by_their_codes(processor, events, flops, lines):
    write_processor(*processor)
    profile = profile_of(KNOWN_BOUND, "multiply-add", 0.2, env=counters("core", f"{CYCLES} {events}"))
    assert per_cpu_second(profile, "flops") == pytest.approx(flops, rel=0.02)
    assert per_cpu_second(profile, "ram_bytes") == pytest.approx(64 * lines, rel=0.02)
    assert profile["sources"] == {"flops": "counters", "ram_bytes": "cache_misses"}


@on_x86
@pytest.mark.parametrize("small_share", [0.02, 0.6])
def test_time_on_small_cores_is_not_filled_in_at_the_large_ones_rate(small_share):
    unit = "sys/bus/event_source/devices/cpu_atom"
    write_system({f"{unit}/type": "10", f"{unit}/format/event": "config:0-7"})
    events = f"{CYCLES}@{1 - small_share} 4:1c7=1e9@{1 - small_share} a:3c=2e9@{small_share}"
    profile = profile_of(KNOWN_BOUND, "multiply-add", 0.2, env=counters("skx", events))
    assert ("flops" in profile["counts"]) == (small_share < 0.1)
    assert ("60% of the time was on small cores" in profile["text"]) == (small_share > 0.1)


@on_x86
def test_counters_go_before_samples_which_still_name_the_function():
    require_sampling()
    profile = profile_of(KINDS, "chain", 0.3, env=counters("skx", f"{CYCLES} 4:1c7=77e6 sample"))
    assert per_cpu_second(profile, "flops") == pytest.approx(77e6, rel=0.02)
    assert (profile["bound"], profile["functions"][0]["name"]) == ("compute", "chain")


@on_x86
def test_an_event_that_never_had_a_counter_takes_its_whole_sum_along():
    profile = profile_of(KNOWN_BOUND, "multiply-add", 0.1, env=counters("skx", f"{CYCLES} 4:1c7=1e9 4:40c7=9e9@0"))
    assert not [key for key in profile["counts"] if key.startswith("flops")]
    assert "never had a counter: flops" in profile["text"]


def named_events(*suffixes):
    files = {"format/umask": "config:8-15"}
    for name, mask in (("read", 1), ("write", 2)):
        for event in (f"events/cas_count_{name}{suffix}" for suffix in suffixes):
            files |= {event: f"event=0x0a,umask={mask}", f"{event}.scale": "6.103515625e-5", f"{event}.unit": "MiB"}
    return files


@on_x86
@pytest.mark.parametrize(
    ("unit", "files", "cpus"),
    [
        ("uncore_imc", named_events(""), "0,28"),
        ("uncore_imc", named_events("_sch0", "_sch1"), "0"),
        ("amd_umc", {"format/rdwrmask": "config:8-9"}, "0,28"),
    ],
)
def test_memory_controllers_are_summed_over_channels_and_sockets(unit, files, cpus):
    files = files | {"type": "29", "cpumask": cpus, "format/event": "config:0-7"}
    for channel in range(3):
        write_system({f"sys/bus/event_source/devices/{unit}_{channel}/{name}": text for name, text in files.items()})
    profile = profile_of(KNOWN_BOUND, "multiply-add", 0.5, env=counters("skx", f"{CYCLES} 1d:10a=2.5e7 1d:20a=1e7"))
    assert profile["counts"]["ram_read_bytes"] / profile["seconds"] == pytest.approx(6 * 64 * 2.5e7, rel=0.1)
    assert profile["counts"]["ram_written_bytes"] / profile["seconds"] == pytest.approx(6 * 64 * 1e7, rel=0.1)
    assert profile["bound"] == "ram_bandwidth"
    assert "the whole machine's" in profile["text"]


@pytest.mark.alone
def test_a_serial_part_explains_a_flat_speedup():
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two CPUs")
    scaling = profile_of(KNOWN_BOUND, "serial", 0.8, options=["--threads", "1,2"])["scaling"]
    share_a_core = (
        len(
            {
                Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings").read_text()
                for cpu in os.sched_getaffinity(0)
            }
        )
        < 2
    )
    assert scaling["cause"] == ("cores" if share_a_core else "serial")
    assert [point["threads"] for point in scaling["points"]] == [1, 2]


@pytest.mark.alone
def test_without_a_result_only_the_needed_limits_are_measured():
    done = call("profile", "-o", "own.json", "--", KNOWN_BOUND, "churn", 512, env=without_counters())
    profile = json.loads(Path("own.json").read_text())
    assert [metric["id"] for metric in profile["machine"]["metrics"]] == ["fault.minor.latency"]
    assert profile["bound"] == "page_faults"
    assert done.stdout == ""
