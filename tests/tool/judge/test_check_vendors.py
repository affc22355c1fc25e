"""What a vendor adds to a spec, and what a customer then reads."""

import json
import shutil
from pathlib import Path

import pytest
import tomllib

from simulated import save, workstation
from support import Result, call, refusal

SPEC = """name = "Acme"
contact = "help@acme.example <b>"
[require]
ram.size = "32 GiB"
cpu.cores = 4
gpu.compute_capability = ">= 8.0"
[remedy]
ram.size = '''Order our
   memory kit.'''
"cpu.cores" = "Never shown."
"""


def test_the_vendors_contact_and_remedy_reach_the_customer_and_come_back():
    Path("s.toml").write_text(SPEC)
    box = save("r.json", workstation(cards=[{"gpu.compute_capability": "8.6"}]))
    plain = call("check", "s.toml", box, "--plain", "--html", "v.html", "--support", "back.json", status=1).stdout
    for text in (plain, Path("v.html").read_text(), call("check", "back.json", "--plain", status=1).stdout):
        assert "Memory size. Order our memory kit." in text
        assert "For help: help@acme.example" in text
        assert "Never shown" not in text
    assert "<b>" not in Path("v.html").read_text()


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ('[remedy]\nram.sise = "x"', 's.toml:4: the spec has no line "ram.sise" for this remedy; did you mean'),
        ("[remedy]\nram.size = 4", "must be text"),
        ('contact = "x"', "move it to the top"),
        ('[examples]\ncpu = "x"', "only cpus and gpus"),
    ],
)
def test_a_misplaced_word_of_the_vendors_is_named(more, cause):
    Path("s.toml").write_text(f'[require]\nram.size = "1 GiB"\n{more}\n')
    assert cause in refusal("check", "s.toml", "--markdown")


@pytest.mark.parametrize(
    ("backend", "capability", "status"), [("cuda", "7.5", 1), ("cuda", "12.0", 0), ("hip", None, 1), ("cuda", None, 3)]
)
def test_a_compute_capability_needs_a_new_enough_card_from_nvidia(backend, capability, status):
    Path("s.toml").write_text('[require]\ngpu.compute_capability = "8.0"\n')
    result = json.dumps(workstation(cards=[{"gpu.compute_capability": capability}]))
    call("check", "s.toml", save("r.json", json.loads(result.replace("cuda:", backend + ":"))), status=status)


def test_free_space_is_that_of_the_measured_folder(disk_folder):
    Path("s.toml").write_text('[require]\ndisk.free = "1 MB"\n[recommend]\ndisk.free = "900 TB"\n')
    (checked,) = json.loads(call("check", "s.toml", "--dir", disk_folder, "-o", "r.json", "--json").stdout)["results"]
    assert [line["verdict"] for line in checked["lines"]] == ["PASS", "FAIL"]
    assert Result("r.json").values("facts")["disk.free"] == pytest.approx(shutil.disk_usage(disk_folder).free, abs=8e9)
    call("check", "s.toml", "--dir", "/dev/shm", status=3)


def test_a_missing_instruction_set_keeps_a_bad_machine_out():
    good = save("good.json", workstation("good", cpu__features=["avx", "avx2", "fma", "ibrs"], disk__free=9 << 40))
    bad = save("bad.json", workstation("bad", cpu__features=["avx"], disk__free=1 << 30))
    said = call("spec", good, "--bad", bad, "-o", "s.toml").stdout
    assert "its lack of avx2 and fma" in said
    lines = tomllib.loads(Path("s.toml").read_text())["require"]
    assert lines["cpu.features"] == ["avx2"]
    assert "disk.free" not in lines
    call("check", "s.toml", bad, status=1)
    save(bad, workstation("bad", cpu__features=["avx", "avx2", "fma"], disk__free=1 << 30))
    assert "No metric separates bad" in call("spec", good, "--bad", bad).stdout


def test_the_table_of_requirements_has_plain_words_and_examples():
    call("spec", save("good.json", workstation(cpu__model="Intel(R) Core(TM) i7-9700")), "-o", "s.toml")
    text = call("check", "s.toml", "--markdown").stdout
    assert "| Memory speed (RAM triad, all cores) |" in text
    assert "ram.bandwidth" not in text
    assert "meet the requirements: Intel Core i7-9700." in text
    assert "meet the requirements: GeForce A100." in text
    others = (
        save("a.json", workstation(cpu__model="Ryzen 5")),
        save("b.json", workstation(cpu__model="Atom", cpu__cores=1)),
    )
    assert ": Intel Core i7-9700, Ryzen 5." in call("check", "s.toml", *others, "--markdown", status=1).stdout


def test_a_disturbed_figure_is_not_called_close():
    Path("s.toml").write_text('[require]\ncpu.flops.fp32 = "300 GFLOP/s"\n')
    noisy = workstation() | {"findings": [{"id": "machine.noisy", "on": "host", "severity": "warning", "message": "x"}]}
    text = call("check", "s.toml", save("r.json", noisy), "--plain", status=3).stdout
    assert "Other work slowed the computer" in text
    assert "too close" not in text


def test_a_line_that_is_appended_to_a_draft_is_a_requirement():
    call("spec", save("good.json", workstation()), "-o", "s.toml")
    Path("s.toml").write_text(Path("s.toml").read_text() + '"gpu.count" = 8\n')
    call("check", "s.toml", "good.json", status=1)
