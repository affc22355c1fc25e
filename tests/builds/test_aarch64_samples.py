"""Arm's decoder, on the registers of programs that run under qemu-user.

The emulator stops a program only between its blocks of code, so this cannot show which load a sample waited for.
"""

import pytest

from support import BUILD, ROOT, call, require


@pytest.fixture(scope="module", params=["-O2", "-O3"])
def program(request, tmp_path_factory):
    require((BUILD / "tests/replay-arm-samples").exists(), "Capstone, on x86-64")
    file = tmp_path_factory.mktemp("arm") / "self-sampled"
    options = [request.param, "-std=c++20", "-static", "-march=armv8.2-a", "-I", ROOT / "tests"]
    call(*options, ROOT / "tests/rigs/profiled/self_sampled.cpp", "-o", file, program="aarch64-linux-gnu-g++")
    return file


def traced(program, kind):
    """Gives the true FLOP a second, and the spots, the hottest first."""
    printed = call("-cpu", "neoverse-n1", program, kind, "samples", program="qemu-aarch64").stdout
    flops, seconds = map(float, printed.split())
    lines = call("samples", program=BUILD / "tests/replay-arm-samples").stdout.splitlines()
    return flops / seconds, [(activity, *map(float, figures)) for activity, *figures in map(str.split, lines)]


def test_a_products_flop_are_retraced(program):
    rate, spots = traced(program, "product")
    estimate = sum(samples * own for _, samples, _, own in spots) / sum(spot[1] for spot in spots)
    assert estimate == pytest.approx(rate, rel=0.25)


def test_a_chase_is_a_scatter_over_its_table(program):
    activity, _, size, _ = traced(program, "chase")[1][0]
    assert (activity, size) == ("scatter", pytest.approx(2**26, rel=0.25))


def test_a_poll_spins_and_a_loop_of_atomics_does_not(program):
    assert traced(program, "poll")[1][0][0] == "spin"
    assert traced(program, "atomic")[1][0][0] in {"atomic", "core"}
