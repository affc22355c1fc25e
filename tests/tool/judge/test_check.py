import json
import os
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from simulated import fleet, save, workstation
from support import HWLIMITS, ROOT, Result, call, refusal

ACME = ROOT / "tests/fixtures/format-1.toml"
NOISE = {"id": "machine.noisy", "on": "host", "severity": "warning", "message": "busy"}
STATUS = {"PASS": 0, "FAIL": 1, "INCONCLUSIVE": 3, "NOT MEASURED": 3}


def spec(*lines):
    Path("s.toml").write_text("\n".join(["[require]", *lines]) + "\n")
    return "s.toml"


def judged(verdict, result, *lines):
    answer = json.loads(call("check", spec(*lines), save("r.json", result), "--json", status=STATUS[verdict]).stdout)
    assert answer["verdict"] == verdict
    return answer["results"][0]["lines"]


@pytest.mark.parametrize(
    ("key", "bound", "spellings"),
    [
        (
            "ram.bandwidth.triad",
            10e9,
            ['"10GB/s"', '"10 gb/s"', '"10000 MB/s"', '"1e10 B/s"', '"≥ 10 GB/s"', '">=10\u00a0GB/s"', '"80 Gbit/s"'],
        ),
        ("ram.latency", 2e-7, ['"0.2 µs"', '"0.2 \u03bcs"', '"<= 0.2us"', '"≤ 200 ns"']),
        ("disk.iops.read", 5e4, ["50000", "50_000", "5e4", '"50k"', '">= 50000 IOPS"', '"50 k/s"']),
        ("disk.iops.read", 5e4, ['"50,000 IOPS"', '"50 000 iops"', '"50,000"', '"50 kIOPS"', '"0.05 M/s"']),
        ("cpu.cores", 8, ["8", '"8"', '">= 8"']),
        ("ram.size", 16 << 30, ['">= 16 GiB"', '"16gib"', '"16384 MiB"']),
        ("cpu.flops.fp32", 1e11, ['"100 GFLOPS"', '"0.1 TFLOP/s"']),
    ],
)
def test_a_bound_means_what_it_seems_to(key, bound, spellings):
    for spelling in spellings:
        (line,) = judged("PASS", workstation(), f"{key} = {spelling}")
        assert line["bound"] == pytest.approx(bound)
        assert line["operator"] == ("<=" if key == "ram.latency" else ">=")


@pytest.mark.parametrize(
    ("line", "fix"),
    [
        ('ram.bandwidth.triad = "1,500 MB/s"', 'write "1500 MB/s" or "1.500 MB/s"'),
        ('ram.bandwidth.triad = "20 Gb/s"', 'write "20 GB/s" or "20 Gbit/s"'),
        ('ram.bandwidth.triad = "20 gbps"', "bits or bytes"),
        ('disk.iops.read = "132.000 IOPS"', 'write "132000 IOPS" or "132 IOPS"'),
        ('disk.iops.read = "1,500 k/s"', "thousands or decimals"),
        ('ram.size = "16 Gb"', 'write "16 GB"'),
        ("gpu.driver = 535.10", "a version needs quotes"),
        ('gpu.driver = ">= R535"', "no version"),
        ('ram.size = ">= 16"', 'write one, such as "16 GiB"'),
        ("ram.latency = 150", "has no unit"),
        ('disk.latency.sync = "5 m"', "minutes or milliseconds"),
        ('ram.latency = "<= 20 GB/s"', "is a bandwidth, and this needs a time"),
        ('"ram.bandwith.read" = "1 GB/s"', 'did you mean "ram.bandwidth.read"?'),
        ('ram.bandwidth = "1 GB/s"', "choose one of ram.bandwidth.copy"),
        ("[recomend]", 'did you mean "recommend"?'),
        ('"cpu.cores" = 2', "duplicate key"),
        ("cpu.cores = 2", "duplicate key"),
        ('ram.latency = ">= 150 ns"', 'write "<= 150 ns"'),
        ('ram.size = "=> 16 GiB"', 'write ">="'),
        ("ram.size >= 16 GiB", 'ram.size = ">= 16 GiB"'),
        ("ram.size = “16 GiB”", "curly"),
        ('ram.size = "-1 GiB"', "cannot read"),
        ('ram.size = "0 GiB"', "every machine has at least 0"),
        ('ram.size = ""', "empty"),
        ("ram.size = true", "write one value"),
        ("cpu.threads = nan", "cannot read"),
        ("cpu.features = []", "empty"),
        ("gpu.overlap = 80", 'write "80%"'),
        ('gpu.kind = "discreet"', 'write "discrete"'),
        ("a." * 3000 + "b = 1", "longer than the limit"),
    ],
    ids=lambda text: text[:30],
)
def test_a_slip_is_refused_with_its_line_and_the_fix(line, fix):
    message = refusal("check", spec("cpu.cores = 1", line), save("r.json", workstation()))
    assert message.startswith("hwlimits: s.toml:3: ")
    assert fix in message


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ("", "no requirement"),
        ("[recommend]\ncpu.cores = 1", "no requirement"),
        ("cpu.cores = 1", "put [require] above it"),
        ("[requirements]\ncpu.cores = 1", 'did you mean "require"?'),
        ("format_version = 2\n[new]", "upgrade hwlimits"),
        ('{"format": "hwlimits-result"}', "name the spec first"),
    ],
)
def test_a_file_that_asks_for_nothing_never_passes(text, fix):
    Path("s.toml").write_text(text)
    assert fix in refusal("check", "s.toml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_first_format_reads_the_same_however_it_was_saved(encoding):
    Path("s.toml").write_bytes(ACME.read_text().replace("\n", "\r\n").replace(" = ", "\u00a0= ").encode(encoding))
    save("r.json", workstation())
    text = call("check", "s.toml", "r.json").stdout
    assert text == call("check", ACME, "r.json").stdout
    assert text.count("PASS") == 7
    assert "ram.bandwidth.triad (recommended)  >= 40 GB/s  20.0 GB/s" in text


@pytest.mark.parametrize(
    ("line", "verdict"),
    [
        ('gpu.driver = ">= 535.54"', "PASS"),
        ('gpu.driver = ">= 535.129"', "FAIL"),
        ('gpu.driver = "== 535"', "PASS"),
        ('gpu.driver = "<= 535"', "PASS"),
        ('gpu.driver = "<= 535.104"', "PASS"),
        ('gpu.driver = "<= 535.103"', "FAIL"),
        ('gpu.driver = "< 535"', "FAIL"),
        ('gpu.driver = "> 535"', "FAIL"),
        ('gpu.driver = "> 535.54"', "PASS"),
        ('os.kernel = ">= 6.1.0.0"', "PASS"),
        ('os.kernel = "6.1"', "PASS"),
        ('os.kernel = "6.10"', "FAIL"),
        ('ram.size = "> 16 GiB"', "FAIL"),
        ('gpu.memory = "8 GiB"', "PASS"),
        ('gpu.memory = "9 GiB"', "FAIL"),
        ('cpu.features = ["AVX2", "sse4.2"]', "PASS"),
        ('cpu.features = ["avx2", "avx"]', "FAIL"),
        ('gpu.name = ["H100", "a100"]', "PASS"),
        ('gpu.name = "A10"', "FAIL"),
        ('ram.latency = "100.5 ns"', "INCONCLUSIVE"),
        ('l1.latency = "5 ns"', "NOT MEASURED"),
        ('l1.latency = "5 ns"\ncpu.cores = 9', "FAIL"),
    ],
)
def test_each_kind_of_line_gets_its_verdict(line, verdict):
    judged(verdict, workstation(), line)


@pytest.mark.parametrize(
    ("full", "names", "others"),
    [
        ("Ubuntu 24.04.3 LTS", ["Ubuntu 24.04", "ubuntu 24", "Ubuntu 24.04 LTS"], ["Ubuntu 24.0", "Ubuntu 24.04.1"]),
        ("Debian GNU/Linux 12 (bookworm)", ["Debian 12", "Debian bookworm"], ["Debian 1", "Debian 12.4"]),
        ("Red Hat Enterprise Linux 9.4 (Plow)", ["RHEL 9", "Red Hat 9.4"], ["RHEL 4"]),
        (
            "Intel(R) Xeon(R) Gold 6338 CPU @ 2.00GHz",
            ["Intel Xeon", "Xeon 6338", "Intel® Xeon®"],
            ["Xeon 633", "Xeon 2"],
        ),
        ("13th Gen Intel(R) Core(TM) i7-13700K", ["Intel Core i7", "Core™ i7 13700K"], ["Core i9", "i7-13700"]),
        ("NVIDIA A100-SXM4-80GB", ["A100 80 GB", "NVIDIA A100"], ["A10", "A100 40GB", "(R)"]),
        ("NVIDIA GeForce RTX 4090", ["RTX4090", "NVIDIA RTX 4090"], ["RTX 409", "RTX 4090 D"]),
    ],
)
def test_a_name_matches_as_people_write_it(full, names, others):
    for name in names + others:
        judged("PASS" if name in names else "FAIL", workstation(cpu__model=full), f'cpu.model = "{name}"')


def test_a_driver_that_is_too_new_is_not_told_to_update():
    assert "Update" in judged("FAIL", workstation(), 'gpu.driver = ">= 580"')[0]["advice"]
    assert "Update" not in judged("FAIL", workstation(), 'gpu.driver = "<= 470"')[0]["advice"]


def test_requests_are_counted_in_full():
    result = workstation(disk__iops__read=(132_400, "1/s"))
    (line,) = judged("PASS", result, 'disk.iops.read = "120 k/s"')
    assert line["measured"] == "132,000 IOPS"
    assert "| 120,000 IOPS or more |" in call("check", "s.toml", "--markdown").stdout
    for words in (["show"], ["compare", "r.json"], ["spec"]):
        assert "132,000 IOPS" in call(*words, "r.json").stdout


def test_a_figure_that_cannot_be_trusted_decides_nothing():
    noisy = workstation() | {"findings": [NOISE]}
    judged("INCONCLUSIVE", noisy, 'ram.latency = "50 ns"')
    judged("PASS", noisy, 'ram.latency = "150 ns"')
    judged("FAIL", noisy, "cpu.cores = 9")
    short = workstation(ram__latency=(20e-9, "s", {"conditions": {"short_working_set": True}}))
    judged("INCONCLUSIVE", short, 'ram.latency = "150 ns"')
    judged("FAIL", short, 'ram.latency = "10 ns"')


def test_one_gpu_must_meet_all_gpu_lines():
    lines = ['gpu.memory = "16 GiB"', 'gpu.h2d.pinned = "10 GB/s"']
    large, fast = {"gpu.memory": 16 << 30}, {"gpu.h2d.pinned": (12e9, "B/s")}
    judged("FAIL", workstation(cards=[large, fast]), *lines)
    assert {line["on"] for line in judged("PASS", workstation(cards=[large, large | fast, fast]), *lines)} == {"cuda:1"}


def test_no_gpu_fails_and_an_unmeasured_one_does_not():
    line = 'gpu.h2d.pinned = "1 GB/s"'
    judged("FAIL", workstation(cards=[]), line)
    judged("FAIL", workstation(cards=[{"gpu.kind": "cpu"}], gpu__count=None, machine__graphics_cards=0), line)
    judged("NOT MEASURED", workstation(cards=[], gpu__count=None), line)
    judged("NOT MEASURED", workstation(cards=[], machine__graphics_cards=1), line)


def test_a_slow_link_is_told_which_generation_it_takes():
    old = workstation(cards=[{"pcie.generation": 1, "gpu.h2d.pinned": (3.1e9, "B/s")}])
    (line,) = judged("FAIL", old, 'gpu.h2d.pinned = "5 GB/s"')
    assert line["advice"].startswith("The link is PCIe 1.1 x16, good for about 3.20 GB/s; this takes PCIe 2.0 x16.")


@pytest.mark.parametrize(
    ("link", "copied", "line", "advice"),
    [
        ((4, 1), 1.6, 'gpu.h2d.pinned = "5 GB/s"', "this takes PCIe 2.0 x16 or PCIe 4.0 x4. Put the card"),
        ((1, 4), 0.8, 'gpu.h2d.pinned = "1.5 GB/s"', "this takes PCIe 1.1 x8. "),
        ((2, 16), 6.0, 'gpu.h2d.pinned = "6.3 GB/s"', "good for about 6.00 GB/s; this takes PCIe 3.0 x16. "),
        ((2, 16), 3.0, 'gpu.h2d.pinned = "5 GB/s"', "good for about 6.40 GB/s, which is enough. "),
        ((3, 16), 12.5, 'gpu.h2d.pinned = "50 GB/s"', "PCIe 5.0 x16. The card itself stops at PCIe 4.0 x16"),
        ((3, 16), 12.5, 'gpu.h2d.pinned = "500 GB/s"', "not even PCIe 6.0 x16"),
        ((None, None), 3.0, 'gpu.h2d.pinned = "5 GB/s"', "This takes PCIe 2.0 x16, and"),
        ((1, 16), 3.1, 'gpu.h2d.pageable = "5 GB/s"', "this takes PCIe 2.0 x16. "),
        ((1, 8), 1.6, "pcie.generation = 3", "this takes PCIe 3.0 x8. "),
        ((3, 4), 3.1, "pcie.width = 8", "this takes PCIe 3.0 x8. "),
    ],
)
def test_advice_asks_for_no_more_link_than_the_bound_needs(link, copied, line, advice):
    card = {"pcie.generation": link[0], "pcie.width": link[1], "pcie.card_generation": 4, "pcie.card_width": 16}
    result = workstation(cards=[card | {"gpu.h2d.pinned": (copied * 1e9, "B/s")}])
    result["findings"] = [NOISE | {"id": "pcie.link.slow", "on": "cuda:0", "message": "use a PCIe 4.0 slot"}]
    (answer,) = judged("FAIL", result, line)
    assert advice in answer["advice"]
    assert "4.0 slot" not in answer["advice"]


def test_many_results_make_a_matrix_and_junit_keeps_names_as_text():
    odd = '<a & "b">|\x01'
    files = [save("a.json", workstation(odd)), save("b.json", workstation("small", cpu__cores=2, ram__latency=None))]
    text = call("check", ACME, *files, "--junit", "j.xml", status=1).stdout
    assert "FAIL: 1 of 2 machines does not meet Acme Vision 4." in text
    suites = ElementTree.parse("j.xml").getroot()
    assert [(suite.get("name"), suite.get("failures"), suite.get("errors")) for suite in suites] == [
        (odd[:-1] + " ", "0", "0"),
        ("small", "1", "1"),
    ]
    assert '&lt;a &amp; "b"&gt;\\|' in call("check", ACME, *files, "--markdown", status=1).stdout
    assert "input itself" in refusal("check", ACME, *files, "--junit", "a.json")


def test_markdown_is_the_table_of_requirements():
    text = call("check", ACME, "--markdown").stdout
    assert text.startswith("## System requirements for Acme Vision 4\n")
    assert "| Graphics driver (GPU driver) | 535.104 or later |  |" in text
    assert "| Memory speed (RAM triad, all cores) |  | 40 GB/s or more |" in text


@pytest.mark.alone
def test_this_machine_is_measured_only_as_far_as_needed_and_again_before_a_failure():
    lines = ['cpu.flops.fp64 = "1 MFLOP/s"', 'cpu.clock = "90 GHz"', "cpu.cores = 1"]
    done = subprocess.run([HWLIMITS, "check", spec(*lines), "--quick", "-o", "r.json"], capture_output=True, text=True)
    result = Result("r.json")
    assert done.returncode == 1
    assert set(result.at("metrics")) == {"cpu.clock", "cpu.flops.fp64", "cpu.core_flops.fp64"}
    assert [key for key, metric in result.at("metrics").items() if "best_of" in metric["conditions"]] == ["cpu.clock"]
    assert call("check", "s.toml", "r.json", status=done.returncode).stdout == done.stdout


@pytest.mark.alone
def test_a_busy_machine_is_inconclusive_unless_it_misses_by_far():
    hogs = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in os.sched_getaffinity(0)]
    try:
        call("run", "cpu-flops", "--quick", "-o", "busy.json")
    finally:
        for hog in hogs:
            hog.kill()
            hog.wait()
    near = spec(f'cpu.flops.fp64 = "{1.2 * Result("busy.json").at("metrics")["cpu.flops.fp64"]["high"]:.0f} FLOP/s"')
    assert "Something else was using" in call("check", near, "busy.json", status=3).stdout
    call("check", spec('cpu.flops.fp64 = "900 TFLOP/s"'), "busy.json", status=1)


def test_a_card_is_measured_with_its_link(fake_backends):
    lines = ['gpu.h2d.latency = "1 ms"', 'gpu.memory = "1 MiB"']
    call("check", spec(*lines), "--quick", "-o", "r.json", env=fake_backends(cuda={}))
    result = Result("r.json")
    assert "gpu.h2d.pageable" not in result.at("metrics", "cuda:0")
    assert "does not show the card's link" in result.at("unmeasured", "cuda:0")["pcie.generation"]["reason"]


def test_a_spec_applies_to_a_cluster_of_any_size():
    fleet("f", 3, facts={"node001": {"ram.size": 8 << 30}})
    assert call("fleet", "f", "--spec", spec('ram.size = "16 GiB"'), "--hostlist", status=1).stdout == "node001\n"
    call("fleet", "f", "--spec", spec('ram.size = "8 GiB"'))
    assert "NOT MEASURED" in call("fleet", "f", "--spec", spec('mpi.latency = "2 us"'), status=3).stdout


def test_a_shared_core_excuses_a_near_miss_and_no_other():
    shared = workstation()
    (metric,) = (metric for metric in shared["metrics"] if metric["id"] == "ram.latency")
    metric["conditions"] = {"disturbed": True, "lost_time": 0.4}
    judged("INCONCLUSIVE", shared, f'ram.latency = "{0.7e9 * metric["value"]:.0f} ns"')
    judged("FAIL", shared, f'ram.latency = "{0.3e9 * metric["value"]:.0f} ns"')
