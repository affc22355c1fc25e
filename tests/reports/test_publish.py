"""Reports of several machines, in every form, and in a real browser."""

import base64
import json
import re
import urllib.parse
from pathlib import Path
from xml.etree import ElementTree

import pytest

from pages import CARD, HOSTILE, assert_labels_are_clear, opened, pictures_of
from simulated import REAL, fleet, machine, save
from support import ROOT, Result, call, refusal


def machines(count):
    """Some have a GPU and some only a GPU."""
    both = REAL | {
        key: REAL[key] + [item for item in CARD[key] if item["on"] != "host"]
        for key in ("facts", "benchmarks", "metrics", "curves")
    }
    bases = [both, REAL, CARD]
    return [
        save(
            f"m{index}.json",
            machine(f"workstation-{index}", speed={"": 1.3**index}, base=bases[index % 3], curves=True),
        )
        for index in range(count)
    ]


@pytest.mark.slow
def test_three_machines_make_one_small_repeatable_page_with_their_data(browser):
    files = machines(3)
    Path("k.csv").write_text(f"name,flops,bytes,seconds\n{HOSTILE}{'x' * 90},1e9,1e9,1\n")
    for name in ("a.html", "b.html"):
        call(
            "report",
            *files,
            "-o",
            name,
            "--title",
            HOSTILE,
            "--label",
            HOSTILE,
            "--label",
            "_second",
            "--kernels",
            "k.csv",
        )
    assert Path("a.html").read_bytes() == Path("b.html").read_bytes()
    assert Path("a.html").stat().st_size < 3e6
    page = opened(browser, "a.html")
    assert page.inner_text("h1") == HOSTILE
    assert page.locator("script").count() == 0
    links = page.locator("a[download]").evaluate_all("links => links.map(link => link.href)")
    assert [json.loads(base64.b64decode(link.partition(",")[2]))["name"] for link in links] == [
        f"workstation-{index}" for index in range(3)
    ]


@pytest.mark.parametrize("count", [2, 12])
@pytest.mark.slow
def test_the_figures_stay_readable(count, browser):
    files = machines(count)
    assert_labels_are_clear(pictures_of(*files))
    call("report", *files, "-o", "r.html")
    opened(browser, "r.html")


@pytest.mark.slow
def test_the_other_pages_open_cleanly_too(browser):
    fleet("f", 30, speeds={"node003": {"ram.": 0.5}})
    for source in ("f", ROOT / "results/h100-sxm.json"):
        call("report", source, "-o", "r.html")
        opened(browser, "r.html")
    call("report", "f", "-o", "r.md", "--anonymize")
    assert "At fault: **node04**" in Path("r.md").read_text()


def test_markdown_keeps_names_as_text_and_its_files_beside_it():
    call("report", *machines(2), "-o", "my (re)port.md", "--label", HOSTILE)
    text = Path("my (re)port.md").read_text()
    assert "&lt;script&gt;alert(1)&lt;/script&gt; \\$x^\\$ \\| =1+1 \\!\\[a\\](//b)" in text
    assert "<" not in text
    targets = [Path(urllib.parse.unquote(link)) for link in re.findall(r"[^\\]\]\((.*?)\)", text)]
    assert sorted(targets) == sorted(Path("my (re)port-files").iterdir())
    assert all(ElementTree.parse(path) for path in targets if path.suffix == ".svg")
    for table in re.findall(r"(?:^\|.*\n)+", text, re.MULTILINE):
        assert len({len(re.findall(r"(?<!\\)\|", line)) for line in table.splitlines()}) == 1


@pytest.mark.parametrize(("extension", "magic"), [("png", b"\x89PNG"), ("pdf", b"%PDF")])
@pytest.mark.slow
def test_figures_come_as_files_with_the_same_bytes_each_time(extension, magic):
    files = [save(f"{name}.json", machine(name)) for name in "ab"]
    for folder in "12":
        call("report", *files, "--figures", folder, "--figure-format", extension)
    content = Path(f"1/fp64-rooflines.{extension}").read_bytes()
    assert content.startswith(magic)
    assert content == Path(f"2/fp64-rooflines.{extension}").read_bytes()


def test_anonymize_leaves_nothing_that_names_the_owner():
    secrets = [
        "zeus17",
        "Project Apollo",
        "alice",
        "secret dir",
        "hera3",
        "10.9.8.7",
        "SN12345",
        "aa:bb:cc",
        "fe80::",
        "corp.example",
    ]
    result = machine("Project Apollo")
    command = [
        "hwlimits",
        "run",
        "cpu",
        "--quick",
        "--name",
        "Project Apollo",
        "--dir=/home/alice/secret dir",
        "-o",
        "zeus17.json",
    ]
    result["tool"] = result["tool"] | {"command": [*command, "--launcher", "mpirun --host hera3:2"]}
    facts = {
        "mpi.hosts": "zeus[17-18]",
        "disk.serial": "SN12345",
        "later.fact": "alice",
        "mpi.transport": "TCP over 10.9.8.7",
    }
    result["facts"] += [{"id": key, "on": "host", "value": value} for key, value in facts.items()]
    reason = "alice cannot open /home/alice/secret dir/x on zeus17.corp.example "
    reason += "(fe80::1, aa:bb:cc:dd:ee:ff) or hera3: SN12345"
    result["unmeasured"] = [{"id": "x", "on": "node:zeus17>node:zeus18", "reason": reason}]
    result["findings"] = [
        {"id": "y", "on": "host", "severity": "info", "message": f"{reason}; 20 GB/s", "evidence": {"where": reason}}
    ]
    files = [save("zeus17.json", result), save("alice.json", result)]
    call("report", *files, "--anonymize", "-o", "out.html")
    call("report", *files, "--anonymize", "-o", "out.md", "--site", "out")
    Path("out.json").write_text(call("show", files[0], "--anonymize", "--json").stdout)
    text = call("compare", *files, "--anonymize").stdout
    for path in filter(Path.is_file, [*Path().glob("out*"), *Path().glob("out*/**/*")]):
        text += f"{path} {path.read_text()}"
    text += " ".join(
        base64.b64decode(data).decode() for data in re.findall(r"base64,([^\"]+)", text) if not data.startswith("\n")
    )
    assert [secret for secret in secrets if secret in text] == []
    clean = Result("out.json")
    assert clean.data["tool"]["command"] == ["hwlimits", "run", "cpu", "--quick"]
    assert clean.data["findings"][0]["message"].endswith("; 20 GB/s")
    assert clean.values("metrics") == pytest.approx(
        {metric["id"]: metric["value"] for metric in result["metrics"] if metric["on"] == "host"}, rel=1e-6
    )


def test_mistakes_are_refused_before_anything_is_written():
    files = machines(13)
    assert "one page holds 12 machines" in refusal("report", *files, "-o", "r.html")
    assert "say where the report goes" in refusal("report", files[0])
    assert "2 labels for 1 result" in refusal("report", files[0], "-o", "r.html", "--label", "a", "--label", "b")
