"""What a release offered is still there, and what it wrote still opens. Each folder here is one release."""

import json
from pathlib import Path

import pytest
import tomllib

from interface import interface_of_this_build
from support import BUILD, Result, call, require

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/interface.txt"))
pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def test_no_command_flag_binary_script_metric_or_key_is_lost(release):
    require((BUILD / "bin/hwlimits-mpi-latency").exists(), "MPI")
    promised = set((release / "interface.txt").read_text().splitlines())
    assert sorted(promised - interface_of_this_build(release)) == []


def test_its_results_open_whole(release):
    for path in [release / "result.json", *release.glob("fleet/**/*.json")]:
        assert json.loads(call("show", "--json", path).stdout) == Result(path).data


def test_its_spec_is_read_line_for_line_and_met_by_its_result(release):
    (checked,) = json.loads(call("check", release / "spec.toml", release / "result.json", "--json").stdout)["results"]
    written = tomllib.loads((release / "spec.toml").read_text())["require"]
    assert {line["id"]: line["required"] for line in checked["lines"]} == written
    assert {line["verdict"] for line in checked["lines"]} == {"PASS"}


def test_its_fleet_folder_is_read_whole_and_gets_its_verdict(release):
    then = json.loads((release / "fleet-verdict.json").read_text())
    now = json.loads(call("fleet", release / "fleet", "--json", status=1).stdout)
    for key in ("verdict", "measured_nodes", "measured_links", "hostlist", "missing"):
        assert now[key] == then[key]
    assert [link["nodes"] for link in now["links"]] == [link["nodes"] for link in then["links"]] != []


def test_the_command_lines_that_it_gave_its_binaries_still_work(release):
    """Its job scripts and wrappers pass these; not all are in a help text."""
    flags = ["--dir=.", "--quick", "--max-memory", "1GiB", "--gpu-memory-peak=1e12B/s", "--budget=2s", "--sustain=1s"]
    flags += ["--pass=2", "--note=issue_rate.0=400", "--scratch=9", "--benchmark_filter=^(clock)/"]
    Path("r.json").write_text(call("--result", *flags, program=BUILD / "bin/hwlimits-cpu-clock").stdout)
    assert [metric["id"] for metric in json.loads(Path("r.json").read_text())["metrics"]].count("cpu.clock") >= 1
