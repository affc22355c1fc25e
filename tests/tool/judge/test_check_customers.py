"""What the checker writes for a customer and for support, and how the vendor reads that back."""

import json
import re
from pathlib import Path

import pytest

from fleets import slowed, tree, write_links, write_nodes
from pages import HOSTILE
from simulated import save, workstation
from support import Result, call, on_a_terminal, refusal

SPEC = """# Met by secret-lab-box.
name = "Acme \\"Vision\\" 4"
gpus = "every"
pages = "base"
[require]
cpu.cores = 4
cpu.features = "avx2, sse4_2"
cpu.model = ["Core i7", "Ryzen"]
ram.size = "16 GiB"
ram.bandwidth.triad = "15 GB/s"
cpu.flops.fp32 = "100 GFLOP/s"
gpu.driver = ">= 535.104"
[recommend]
machine.virtual = false
gpu.memory = "12 GiB"
"""


@pytest.fixture(autouse=True)
def _spec():
    Path("acme.toml").write_text(SPEC)


def send(file, result, *words, spec="acme.toml"):
    Path(file).parent.mkdir(parents=True, exist_ok=True)
    return call("check", spec, save("r.json", result), "--support", file, "--json", *words, status=None)


def finding(name):
    return {"id": name, "on": "host", "severity": "warning", "message": "Technical words."}


def page_for(result, status):
    call("check", "acme.toml", save("r.json", result), "--html", "v.html", status=status, env={"PATH": ""})
    return re.sub(r"<style>.*</style>|<[^>]*>", " ", Path("v.html").read_text(), flags=re.S)


def test_the_page_says_what_to_buy_in_a_customers_words():
    text = page_for(workstation(cpu__cores=2, ram__size=8 << 30, cards=({"gpu.driver": "470.1"},)), 1)
    assert "This computer does not meet the requirements of Acme &quot;Vision&quot; 4" in text
    assert "It passed 4 of 7 requirements" in text
    for advice in ("a processor with more cores", "Add memory", "Install the newest driver", "16 GiB or more"):
        assert advice in text
    assert not re.search(r"cpu\.|ram\.|taskset|--\w|FAIL", text)


def test_the_screen_can_have_those_words_too():
    text = call("check", "acme.toml", save("r.json", workstation(cpu__cores=2)), "--plain", status=1).stdout
    assert re.search(r"Processor +Physical cores +4 or more +2 +Not met", text)
    assert re.search(r"What to buy or change\n.*more cores.\n\nFAIL: This computer does not meet", text)


def test_in_a_narrow_window_each_line_keeps_only_its_plain_words():
    text = on_a_terminal("check", "acme.toml", save("r.json", workstation()), "--plain", columns=80)
    assert re.search(r"^Processor +4 or more +\d+ +Passed", text, re.MULTILINE)
    # The exact name only tells apart the lines of one topic.
    assert re.search(r"^    Physical cores", text, re.MULTILINE)
    assert "Memory speed" in text
    assert "RAM triad" not in text


def test_the_page_of_a_good_machine_sells_nothing():
    text = page_for(workstation(machine__virtual=False, cards=({"gpu.memory": 12 << 30},)), 0)
    assert "This computer meets" in text
    assert "buy" not in text


def test_what_costs_nothing_comes_first():
    slow = workstation(cpu__flops__fp32=(50e9, "FLOP/s"), ram__bandwidth__triad=(9e9, "B/s"))
    text = page_for(slow | {"findings": [finding("machine.on_battery"), finding("ram.one_module")]}, 1)
    assert re.search(r"First plug in the power cable.*only one memory module", text)
    assert re.search(r"First plug in the power cable.*faster processor", text)


def test_an_open_line_is_no_reason_to_buy():
    text = page_for(workstation(ram__bandwidth__triad=(15e9, "B/s")), 3)
    assert "could not tell whether" in text
    assert "too close to call" in text
    assert "What to buy" not in text


def test_the_page_keeps_text_as_text():
    Path("acme.toml").write_text(f"name = '{HOSTILE} {{title}}'\n[require]\ncpu.model = 'a<i>b'\n")
    page_for(workstation(cpu__model=HOSTILE), 1)
    page = Path("v.html").read_text()
    assert "<script>" not in page
    assert "<i>" not in page
    assert "{title}" in page


def test_a_support_file_gives_the_same_verdict_without_its_spec():
    seen = send("s.json", workstation(cpu__cores=2))
    again = call("check", "s.json", "--json", status=1)
    assert json.loads(again.stdout.replace('"customer"', '"box"')) == json.loads(seen.stdout)
    assert again.stderr == ""
    record = Result("s.json").data["check"]
    assert record["verdict"] == "FAIL"
    assert record["lines"][0]["measured"] == "2"
    assert 'pages = "base"' in record["spec"]

    Path("lax.toml").write_text("[require]\ncpu.cores = 2\n")
    call("check", "lax.toml", "s.json")
    assert "customer" in call("show", "s.json").stdout


def test_a_support_file_names_nobody():
    home = r"C:\Users\José García\Downloads\acme"
    result = workstation("DESKTOP-K7Q2", cards=({"gpu.pci_address": "0000:2b:00.0"},), os__power_plan="balanced")
    result["tool"] = {
        "version": "1",
        "commit": "a",
        "command": ["hwlimits", "check", rf"{home}\spec.toml", "--html", "García.html"],
    }
    reason = r"cannot write C:\Users\José García\AppData\x.tmp on DESKTOP-K7Q2"
    result["unmeasured"] = [{"id": "cpu.flops.fp32", "on": "host", "benchmark": "cpu-flops", "reason": reason}]
    result["metrics"] = [metric for metric in result["metrics"] if metric["id"] != "cpu.flops.fp32"]
    send("s.json", result)
    text = Path("s.json").read_text()
    assert not re.search("DESKTOP|Jos|Garc|Users|2b:00|secret-lab", text)
    assert "cannot write [removed]" in Result("s.json").data["check"]["lines"][5]["advice"]
    assert Result("s.json").values("facts")["os.power_plan"] == "balanced"


def test_a_support_file_keeps_its_choice_of_card():
    send("s.json", workstation(cards=({"gpu.driver": "470.1"}, {})), "--device", "cuda:1")
    call("check", "s.json")


def test_a_changed_verdict_is_pointed_out():
    send("s.json", workstation())
    Path("s.json").write_text(
        Path("s.json").read_text().replace('"verdict": "PASS", "devices"', '"verdict": "FAIL", "devices"')
    )
    assert "The verdict in the file is FAIL" in call("check", "s.json").stderr


def test_a_report_shows_the_verdict():
    send("s.json", workstation(cpu__cores=2))
    for page in ("p.html", "p.md"):
        call("report", "s.json", "-o", page)
        assert re.search(r"Vision.{1,6} 4( on customer)?: FAIL", Path(page).read_text())
        assert "use a larger machine" in Path(page).read_text()


def fill_inbox():
    changes = [
        {},
        {"cpu__cores": 16},
        {"cpu__cores": 2},
        {"cpu__cores": 2, "ram__size": 8 << 30},
        {"cpu__flops__fp32": None},
    ]
    for ticket, change in enumerate(changes):
        send(f"inbox/{ticket}/for-support.json", workstation(**change))


def test_a_folder_gives_the_share_that_meets_each_line():
    fill_inbox()
    shares = json.loads(call("check", "inbox", "--json", status=1).stdout)["shares"]
    assert (shares["machines"], shares["pass"], shares["fail"], shares["undecided"]) == (5, 2, 2, 1)
    assert [line["share"] for line in shares["lines"]] == [0.6, 1, 1, 0.8, 1, 0.8, 1, 0, 0]
    text = call("check", "acme.toml", "inbox", status=1).stdout
    assert re.search(r"cpu.cores +>= 4 +60% +3 +2 +0 +1\n", text)
    assert re.search(r"ram.size +>= 16 GiB +80% +4 +1 +0 +0\n", text)
    assert "2 of 5 machines (40%) met" in text
    assert "| cpu.cores | &gt;= 4 | 60% |" in call("check", "inbox", "--markdown", status=1).stdout


def test_a_copy_is_left_out_and_a_broken_file_counts_without_a_verdict():
    fill_inbox()
    sent = Path("inbox/0/for-support.json").read_text()
    Path("inbox/twice (1).JSON").write_text(sent, encoding="utf-16", newline="\r\n")
    Path("inbox/cut.json").write_text(sent[:500])
    Path("inbox/verdict.html").write_text("<html>")
    done = call("check", "inbox", status=1)
    assert "2 of 6 machines" in done.stdout
    assert re.fullmatch(
        r"Left out: inbox/twice \(1\).JSON is a copy of .*\nNo verdict: inbox/cut.json: .*\n", done.stderr
    )


def test_what_cannot_be_judged_is_refused():
    Path("empty").mkdir()
    assert "holds no support file" in refusal("check", "acme.toml", "empty")
    assert "name the spec first" in refusal("check", save("plain/r.json", workstation()).partition("/")[0])
    fill_inbox()
    assert "--html is for one machine" in refusal("check", "inbox", "--html", "v.html")
    assert "name the same file" in refusal("check", "acme.toml", "--html", "a", "--support", "./a")
    assert "the input itself" in refusal("check", "acme.toml", "--support", "acme.toml")
    Path("old.toml").write_text("[require]\ncpu.cores = 1\n")
    send("inbox/old.json", workstation(), spec="old.toml")
    assert "name the spec to judge them all by" in refusal("check", "inbox")
    assert "of 6 machines" in call("check", "acme.toml", "inbox", status=1).stdout


def test_only_a_fleets_nodes_are_machines_and_a_damaged_one_is_no_pass():
    Path("s.toml").write_text('[require]\n"ram.bandwidth.triad" = "100 GB/s"\n')
    write_nodes("f", 4, slowed([1], "ram.", 0.1))
    write_nodes("f/again", [1], seed=2)
    write_links("f", 4, tree(4))
    assert "4 of 4 machines (100%)" in call("check", "s.toml", "f").stdout
    Path("f/n002.json").write_text("{")
    answer = json.loads(call("check", "s.toml", "f", "--json", "--junit", "j.xml", status=3).stdout)
    assert (answer["shares"]["pass"], answer["shares"]["undecided"]) == (3, 1)
    assert 'name="n002.json"' in Path("j.xml").read_text()
