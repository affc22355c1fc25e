"""The loads and multiply-adds that the benchmarks count must survive the vendors' compilers."""

import platform
import re

import pytest

from support import BUILD, require

# A kernel, then the instruction and its count in PTX, and in AMD's assembly.
EXPECTED = [
    *((f"stream_read_{n}", r"ld\.global\.nc\.v4", "global_load_dwordx4", n) for n in (1, 2, 4, 8)),
    ("stream_write_4", r"st\.global\.v4", "global_store_dwordx4", 4),
    ("stream_copy_8", r"ld\.global\.nc\.v4", "global_load_dwordx4", 8),
    ("stream_copy_8", r"st\.global\.v4", "global_store_dwordx4", 8),
    ("stream_triad_4", r"ld\.global\.nc\.v4", "global_load_dwordx4", 8),
    ("stream_triad_4", r"st\.global\.v4", "global_store_dwordx4", 4),
    ("stream_read_4_once", r"ld\.global\.cs\.v4", "global_load_dwordx4 .* slc", 4),
    ("stream_triad_2_once", r"ld\.global\.cs\.v4", "global_load_dwordx4 .* slc", 4),
    ("stream_triad_2_once", r"st\.global\.cs\.v4", "global_store_dwordx4 .* slc", 2),
    ("fill_copy", r"ld\.global\.nc\.v4", "global_load_dwordx4", 2),
    ("fill_copy", r"st\.global\.v4", "global_store_dwordx4", 2),
    ("inplace_read", r"ld\.global\.nc\.v4", "global_load_dwordx4", 4),
    ("onchip_l1", r"ld\.global\.nc\.v4", "global_load_dwordx4", 16),
    ("onchip_l2", r"ld\.global\.cg\.v4", "global_load_dwordx4 .* glc", 4),
    ("onchip_shared_16", r"ld\.shared\.v4", "ds_read_b128", 16),
    ("chase_follow", r"ld\.global\.ca\.u64", r"global_load_dwordx2 v\S+ v\[\S+ off", 32),
    ("fma_fp64_1", r"fma\.rn\.f64", "v_fmac?_f64", 512),
    ("fma_fp32_1", r"fma\.rn\.f32", "v_fmac?_f32", 512),
    ("fma_fp16_2", r"fma\.rn\.f16x2", "v_pk_fma_f16", 512),
    ("diverge_arms", r"fma\.rn\.f32", "v_fmac?_f32", 128),
    ("diverge_arms", r"sub\.f32", "v_sub(rev)?_f32", 256),
]


def listing(name, target):
    path = BUILD / f"tests/assembly/{name.split('_')[0]}.{target}"
    if not path.exists() and (target == "ptx" or platform.machine() != "x86_64"):
        pytest.skip(f"this build has no {target} code")
    require(path.exists(), "hipcc")
    return path.read_text()


def count(kernel, target, instruction):
    pattern = rf"\.entry {kernel}\(.*?(?=\.entry|\Z)" if target == "ptx" else rf"^{kernel}:.*?\.end_amdhsa_kernel"
    return len(re.findall(instruction, re.search(pattern, listing(kernel, target), re.DOTALL | re.MULTILINE)[0]))


@pytest.mark.parametrize("target", ["ptx", "gfx90a", "gfx1030"])
@pytest.mark.parametrize(("kernel", "ptx", "amd", "expected"), EXPECTED)
def test_the_counted_work_is_there(target, kernel, ptx, amd, expected):
    found = count(kernel, target, ptx if target == "ptx" else amd)
    if target == "gfx90a" and amd.endswith("_f32"):
        # The compiler pairs independent FP32 operations into packed ones.
        found += 2 * count(kernel, target, "v_pk_fma_f32" if "fma" in amd else "v_pk_add_f32")
    assert found == expected


@pytest.mark.parametrize(
    ("kernel", "target", "instruction", "expected"),
    [
        ("lanes_probe", "ptx", "%laneid|activemask", 2),
        # A shuffle would mean that a warp's additions were joined.
        ("atomics_add", "ptx", r"atom\.global\.add\.u32", 1),
        ("atomics_add", "ptx", "shfl|redux", 0),
        ("atomics_add", "gfx90a", "global_atomic_add", 1),
        ("fma_fp32_2", "gfx90a", "v_pk_fma_f32", 512),
        ("lanes_probe", "gfx90a", "s_bcnt1_i32_b64", 1),
    ],
)
def test_vendor_instructions_are_there(kernel, target, instruction, expected):
    assert count(kernel, target, instruction) == expected


@pytest.mark.parametrize("target", ["ptx", "gfx90a", "gfx1030"])
@pytest.mark.parametrize("file", ["stream", "onchip", "chase", "fma", "diverge", "atomics", "fill", "inplace"])
def test_nothing_spills(file, target):
    """For CUDA the build also turns the assembler's own spill warning into an error."""
    if target == "ptx":
        assert ".local" not in listing(file, target)
    else:
        assert set(re.findall(r"; ScratchSize: (\d+)", listing(file, target))) == {"0"}
