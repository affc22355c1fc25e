"""Does hwlimits' GPU work through PyTorch (so cudaMemcpy and cuBLAS), in alternating rounds, and prints ratios.

Usage: gpu_peers.py DEVICE, with the hwlimits binaries on the PATH.
"""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import torch

ROUNDS = 3
BENCHMARKS = ("gpu-transfer", "gpu-bandwidth", "gpu-flops", "gpu-matrix", "gpu-gemm")
EDGE = 8192
# About as long as gpu-gemm loads the card before it times it. A cool card has a clock that it cannot hold.
HEATING_SECONDS = 1.0
# Both call the same library, so gpu-gemm's search must be no slower than PyTorch's first choice.
GEMM_TARGET = 1.0
# The roofs that are held against the real product in their type.
ROOFS = {"gpu.flops.fp32": "gpu.gemm.fp32", "gpu.flops.matrix.fp16": "gpu.gemm.fp16"}

# A metric, the peer's name, the bytes or FLOP in one call, and the call.
Peer = tuple[str, str, float, Callable[[], object]]


def ours(device: str) -> dict[str, Any]:
    metrics = {}
    for benchmark in BENCHMARKS:
        command = [f"hwlimits-{benchmark}", "--result", "--device", device]
        result = json.loads(subprocess.run(command, check=True, capture_output=True, text=True).stdout)
        metrics.update({metric["id"]: metric for metric in result["metrics"]})
    return metrics


def rate(amount: float, work: Callable[[], object], heating_seconds: float = 0) -> float:
    """The median over samples of about 10 ms, each timed through its final wait."""

    def seconds(calls: int) -> float:
        torch.cuda.synchronize()
        started = time.perf_counter()
        for _ in range(calls):
            work()
        torch.cuda.synchronize()
        return time.perf_counter() - started

    seconds(2)
    once = seconds(1)
    seconds(round(heating_seconds / once))
    calls = max(1, round(0.01 / once))
    return statistics.median(amount * calls / seconds(calls) for _ in range(9))


def transfers(size: int) -> Iterator[Peer]:
    card = torch.empty(size, dtype=torch.uint8, device="cuda")
    pageable = torch.randint(0, 256, (size,), dtype=torch.uint8)
    pinned = pageable.pin_memory()
    yield "gpu.h2d.pinned", "cudaMemcpy", size, lambda: card.copy_(pinned, non_blocking=True)
    yield "gpu.d2h.pinned", "cudaMemcpy", size, lambda: pinned.copy_(card, non_blocking=True)
    yield "gpu.h2d.pageable", "cudaMemcpy", size, lambda: card.copy_(pageable)
    yield "gpu.d2h.pageable", "cudaMemcpy", size, lambda: pageable.copy_(card)


def streams(size: int) -> Iterator[Peer]:
    a, b, c = (torch.rand(size // 4, device="cuda") for _ in range(3))
    yield "gpu.bandwidth.read", "torch.sum", size, b.sum
    yield "gpu.bandwidth.write", "torch.fill_", size, lambda: a.fill_(1.2345)
    yield "gpu.bandwidth.copy", "cudaMemcpy", 2 * size, lambda: a.copy_(b)
    yield "gpu.bandwidth.triad", "torch.add", 3 * size, lambda: torch.add(b, c, alpha=3, out=a)


def matmul_in(name: str) -> Callable[[], object]:
    """B is transposed, as in a linear layer and in gpu-gemm."""
    torch.backends.cuda.matmul.allow_tf32 = name == "tf32"
    dtypes = {"fp64": torch.float64, "bf16": torch.bfloat16, "fp16": torch.float16}
    a, b, c = (torch.randn(EDGE, EDGE, device="cuda", dtype=dtypes.get(name, torch.float32)) for _ in range(3))
    return lambda: torch.matmul(a, b.t(), out=c)


def scaled_product() -> Callable[[], object]:
    """torch.matmul has no FP8."""
    is_fnuz = getattr(torch.cuda.get_device_properties("cuda"), "gcnArchName", "").startswith("gfx94")
    dtype = torch.float8_e4m3fnuz if is_fnuz else torch.float8_e4m3fn
    a, b = (torch.randn(EDGE, EDGE, device="cuda").to(dtype) for _ in range(2))
    one = torch.ones((), device="cuda")
    return lambda: torch._scaled_mm(a, b.t(), scale_a=one, scale_b=one, out_dtype=torch.bfloat16)


def products(metrics: dict[str, Any]) -> dict[tuple[str, str], float]:
    rates = {}
    for metric in (metric for metric in metrics if metric.startswith("gpu.gemm.")):
        name = metric.removeprefix("gpu.gemm.")
        if 2 * EDGE**3 / metrics[metric]["value"] > 0.2:
            print(f"{metric}: no peer, since this card takes too long over a product of {EDGE}", file=sys.stderr)
            continue
        try:
            peer, work = ("_scaled_mm", scaled_product()) if name == "fp8" else ("matmul", matmul_in(name))
            rates[metric, peer] = rate(2 * EDGE**3, work, HEATING_SECONDS)
        except (AttributeError, RuntimeError) as error:
            print(f"{metric}: no peer, since PyTorch says: {error}", file=sys.stderr)
    return rates


def theirs(metrics: dict[str, Any]) -> dict[tuple[str, str], float]:
    """Uses the buffer sizes that hwlimits chose."""
    groups = (
        transfers(metrics["gpu.h2d.pinned"]["conditions"]["size"]),
        streams(metrics["gpu.bandwidth.read"]["conditions"]["working_set"]),
    )
    rates = {(metric, peer): rate(amount, work) for group in groups for metric, peer, amount, work in group}
    rates |= products(metrics)
    rates |= {(roof, "matmul"): rates[gemm, "matmul"] for roof, gemm in ROOFS.items() if (gemm, "matmul") in rates}
    torch.cuda.empty_cache()
    return {key: value for key, value in rates.items() if key[0] in metrics}


def gemm_remark(metric: dict[str, Any], ratio: float) -> str:
    conditions = metric["conditions"]
    parts = [f"{'meets' if ratio >= GEMM_TARGET else 'misses'} {GEMM_TARGET}", conditions["shape"]]
    if "clock" in conditions:
        parts.append(f"{conditions['clock'] / 1e6:.0f} MHz")
    if "power" in conditions:
        parts.append(f"{conditions['power']:.0f} W")
    return "  " + ", ".join([*parts, conditions["library"]])


def main() -> None:
    device = sys.argv[1]
    torch.cuda.set_device(int(device.split(":")[1]))
    rounds = []
    for _ in range(ROUNDS):
        metrics = ours(device)
        rounds.append((metrics, theirs(metrics), theirs(metrics)))
    print(f"PyTorch {torch.__version__}; medians of {ROUNDS} rounds, in GB/s or GFLOP/s")
    print(f"{'metric':24}{'peer':13}{'hwlimits':>10}{'peer':>10}{'ratio':>8}{'peer to itself':>16}")
    if not any(metric.startswith("gpu.gemm.") for metric in rounds[0][0]):
        print("gpu-gemm was skipped, so no product is compared; the full run above says why")
    for key in rounds[0][1]:
        own = [metrics[key[0]]["value"] for metrics, _, _ in rounds]
        peer = [(first[key] + second[key]) / 2 for _, first, second in rounds]
        ratio = statistics.median(a / b for a, b in zip(own, peer, strict=True))
        itself = statistics.median(first[key] / second[key] for _, first, second in rounds)
        rates = f"{statistics.median(own) / 1e9:10.1f}{statistics.median(peer) / 1e9:10.1f}"
        remark = gemm_remark(rounds[-1][0][key[0]], ratio) if key[0].startswith("gpu.gemm.") else ""
        print(f"{key[0]:24}{key[1]:13}{rates}{ratio:8.3f}{itself:16.3f}{remark}")


if __name__ == "__main__":
    main()
