"""Each matrix type is a roof that a kernel can choose, and that offload uses."""

import json
import re
from pathlib import Path

import pytest

from pages import assert_labels_are_clear, pictures_of
from simulated import figure, save, workstation
from support import call, refusal

# About an H100's.
TERA = {"fp64": 64, "tf32": 450, "bf16": 910, "fp16": 890, "fp8": 1700, "int8": 1830}


def card_with(*types):
    roofs = {f"gpu.flops.matrix.{name}": (TERA[name] * 1e12, "FLOP/s") for name in types}
    return save("r.json", workstation(cards=[roofs | {"gpu.flops.fp64": (32e12, "FLOP/s")}]))


def kernels(*precisions):
    rows = [f"k{index},16e12,1,1,gpu,{precision}" for index, precision in enumerate(precisions)]
    Path("k.csv").write_text("\n".join(["name,flops,bytes,seconds,device,precision", *rows]))
    return ["--kernels", "k.csv", "-o", "k.md"]


def assert_roofs(result, roofs):
    call("report", result, *kernels(*roofs))
    rows = [line for line in Path("k.md").read_text().splitlines() if re.search(r"\| \d\. k\d", line)]
    assert len(rows) == len(roofs)
    for row, roof in zip(rows, roofs.values(), strict=True):
        assert roof in row
        assert ("matrix" in row) == ("matrix" in roof)


def test_every_type_has_its_roof_in_any_common_spelling():
    roofs = {"fp64": "FP64", "matrix.fp64": "FP64 matrix", "FP64 tensor": "FP64 matrix", "TF32": "TF32 matrix"}
    roofs |= {"bfloat16": "BF16 matrix", "matrix": "FP16 matrix", "e4m3": "FP8 matrix", "int8": "INT8 matrix"}
    assert_roofs(card_with(*TERA), roofs)
    assert_labels_are_clear(pictures_of("r.json"))


def test_a_result_with_only_fp16_serves_bf16_and_refuses_the_others():
    assert_roofs(card_with("fp16"), {"bf16": "FP16 matrix", "matrix.bf16": "FP16 matrix"})
    assert "has no FP8 matrix peak on cuda:0" in refusal("report", "r.json", *kernels("fp8"))
    for word in ("fp4", "matrix.fp32", "..."):
        assert f'"{word}" is no precision' in refusal("report", "r.json", *kernels(word))


def test_a_product_in_fp64_is_bounded_by_the_matrix_units():
    job = ["--kernel", "gemm", "--size", 20000, "--precision", "fp64", "--json"]
    (card,) = json.loads(call("offload", card_with("fp64"), *job).stdout)["devices"]
    assert card["bounds"][-1]["seconds"] == pytest.approx(2 * 20000**3 / 64e12, rel=1e-3)


def b200(**products):
    """Its matrix instruction gives a quarter of the peak, which is marked as a lower bound."""
    result = workstation()
    result["metrics"].append(
        figure("gpu.flops.matrix.bf16", 560e12, "FLOP/s", "cuda:0", conditions={"lower_bound": True})
    )
    for name, value in products.items():
        result["metrics"].append(
            figure(f"gpu.gemm.{name}", value, "FLOP/s", "cuda:0", conditions={"library": "cuBLASLt 13"})
        )
    return save("r.json", result)


def report_on(result, flops, precision):
    Path("k.csv").write_text(f"name,flops,bytes,seconds,device,precision\nmine,{flops},1,1,gpu,{precision}")
    call("report", result, "--kernels", "k.csv", "-o", "k.md")
    return Path("k.md").read_text()


def roofline_text(result):
    return json.dumps([picture.drawing["roofs"] for picture in pictures_of(result) if "roofs" in picture.drawing])


def test_the_librarys_product_is_the_roof_where_the_instruction_is_only_a_lower_bound():
    result = b200(bf16=1700e12, fp8=3000e12)
    text = report_on(result, 1500e12, "bf16")
    assert "88%" in text
    assert "The roof is the library's GEMM" in text
    assert "50%" in report_on(result, 1500e12, "fp8")
    # Other code may beat the library.
    assert "check the count" not in text + report_on(result, 1900e12, "bf16")
    assert "BF16 GEMM" in roofline_text(result)
    assert "560" not in roofline_text(result)


def test_a_lower_bound_is_no_roof_even_where_there_is_no_other():
    text = report_on(b200(), 1500e12, "bf16")
    assert "The peak is not known" in text
    assert "check the count" not in text
    assert "560" not in roofline_text("r.json")


def test_a_kernel_above_a_true_peak_is_still_told_so():
    assert "check the count" in report_on(card_with("bf16"), 1500e12, "bf16")
