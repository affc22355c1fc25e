import os
import re
from pathlib import Path

import pytest

from pages import assert_labels_are_clear, pictures_of
from simulated import save, workstation
from support import ROOT, call, refusal


def rows_of(text, result=None, encoding="utf-8"):
    """The cells of the kernels' table, from the Markdown page."""
    Path("k.csv").write_bytes(text.encode(encoding))
    call(
        "report",
        result or save("r.json", workstation(cards=[{"gpu.flops.fp64": (1e12, "FLOP/s")}])),
        "--kernels",
        "k.csv",
        "-o",
        "k.md",
    )
    table = Path("k.md").read_text().partition("## Your kernels")[2].partition("##")[0]
    return [
        [cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]] for line in re.findall(r"^\| \d.*", table, re.M)
    ]


CLEAN = "name,flops,bytes,seconds\nsolver é,2500000000,10000000000,1.25\n"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8"),
        (CLEAN.replace("\n", "\r") + "Total,2500000000,10000000000,1.25", "utf-8"),
        (f"```csv\n{CLEAN}```\n", "utf-8"),
        ("My kernels;;;\r\n\r\nName;FLOPS;Bytes;Seconds\r\n;;;\r\nsolver é;2,5E+09;10.000.000.000;1,250\r\n", "utf-8"),
        ('sep=,\nSeconds, Name, Bytes, FLOPs\n1.25,"solver é","10,000,000,000",2.5e9', "utf-8-sig"),
        ("name\tflops\tbytes\tseconds\nsolver é\t2 500 000 000\t10 GB\t1250 ms\n", "utf-16"),
    ],
)
def test_a_table_means_the_same_however_it_was_saved(text, encoding):
    assert rows_of(text, encoding=encoding) == [
        ["1. solver é", "2.00 GFLOP/s", "0.25", "40%", "memory", "host, FP64 (assumed)."]
    ]


def test_each_kernel_stands_under_its_own_roof_and_one_above_is_flagged():
    rows = rows_of(
        "name,flops,bytes,seconds,device,precision\na|b,1e11,1e6,1,cpu,FP32\ngpu,5e12,1e9,1,GPU,single\n"
        "copy,0,1e10,1,,\nwrong,1e12,1,1,host,double\ncached,1,1e11,1,,\n"
    )
    assert [(row[0], *row[3:5]) for row in rows[:3]] == [
        ("1. a\\|b", "50%", "compute"),
        ("2. gpu", "50%", "compute"),
        ("3. copy", "50%", "memory"),
    ]
    assert [row[5].partition(". ")[2][:20] for row in rows] == [
        "",
        "",
        "",
        "Above the FP64 peak:",
        "Above the memory's r",
    ]


def test_the_axes_hold_every_point():
    Path("k.csv").write_text("name,flops,bytes,seconds\nslow,1e3,1e9,1\nabove,1e15,1e2,1\n")
    picture = pictures_of(save("r.json", workstation()), "--kernels", "k.csv")[0]
    axes = picture.figure.axes[0]
    assert axes.get_xlim()[0] < 1e-6 < 1e13 < axes.get_xlim()[1]
    assert axes.get_ylim()[0] < 1e3 < 1e15 < axes.get_ylim()[1]
    assert max(line.get_xdata()[-1] for line in axes.lines) == axes.get_xlim()[1]
    assert_labels_are_clear([picture])


def test_a_profile_sums_launches_and_minds_the_units():
    counters = [("gpu__time_duration.sum", "msecond", "500"), ("dram__bytes.sum", "Gbyte", "1.5")]
    counters += [("sm__sass_thread_inst_executed_op_ffma_pred_on.sum", "inst", "750,000,000,000")]
    lines = [
        f'"{launch}","saxpy(int, float)","{name}","{unit}","{value}"'
        for launch in (0, 1)
        for name, unit, value in counters
    ]
    long = "\n".join(["==PROF== Connected", '"ID","Kernel Name","Metric Name","Metric Unit","Metric Value"', *lines])
    columns = list(zip(("ID", "", "0"), ("Kernel Name", "", "saxpy(int, float)"), *counters, strict=True))
    wide = "\n".join(",".join(f'"{cell}"' for cell in row) for row in columns)
    assert (
        rows_of(long)
        == rows_of(wide)
        == [["1. saxpy(int, float)", "3.00 TFLOP/s", "1000", "30%", "compute", "cuda:0, FP32."]]
    )


def test_real_profiles():
    if "HWLIMITS_SAMPLES" not in os.environ:
        pytest.skip("needs HWLIMITS_SAMPLES")
    folder, card = Path(os.environ["HWLIMITS_SAMPLES"], "logs/ncu"), ROOT / "results/h100-sxm.json"
    assert rows_of((folder / "nersc_roofline.csv").read_text(), card)[0][1:3] == ["85.2 GFLOP/s", "5.03"]
    assert "no count of floating-point operations" in refusal(
        "report", card, "--kernels", folder / "cublaslt_sm100_sections.csv", "-o", "r.html"
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "k.csv:1: there is no header"),
        ("name,flops,seconds\na,1,1", 'k.csv:1: there is no column "bytes"'),
        ("name;flops;bytes;seconds\na;1;1;1,500", 'k.csv:2: "1,500" could be 1500 or 1.500'),
        ("name,flops,bytes,seconds\na,1,1,1,5", "k.csv:2: the row has more cells"),
        ("name,flops,bytes,seconds\n\na,1,1,0", "k.csv:3: a needs a time above zero"),
        ("name,flops,bytes,seconds\na,1,many,1", 'k.csv:2: cannot read "many"'),
        ("name,flops,bytes,seconds,device\na,1,1,1,cuda:7", 'k.csv:2: box has no device "cuda:7"; it has cpu, cuda:0'),
        ("name,flops,bytes,seconds,precision\na,1,1,1,fp16", "k.csv:2: box has no FP16 peak"),
        ('name,flops,bytes,seconds\n"a,1,1,1', "k.csv:2: a quote is never closed"),
    ],
)
def test_a_bad_table_is_refused_with_its_line(text, message):
    Path("k.csv").write_text(text)
    assert message in refusal("report", save("r.json", workstation()), "--kernels", "k.csv", "-o", "r.html")
