"""A metric is described once, and everything else reads that description."""

import json
import re
import shutil
from pathlib import Path

import pytest

from simulated import REAL, machine, save, workstation
from support import BUILD, HWLIMITS, ROOT, Result, call, measure, refusal

TIMER = "cpu.timer.latency"
REMEDY = "The kernel uses a slow clock source."


@pytest.fixture
def with_timer(tmp_path):
    """A copy of hwlimits whose only benchmark is the example in docs/add-a-benchmark.md."""
    (tmp_path / "bin").mkdir()
    for part in ("lib", "share"):
        (tmp_path / part).symlink_to(BUILD / part)
    (tmp_path / "bin/hwlimits-cpu-timer").symlink_to(BUILD / "tests/hwlimits-cpu-timer")
    return shutil.copy(HWLIMITS, tmp_path / "bin")


def scaled(result, name, factor):
    """Calm, on a bare machine and with no interval, so that only the factor decides."""
    (metric,) = result["metrics"]
    value = metric["value"] * factor
    figure = {"value": value, "low": value, "high": value, "samples": [], "conditions": {}}
    return result | {"name": name, "facts": [], "findings": [], "metrics": [metric | figure]}


@pytest.mark.parametrize("described_by", ["the benchmark", "the result"])
def test_the_manuals_example_is_first_class_from_its_one_file(with_timer, described_by):
    result = measure(program=with_timer).data
    # One hwlimits has the benchmark and gets an older kind of result; the other has only the result.
    program = with_timer if described_by == "the benchmark" else HWLIMITS
    if described_by == "the benchmark":
        del result["descriptions"]

    def run(*words, status=0):
        return call(*words, program=program, status=status).stdout

    # Another figure comes first, so that the timer cannot get in merely for lack of a headline.
    other = {
        "id": "a.b",
        "label": "Minor",
        "on": "host",
        "value": 1,
        "unit": "s",
        "better": "lower",
        "statistic": "exact",
    }
    good = scaled(result, "good", 1)
    save("good.json", good | {"metrics": [other, *good["metrics"]]})
    run("spec", "good.json", "-o", "s.toml")
    assert re.findall(r'^"(.*?)" =', Path("s.toml").read_text(), re.MULTILINE) == [TIMER]
    checked = json.loads(run("check", "s.toml", save("slow.json", scaled(result, "slow", 3)), "--json", status=1))
    assert checked["results"][0]["lines"][0]["advice"].startswith(REMEDY)

    run("report", "good.json", "-o", "r.html")
    headlines, _, rest = Path("r.html").read_text().partition("</table>")
    assert re.findall(r"<tr><td>(.*?)</td>", headlines) == ["Clock read"]
    assert f"{TIMER} from cpu-timer" in rest

    # Its least difference is twice the usual one, which in a small fleet makes 20%.
    for index, factor in enumerate([1, 1, 1, 1, 1, 1, 1.15, 1.25]):
        save(f"fleet/n{index}.json", scaled(result, f"n{index}", factor))
    verdict = json.loads(run("fleet", "fleet", "--json", status=3))
    assert (verdict["suspect_hostlist"], verdict["suspects"][0]["slow"][0]["id"]) == ("n7", TIMER)
    for factor, change in ((1.08, "same"), (1.15, "worse")):
        runs = [
            save(f"{side}/{index}.json", scaled(result, side, own))
            for side, own in (("a", 1), ("b", factor))
            for index in range(3)
        ]
        assert json.loads(run("compare", *runs, "--pool", "--json"))["metrics"][0]["values"][1]["verdict"] == change


def installed():
    benchmarks = json.loads(call("list", "--json").stdout)["benchmarks"]
    return {metric["id"]: metric for benchmark in benchmarks for metric in benchmark["metrics"]}


def test_each_metric_has_a_remedy_whose_causes_are_findings_that_are_tested():
    rules = "".join(path.read_text() for path in ROOT.glob("tool/judge/rules/*.cpp"))
    findings = set(re.findall(r'(?:(?:note|warn)\(\s*(?:[\w.()>-]+,\s*)?|stored_as\(|finding = )"([\w.]+)"', rules))
    cases = (ROOT / "tests/tool/judge/each_finding_test.cpp").read_text()
    assert findings == set(re.findall(r'\{"([\w.]+)",\s+"[^"]*",\s+\[\]\(Made', cases, re.MULTILINE))
    assert len(findings) >= 37
    for metric in installed().values():
        assert metric["remedy"].endswith(".")
        assert set(metric.get("remedy_causes", [])) <= findings


@pytest.mark.parametrize(
    "path", [*ROOT.glob("results/*.json"), *ROOT.glob("tests/release/*/result.json")], ids=lambda path: path.name
)
def test_a_condition_that_changes_one_metrics_meaning_is_declared_by_all_that_have_it(path):
    specs = installed()
    meanings = {key for spec in specs.values() for key in spec.get("meaning", [])}
    assert {"page_size", "instruction"} <= meanings
    for metric in Result(path).data["metrics"]:
        if metric["id"] in specs:
            assert set(metric["conditions"]) & meanings <= set(specs[metric["id"]].get("meaning", [])), metric["id"]


def test_a_lower_bound_is_not_compared_with_a_whole_figure_and_drains_no_node():
    bound = workstation("b", ram__parallelism=(10, "1", {"conditions": {"lower_bound": True}}))
    files = [save("a.json", workstation("a", ram__parallelism=(20, "1"))), save("b.json", bound)]
    answer = json.loads(call("compare", *files, "--json", "--fail-on-regression").stdout)
    assert answer["warnings"] == ["ram.parallelism: Measured otherwise on b than on a: lower bound yes against no."]

    save("f/b.json", bound)
    for name in "cdefg":
        save(f"f/{name}.json", workstation(name, ram__parallelism=(20, "1")))
    assert "b: slow, but its ram.parallelism is only a lower bound" in call("fleet", "f", status=3).stdout
    for name in "cdefg":
        save(f"f/{name}.json", workstation(name, ram__parallelism=(20, "1", {"conditions": {"lower_bound": True}})))
    assert call("fleet", "f", "--hostlist", status=1).stdout == "b\n"


def test_a_build_without_mpi_still_knows_its_metrics(with_timer):
    Path("s.toml").write_text('[require]\nmpi.latency = "<= 1 ns"\n')
    assert "MPI latency" in call("check", "s.toml", "--markdown", program=with_timer).stdout


def test_a_damaged_description_gets_its_place_and_one_from_a_later_version_is_read():
    described = {"id": "a.b", "unit": "s", "better": "lower", "label": "A"}
    save("r.json", machine("a") | {"descriptions": [described, described | {"meaning": 3}]})
    assert "in descriptions[1], meaning has the wrong type" in refusal("show", "r.json")
    save("r.json", REAL | {"descriptions": [described | {"headline": "on_posters", "colour": "red"}]})
    assert json.loads(call("show", "r.json", "--json").stdout)["descriptions"] == [described | {"experiment": ""}]
