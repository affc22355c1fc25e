"""--anonymize changes names, and never a verdict."""

import json
import random
import re
from pathlib import Path

import pytest

from fleets import tree, write_links, write_nodes
from pages import gpu_node, pictures_of
from simulated import fleet, save, workstation
from support import ROOT, call


def verdicts_of(*words):
    return [
        [value and value.get("verdict") for value in row["values"]]
        for row in json.loads(call("compare", *words, "--json").stdout)["metrics"]
    ]


def test_what_is_not_comparable_stays_so():
    def box(name, folder):
        result = workstation(name, ram__latency=(1e-7, "s", {"conditions": {"directory": folder}}))
        described = {"id": "own.rate", "unit": "B/s", "better": "higher", "label": "Own", "meaning": ["directory"]}
        metric = described | {
            "on": "host",
            "value": 1,
            "statistic": "exact",
            "benchmark": "own",
            "conditions": {"directory": folder},
        }
        return save(f"{name}.json", result | {"metrics": [*result["metrics"], metric], "descriptions": [described]})

    files = box("north", "/mnt/alice"), box("south", "/mnt/bob")
    assert [None, "not comparable"] in verdicts_of(*files)
    assert verdicts_of(*files, "--anonymize") == verdicts_of(*files)
    assert not re.search("alice|bob|north|south", call("compare", *files, "--anonymize").stdout)


def test_a_machines_health_stays():
    source = save("node.json", gpu_node(2, {1: {"gpu.bandwidth": 0.3}}))
    plain, anonymous = (call("show", source, *words).stdout.splitlines()[0] for words in ([], ["--anonymize"]))
    assert plain == anonymous
    assert "cuda:1" in plain


@pytest.mark.slow
def test_two_files_that_claim_one_node_stay_in_doubt():
    fleet("f", 8)
    again = json.loads(Path("f/node003.json").read_text()) | {"started": "2026-01-01T23:59:00Z"}
    save("f/other-box.json", again)
    odd = json.loads(Path("f/node005.json").read_text())
    for name in ("node001", "node002", "node004", "node005"):
        node = json.loads(Path(f"f/{name}.json").read_text())
        save(
            f"f/{name}.json",
            node | {"facts": [*node["facts"], {"id": "later.uid", "on": "host", "value": 4711 + (node == odd)}]},
        )
    headline = json.loads(call("fleet", "f", "--json", status=3).stdout)["headline"]
    call("report", "f", "--anonymize", "-o", "r.md")
    assert headline.replace(" (node003.json, other-box.json)", "") in Path("r.md").read_text()
    assert not re.search("other-box|node003|471[12]", Path("r.md").read_text())


@pytest.mark.parametrize("seed", range(12))
def test_any_fleet_keeps_its_verdict(seed):
    """Nodes of several kinds, which their names tell apart, with faults drawn at random."""
    rng = random.Random(seed)
    kinds = [rng.choice([("gpu", 4), ("gpu", 4), ("gpu", 4), ("viz", 3), ("login-", 0)]) for _ in range(24)]
    slow = {(rng.randrange(24), rng.choice(["ram.", "gpu.", "cpu."])): rng.uniform(0.3, 1) for _ in range(seed % 3)}
    lacks_a_card = rng.randrange(24 * 3)

    def name(node):
        return f"{kinds[node][0]}{node:02}"

    def speed(node, metric, _):
        return slow.get((node, metric[:4]), 1)

    write_nodes("f", 24, speed, lambda node: max(0, kinds[node][1] - (node == lacks_a_card)), name=name, seed=seed)
    write_links("f", 24, tree(8, adapters={rng.randrange(48): 0.4}), name=name, seed=seed)
    headline = json.loads(call("fleet", "f", "--json", status=None).stdout)["headline"]
    pictures_of("f", "--anonymize", "-o", "r.md")
    assert headline in Path("r.md").read_text()
    assert not re.search(r"(gpu|viz|login-)\d\d", Path("r.md").read_text())


@pytest.mark.parametrize("seed", range(12))
def test_any_machine_keeps_its_verdicts(seed):
    """Its name may be a word that the rules read, or that their sentences use."""
    rng = random.Random(seed)
    result = json.loads(rng.choice(sorted(ROOT.glob("results/*.json"))).read_text())
    result["name"] = rng.choice(["AMD", "EPYC", "yes", "cuda", "NVIDIA", "host", "madvise", "zeus.example.org"])
    for metric in rng.sample(result["metrics"], seed):
        metric.update({key: metric[key] * 0.1 for key in ("value", "low", "high", "typical") if key in metric})
    call("spec", ROOT / "results/epyc-zen5-vm.json", "-o", "s.toml")
    Path("shared.json").write_text(call("show", save("own.json", result), "--anonymize", "--json").stdout)

    def verdicts(file):
        answers = (call(*words, file, "--json", status=None) for words in (["health"], ["check", "s.toml"]))
        return [(one.returncode, re.findall(r'"verdict": ?"([^"]+)"', one.stdout)) for one in answers]

    assert verdicts("shared.json") == verdicts("own.json")
    assert verdicts_of("own.json", "own.json", "--anonymize") == verdicts_of("own.json", "own.json")
