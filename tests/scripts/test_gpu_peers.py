"""gpu-check's comparison of real products, with a made-up PyTorch on a virtual clock."""

import runpy
import sys
import time
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest

from support import ROOT

FLOP = 2 * 8192**3


@pytest.fixture
def peers(monkeypatch):
    """Its products run at 100 TFLOP/s, at 400 in TF32, and a quarter faster in their first half second."""
    card = SimpleNamespace(now=0.0)
    torch = MagicMock()

    def matmul(*_, **__):
        rate = 400e12 if torch.backends.cuda.matmul.allow_tf32 else 100e12
        card.now += FLOP / rate / (1.25 if card.now < 0.5 else 1)

    torch.matmul = matmul
    torch._scaled_mm.side_effect = RuntimeError("no FP8 here")
    monkeypatch.setitem(sys.modules, "torch", torch)
    monkeypatch.setattr(time, "perf_counter", lambda: card.now)
    return SimpleNamespace(**runpy.run_path(str(ROOT / "scripts/gpu_peers.py")))


def test_each_product_is_timed_in_its_own_type_on_a_warm_card(peers, capsys):
    ours = {"tf32": 400e12, "fp32": 100e12, "fp8": 1e15, "fp64": 1e12}
    rates = peers.products({f"gpu.gemm.{name}": {"value": value} for name, value in ours.items()})
    assert rates == pytest.approx({("gpu.gemm.tf32", "matmul"): 400e12, ("gpu.gemm.fp32", "matmul"): 100e12})
    left_out = capsys.readouterr().err
    assert "gpu.gemm.fp8: no peer, since PyTorch says: no FP8 here" in left_out
    assert "gpu.gemm.fp64: no peer, since this card takes too long" in left_out


def test_a_ratio_is_held_against_the_target_with_what_explains_it(peers):
    metric = {"conditions": {"shape": "1 x 2 x 3", "library": "cuBLASLt 13", "clock": 1.4e9, "power": 698.2}}
    assert peers.gemm_remark(metric, 1.01) == "  meets 1.0, 1 x 2 x 3, 1400 MHz, 698 W, cuBLASLt 13"
    assert peers.gemm_remark(metric, 0.99).startswith("  misses 1.0")
