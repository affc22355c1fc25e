"""gpu-gemm, against stand-ins for cuBLASLt and hipBLASLt whose rates are known."""

import ctypes.util
import os
from pathlib import Path

import pytest

from fake_nvml import set_card
from standins import reason_of, run_alone, standins, unmeasured
from support import Result, call, measure

# Of the stand-in's best algorithm on its best shape. Its first answer and the cube are each slower.
RATES = {"fp64": 2e9, "fp32": 2.2e9, "tf32": 2.4e9, "bf16": 2.6e9, "fp16": 2.8e9, "fp8": 3e9}


def rates_of(result):
    return {metric["id"].removeprefix("gpu.gemm."): metric["value"] for metric in result.data["metrics"]}


def on_nvidia(*words, settings="", status=0, env=None):
    return run_alone("gpu-gemm", *words, env=standins(".", "cublaslt", settings=settings) | (env or {}), status=status)


@pytest.mark.parametrize(
    ("architecture", "library", "version"),
    [("sm_90", "cublaslt", "cuBLASLt 13.0.2"), ("gfx942", "hipblaslt", "hipBLASLt 0.12.1")],
)
def test_the_search_finds_the_best_algorithm_and_shape_in_each_type(architecture, library, version):
    result = run_alone("gpu-gemm", env=standins(".", library, architecture=architecture))
    assert rates_of(result) == pytest.approx(RATES, rel=0.005)
    for metric in result.data["metrics"]:
        exactness = {"fast_accumulation": False} if metric["id"] == "gpu.gemm.fp8" else {}
        assert metric["conditions"] == {"library": version, "shape": "256 x 64 x 512", "algorithm": 3} | exactness


def test_a_hipblaslt_that_was_built_for_other_cards_is_not_called():
    Path("kernels").mkdir()
    Path("kernels/TensileLibrary_lazy_gfx942.dat").touch()

    def run_on(target):
        env = standins(".", "hipblaslt", architecture=target) | {"HIPBLASLT_TENSILE_LIBPATH": "kernels"}
        return run_alone("gpu-gemm", "--benchmark_filter=^fp16/", env=env)

    assert reason_of(run_on("gfx908")) == "this hipBLASLt has no kernels for gfx908"
    assert set(rates_of(run_on("gfx942"))) == {"fp16"}


def test_the_clock_and_the_power_stand_beside_the_figure():
    env = standins(".", "cublaslt")
    driver = set_card(clock=1400, power=698_000)
    env |= driver | {"LD_LIBRARY_PATH": os.pathsep.join(str(one["LD_LIBRARY_PATH"]) for one in (env, driver))}
    call("run", "gpu-gemm", "-o", "whole.json", env=env)
    assert Result("whole.json").at("metrics", "cuda:0")["gpu.gemm.bf16"]["conditions"]["power"] == 698
    metrics = measure("gpu-gemm", env=env).at("metrics", "cuda:0")
    conditions = metrics["gpu.gemm.bf16"]["conditions"]
    assert (conditions["clock"], conditions["power_limit"]) == (1.4e9, 700)
    # A quick load is shorter than the second over which the driver averages.
    assert "power" not in conditions
    limits = {name: metrics[f"gpu.gemm.{name}"]["limit"] / 1.4e9 for name in RATES}
    assert limits == pytest.approx({"fp64": 256, "fp32": 256, "tf32": 2048, "bf16": 4096, "fp16": 4096, "fp8": 8192})


@pytest.mark.parametrize(
    ("fault", "name"),
    [
        *(("short_k", name) for name in RATES),
        ("fp32_as_tf32", "fp32"),
        ("last_is_nan", "fp64"),
        ("last_is_nan", "fp16"),
        ("last_is_nan", "fp8"),
        ("best_writes_nothing", "bf16"),
    ],
)
def test_a_wrong_product_fails_the_benchmark(fault, name):
    result = on_nvidia(f"--benchmark_filter=^{name}/", settings=f"fault={fault}", status=4)
    assert f"{name.upper()} GEMM on cuda:0 gave a wrong product" in reason_of(result)


def test_a_fault_of_the_card_names_the_call():
    assert reason_of(on_nvidia(settings="fault=execution", status=4)) == "cublasLtMatmul failed with status 13"


@pytest.mark.parametrize(
    ("options", "name", "reason"),
    [
        ({"settings": "fault=no_fp8"}, "fp8", "cuBLASLt 13.0.2 has no FP8 product for sm_90"),
        ({"env": {"NVIDIA_TF32_OVERRIDE": 0}}, "tf32", "NVIDIA_TF32_OVERRIDE"),
        ({"env": {"NVIDIA_TF32_OVERRIDE": 1}}, "fp32", "NVIDIA_TF32_OVERRIDE"),
    ],
)
def test_a_type_that_cannot_be_had_costs_only_itself(options, name, reason):
    result = on_nvidia(**options)
    assert set(rates_of(result)) == set(RATES) - {name}
    assert reason in unmeasured(result)[f"gpu.gemm.{name}"]


@pytest.mark.parametrize(
    ("libraries", "options", "reason"),
    [
        (["cublaslt"], {"settings": "fault=no_start"}, "does not start with this card and driver"),
        (["cublaslt"], {"architecture": "OpenCL 3.0"}, "need a CUDA or HIP device"),
        (["hipblaslt"], {"architecture": "gfx1030"}, "no matrix kernel for gfx1030"),
        (["hipblaslt"], {"architecture": "gfx90a", "settings": "fault=rocm_5"}, "hipBLASLt 0.3.0 is too old"),
    ],
)
def test_without_a_usable_library_it_is_skipped_with_the_reason(libraries, options, reason):
    assert reason in reason_of(run_alone("gpu-gemm", env=standins(".", *libraries, **options)))


@pytest.mark.skipif(ctypes.util.find_library("hipblaslt") is not None, reason="this machine has hipBLASLt")
def test_a_missing_library_gets_the_remedy():
    reason = reason_of(run_alone("gpu-gemm", env=standins(".", architecture="gfx942")))
    assert reason.startswith("hipBLASLt was not found; install it, or add the folder of libhipblaslt.so.1")


@pytest.mark.skipif(ctypes.util.find_library("cublasLt") is None, reason="this machine has no cuBLASLt")
def test_the_real_library_loads_and_finds_no_card():
    result = run_alone("gpu-gemm", "--benchmark_filter=^fp16/", env=standins(".") | {"CUDA_VISIBLE_DEVICES": ""})
    assert "does not start with this card and driver" in reason_of(result)
