"""The package `hwlimits`, as a notebook uses it."""

import json
import sys
from pathlib import Path

import nbformat
import pytest
from matplotlib.figure import Figure
from nbclient import NotebookClient

import hwlimits
from pages import CARD, gpu_node
from simulated import save
from support import BUILD, ROOT, Result, call

ZEN5 = ROOT / "results/epyc-zen5-vm.json"


@pytest.fixture(autouse=True)
def _with_the_program(monkeypatch):
    monkeypatch.setenv("PATH", str(BUILD / "bin"), prepend=":")


def test_a_value_is_what_show_gets():
    node = save("node.json", gpu_node(2))
    for file, name, on in [
        (ZEN5, "ram.latency", None),
        (ZEN5, "cpu.cores", "host"),
        (node, "gpu.h2d.pinned", None),
        (node, "gpu.h2d.pinned", "cuda:1"),
    ]:
        printed = call("show", file, "--get", f"{name}@{on}" if on else name).stdout
        assert hwlimits.load(file).value(name, on) == pytest.approx(float(printed), rel=1e-6)
    assert "avx2" in hwlimits.load(ZEN5).value("cpu.features")


def test_what_is_absent_or_unreadable_is_an_error_that_says_why():
    with pytest.raises(hwlimits.NotMeasuredError, match=r"did you mean 'ram\.latency'"):
        hwlimits.load(ZEN5).value("ram.latncy")
    with pytest.raises(KeyError, match="it has that on cuda:0"):
        hwlimits.Result(CARD).value("gpu.flops.fp32", on="cuda:3")
    Path("-r.json").write_text(json.dumps(CARD | {"format_version": 99}))
    with pytest.raises(hwlimits.Error, match="upgrade hwlimits"):
        hwlimits.load("-r.json")
    with pytest.raises(hwlimits.Error, match="unknown topic") as refused:
        hwlimits.run("--memory")
    assert refused.value.status == 2


def test_a_table_and_a_curve_have_the_files_figures():
    stored = Result(ZEN5)
    figures = hwlimits.table([hwlimits.load(ZEN5), hwlimits.Result(CARD)]).set_index(["name", "id", "on"])
    assert len(figures) == len(stored.data["metrics"]) + len(CARD["metrics"])
    triad = stored.at("metrics")["ram.bandwidth.triad"]
    row = figures.loc["epyc-zen5-vm", "ram.bandwidth.triad", "host"]
    assert [row[key] for key in ("value", "low", "typical", "unit")] == [
        triad[key] for key in ("value", "low", "typical", "unit")
    ]
    curve = hwlimits.load(ZEN5).curve("memory.latency")
    assert list(curve["x"]) == [point["x"] for point in stored.at("curves")["memory.latency"]["points"]]
    assert curve.attrs == {"x_unit": "B", "unit": "s"}


@pytest.mark.parametrize(
    ("file", "peak"), [(ZEN5, "cpu.flops.fp64"), (ROOT / "results/h100-sxm.json", "gpu.flops.fp32")]
)
def test_the_roofline_goes_on_the_callers_axes(file, peak):
    box = hwlimits.load(file)
    other, ax = Figure().subplots(1, 2)
    assert box.plot_roofline(ax) is ax
    assert [box.value(peak)] * 2 in [list(line.get_ydata()) for line in ax.lines]
    assert not other.lines
    with pytest.raises(hwlimits.Error, match="no roofline on cuda:7"):
        box.plot_roofline(ax, on="cuda:7")


def test_it_needs_no_pandas_and_leaves_the_callers_style_alone():
    script = f"""
import sys, matplotlib
sys.modules["pandas"] = None
matplotlib.rcParams["font.size"] = 17
before = dict(dict.items(matplotlib.rcParams))
import hwlimits, matplotlib.figure
hwlimits.load({str(ZEN5)!r}).plot_roofline(matplotlib.figure.Figure().add_subplot())
assert dict(dict.items(matplotlib.rcParams)) == before
"""
    call("-B", "-c", script, program=sys.executable, env={"PYTHONPATH": BUILD / "share/hwlimits", "PATH": ""})


def test_a_run_leaves_a_file_only_on_request():
    assert hwlimits.run("cpu-clock", quick=True, name="-box").name == "-box"
    assert list(Path().iterdir()) == []
    assert hwlimits.run("cpu-clock", quick=True, output="r.json").data == hwlimits.load("r.json").data


@pytest.mark.slow
def test_the_example_notebook_runs(monkeypatch, tmp_path):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "reports"))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    notebook = nbformat.read(ROOT / "examples/figures.ipynb", 4)
    NotebookClient(notebook, startup_timeout=300).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert "GB/s" in outputs[0].text
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 2
