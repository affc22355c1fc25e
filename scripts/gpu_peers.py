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
BENCHMARKS = ("gpu-transfer", "gpu-bandwidth", "gpu-flops", "gpu-matrix")

# A metric, the peer's name, the bytes or FLOP in one call, and the call.
Peer = tuple[str, str, float, Callable[[], object]]


def ours(device: str) -> dict[str, Any]:
    metrics = {}
    for benchmark in BENCHMARKS:
        command = [f"hwlimits-{benchmark}", "--result", "--device", device]
        result = json.loads(subprocess.run(command, check=True, capture_output=True, text=True).stdout)
        metrics.update({metric["id"]: metric for metric in result["metrics"]})
    return metrics


def rate(amount: float, work: Callable[[], object]) -> float:
    """The median over samples of about 10 ms, each timed through its final wait."""

    def seconds(calls: int) -> float:
        torch.cuda.synchronize()
        started = time.perf_counter()
        for _ in range(calls):
            work()
        torch.cuda.synchronize()
        return time.perf_counter() - started

    seconds(2)
    calls = max(1, round(0.01 / seconds(1)))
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


def product(metric: str, dtype: Any, n: int = 8192) -> Iterator[Peer]:
    a, b, c = (torch.randn(n, n, device="cuda", dtype=dtype) for _ in range(3))
    yield metric, "cuBLAS", 2 * n**3, lambda: torch.matmul(a, b, out=c)


def theirs(metrics: dict[str, Any]) -> dict[tuple[str, str], float]:
    """Uses the buffer sizes that hwlimits chose. FP64 is left out: cuBLAS runs it on the matrix units."""
    groups = (
        transfers(metrics["gpu.h2d.pinned"]["conditions"]["size"]),
        streams(metrics["gpu.bandwidth.read"]["conditions"]["working_set"]),
        product("gpu.flops.fp32", torch.float32),
        product("gpu.flops.matrix.fp16", torch.float16),
    )
    rates = {(metric, peer): rate(amount, work) for group in groups for metric, peer, amount, work in group}
    torch.cuda.empty_cache()
    return {key: value for key, value in rates.items() if key[0] in metrics}


def main() -> None:
    device = sys.argv[1]
    torch.cuda.set_device(int(device.split(":")[1]))
    torch.backends.cuda.matmul.allow_tf32 = False
    rounds = []
    for _ in range(ROUNDS):
        metrics = ours(device)
        rounds.append((metrics, theirs(metrics), theirs(metrics)))
    print(f"PyTorch {torch.__version__}; medians of {ROUNDS} rounds, in GB/s or GFLOP/s")
    print(f"{'metric':24}{'peer':13}{'hwlimits':>10}{'peer':>10}{'ratio':>8}{'peer to itself':>16}")
    for key in rounds[0][1]:
        own = [metrics[key[0]]["value"] for metrics, _, _ in rounds]
        peer = [(first[key] + second[key]) / 2 for _, first, second in rounds]
        ratio = statistics.median(a / b for a, b in zip(own, peer, strict=True))
        itself = statistics.median(first[key] / second[key] for _, first, second in rounds)
        rates = f"{statistics.median(own) / 1e9:10.1f}{statistics.median(peer) / 1e9:10.1f}"
        print(f"{key[0]:24}{key[1]:13}{rates}{ratio:8.3f}{itself:16.3f}")


if __name__ == "__main__":
    main()
