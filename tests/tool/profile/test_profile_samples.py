"""Ordinary programs, without hardware counters: their bounds, functions, FLOP and traffic."""

import json
import os
import platform
import shutil
import subprocess
from pathlib import Path

import pytest

from pages import assert_labels_are_clear, pictures_of
from profiles import KINDS, profile_of, require_sampling
from support import BUILD, ROOT, call, require

BOUNDS = {
    "ram_bandwidth": "triad jacobi scale sum memcpy",
    "compute": "cached-triad cached-jacobi cached-axpy product chain polynomial large-polynomial potential "
    "mandelbrot hash sort cached-chase own-lines",
    "ram_latency": "chase look-up update search",
    "contention": "atomic mutex false-sharing",
    "spinning": "poll pause clock yield",
    "system_calls": "getppid small-writes large-reads",
}
PROGRAMS = [(kind, bound) for bound, kinds in BOUNDS.items() for kind in kinds.split()]
BUILDS = [
    (compiler, level, names) for compiler in ("g++", "clang++") for level in ("-O2", "-O3") for names in ("-g", "-s")
]


@pytest.fixture(autouse=True)
def _sampling():
    require_sampling()


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    file = tmp_path_factory.mktemp("limits") / "machine.json"
    benchmarks = ["cpu-flops", *(f"memory-{name}" for name in ("bandwidth", "cache-bandwidth", "faults", "latency"))]
    call("run", *benchmarks, "--quick", "-o", file)
    return file


def sampled(machine, *command, options=()):
    done = call("profile", "--machine", machine, "-o", "profile.json", *options, "--", *command)
    return json.loads(Path("profile.json").read_text()) | {"printed": done.stdout}


def loop_bound(profile):
    """A guest can take longer to give a program its memory than the program then works."""
    return profile["functions"][0]["bound"] if profile["bound"] == "page_faults" else profile["bound"]


@pytest.mark.alone
@pytest.mark.slow
def test_nine_in_ten_programs_get_their_bound_and_none_a_wrong_one(machine):
    """Each program is tried in one of the builds, and with HWLIMITS_ALL_BUILDS in all eight."""
    require(shutil.which("clang++") and len(os.sched_getaffinity(0)) > 1, "clang, and two CPUs")
    source = ROOT / "tests/rigs/profiled/kinds.cpp"
    compilers = [subprocess.Popen([*build, "-std=c++17", "-pthread", source, "-o", "".join(build)]) for build in BUILDS]
    assert not any(compiler.wait() for compiler in compilers)
    named, ratios, uncounted = {}, {}, []
    for place, (kind, bound) in enumerate(PROGRAMS):
        for build in BUILDS if os.environ.get("HWLIMITS_ALL_BUILDS") else [BUILDS[place % len(BUILDS)]]:
            profile = sampled(machine, "./" + "".join(build), kind, 1)
            named[kind, *build] = (loop_bound(profile), bound)
            for key, truth in zip(("flops", "ram_bytes"), map(float, profile["printed"].split()), strict=True):
                if truth > 0 and key in profile["counts"]:
                    ratios[kind, *build, key] = profile["counts"][key] / truth
                elif truth > 0:
                    uncounted.append((kind, *build, key))
    missed = {case: pair for case, pair in named.items() if pair[0] != pair[1]}
    print(len(named), "runs;", missed, len(ratios), "counts from", min(ratios.values()), "to", max(ratios.values()))
    print("without a count:", uncounted)
    assert {case: pair for case, pair in missed.items() if pair[0] != "unknown"} == {}
    assert len(missed) <= 0.1 * len(named), missed
    assert {case: ratio for case, ratio in ratios.items() if abs(ratio - 1) > 0.25} == {}
    assert len(uncounted) <= 0.25 * len(ratios), uncounted


def test_a_function_has_its_line_and_a_scalar_loop_is_told_so():
    profile = profile_of(KINDS, "chain", 0.4)
    source = (ROOT / "tests/rigs/profiled/kinds.cpp").read_text().splitlines()
    hottest = profile["functions"][0]
    assert (hottest["name"], hottest["bound"], hottest["vector_bits"]) == ("chain", "compute", 0)
    assert "value * 0.999" in source[int(hottest["line"].removeprefix("kinds.cpp:")) - 1]
    assert "That loop is scalar" in profile["finding"]
    assert profile["remedy"] == "Vectorise it, which raises the roof to 100 GFLOP/s."


def test_children_and_libraries_count_and_a_stripped_function_is_called_by_its_address():
    call("-o", "bare", KINDS, program="strip")
    profile = profile_of("sh", "-c", f"./bare hash 0.4 & {KINDS} small-writes 0.4; wait")
    bounds = {(function["name"], function["file"]): function["bound"] for function in profile["functions"]}
    symbols = call(KINDS, program="nm").stdout.splitlines()
    starts = [int(line.split()[0], 16) for line in symbols if line.split()[-1].split(".")[0] == "hash"]
    assert "compute" in [bounds.get((f"bare+{start:#x}", "bare")) for start in starts]
    assert [bound for (_, file), bound in bounds.items() if file.startswith("libc")][:1] == ["system_calls"]


def test_a_loop_whose_path_depends_on_its_data_gets_no_count_unless_the_user_gives_one():
    profile = profile_of(KINDS, "mandelbrot", 0.4)
    assert "flops" not in profile["counts"]
    assert "--flops" in profile["text"]
    profile = profile_of(KINDS, "mandelbrot", 0.2, options=["--flops", "3e8", "--bytes", "1 GB"])
    assert (profile["counts"]["flops"], profile["counts"]["ram_bytes"]) == pytest.approx((3e8, 1e9))
    assert profile["sources"] == {"flops": "user", "ram_bytes": "user"}
    assert pictures_of("profile.json")[1].drawing["run"][0] == pytest.approx(0.3)


def test_code_that_is_made_at_run_time_is_followed():
    if platform.machine() != "x86_64":
        pytest.skip("writes x86 code")
    # It does `lock inc qword [rdi]`, `dec rsi` and `jnz` back, and returns.
    script = """import ctypes, mmap
code = mmap.mmap(-1, 4096, mmap.MAP_PRIVATE, mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)
code.write(bytes.fromhex("f048ff07 48ffce 75f7 c3"))
loop = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_long)(ctypes.addressof(ctypes.c_char.from_buffer(code)))
loop(ctypes.byref(ctypes.c_long()), 200_000_000)"""
    hottest = profile_of("python3", "-c", script)["functions"][0]
    assert (hottest["name"], hottest["bound"]) == ("[code made at run time]", "contention")


@pytest.mark.alone
def test_the_page_draws_each_hot_function_and_anonymizing_keeps_all_but_the_names(machine):
    profile = sampled(machine, "sh", "-c", f"{KINDS} jacobi 1; {KINDS} chain 1")
    pictures = pictures_of("profile.json")
    assert_labels_are_clear(pictures)
    drawn = next(picture for picture in pictures if picture.title == "Roofline").drawing["kernels"]
    intensities = {profile["functions"][kernel["number"] - 1]["name"]: kernel["intensity"] for kernel in drawn}
    assert intensities["jacobi"] == pytest.approx(4 / 16, rel=0.3)
    assert intensities["chain"] == 100
    text = call("show", "profile.json", "--anonymize", "--json").stdout
    assert not [name for name in ("jacobi", '"chain"', "kinds") if name in text]
    assert json.loads(text)["functions"][0]["bound"] == profile["functions"][0]["bound"]
    assert json.loads(text)["counts"]["flops"] == pytest.approx(profile["counts"]["flops"], rel=1e-3)


@pytest.mark.alone
def test_ranks_that_spin_do_not_hide_their_imbalance():
    require((BUILD / "tests/uneven-ring").exists() and len(os.sched_getaffinity(0)) > 1, "MPI, and two CPUs")
    launcher = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader"]
    launcher += ["--mca", "oob_tcp_if_include", "lo", "-n", "2"]
    profile = profile_of(*launcher, BUILD / "tests/uneven-ring")
    first, second = profile["ranks"]
    assert first["working_seconds"] > 2 * second["working_seconds"]
    assert second["spinning_seconds"] > first["spinning_seconds"]
    assert "The ranks' work is uneven: rank 0 works for" in profile["text"]


@pytest.mark.alone
def test_without_a_result_a_profile_has_all_that_a_spec_needs():
    call("profile", "-o", "own.json", "--", KINDS, "look-up", 1)
    assert '"ram.latency" = "<= ' in call("spec", "--profile", "own.json", "--slowdown", 1.5).stdout


def test_a_program_that_wakes_all_the_time_is_sampled_only_now_and_then():
    script = """import os, time
there, back = os.pipe(), os.pipe()
if os.fork() == 0:
    while os.read(there[0], 1) == b"x": os.write(back[1], b"x")
    os._exit(0)
while time.process_time() < 0.8: os.write(there[1], b"x"), os.read(back[0], 1)
os.write(there[1], b"q"), os.wait()"""
    timeline = profile_of("python3", "-c", script)["runs"][0]["timeline"]
    later = timeline[len(timeline) // 2 :]
    if sum(one["counts"]["turns"] for one in later) < 30_000 * sum(one["seconds"] for one in later):
        pytest.skip("the machine is too busy for so many wake-ups")
    samples = sum(int(pair.partition(":")[2]) for one in later for pair in one["samples"].split())
    assert 0 < samples < 500 * sum(one["counts"]["user_seconds"] for one in later)


@pytest.mark.alone
def test_jumps_within_a_moving_window_are_no_waits_for_ram(machine):
    functions = sampled(machine, KINDS, "banded", 1)["functions"]
    assert next(one["bound"] for one in functions if one["name"] == "banded_product") != "ram_latency"


@pytest.mark.alone
def test_counters_that_live_in_memory_give_no_wrong_estimate(machine):
    call("-O0", "-std=c++17", "-pthread", ROOT / "tests/rigs/profiled/kinds.cpp", "-o", "plain", program="g++")
    profile = sampled(machine, "./plain", "scale", 1.5)
    flops = float(profile["printed"].split()[0])
    assert profile["counts"].get("flops", flops) == pytest.approx(flops, rel=0.25)
