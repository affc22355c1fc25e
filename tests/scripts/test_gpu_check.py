"""gpu-check on test cards, with only the benchmarks that are quick there."""

import re
import shutil
from pathlib import Path

import pytest

from fake_cuda import BACK_END, driver
from matrix_listings import matrix_units
from standins import standins
from support import BUILD, HWLIMITS, ROOT, Result, call


def make_bundle(*benchmarks, sanitizer="echo Error: Device not supported; exit 1"):
    for folder in ("bin", "lib/hwlimits"):
        Path("bundle", folder).mkdir(parents=True)
    for library in BUILD.glob("lib/hwlimits/libhwlimits_*"):
        Path("bundle/lib/hwlimits", library.name).symlink_to(library)
    shutil.copy(HWLIMITS, "bundle/bin")
    for name in benchmarks:
        Path(f"bundle/bin/hwlimits-{name}").symlink_to(BUILD / f"bin/hwlimits-{name}")
    # The test cards mean nothing to a real PyTorch or sanitizer.
    for program, body in (("python3", "exit 1"), ("compute-sanitizer", sanitizer)):
        Path("bundle/bin", program).write_text(f"#!/bin/sh\n{body}\n")
        Path("bundle/bin", program).chmod(0o755)


def check(*words, env, status=0):
    """The rows of its tables, by their first cells."""
    printed = call("-b", "bundle", "-o", "out", *words, program=ROOT / "scripts/gpu-check", env=env, status=status)
    tables = printed.stdout[printed.stdout.rindex("\nFigure ") :]
    assert f"\n{len(re.findall('FAILED|NO VERDICT', tables))} failed, in" in tables
    return {line[:28].strip(): " ".join(line[28:].split()) for line in tables.splitlines()}


@pytest.mark.alone
def test_it_tries_everything_on_the_first_card_and_the_collectives_of_all():
    on_cards = ("flops", "gemm", "bandwidth", "launch", "transfer", "collectives", "peer")
    make_bundle("sustain-cpu", "sustain-gpu", *(f"gpu-{name}" for name in on_cards))
    # At its usual rate, the test card is slower than any working one.
    env = standins(".", "cublaslt", "nccl", cards=2, fp32_rate=20e9) | matrix_units("sm_90")
    rows = check("-n", "a,b", env=env)
    assert Result("out/collectives.json").statuses() == {"gpu-collectives": "ok"}
    assert (rows["gpu-gemm"], rows["gpu-peer"]) == ("ok - 6", "skipped - 0")
    for step in ("NCCL or RCCL on one rank", "Full run", "Sustained load", "Burn-in", "health", "profile", "offload"):
        assert rows[step].startswith("ok")
    assert Result("out/burn.json").values("facts", "cuda:0")["burn.matrix_load"] == 1
    assert rows["compute-sanitizer"] == "skipped: it does not support this device"
    assert rows["Windows's back end"].startswith("skipped: this bundle lacks it")
    triad = Result("out/result.json").at("metrics", "cuda:0")["gpu.bandwidth.triad"]
    assert rows["gpu.bandwidth.triad"] == f"{triad['value'] / triad['limit']:.1%} misses 95%"


@pytest.mark.slow
@pytest.mark.skipif(not BACK_END.exists(), reason="this build has no CUDA")
def test_it_tries_the_back_end_of_windows_and_fails_on_a_sanitizers_finding():
    make_bundle("gpu-launch", sanitizer="echo ========= ERROR SUMMARY: 3 errors; exit 1")
    shutil.copy(BACK_END, "bundle/lib/hwlimits")
    rows = check("-d", "cuda:0", env=driver(), status=4)
    assert rows["gpu-launch"].startswith("ok FAILED")
    assert Result("out/over-driver.json").statuses("cuda:0")["gpu-launch"] == "ok"
    assert "gpu.launch.sync" in Path("out/over-driver.txt").read_text()
