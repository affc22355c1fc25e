"""`report --history`, on runs and on a cluster's folders whose changes are known."""

import json
import random
from pathlib import Path

import pytest

from fleets import slowed, tree, write_links, write_nodes
from pages import assert_labels_are_clear, pictures_of
from simulated import machine, save
from support import call, refusal


def runs(speeds, name="box", facts=lambda _: {}, seed=1):
    """One a day, from the 1st of March, in files whose names are out of order."""
    rng = random.Random(seed)
    return [
        save(
            f"{name}/{rng.random()}.json",
            machine(name, rng, speed, facts(day), noise=0.01) | {"started": f"2026-03-{day + 1:02}T02:00:00Z"},
        )
        for day, speed in enumerate(speeds)
    ]


def changes_in(*words):
    """The changes that are marked, by the chart's title, as each one's day of the month and its words."""
    return {
        picture.title: [(round((time - 1772330400) / 86400) + 1, words) for time, words, _ in marks]
        for picture in pictures_of(*words, "--history")
        if (marks := picture.drawing["changes"])
    }


@pytest.mark.parametrize("seed", range(3))
def test_noise_and_one_odd_run_are_no_change(seed):
    runs([{}] * 6 + [{"ram.bandwidth.triad": 0.5}] + [{}] * 6, seed=seed)
    assert changes_in("box") == {}


def test_a_loss_and_its_repair_are_marked_on_their_days_with_what_else_changed():
    slow = {"ram.bandwidth.triad": 0.6}
    files = runs([{}] * 4 + [slow] * 3 + [{}] * 3, facts=lambda day: {"os.kernel": "6.8.0" if day >= 4 else "6.1.0"})
    ((loss, repair),) = changes_in(*sorted(files)).values()
    assert (loss[0], loss[1].split(", ")[1], repair[0], repair[1].split(", ")[1]) == (5, "worse", 8, "better")
    assert_labels_are_clear(pictures_of("box", "--history"))
    call("report", "box", "--history", "-o", "r.md")
    assert Path("r.md").read_text().count("os.kernel went from 6.1.0 to 6.8.0") == 1


def test_a_change_in_the_last_run_is_said_to_be_unconfirmed_and_names_can_be_hidden():
    runs([{}] * 4 + [{"ram.latency": 0.5}], name="rowan7")
    call("report", "rowan7", "--history", "--anonymize", "-o", "r.md")
    page = Path("r.md").read_text()
    assert ("no later run confirms it yet" in page, "rowan7" in page) == (True, False)


def test_a_clusters_folders_show_what_all_nodes_lost_and_not_what_one_did():
    for day in range(4):
        speed = slowed(range(12), "disk.iops", 0.6) if day >= 2 else slowed([0], "cpu.flops", 0.3 if day else 1)
        write_nodes(f"f{day}", 12, speed, seed=day, started=f"2026-03-0{day + 1}T02:00:00Z")
        write_links(f"f{day}", 12, tree(12, adapters=dict.fromkeys(range(12), 0.5 if day == 3 else 1)), seed=day)
    changes = changes_in("f3", "f1", "f0", "f2")
    assert sorted(changes.values()) == [[(3, "-40%, worse")], [(4, "-50%, worse")]]


def test_what_makes_no_history_is_refused():
    first, second = runs([{}, {}])
    assert "needs two runs" in refusal("report", first, first, "--history", "-o", "r.html")
    save(second, json.loads(Path(second).read_text()) | {"started": ""})
    assert "has no date" in refusal("report", first, second, "--history", "-o", "r.html")
