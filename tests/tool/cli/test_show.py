"""One figure for a script, and many for a spreadsheet."""

import csv
import io

import pytest

from simulated import REAL, save, workstation
from support import call, refusal


@pytest.mark.parametrize(
    ("wanted", "text"),
    [
        ("ram.bandwidth.triad", "20000000000"),
        ("ram.latency@host", "1e-07"),
        ("ram.size", "17179869184"),
        ("cpu.features", "avx2,sse4_2"),
        ("gpu.driver", "535.104.05"),
        ("gpu.flops.fp32@cuda:1", "5000000000000"),
    ],
)
def test_get_prints_the_value_alone_in_base_units(wanted, text):
    file = save("r.json", workstation(cards=({}, {"gpu.flops.fp32": (5e12, "FLOP/s")})))
    assert call("show", file, "--get", wanted).stdout == text + "\n"


@pytest.mark.parametrize(
    ("wanted", "why"),
    [("ram.latncy", "did you mean"), ("gpu.memory@cuda:1", "has that at cuda:0"), ("l3.size", ": no step")],
)
def test_what_is_absent_gives_status_3_and_no_output(wanted, why):
    file = save("r.json", workstation() | {"unmeasured": [{"id": "l3.size", "on": "host", "reason": "no step"}]})
    done = call("show", file, "--get", wanted, status=3)
    assert done.stdout == ""
    assert why in done.stderr


def rows_of(*words):
    return list(csv.DictReader(io.StringIO(call("show", *words, "--csv").stdout)))


def test_csv_takes_several_results_and_gives_facts_or_curves():
    files = save("in/a.json", workstation("=box")), save("in/b.json", REAL)
    assert rows_of(*files) == rows_of(files[0]) + rows_of(files[1]) == rows_of("in")
    facts = {(row["name"], row["id"]): (row["value"], row["unit"]) for row in rows_of(*files, "--facts")}
    assert facts["'=box", "ram.size"] == ("17179869184", "B")
    assert facts["'=box", "cpu.features"] == ("avx2, sse4_2", "")
    points = [(curve["id"], point["x"], point["value"]) for curve in REAL["curves"] for point in curve["points"]]
    assert [(row["id"], float(row["x"]), float(row["value"])) for row in rows_of(*files, "--curves")] == points
    assert {row["name"] for row in rows_of(*files, "--anonymize")} == {"machine 1", "machine 2"}
    assert len({row["name"] for row in rows_of(files[0], save("c.json", workstation("=box")))}) == 2
    assert "only --csv takes several" in refusal("show", *files)
    assert "go with --csv" in refusal("show", files[0], "--facts")
