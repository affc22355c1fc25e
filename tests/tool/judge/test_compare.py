import csv
import io
import json
import random

import pytest

from simulated import REAL, machine, save, workstation
from support import call, refusal

NOISE = {"id": "machine.noisy", "on": "host", "severity": "warning", "message": "busy"}


def compared(*results, flags=(), status=0):
    files = [save(f"{index}.json", result) for index, result in enumerate(results)]
    answer = json.loads(call("compare", *files, "--json", *flags, status=status).stdout)
    return answer, {row["id"]: row["values"][-1] for row in answer["metrics"]}


def verdicts(cells):
    return {key: cell["verdict"] for key, cell in cells.items() if cell and "verdict" in cell}


def assert_none_changed(cells, least_same):
    """Every figure has a verdict, and "too noisy" is no way out for more than the rest."""
    said = list(verdicts(cells).values())
    assert len(said) == len(cells) > 30
    assert set(said) <= {"same", "too noisy"}
    assert said.count("same") >= least_same * len(said)


@pytest.mark.parametrize("virtual", [True, False])
def test_two_runs_are_the_same_and_a_loss_of_30_percent_is_not(virtual):
    rng = random.Random(3)
    run = lambda **options: machine("box", rng, facts={"machine.virtual": virtual}, **options)  # noqa: E731
    for _ in range(10):
        _, cells = compared(run(), run(), flags=["--fail-on-regression"])
        assert_none_changed(cells, least_same=0.9)
    slow = run(speed={"ram.bandwidth.triad": 0.7, "ram.latency": 1 / 1.3, "disk.iops": 1.5}, noise=0.005)
    answer, cells = compared(run(noise=0.005), slow, flags=["--fail-on-regression"], status=1)
    changed = {key: verdict for key, verdict in verdicts(cells).items() if verdict in ("better", "worse")}
    assert changed == {"ram.bandwidth.triad": "worse", "ram.latency": "worse", "disk.iops.read": "better"}
    assert cells["ram.latency"]["ratio_low"] < 1.3 < cells["ram.latency"]["ratio_high"]
    assert answer["machines"] == ["box (0)", "box (1)"]
    compared(run(noise=0.005), slow)
    compared(run(noise=0.005), slow, flags=["--fail-on-regression", "--threshold", "40%"])


def test_a_ceiling_beats_a_median_only_if_its_typical_does():
    def against_a_median_of_20(typical):
        ceiling = (30e9, "B/s", {"statistic": "ceiling", "typical": typical})
        _, cells = compared(workstation(), workstation(ram__bandwidth__triad=ceiling))
        return cells["ram.bandwidth.triad"]["verdict"]

    assert against_a_median_of_20(29e9) == "better"
    assert against_a_median_of_20(20e9) == "too noisy"


def test_busy_neighbours_excuse_a_small_change_and_never_a_gross_one():
    def verdict_on(speed, typical_share):
        def run(rate):
            more = {"statistic": "ceiling", "typical": rate * typical_share, "conditions": {"passes": 6}}
            return workstation(cards=(), cpu__flops__fp64=(rate, "FLOP/s", more))

        return compared(run(100e9), run(speed * 100e9))[1]["cpu.flops.fp64"]["verdict"]

    assert verdict_on(0.91, typical_share=0.99) == "worse"
    assert verdict_on(0.91, typical_share=0.88) == "same"
    assert verdict_on(0.7, typical_share=0.4) == "worse"


def test_runs_that_scatter_as_on_a_busy_host_are_not_called_different():
    rng = random.Random(1)
    first, second = (
        machine("vm", noise=0.01),
        machine("vm", rng, {metric["id"]: rng.lognormvariate(0, 0.12) for metric in REAL["metrics"]}),
    )
    answer, cells = compared(first, second, flags=["--fail-on-regression"], status=3)
    assert_none_changed(cells, least_same=0)
    assert cells["ram.latency"]["verdict"] == "too noisy"
    assert max(cell["ratio"] for cell in cells.values()) > 1.2
    assert "Pool more runs" in answer["warnings"][0]
    _, cells = compared(first, machine("vm", rng, {"": 0.7}, noise=0.01))
    assert (cells["ram.latency"]["verdict"], cells["disk.iops.read"]["verdict"]) == ("worse", "worse")


def test_pooled_runs_count_their_spread():
    def pooled(before, after):
        runs = [
            workstation(name, ram__latency=(value * 1e-9, "s"))
            for name, values in (("a", before), ("b", after))
            for value in values
        ]
        return compared(*runs, flags=["--pool"])[1]["ram.latency"]

    assert pooled([100, 100.5, 99.5], [106, 106.5, 105.5])["verdict"] == "worse"
    assert pooled([100], [106])["verdict"] == "same"
    wild = pooled([100, 60, 150], [135, 90, 200])
    assert (wild["verdict"], wild["runs"], wild["value"]) == ("too noisy", 3, pytest.approx(135e-9))


def test_a_folder_is_the_runs_of_one_machine():
    for name in ("old/1", "old/2", "new/1"):
        save(f"{name}.json", workstation())
    assert json.loads(call("compare", "old", "new/", "--json").stdout)["machines"] == ["old", "new"]
    save("new/2.json", workstation(cpu__model="Other"))
    assert "cannot be pooled" in refusal("compare", "old", "new")


def test_unlike_figures_get_a_warning_and_no_verdict():
    pages = [
        workstation(str(size), ram__latency=(value, "s", {"conditions": {"page_size": size}}))
        for size, value in ((2 << 20, 1e-7), (4096, 3e-7))
    ]
    answer, cells = compared(*pages, flags=["--fail-on-regression"], status=3)
    assert cells["ram.latency"]["verdict"] == "not comparable"
    caveat = "Measured otherwise on 4096 than on 2097152: page size 4 KiB against 2 MiB"
    assert answer["warnings"] == [f"ram.latency: {caveat}."]
    assert {row["id"]: row["caveats"] for row in answer["metrics"] if row["caveats"]} == {"ram.latency": [caveat]}
    newer = REAL | {
        "benchmarks": [run | {"method_version": 99} for run in REAL["benchmarks"]],
        "tool": {"command": ["--quick"]},
    }
    warnings = " ".join(compared(REAL, newer)[0]["warnings"])
    assert "method version 99 against" in warnings
    assert "--quick" in warnings
    first_line = call("compare", "0.json", "1.json", "--fail-on-regression", status=3).stdout
    assert first_line.startswith("INCONCLUSIVE: no figure was judged; not judged: ")


def test_a_disturbed_run_is_no_regression_but_a_failed_benchmark_is():
    slow = workstation("b", ram__latency=(2e-7, "s")) | {"findings": [NOISE]}
    answer, cells = compared(workstation("a"), slow, flags=["--fail-on-regression"], status=3)
    assert cells["ram.latency"]["verdict"] == "too noisy"
    assert "b ram.latency (too noisy)" in answer["not_judged"]
    broken = REAL | {
        "benchmarks": [REAL["benchmarks"][0] | {"status": "failed", "reason": "x"}, *REAL["benchmarks"][1:]]
    }
    compared(REAL, broken, flags=["--fail-on-regression"], status=1)


def test_gpus_meet_across_back_ends_and_facts_that_differ_are_listed():
    other = json.loads(
        json.dumps(workstation("b", [{"gpu.h2d.pinned": (12.8e9, "B/s")}], ram__size=32 << 30)).replace(
            "cuda:0", "hip:0"
        )
    )
    answer, cells = compared(workstation("a"), other)
    assert (cells["gpu.h2d.pinned"]["ratio"], cells["gpu.h2d.pinned"]["on"]) == (2, "hip:0")
    assert answer["facts"] == [{"fact": "ram.size", "values": ["16 GiB", "32 GiB"]}]
    assert "It leads in GPU: gpu.h2d.pinned: 12.8 GB/s against 6.40 GB/s, a factor of 2." in answer["highlights"][0]


def test_names_stay_text_in_csv_and_markdown():
    files = [save("a.json", workstation("=1+1")), save("b.json", workstation("x"))]
    rows = list(csv.DictReader(io.StringIO(call("compare", *files, "--csv").stdout)))
    assert (rows[0]["name"], rows[1]["ratio"], rows[1]["verdict"]) == ("'=1+1", "1", "same")
    text = call("compare", *files, "--markdown", "--label", "<script>|$x^$").stdout
    assert "| Metric | &lt;script&gt;\\|\\$x^\\$ | x | ratio | verdict |" in text
    assert "only one machine" in refusal("compare", "a.json")


def test_figures_from_several_passes_show_a_smaller_loss_unless_they_were_disturbed():
    def verdict(**conditions):
        runs = [workstation("a"), workstation("b")]
        for run, factor in zip(runs, (1, 1.09), strict=True):
            (metric,) = (metric for metric in run["metrics"] if metric["id"] == "ram.latency")
            metric.update({key: metric[key] * factor for key in ("value", "low", "high")}, conditions=conditions)
        return compared(*runs)[1]["ram.latency"]["verdict"]

    assert verdict() == "same"
    assert verdict(passes=5) == "worse"
    assert verdict(passes=5, disturbed=True, lost_time=0.3) == "too noisy"


def with_metric(result, name, low, value, high, **conditions):
    (metric,) = (metric for metric in result["metrics"] if (metric["id"], metric["on"]) == (name, "host"))
    metric.update(low=low, value=value, high=high, conditions=metric.get("conditions", {}) | conditions)
    return result


@pytest.mark.parametrize(
    ("name", "lost", "verdict"),
    [
        ("ram.bandwidth.triad", {}, "worse"),
        ("ram.bandwidth.triad", {"lost_time": 0.08, "lost_slots": 0.5}, "worse"),
        ("ram.bandwidth.triad", {"lost_time": 0.35}, "too noisy"),
        ("cpu.flops.fp64", {"lost_time": 0, "lost_slots": 0.1}, "worse"),
        ("cpu.flops.fp64", {"lost_time": 0, "lost_slots": 0.4}, "too noisy"),
    ],
)
def test_a_disturbance_excuses_only_the_loss_that_it_can_explain(name, lost, verdict):
    before = with_metric(machine("a"), name, 99e9, 100e9, 101e9, passes=9)
    after = with_metric(machine("b"), name, 69.3e9, 70e9, 70.7e9, passes=9, disturbed=True, **lost)
    if_noisy = 3 if name == "ram.bandwidth.triad" else 0
    _, cells = compared(before, after, flags=["--fail-on-regression"], status=1 if verdict == "worse" else if_noisy)
    assert cells[name]["verdict"] == verdict


def test_a_disturbance_that_both_runs_had_explains_no_difference():
    shared = {"passes": 9, "disturbed": True, "lost_slots": 0.4}
    before = with_metric(machine("a"), "cpu.flops.fp64", 99e9, 100e9, 101e9, **shared)
    after = with_metric(machine("b"), "cpu.flops.fp64", 69.3e9, 70e9, 70.7e9, **shared)
    assert compared(before, after)[1]["cpu.flops.fp64"]["verdict"] == "worse"


@pytest.mark.parametrize("name", ["ram.latency", "cpu.core_to_core.latency"])
def test_a_ratio_that_could_be_anything_is_never_the_same(name):
    before = with_metric(machine("a"), name, 99e-9, 100e-9, 101e-9, passes=3)
    after = with_metric(machine("b"), name, 8e-9, 100e-9, 2200e-9, passes=3)
    assert compared(before, after)[1][name]["verdict"] == "too noisy"


@pytest.mark.parametrize(
    ("low", "high", "text"),
    [(94, 106, "100 ns ±6%"), (97, 213, "100 ns (97.0 to 213 ns)"), (30, 170, "100 ns (30.0 to 170 ns)")],
)
def test_a_skewed_or_wide_interval_is_shown_as_a_range(low, high, text):
    result = with_metric(machine("a"), "ram.latency", low * 1e-9, 100e-9, high * 1e-9)
    assert text in call("show", save("a.json", result)).stdout


def test_a_lost_gpu_is_a_regression_and_an_unmeasured_one_is_not():
    cards = [{"gpu.pci_address": f"0000:{bus}:00.0"} for bus in (17, 65, 81)]
    before = workstation("before", cards)
    flags = ["--fail-on-regression"]
    answer, _ = compared(before, workstation("after", [cards[0], cards[2]]), flags=flags, status=1)
    assert answer["warnings"] == ["after has 2 usable GPUs, and before has 3. Missing: GeForce A100 at 0000:65:00.0."]
    assert answer["highlights"][0] == "after lacks a GPU that before has."
    compared(before, workstation("no driver", [], machine__graphics_cards=3), flags=flags, status=1)
    compared(before, workstation("off the bus", [], gpu__count=None), flags=flags, status=1)
    compared(workstation("fewer", cards[:1]), before, flags=flags)
    unmeasured = workstation("cpu only", [], gpu__count=None, machine__graphics_cards=3)
    answer, _ = compared(before, unmeasured, flags=flags, status=3)
    assert "cpu only lacks 10 figures of before" in answer["warnings"][0]


def test_a_benchmark_that_can_no_longer_run_is_a_regression():
    ran = {"id": "disk-latency", "on": "host", "status": "ok"}
    before = workstation("before") | {"benchmarks": [ran]}
    after = workstation("after") | {"benchmarks": [ran | {"status": "skipped", "reason": "no disk"}]}
    answer, _ = compared(before, after, flags=["--fail-on-regression"], status=1)
    assert answer["warnings"] == ["disk-latency was skipped on after: no disk."]
    compared(after, before, flags=["--fail-on-regression"])
    compared(after, after, flags=["--fail-on-regression"])


def test_an_imported_figure_is_held_to_the_conditions_that_it_states():
    def with_ranks(**conditions):
        return workstation(mpi__allreduce__latency=(5e-6, "s", {"conditions": conditions}))

    def verdict_against_8_ranks(**stated):
        cells = compared(with_ranks(ranks=8), with_ranks(imported_from="OSU", **stated))[1]
        return cells["mpi.allreduce.latency"]["verdict"]

    assert verdict_against_8_ranks(ranks=2) == "not comparable"
    assert verdict_against_8_ranks(ranks=8) == "same"
    assert verdict_against_8_ranks() == "same"
