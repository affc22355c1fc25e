"""Lines that are judged on every GPU, on chosen ones, or on every pair."""

import json
from pathlib import Path

import pytest

from simulated import figure, fleet, save, workstation
from support import ROOT, call, refusal

STATUS = {"PASS": 0, "FAIL": 1, "INCONCLUSIVE": 3, "NOT MEASURED": 3}
EVERY = 'gpus = "every"\n'
COPIES = '[require]\ngpu.h2d.pinned = "5 GB/s"\n'
PEERS = '[require]\ngpu.peer.bandwidth = "20 GB/s"\n'
SLOW = {"gpu.h2d.pinned": (3.1e9, "B/s"), "gpu.pci_address": "0000:81:00.0"}


def judged(verdict, result, text, *flags):
    Path("s.toml").write_text(text)
    done = call("check", "s.toml", save("r.json", result), "--json", *flags, status=STATUS[verdict])
    (line,) = json.loads(done.stdout)["results"][0]["lines"]
    assert line["verdict"] == verdict
    return line


def linked(rates):
    """Three cards, with 25 GB/s between each two but for `rates`."""
    result = workstation(cards=[{}] * 3)
    pairs = {f"cuda:{a}>cuda:{b}": 25e9 for a in range(3) for b in range(3) if a != b} | rates
    result["metrics"] += [figure("gpu.peer.bandwidth", rate, "B/s", on) for on, rate in pairs.items() if rate]
    gap = {"id": "gpu.peer.bandwidth", "reason": "no peer access"}
    return result | {"unmeasured": [gap | {"on": on} for on, rate in pairs.items() if not rate]}


def test_one_slow_card_fails_a_spec_for_every_gpu_and_is_named():
    result = workstation(cards=[{}, SLOW, {}])
    judged("PASS", result, COPIES)
    judged("PASS", result, 'gpus = "any"\n' + COPIES)
    line = judged("FAIL", result, EVERY + COPIES)
    assert (line["on"], line["places"], line["missed_on"]) == ("cuda:1", 3, ["cuda:1"])
    assert line["advice"].startswith("On 1 of 3 GPUs (cuda:1 at 0000:81:00.0). ")
    assert "3.10 GB/s on cuda:1" in call("check", "s.toml", "r.json", status=1).stdout
    assert "Each graphics card in the computer must" in call("check", "s.toml", "--markdown").stdout


def test_every_gpu_means_those_without_a_figure_too_but_no_cpu_device():
    judged("PASS", workstation(cards=[{}, {}]), EVERY + COPIES)
    judged("NOT MEASURED", workstation(cards=[{}, {"gpu.h2d.pinned": None}]), EVERY + COPIES)
    judged("NOT MEASURED", workstation(machine__graphics_cards=2), EVERY + COPIES)
    judged("FAIL", workstation(cards=[SLOW], machine__graphics_cards=2), EVERY + COPIES)
    judged("FAIL", workstation(cards=[]), EVERY + COPIES)
    pocl = SLOW | {"gpu.kind": "cpu"}
    judged("PASS", workstation(cards=[{}, pocl], gpu__count=1, machine__graphics_cards=1), EVERY + COPIES)


def test_a_node_with_one_slow_card_is_at_fault_in_a_fleet():
    for name, cards in {"a": [{}, {}], "b": [{}, {"gpu.driver": "470.1"}], "c": [{}, {}]}.items():
        save(f"f/{name}.json", workstation(name, cards))
    Path("s.toml").write_text(EVERY + '[require]\ngpu.driver = "535"\n')
    assert call("fleet", "f", "--spec", "s.toml", "--hostlist", status=1).stdout == "b\n"


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ('gpus = "all"\n' + COPIES, 'write gpus = "every"'),
        ("gpus = 8\n" + COPIES, "put gpu.count under [require]"),
        (COPIES + EVERY, "move it to the top"),
    ],
)
def test_a_slip_in_the_rule_for_gpus_is_refused(text, fix):
    Path("s.toml").write_text(text)
    assert fix in refusal("check", "s.toml")


def test_only_the_named_devices_count():
    result = workstation(cards=[{}, SLOW], machine__graphics_cards=3)
    assert judged("FAIL", result, COPIES, "--device", "cuda:1")["on"] == "cuda:1"
    judged("PASS", result, EVERY + COPIES, "--device", "cuda:0")
    judged("FAIL", result, EVERY + COPIES, "--device", "cuda:0", "--device", "cuda:1")
    assert "choose from cuda:0, cuda:1" in refusal("check", "s.toml", "r.json", "--device", "cuda:7")


def test_only_the_named_device_is_measured(fake_backends):
    Path("s.toml").write_text('[require]\ngpu.warp.size = 32\ngpu.memory = "1 MiB"\n')
    env = fake_backends(cuda={}, hip={"warp": 64})
    assert "(hip:0" in call("check", "s.toml", "--quick", "--device", "hip:0", env=env, status=1).stdout
    call("check", "s.toml", "--quick", "--device", "cuda:0", env=env)
    assert "cuda:7" in refusal("check", "s.toml", "--device", "cuda:7", env=env)


@pytest.mark.parametrize(
    ("rate", "verdict"), [(21e9, "PASS"), (20e9, "INCONCLUSIVE"), (6e9, "FAIL"), (None, "NOT MEASURED")]
)
def test_the_worst_pair_decides(rate, verdict):
    line = judged(verdict, linked({"cuda:2>cuda:1": rate}), PEERS)
    assert (line["on"], line["places"], line.get("value")) == ("cuda:2>cuda:1", 6, rate)


def test_pairs_count_among_the_named_devices():
    result = linked({"cuda:2>cuda:1": 6e9})
    judged("PASS", result, PEERS, "--device", "cuda:0", "--device", "cuda:1")
    judged("FAIL", result, PEERS, "--device", "cuda:1")


def test_the_worst_card_decides_a_figure_of_all_cards_at_once():
    result = workstation(cards=[{"gpu.h2d.together": (rate, "B/s")} for rate in (25e9, 12e9, 24e9)])
    text = '[require]\ngpu.h2d.together = "20 GB/s"\n'
    assert judged("FAIL", result, text)["missed_on"] == ["cuda:1"]
    judged("PASS", result, text, "--device", "cuda:0", "--device", "cuda:2")


def test_the_slowest_link_decides_for_a_latency():
    fleet("f", 4, link_speed=lambda a, b: 0.3 if (a, b) == ("node001", "node002") else 1)
    links = json.loads(Path("f/links/0.json").read_text())
    assert judged("FAIL", links, '[require]\nmpi.link.latency = "2 us"\n')["on"] == "node:node001>node:node002"
    judged("PASS", links, '[require]\nmpi.link.latency = "6 us"\n')


def test_a_line_on_pairs_is_measured(fake_backends):
    Path("s.toml").write_text('[require]\ngpu.peer.bandwidth = "1 MB/s"\n')
    done = call("check", "s.toml", "--quick", "--json", env=fake_backends(cuda={"cards": 2}))
    assert json.loads(done.stdout)["results"][0]["lines"][0]["places"] == 2


def test_a_draft_takes_the_worst_card_and_the_worst_pair():
    save("cards.json", workstation(cards=[{}, SLOW]))
    text = call("spec", "cards.json", "--every-gpu", "--metrics", "gpu.h2d.pinned").stdout
    assert EVERY in text
    assert '">= 2.7 GB/s"' in text
    good = save("good.json", workstation("good", [{}, {}]))
    assert "--every-gpu" in call("spec", good, "--bad", "cards.json").stdout
    save("pairs.json", linked({"cuda:2>cuda:1": 10e9}))
    assert '">= 8.9 GB/s"' in call("spec", "pairs.json", "--metrics", "gpu.peer.bandwidth").stdout


def test_a_log_that_names_no_card_counts_as_one():
    call("import", ROOT / "tests/fixtures/logs/babelstream-openmp-offload.txt", "--on", "gpu", "-o", "log.json")
    log = json.loads(Path("log.json").read_text())
    judged("PASS", log, '[require]\ngpu.bandwidth.triad = "1 GB/s"\n')
    judged("FAIL", log, EVERY + '[require]\ngpu.bandwidth.triad = "90 TB/s"\n')
    assert '"gpu.bandwidth.triad" = ' in call("spec", "log.json").stdout
    rows = json.loads(call("compare", save("box.json", workstation()), "log.json", "--json").stdout)["metrics"]
    assert [row["on"] for row in rows if row["id"] == "gpu.bandwidth.triad"] == ["gpu:0"]


def test_a_card_that_fails_a_line_is_named_where_another_meets_it():
    Path("s.toml").write_text(COPIES)
    save("d/box.json", workstation(cards=[{}, SLOW, {}]))
    for words in (["d/box.json"], ["d/box.json", "--plain"], ["d"]):
        text = " ".join(call("check", "s.toml", *words).stdout.split())
        assert "cuda:0 meets this, but another GPU fails it: cuda:1 (0000:81:00.0) with" in text
    (line,) = json.loads(call("check", "s.toml", "d", "--json").stdout)["results"][0]["lines"]
    assert (line["verdict"], line["missed_on"]) == ("PASS", ["cuda:1"])
