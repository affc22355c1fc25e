"""What `report` and `offload` make of a profile."""

import json
import platform
from pathlib import Path

import pytest

from pages import assert_labels_are_clear, pictures_of
from profiles import KNOWN_BOUND, counters, limits_file, profile_of
from support import ROOT, call, refusal

H100 = ROOT / "results/h100-sxm.json"


@pytest.fixture
def counted():
    if platform.machine() != "x86_64":
        pytest.skip("replays x86 events")
    env = counters("skx", "0:0=3e9 0:1=4e9 4:40c7=5e9 4:412e=2e7")
    return profile_of(KNOWN_BOUND, "multiply-add", 0.3, "<b>secret</b>", options=["--threads", "1,2"], env=env)


def test_the_page_has_the_speedup_the_timeline_and_the_point_on_the_roofline(counted):
    pictures = pictures_of("profile.json")
    assert [picture.title for picture in pictures] == ["Speed-up", "Shares over time", "Roofline", "Memory over time"]
    assert_labels_are_clear(pictures)
    assert pictures[2].drawing["run"][0] == pytest.approx(8 * 5e9 / (64 * 2e7), rel=0.02)
    call("report", "profile.json", "--anonymize", "-o", "page.md")
    page = Path("page.md").read_text()
    assert f"Limit on scaling: {counted['scaling']['cause']}" in page
    assert not any("secret" in path.read_text() for path in [Path("page.md"), *Path("page-files").iterdir()])


@pytest.mark.slow
@pytest.mark.parametrize("page", ["page.html", "page.md"])
def test_the_command_stays_text(page):
    profile_of("true", "<b>bold</b>", options=["--keep-arguments"])
    call("report", "profile.json", "-o", page)
    text = Path(page).read_text()
    assert "&lt;b&gt;bold" in text
    assert "<b>" not in text
    assert "too short to judge" in text


def test_offload_takes_the_counts_and_typed_ones_go_first(counted):
    def job(*words):
        return json.loads(call("offload", H100, "--profile", "profile.json", "--json", *words).stdout)["job"]

    counts = job()
    assert counts["flops"] == pytest.approx(counted["counts"]["flops.fp64.512"])
    assert (counts["precision"], counts["bytes_in"]) == ("fp64", counted["runs"][-1]["peak_resident_bytes"])
    assert job("--bytes-in", "5MB", "--precision", "fp32") == counts | {"bytes_in": 5e6, "precision": "fp32"}


def test_a_profile_in_the_wrong_place_is_refused():
    profile_of("sleep", 0.1, env=counters("", "refuse=2"))
    assert "add --flops" in refusal("offload", H100, "--profile", "profile.json")
    assert "the most memory" in call("offload", H100, "--profile", "profile.json", "--flops", "1e9").stdout
    assert "give it to --profile" in refusal("offload", "profile.json", "--flops", "1e9")
    assert "not a profile" in refusal("offload", H100, "--profile", H100)
    assert "drawn alone" in refusal("report", "profile.json", limits_file(), "-o", "page.html")


def test_a_damaged_profile_is_refused_by_its_place_and_a_resaved_one_is_read():
    profile = profile_of("sleep", 0.1)
    run = profile["runs"][0]
    damages = {
        "upgrade hwlimits": {"format_version": 2},
        "runs must be a list": {"runs": []},
        "runs[0].timeline must be": {"runs": [run | {"timeline": []}]},
        "runs[0].cpus must be": {"runs": [run | {"cpus": 0}]},
        "timeline[0].seconds must be": {"runs": [run | {"timeline": [run["timeline"][0] | {"seconds": 0}]}]},
        "timeline[0].cards must be": {"runs": [run | {"timeline": [run["timeline"][0] | {"cards": [{}] * 99}]}]},
        "rising thread_count": {"runs": [run, run]},
    }
    for message, change in damages.items():
        Path("bad.json").write_text(json.dumps(profile | change))
        assert message in refusal("report", "bad.json", "-o", "page.html")
    Path("bad.json").write_text(Path("profile.json").read_text()[:-50])
    assert "cut off" in refusal("report", "bad.json", "-o", "page.html")
    Path("saved.json").write_text(json.dumps(profile, indent=2, sort_keys=True), encoding="utf-16", newline="\r\n")
    assert pictures_of("saved.json") == pictures_of("profile.json")


@pytest.mark.alone
def test_a_support_file_holds_the_vendors_program_without_its_folder_and_arguments():
    Path("acme.toml").write_text("[require]\ncpu.cores = 1\n")
    check = ["check", "acme.toml", "--support", "sent.json", "--profile"]
    call(*check, KNOWN_BOUND, "--argument=multiply-add", "--argument=0.4", "--argument=--password=secret")
    text = Path("sent.json").read_text()
    assert json.loads(text)["check"]["profile"]["command"] == ["known-bound"]
    assert "secret" not in text
    assert str(KNOWN_BOUND.parent) not in text
    assert "Bound: " in call("show", "sent.json").stdout
    assert "known-bound" not in call("show", "sent.json", "--anonymize", "--json").stdout
    assert '"cpu.clock"' in call("spec", "--profile", "sent.json", "--slowdown", 2).stdout
    assert "has no profile: cannot run" in call(*check, "nosuch").stderr
    assert json.loads(call("check", "sent.json", "--json").stdout)["verdict"] == "PASS"
