"""A comparison's conclusion, its prices, and what it gives to CI."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from pages import gpu_node
from profiles import profile_of
from simulated import machine, save, workstation
from support import ROOT, call, refusal


def saved(*results):
    return [save(f"{index}.json", result) for index, result in enumerate(results)]


def answer_to(*words, status=0):
    answer = json.loads(call("compare", *words, "--json", status=status).stdout)
    return answer | {"rows": {row["id"]: row for row in answer["metrics"] if row["on"] in ("host", "gpu:0")}}


def box(name, speed=1, **changes):
    rates = {"cpu__flops__fp32": (200e9 * speed, "FLOP/s"), "ram__bandwidth__triad": (20e9 * speed, "B/s")}
    return workstation(name, **({"cards": (), "cpu__flops__fp64": (100e9 * speed, "FLOP/s")} | rates | changes))


def test_each_winner_is_named_once_and_the_bars_follow():
    files = saved(box("small", ram__latency=(50e-9, "s")), box("big", 8), box("mid", 2), box("other", 1.5), box("e"))
    assert answer_to(*files)["highlights"] == [
        "big leads in 3 of 5 headline figures, most in ram.bandwidth.triad: 160 GB/s against 40.0 GB/s on mid, "
        "a factor of 4.",
        "small leads in 1 of 5 headline figures, which is ram.latency: 50.0 ns against 100 ns on big, a factor of 2.",
        "No machine is clearly ahead in 1 of 5 headline figures.",
    ]
    text = call("compare", *files).stdout
    assert text.startswith("big leads in 3 of 5")
    bars = re.findall(r"(\w+) +(█*)[▏▎▍▌▋▊▉]? +([\d.]+) GB/s +±1%", text)
    assert [(name, len(bar)) for name, bar, _ in bars] == [
        ("big", 14),
        ("mid", 3),
        ("other", 2),
        ("small", 1),
        ("e", 1),
    ]


def test_machines_that_do_not_clearly_differ_share_the_lead():
    highlights = answer_to(*saved(box("a"), box("b", 2), box("c", 2.04)))["highlights"]
    assert highlights[0].startswith("b and c share the lead in 3 of 5 headline figures")


def test_a_table_has_only_the_figures_that_two_machines_share():
    text = call("compare", *(ROOT / f"results/{name}.json" for name in ("h100-sxm", "epyc-zen3-vm", "epyc-zen5-vm")))
    assert re.search(r"\ncpu.flops.fp32 +202 GFLOP/s +479 GFLOP/s +\S2.37 .* better", text.stdout)
    assert "\ngpu." not in text.stdout


def test_like_cards_count_once_but_a_slow_one_keeps_its_row():
    sound = saved(gpu_node(), gpu_node(seed=2))
    lone = [save(f"lone{seed}.json", gpu_node(1, seed=seed)) for seed in (1, 2)]
    rows = [re.findall(r"^gpu\.\S+ on gpu.*", call("compare", *files).stdout, re.MULTILINE) for files in (sound, lone)]
    assert len(rows[0]) == len(rows[1]) > 30
    assert all("gpu:0 and 7 like it" in row for row in rows[0])
    save(sound[1], gpu_node(speeds={5: {"gpu.h2d.pinned": 0.5}}, seed=2))
    text = call("compare", *sound, "--fail-on-regression", status=1).stdout
    assert re.findall(r"^gpu.h2d.pinned on (.*?)  .* (\w+)$", text, re.MULTILINE) == [
        ("gpu:0 and 6 like it", "same"),
        ("gpu:5", "worse"),
    ]
    assert sum(row["id"] == "gpu.h2d.pinned" for row in answer_to(*sound)["metrics"]) == 8


def test_per_core_divides_only_what_all_cores_give():
    files = saved(box("a"), box("b", 2, cpu__cores=32))
    rows = answer_to(*files, "--per", "core")["rows"]
    triad = rows["ram.bandwidth.triad"]
    assert (triad["divisor"], triad["values"][1]["verdict"]) == ("per core", "worse")
    assert [cell["value"] for cell in triad["values"]] == [20e9 / 8, 40e9 / 32]
    assert [rows[name]["values"][1]["ratio"] for name in ("ram.latency", "disk.iops.read")] == [1, 1]
    assert "b does not say how many cores" in refusal(
        "compare", *saved(box("a"), box("b", cpu__cores=None)), "--per=core"
    )


def test_per_price_counts_every_like_card():
    files = saved(workstation("one"), workstation("four", cards=[{}] * 4))
    answer = answer_to(*files, "--price", "four=$2000", "--price", "one=$1000", "--per", "price")
    ratios = {name: row["values"][1]["ratio"] for name, row in answer["rows"].items()}
    assert [ratios[name] for name in ("gpu.flops.fp32", "cpu.flops.fp32", "disk.iops.read")] == [2, 0.5, 0.5]
    assert [ratios[name] for name in ("gpu.h2d.pinned", "ram.latency")] == [1, 1]
    assert answer["facts"][0] == {"fact": "price", "values": ["1000 $", "2000 $"]}


def test_prices_alone_leave_the_figures_and_name_the_better_buy():
    answer = answer_to(*saved(box("a"), box("b", 2)), "--price", "0.5/h", "--price", "2/h")
    assert answer["rows"]["cpu.flops.fp32"]["values"][1]["ratio"] == 2
    faster, dearer = answer["highlights"]
    assert faster.startswith("b is better than a on 3 of 5 figures and worse on 0.")
    assert dearer.startswith("Counted per unit of price, b is better than a on 0 of 4 figures and worse on 4.")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--per price", "0 prices for 2 machines"),
        ("--price 1", "1 price for 2 machines"),
        ("--price 1 --price 0", "--price"),
        ("--price 1 --price=-3", "is no price"),
        ("--price 1,500 --price 2", "1,500"),
        ("--price $1 --price 2€", "different units"),
        ("--price a=1 --price a=2", "two prices"),
        ("--price a=1 --price c=2", 'no machine is named "c"'),
        ("--per watt", "watt"),
        ("--metrics ram.latncy", 'did you mean "ram.latency"'),
        ("--metrics ram.size", "is a fact"),
        ("--metrics mpi", "no result has"),
    ],
)
def test_a_mistake_is_named(flags, cause):
    assert cause in refusal("compare", *saved(box("a"), box("b")), *flags.split())


def test_only_the_chosen_metrics_are_judged_and_each_of_them_must_be():
    files = saved(machine("a", noise=0.005), machine("b", speed={"disk": 0.5}, noise=0.005))
    flags = ["--fail-on-regression", "--metrics"]
    assert set(answer_to(*files, *flags, "ram.latency,cpu.flops")["rows"]) == {
        "ram.latency",
        "cpu.flops.fp32",
        "cpu.flops.fp64",
    }
    answer_to(*files, *flags, "disk", status=1)
    answer_to(*saved(box("a"), box("b", cpu__flops__fp64=None)), *flags, "cpu.flops", status=3)


def misses(path):
    cases = ElementTree.parse(path).iter("testcase")
    return {case.get("name"): case[0].tag for case in cases if len(case)}


def test_junit_has_the_verdicts_behind_the_exit_status():
    after = workstation("<b>", cards=(), ram__latency=(2e-7, "s"), disk__iops__read=None)
    call("compare", *saved(workstation("a"), after), "--junit", "j.xml")
    found = misses("j.xml")
    assert [found[name] for name in ("ram.latency", "lacks a GPU", "disk.iops.read")] == ["failure", "failure", "error"]
    assert "cpu.flops.fp32" not in found


def profiles(**seconds):
    """Each is a real profile, stretched to that time."""
    profile = profile_of("sleep", "0.2")
    del profile["text"]
    for name, wanted in seconds.items():
        text = re.sub(
            r'"seconds": ([\d.e-]+)',
            lambda found, wanted=wanted: f'"seconds": {float(found[1]) * wanted / profile["seconds"]}',
            json.dumps(profile),
        )
        Path(f"{name}.json").parent.mkdir(exist_ok=True)
        Path(f"{name}.json").write_text(text)


def test_profiles_guard_a_programs_own_time():
    profiles(before=100, again=104, slower=150, doubtful=118)
    flag = "--fail-on-regression"
    time = answer_to("before.json", "slower.json", flag, "--junit", "j.xml", status=1)["rows"]["program.seconds"]
    assert time["values"][1]["ratio"] == pytest.approx(1.5, rel=1e-3)
    assert misses("j.xml")["program.seconds"] == "failure"
    assert answer_to("before.json", "again.json", flag)["machines"] == ["before", "again"]
    answer_to("before.json", "doubtful.json", flag, status=3)
    assert "is a profile and" in refusal("compare", "before.json", save("r.json", box("a")))


def test_three_profiles_a_side_show_a_smaller_loss():
    profiles(**{f"{side}/{run}": time + run for side, time in (("old", 100), ("new", 115)) for run in range(3)})
    answer_to("old", "new", "--fail-on-regression", status=1)


def test_a_program_that_fails_early_is_not_faster():
    profiles(before=1)
    profile_of("false", status=1)
    answer = answer_to("before.json", "profile.json", "--fail-on-regression", status=1)
    assert answer["regressions"] == ["profile program failed"]
