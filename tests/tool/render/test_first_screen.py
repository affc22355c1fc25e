"""What a user sees first, and what a run says before it starts."""

import json
import os
from pathlib import Path

import pytest

from simulated import figure, save, workstation
from support import ROOT, call, on_a_terminal

RESULTS = sorted((ROOT / "results").glob("*.json"))


@pytest.mark.parametrize("result", RESULTS, ids=lambda path: path.stem)
def test_the_tables_begin_by_line_12_and_the_findings_follow_them(result):
    lines = call("show", result).stdout.splitlines()
    assert lines[0].startswith(("Healthy", "No fault in 1 GPU", "No verdict"))
    assert json.loads(result.read_text())["name"] in lines[1]
    assert "doubtful" in lines[2]
    first_figure = next(index for index, line in enumerate(lines) if "/s ±" in line)
    assert first_figure < 12
    assert lines.index("Findings") > first_figure
    assert max(map(len, lines)) <= 100


def test_a_wide_terminal_gets_no_longer_lines():
    shown = on_a_terminal("show", save("r.json", workstation(cards=())), columns=250, env={"NO_COLOR": "1"})
    assert max(map(len, shown.splitlines())) <= 100


def line_of(label, **more):
    result = workstation(cards=()) | {"metrics": [figure("cpu.clock", 3e9, "Hz", **more)]}
    return next(line for line in call("show", save("r.json", result)).stdout.splitlines() if label in line)


def test_typical_is_shown_only_where_it_differs():
    assert "typical 1.50" in line_of("3.00 GHz", statistic="ceiling", typical=1.5e9)
    assert "typical" not in line_of("3.00 GHz", statistic="ceiling", typical=2.9e9)


@pytest.mark.parametrize("doubt", [{"conditions": {"disturbed": True}}, {"limit": 2e9}, {"spread": 0.4}], ids=str)
def test_a_doubtful_figure_is_marked_and_counted(doubt):
    assert "?" not in line_of("3.00 GHz")
    assert line_of("3.00 GHz", **doubt).endswith(" ?")
    assert "1 of 1 figure is doubtful" in line_of("doubtful", **doubt)


def test_a_login_node_is_warned_of_with_the_srun_line():
    Path("bin").mkdir()
    Path("bin/srun").write_text("#!/bin/sh\nexit 1\n")
    Path("bin/srun").chmod(0o755)
    env = {"PATH": f"{Path('bin').resolve()}:{os.environ['PATH']}", "SLURM_CONF": Path("slurm.conf").resolve()}
    words = ("run", "cpu-clock", "--quick", "--name", "a b")
    before_measuring = call(*words, env=env).stderr.split("Measuring,")[0]
    assert "of a shared machine" in before_measuring
    assert "srun --nodes=1 --ntasks=1 --exclusive --mem=0 " in before_measuring
    assert " run cpu-clock --quick --name 'a b'\n" in before_measuring
    assert "srun" not in call(*words, env=env | {"SLURM_JOB_ID": 7}).stderr
