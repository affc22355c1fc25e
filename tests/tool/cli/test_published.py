"""What is to be published holds no name, and a profile holds no password."""

import json
import shutil
from pathlib import Path

import pytest

from profiles import profile_of
from simulated import save, workstation
from support import FIXTURE, call, refusal

LOGS = FIXTURE.with_name("logs")


def has_name(folder):
    files = [path for path in Path(folder).rglob("*") if path.is_file()]
    return any("zeus" in path.name or b"zeus" in path.read_bytes() for path in files)


@pytest.mark.slow
@pytest.mark.parametrize(("words", "folder"), [(["-o", "p.md"], "p-files"), (["--site", "site"], "site")])
def test_a_folder_that_keeps_a_named_file_is_refused(words, folder):
    call("report", save("a.json", workstation("zeus")), *words)
    assert "zeus" in refusal("report", "a.json", *words, "--anonymize")
    shutil.rmtree(folder)
    call("report", "a.json", save("b.json", workstation("zeus2")), *words, "--anonymize")
    Path(folder, "CNAME").write_text("example.org")
    call("report", "a.json", *words, "--anonymize")
    assert not has_name(folder)


@pytest.mark.slow
def test_named_figures_are_replaced_or_refused():
    call("report", save("a.json", workstation("zeus")), "--figures", "f")
    assert has_name("f")
    assert ".svg" in refusal("report", "a.json", "--figures", "f", "--figure-format", "png", "--anonymize")
    call("report", "a.json", "--figures", "f", "--anonymize")
    call("report", "a.json", "--figures", "f", "--figure-format", "png", "--anonymize")
    assert not has_name("f")


def imported_with_names():
    Path("g.json").write_text((LOGS / "gbench-aggregates-only.json").read_text().replace("BM_Sort", "BM//home/ann/x"))
    Path("f.json").write_text((LOGS / "fio-random-share-zero.json").read_text().replace("walk", "zeus17"))
    call("import", "g.json", "f.json", "-o", "r.json")
    return "r.json"


def test_what_users_named_in_other_tools_is_numbered():
    text = call("show", imported_with_names(), "--anonymize", "--json").stdout
    assert not [word for word in ("ann", "zeus", "hash") if word in text.lower()]
    ids = {metric["id"] for metric in json.loads(text)["metrics"]}
    assert {"google_benchmark.case1", "google_benchmark.case2", "fio.job1.read.iops"} <= ids


def test_a_support_file_keeps_the_imported_id_that_its_spec_names():
    Path("s.toml").write_text('[require]\n"fio.zeus17.read.bandwidth" = "1 MB/s"\n')
    call("check", "s.toml", imported_with_names(), "--support", "support.json")
    call("check", "support.json")
    assert "home_ann" not in Path("support.json").read_text()


def test_a_profile_keeps_arguments_only_on_request():
    profile = profile_of("true", "--password=hunter2", "x")
    assert (profile["command"], profile["arguments_left_out"]) == (["true"], 2)
    assert "hunter2" not in json.dumps(profile)
    assert profile_of("true", "--password=hunter2", options=["--keep-arguments"])["command"][1] == "--password=hunter2"


def test_show_reads_a_profile_and_anonymizes_it():
    profile = profile_of("true", "--password=hunter2", options=["--keep-arguments"])
    shown = call("show", "profile.json").stdout
    assert shown.startswith("true --password=hunter2: ")
    assert f"Bound: {profile['bound']}" in shown
    text = call("show", "/dev/stdin", "--anonymize", "--json", input=Path("profile.json").read_text()).stdout
    assert not [word for word in ("hunter2", profile["machine"]["name"]) if word in text]
    assert json.loads(text)["bound"] == profile["bound"]
    assert json.loads(text)["shares"] == pytest.approx(profile["shares"], rel=1e-3)
    assert "is a profile" in refusal("show", "profile.json", "--csv")
