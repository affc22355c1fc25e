"""The verdicts on real machines' records, as their own scorers count them. docs/figures.md gives the scores."""

import os
import re
import sys
from pathlib import Path

import pytest

from support import HWLIMITS, call

pytestmark = pytest.mark.slow


def score(scorer, *sets):
    """Gives each question's count and its number of cases."""
    if "HWLIMITS_SAMPLES" not in os.environ:
        pytest.skip("needs HWLIMITS_SAMPLES")
    script = Path(os.environ["HWLIMITS_SAMPLES"], scorer, "score.py")
    text = call("-B", script, HWLIMITS, *sets, program=sys.executable).stdout
    return {
        title: (int(count), int(cases)) for title, count, cases in re.findall(r"(\w[\w -]+):? (\d+) of (\d+)", text)
    }


def share(count_and_cases):
    return count_and_cases[0] / count_and_cases[1]


@pytest.mark.parametrize("machines", ["gpu-clouds", "servers"])
def test_no_sound_machine_fails_and_planted_faults_are_seen(machines):
    scores = score("real", machines)
    assert (share(scores["false alarms"]), share(scores["not judged"])) == (0, 0)
    assert share(scores["planted faults seen"]) >= 0.95
    assert machines != "servers" or share(scores["layouts wrong"]) == 0


def test_cache_sizes_are_right_or_absent():
    scores = score("real", "curves")
    assert share(scores["levels wrong"]) <= 0.02
    assert share(scores["narrow-gap levels right"]) >= 0.9


def test_no_sound_node_is_blamed_and_every_slow_one_is_seen():
    scores = score("real", "fleets")
    assert [share(scores[title]) for title in ("false alarms", "planted faults seen", "real faults seen")] == [0, 1, 1]


def test_memory_tables():
    scores = score("firmware")
    assert share(scores["false FAIL"]) == 0
    assert share(scores["slow RAM missed"]) <= 0.05
    assert share(scores["wrong channel count"]) <= 0.02
    assert share(scores["false word of empty channels"]) <= 0.02
    assert share(scores["empty channel unmentioned"]) <= 0.1
