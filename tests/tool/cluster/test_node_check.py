import contextlib
import json
import os
import re
import time
from pathlib import Path

import pytest

from cluster import Cluster, wait_for
from jobs import need_slurm
from simulated import HEAD, save
from support import HWLIMITS, ROOT, call, measure, refusal
from system_tree import plant


def this_node(**facts):
    result = HEAD | {"metrics": []} | json.loads(call("info", "--json").stdout)
    result["facts"] = [
        fact | {"value": facts.get(fact["id"].replace(".", "_"), fact["value"])} for fact in result["facts"]
    ]
    return result


def check(*words, status, **options):
    (line,) = call("node-check", *words, status=status, **options).stdout.splitlines()
    return line


def test_a_lost_part_or_a_failed_line_is_one_line_and_status_1():
    assert check("--facts-only", "--baseline", save("same.json", this_node()), status=0) == "No fault in its facts"
    save("d/n7.json", this_node(ram_size=64 << 40))
    line = check("--baseline", "d", status=1, env={"SLURMD_NODENAME": "n7"})
    assert line.endswith("of RAM, where the baseline has 64 TiB of RAM")
    Path("s.toml").write_text('[require]\n"cpu.cores" = ">= 9999"\n"disk.iops.read" = ">= 1 IOPS"\n')
    assert check("--facts-only", "--spec", "s.toml", status=1).startswith("Fails the spec's cpu.cores >= 9999")
    assert "nowhere" in refusal("node-check", "--baseline", "nowhere")


def test_a_node_is_found_by_its_short_name_and_one_without_a_baseline_is_still_checked():
    save("d/n7.json", this_node())
    save("d/links/all.json", HEAD | {"name": "links", "metrics": []})
    check("--facts-only", "--baseline", "d", status=0, env={"SLURMD_NODENAME": "n7.hall.example"})
    Path("s.toml").write_text('[require]\n"cpu.cores" = 9999\n')
    for baseline in ("d", "d/links/all.json"):
        words = ("--facts-only", "--baseline", baseline)
        assert check(*words, status=3) == "No verdict: The baseline has nothing of this node to compare"
        assert check(*words, "--spec", "s.toml", status=1).startswith("Fails the spec's cpu.cores")


@pytest.mark.parametrize(("kilobytes", "status"), [(7_395_712, 0), (3_900_000, 1)])
def test_a_crash_kernel_is_no_lost_module(kilobytes, status):
    baseline = save("b.json", this_node(ram_size=8 << 30))
    check(
        "--facts-only", "--baseline", baseline, status=status, env=plant({"/proc/meminfo": f"MemTotal: {kilobytes} kB"})
    )


def test_half_filled_channels_drain_no_node():
    slots = [f"E:MEMORY_DEVICE_{n}_LOCATOR=DIMM_{'ABCDEFGH'[n]}1" for n in range(8)]
    slots += [f"E:MEMORY_DEVICE_{n}_SIZE={32 << 30}" for n in range(4)]
    env = plant({"/run/udev/data/+dmi:id": "\n".join(slots), "/proc/cpuinfo": "model name\t: AMD EPYC 7763"})
    assert re.search("ram.channels +4\n", call("info", env=env).stdout)
    check("--facts-only", status=0, env=env)


def on_one_cpu():
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


@pytest.mark.skipif(os.cpu_count() < 2, reason="needs a CPU to hide")
def test_hidden_cpus_do_not_count_against_a_spec():
    for threads, status in ((os.cpu_count(), 0), (os.cpu_count() + 1, 1)):
        Path("s.toml").write_text(f'[require]\n"cpu.threads" = {threads}\n')
        check("--facts-only", "--spec", "s.toml", status=status, preexec_fn=on_one_cpu)
    Path("s.toml").write_text('[require]\n"cpu.flops.fp64" = "900 TFLOP/s"\n')
    line = check("--spec", "s.toml", "--time-limit", "60s", status=3, preexec_fn=on_one_cpu)
    assert "needs parts that are hidden from this process" in line


@pytest.mark.alone
def test_every_line_of_a_spec_is_measured_or_named():
    Path("s.toml").write_text('[require]\n"ram.latency" = "1 ns"\n')
    assert check("--spec", "s.toml", "--time-limit", "90s", status=1).startswith("Fails the spec's ram.latency")
    Path("s.toml").write_text('[require]\n"mpi.latency" = "1 ms"\n')
    assert "mpi.latency <= 1 ms was not measured" in check("--spec", "s.toml", "--time-limit", "90s", status=3)


@pytest.mark.parametrize(("state", "is_drained"), [("idle", True), ("drained", False), ("down*", False)])
def test_the_example_keeps_an_administrators_reason(state, is_drained):
    programs = {"squeue": "true", "sinfo": f"echo '{state}'", "scontrol": 'echo "$@"', "logger": "true"}
    for name, body in (programs | {"faulty": "echo lost a GPU; exit 1"}).items():
        Path(name).write_text(f"#!/bin/sh\n{body}\n")
        Path(name).chmod(0o755)
    script = (ROOT / "examples/slurm-node-check").read_text().replace("/usr/local/bin/hwlimits", "./faulty")
    said = call(
        "-c", script.replace("PATH=", f"PATH={Path.cwd()}:"), program="sh", env={"SLURMD_NODENAME": "n1"}
    ).stdout
    assert said == ("update nodename=n1 state=drain reason=hwlimits: lost a GPU\n" if is_drained else "")


def test_gpus_that_a_job_hides_are_not_lost():
    save("b.json", this_node(gpu_count=64))
    assert check("--facts-only", "--baseline", "b.json", status=1).endswith("the baseline has 64 GPUs")
    check("--facts-only", "--baseline", "b.json", status=0, env={"CUDA_VISIBLE_DEVICES": "0"})


@pytest.mark.alone
def test_it_answers_in_time_whatever_hangs(suite):
    program = suite()
    program.with_name("hwlimits-hangs").write_text("#!/bin/sh\nexec sleep 25\n")
    program.with_name("hwlimits-hangs").chmod(0o755)
    started = time.monotonic()
    assert check("--time-limit", "1s", program=program, status=3).startswith("Time ran out")
    assert time.monotonic() - started < 5


@pytest.mark.alone
def test_a_figure_far_below_the_baseline_is_measured_twice_and_named():
    baseline = measure("cpu-flops").data
    for metric in baseline["metrics"]:
        metric |= {key: 1000 * metric[key] for key in ("value", "low", "high", "limit") if key in metric}
    done = call("node-check", "--baseline", save("b.json", baseline), "--time-limit", "60s", status=1)
    assert done.stdout.startswith("cpu.flops.fp64 is ")
    assert done.stderr.count("Measuring,") == 2


@pytest.mark.alone
@pytest.mark.parametrize("hook", ["HealthCheckProgram", "Epilog"])
def test_the_example_drains_the_faulty_node_only(hook):
    need_slurm()
    save("d/n1.json", this_node(cpu_cores=1))
    save("d/n2.json", this_node(ram_size=64 << 40))
    script = (ROOT / "examples/slurm-node-check").read_text()
    script = script.replace("/usr/local/bin/hwlimits", str(HWLIMITS)).replace(
        "/shared/accept", str(Path("d").resolve())
    )
    # Two nodes would measure this one machine at once, so neither measures.
    script = script.replace('node-check "$@"', 'node-check --facts-only --baseline "$baseline"')
    Path("check").write_text(script.replace("\nexit 0", f'\ntouch {Path.cwd()}/"$node".checked'))
    Path("check").chmod(0o755)
    Path("hook").write_text("#!/bin/sh\n")
    Path("hook").chmod(0o755)
    with contextlib.ExitStack() as stack:
        # Slurm passes its own variables on to the hook, and no others.
        cluster = Cluster(stack, ["n1", "n2"], settings=[f"{hook}={Path('hook').resolve()}", "HealthCheckInterval=1"])
        Path("hook.new").write_text(
            f"#!/bin/sh\nSLURM_CONF={cluster.env['SLURM_CONF']} exec {Path('check').resolve()}\n"
        )
        Path("hook.new").chmod(0o755)
        Path("hook.new").rename("hook")
        if hook == "Epilog":
            cluster.slurm("srun", "-N", "2", "true")
        wait_for(lambda: Path("n1.checked").exists() and Path("n2.checked").exists())
        reasons = dict(line.split(" ", 1) for line in cluster.slurm("sinfo", "-h", "-N", "-o", "%N %E").splitlines())
    assert reasons["n1"] == "none"
    assert reasons["n2"].startswith("hwlimits: Has ")
