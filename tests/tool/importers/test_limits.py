"""Every reader, with files that are empty, of another kind, past its limits, or large but within them."""

import json
import sys
from pathlib import Path

import pytest

from simulated import workstation
from support import FIXTURE, HWLIMITS, call, refusal
from test_import import LATENCY
from test_kernels import CLEAN as KERNELS

MiB = 1 << 20
SPEC = FIXTURE.with_suffix(".toml")
# The words around the file, a sound one, and the size limit.
READERS = {
    "result": (["show"], FIXTURE.read_text(), 64 * MiB),
    "spec": (["check", "--markdown"], SPEC.read_text(), MiB // 4),
    "log": (["import", "-o", "out.json"], LATENCY, 32 * MiB),
    "kernels": (["report", "box.json", "-o", "out.md", "--kernels"], KERNELS, 32 * MiB),
}
each_reader = pytest.mark.parametrize(("words", "text", "limit"), READERS.values(), ids=list(READERS))


@pytest.fixture(autouse=True)
def _a_machine_for_the_kernels(_in_a_fresh_folder):
    Path("box.json").write_text(json.dumps(workstation()))


def peak_memory(*words, status=0):
    watcher = (
        "import resource, subprocess, sys;"
        f"assert subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL) == {status};"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)"
    )
    done = call("-c", watcher, HWLIMITS, *words, program=sys.executable)
    assert status == 0 or "limit of" in done.stderr
    return int(done.stdout)


def peak_memory_of_refusal(*words):
    return peak_memory(*words, status=2)


@pytest.mark.parametrize(("item", "status"), [("0", 2), ('{"later": "a list that this version does not know"}', 0)])
def test_a_large_result_takes_only_a_few_times_its_size(item, status):
    items = ",".join([item] * (32 * MiB // (len(item) + 1)))
    Path("large.json").write_text(FIXTURE.read_text().rstrip()[:-1] + f', "later": [{items}]}}')
    assert (
        peak_memory("show", "large.json", "--json", status=status)
        < peak_memory("show", FIXTURE, "--json") + 4 * 32 * MiB
    )


@each_reader
@pytest.mark.slow
def test_an_endless_or_oversized_file_is_refused_in_little_memory(words, text, limit):
    with Path("big").open("w") as file:
        file.write(text)
        file.truncate(limit + 1)
    assert peak_memory_of_refusal(*words, "big") < 64 * MiB
    assert peak_memory_of_refusal(*words, "/dev/zero") < 256 * MiB


@each_reader
@pytest.mark.slow
def test_nothing_noise_and_the_other_kinds_get_one_line_that_names_the_file(words, text, limit):
    others = [other.encode() for _, other, _ in READERS.values() if other != text]
    for content in [b"", b"\n \n", b"\xff\xfe", bytes(range(256)) * 9, b"\x1f\x8b\x08\0" * 50, *others]:
        Path("wrong").write_bytes(content)
        assert "wrong" in refusal(*words, "wrong")


@each_reader
@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_without_a_byte_order_mark_is_not_guessed(words, text, limit, encoding):
    Path("file").write_bytes(text.encode(encoding))
    assert "save the file as UTF-8" in refusal(*words, "file")


@pytest.mark.parametrize("words", [READERS["result"][0], READERS["log"][0]], ids=["result", "log"])
@pytest.mark.parametrize(
    "text", ['{"a":' + "[" * 20 * MiB, json.dumps({str(key): 0 for key in range(300_000)})], ids=["deep", "wide"]
)
def test_deep_or_wide_json_is_refused_in_little_memory(words, text):
    Path("big").write_text(text)
    assert peak_memory_of_refusal(*words, "big") < 256 * MiB


def test_a_deep_spec_is_refused():
    Path("deep.toml").write_text("a = " + "[\n" * 100_000)
    assert "nested" in refusal("check", "deep.toml")


@pytest.mark.parametrize(
    ("kind", "most", "record"),
    [
        ("facts", 10_000, lambda i: {"id": f"fact.{i}", "on": "host", "value": 1}),
        ("facts", 256, lambda i: {"id": "gpu.name", "on": f"cuda:{i}", "value": "a card"}),
        ("benchmarks", 4096, lambda i: {"id": f"b{i}", "on": "host", "status": "failed", "reason": f"cause {i}"}),
    ],
    ids=["records", "places", "benchmarks"],
)
def test_a_result_is_read_up_to_each_limit_and_refused_past_it(kind, most, record):
    def write(count):
        empty = {"format": "hwlimits-result", "format_version": 1, "name": "a", "complete": True, "metrics": []}
        Path("r.json").write_text(json.dumps(empty | {kind: [record(i) for i in range(count)]}))

    write(most)
    assert len(json.loads(call("show", "--json", "r.json").stdout)[kind]) == most
    write(most + 1)
    assert f"more than the limit of {most}" in refusal("show", "r.json")


def test_accented_letters_stay_in_a_specs_text_and_are_refused_outside_quotes():
    Path("s.toml").write_text('name = "Café Ж あ ࠀ 🙂"\n[require]\nram.latency = "1 µs"\n')
    assert "Café Ж あ ࠀ 🙂" in call("check", "s.toml", "box.json").stdout
    Path("s.toml").write_text("[require]\nram.latency = 1 µs\n")
    assert 'ram.latency = "1 µs"' in refusal("check", "s.toml", "box.json")
