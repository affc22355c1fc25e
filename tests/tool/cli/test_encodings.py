"""A byte that is no UTF-8 does no harm in a comment or a banner, and is never lost in silence from a value."""

import json
from pathlib import Path

import pytest

from simulated import save, workstation
from support import call, refusal

SPEC = '# {}\nname = "{}"\n[require]\ncpu.cores = 1\n'
OSU = "{}\n# OSU MPI Latency Test v7.1\n# Size Latency (us)\n4 1.20\n8 1.25\n"
NVBANDWIDTH = """nvbandwidth Version: v0.7
Device 0: {} (00000000:34:00)
Running host_to_device_memcpy_ce.
memcpy CE CPU(row) -> GPU(column) bandwidth (GB/s)
           0
 0     26.03

SUM host_to_device_memcpy_ce 26.03
"""
NAME = "Œuvre \N{EN DASH} 5 € µ é"


def in_windows_1252(name, text):
    Path(name).write_bytes(text.encode("cp1252"))
    return name


def test_a_comment_and_a_banner_may_hold_any_byte():
    call("check", in_windows_1252("s.toml", SPEC.format(NAME, "Acme")), save("r.json", workstation()))
    call("import", in_windows_1252("osu.txt", OSU.format(NAME)), "-o", "osu.json")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (SPEC.format("", NAME), ["check", "file", "r.json"]),
        (json.dumps(workstation(NAME), ensure_ascii=False), ["show", "file"]),
        (f"name,flops,bytes,seconds\n{NAME},1,1,1\n", ["report", "r.json", "-o", "r.md", "--kernels", "file"]),
        (NVBANDWIDTH.format(NAME), ["import", "file", "-o", "new.json"]),
    ],
    ids=["spec", "result", "kernels", "log"],
)
def test_a_value_that_is_no_utf_8_is_refused(text, words):
    save("r.json", workstation())
    in_windows_1252("file", text)
    message = refusal(*words)
    assert "file" in message.partition("save the")[0]
    assert "save the file as UTF-8" in message


def test_a_spec_keeps_every_letter_of_its_name():
    Path("s.toml").write_text(SPEC.format(NAME, NAME + " \ue081 計"))
    assert NAME + " \ue081 計" in call("check", "s.toml", save("r.json", workstation()), "--plain").stdout
