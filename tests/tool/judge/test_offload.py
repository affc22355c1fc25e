import json

import pytest

from simulated import figure, save, workstation
from support import call, measure, refusal

JOB = ["--bytes-in", "8MB", "--bytes-out", "8MB", "--flops", "2e9"]


def answer(*words, result=None):
    return json.loads(call("offload", save("r.json", result or workstation()), *words, "--json").stdout)


def totals(device):
    return {bound["mode"]: bound["seconds"] for bound in device["bounds"]}


def test_each_way_adds_up_as_by_hand():
    plan = answer(*JOB, "--per-second", 60, "--measured", "12ms")
    (card,) = plan["devices"]
    assert (plan["cpu"]["seconds"], plan["cpu"]["limited_by"]) == (pytest.approx(10e-3), "compute")
    assert totals(card) == pytest.approx(
        {"pageable": 5.21e-3, "pinned": 2.71e-3, "overlapped": 1.26e-3, "resident": 0.21e-3}
    )
    assert [bound["limited_by"] for bound in card["bounds"]] == ["copy", "copy", "copy", "compute"]
    assert card["link_share"] == pytest.approx({"pinned": 0.075, "pageable": 0.3})
    assert plan["cpu"]["share_of_roof"] == pytest.approx(10 / 12)
    # 10 ms s = 10 us + 1.25 ms s
    assert card["break_even"]["bytes"] == pytest.approx(16e6 * 10e-6 / 8.75e-3, rel=0.02)


def test_a_streaming_job_never_breaks_even_but_reuse_pays():
    plan = answer("--kernel", "axpy", "--size", "1e8")
    assert plan["job"] | {"precision": ""} == {
        "bytes_in": 8e8,
        "bytes_out": 4e8,
        "flops": 2e8,
        "traffic": 12e8,
        "launches": 1,
        "precision": "",
    }
    (card,) = plan["devices"]
    assert "break_even" not in card
    # Copies of 187.5 ms, and 57 ms saved by each use.
    assert card["reuses"] == 4


@pytest.mark.parametrize(
    ("kernel", "counts"),
    [
        ("gemm", (2 * 64**2, 64**2, 2 * 64**3)),
        ("fft", (128, 128, 1920)),
        ("stencil", (64**3, 64**3, 8 * 64**3)),
        ("nbody", (256, 192, 81920)),
    ],
)
def test_presets_count_their_work(kernel, counts):
    job = answer("--kernel", kernel, "--size", 64, "--precision", "fp64")["job"]
    assert (job["bytes_in"] / 8, job["bytes_out"] / 8, job["flops"]) == counts


def test_copies_follow_the_measured_curve_and_many_launches_can_be_the_limit():
    points = [{"x": 1000, "value": 1e8}, {"x": 3000, "value": 2e8}]
    curve = {"id": "gpu.h2d.pinned", "on": "cuda:0", "x_unit": "B", "unit": "B/s", "points": points}
    plan = answer("--bytes-in", "2kB", "--flops", 1, "--launches", 1001, result=workstation() | {"curves": [curve]})
    pinned = plan["devices"][0]["bounds"][1]
    assert (pinned["copy_in"], pinned["launch"], pinned["limited_by"]) == (
        pytest.approx(12.5e-6),
        pytest.approx(4.01e-3, rel=1e-3),
        "launch",
    )


def card_that_small_jobs_leave_idle():
    """A queued kernel takes 4 us beside its bytes, and 10,000 threads fill the card."""
    result = workstation()
    sizes, threads = [1e3 * 2**n for n in range(22)], [100, 1000, 10_000, 100_000]
    rates = {
        "gpu.fill.bandwidth": ("B", "B/s", [{"x": x, "value": x / (4e-6 + x / 400e9)} for x in sizes]),
        "gpu.fill.flops": ("1", "FLOP/s", [{"x": x, "value": 1e13 * min(1, x / 1e4)} for x in threads]),
    }
    result["curves"] = [
        {"id": name, "on": "cuda:0", "x_unit": x_unit, "unit": unit, "points": points}
        for name, (x_unit, unit, points) in rates.items()
    ]
    result["metrics"] += [
        figure("gpu.fill.bytes", 14.4e6, "B", "cuda:0"),
        figure("gpu.fill.threads", 9000, "1", "cuda:0"),
    ]
    return result


def small_job(*words):
    (card,) = answer(*words, result=card_that_small_jobs_leave_idle())["devices"]
    return card


def test_a_job_of_few_threads_gets_its_share_of_the_peak_and_is_told_how_many_to_batch():
    card = small_job("--bytes-in", "1kB", "--flops", "2e9", "--threads", 1000)
    assert card["bounds"][-1]["kernel"] == pytest.approx(2e-3)
    assert (card["share_of_peak"], card["batch"]["jobs"]) == (pytest.approx(0.1), 9)
    assert card["batch"]["seconds_each"] == pytest.approx(2e-3 / 9, rel=0.02)
    assert small_job("--bytes-in", "1kB", "--flops", "2e9")["bounds"][-1]["kernel"] == pytest.approx(0.2e-3)


def test_a_job_of_few_bytes_is_batched_until_it_hides_its_launch():
    card = small_job("--bytes-in", "100kB", "--flops", 1)
    assert card["share_of_peak"] == pytest.approx(0.25 / 4.25, rel=0.01)
    assert card["batch"]["jobs"] == pytest.approx(144, abs=1)
    # Arithmetic that takes as long hides no more of it.
    assert small_job("--bytes-in", "1kB", "--flops", 4e7)["share_of_peak"] == pytest.approx(0.5, rel=0.01)
    assert "Batch 14" in call("offload", "r.json", "--bytes-in", "100kB", "--flops", 1).stdout


def test_a_long_job_is_split_for_the_watchdog_into_chunks_that_still_fill_the_card():
    card = small_job("--bytes-in", "1MB", "--flops", "2.95e13")
    assert (card["batch"]["jobs"], card["chunk"]["fewest_launches"]) == (1, 30)
    assert card["chunk"]["most"]["flops"] == pytest.approx(1e12)
    assert card["chunk"]["least"]["flops"] == pytest.approx(1e13 * 14.4e6 / 400e9)


def test_a_result_without_the_curves_says_that_it_assumes_the_peaks():
    (card,) = answer(*JOB)["devices"]
    assert "batch" not in card
    assert any("lacks gpu-fill" in remark for remark in card["remarks"])


def test_managed_memory_and_work_in_place_are_ways_of_their_own():
    rates = {"gpu.managed.h2d": 4e9, "gpu.managed.d2h": 2e9, "gpu.zero_copy.read": 8e9, "gpu.zero_copy.write": 16e9}
    result = workstation(cards=[{name: (rate, "B/s") for name, rate in rates.items()}])
    (card,) = answer(*JOB, result=result)["devices"]
    assert (totals(card)["managed"], totals(card)["in_place"]) == pytest.approx((6.01e-3, 1.01e-3))
    assert "in place could be 1.25 times faster" in " ".join(call("offload", "r.json", *JOB).stdout.split())


def test_no_gpu_gives_the_cpu_and_says_so():
    text = call("offload", save("r.json", workstation(cards=[])), *JOB).stdout
    assert "10.0 ms" in text
    assert "This result has no GPU" in text
    assert "bounds, not forecasts" in text


def test_whole_jobs_on_a_device_of_known_rates_take_their_bounds(fake_backends):
    names = ["gpu-transfer", "gpu-bandwidth", "gpu-flops", "gpu-launch", "gpu-round-trip"]
    result = measure(*names, env=fake_backends(cuda={}))
    (card,) = json.loads(call("offload", result.path, *JOB, "--json").stdout)["devices"]
    assert card["real_runs"] == pytest.approx({"least": 1, "most": 1}, rel=0.05)


def test_an_unclear_job_is_refused():
    save("r.json", workstation())
    assert "describe the job" in refusal("offload", "r.json")
    assert "go together" in refusal("offload", "r.json", "--kernel", "gemm")
    assert "drop it" in refusal("offload", "r.json", "--kernel", "gemm", "--size", 9, *JOB)
    assert "would be bits" in refusal("offload", "r.json", "--bytes-in", "8Mb", "--flops", 1)
    assert "no preset" in refusal("offload", "r.json", "--kernel", "sort", "--size", 9)
    assert "lacks the peak" in refusal("offload", save("e.json", workstation() | {"metrics": []}), *JOB)
