import contextlib
import json
import os
import shutil
from pathlib import Path

import pytest

from cluster import Cluster, wait_for, wired_cluster
from fleets import write_fabric, write_links
from jobs import BRIEF, accept, need_slurm
from simulated import figure, machine, save
from support import BUILD, HWLIMITS, Result, call, refusal

ODD_NAME = 'it\'s a "folder" $(touch x) `y` 100%j'


def test_the_script_asks_for_whole_nodes_and_keeps_names_as_text():
    folder = ODD_NAME + "\n#SBATCH --x"
    script = call("slurm", "-o", folder, "--dry-run", "--dir", ODD_NAME, "--", "-N", 500, "-J", "a\ntouch y").stdout
    assert {"#SBATCH --exclusive", "#SBATCH --mem=0", "#SBATCH --no-kill"} <= set(script.splitlines())
    assert "-N 500" in script
    assert list(Path().iterdir()) == []
    Path("program").write_text('#!/bin/sh\nprintf "%s|" "$@" >> calls\n')
    Path("program").chmod(0o755)
    call("-c", script.replace(str(HWLIMITS.resolve()), "./program"), program="bash", env={"SLURM_JOB_ID": 7})
    assert Path("calls").read_text().startswith(f"slurm-stage|nodes|-o|{Path.cwd() / folder}|")
    assert f"|--dir={ODD_NAME}|" in Path("calls").read_text()
    assert {path.name for path in Path().iterdir()} == {"program", "calls", folder}
    assert "--mem=0" not in call("slurm", "-o", "d", "--dry-run", "--", "--mem-per-cpu=1G").stdout


def test_mistakes_are_caught_before_a_job_is_queued():
    assert "sbatch is not on PATH" in call("slurm", "-o", "d", env={"PATH": "/nowhere"}, status=4).stderr
    assert "put sbatch's options after --" in refusal("slurm", "-o", "d", "-N", "4")
    assert 'did you mean "memory"' in refusal("slurm", "-o", "d", "--measure", "memroy")
    assert "goes with --shared-dir" in refusal("slurm", "-o", "d", "--shared-size", "1GiB")
    assert list(Path().iterdir()) == []


def test_a_spec_is_read_before_the_job_is_queued_and_decides_what_is_measured():
    def script(line, *words):
        Path("s.toml").write_text(f"[require]\n{line}\n")
        return call("slurm", "-o", "d", "--dry-run", "--spec", "s.toml", *words, status=None)

    assert "did you mean" in script('ram.bandwith.read = "1 GB/s"').stderr
    assert "with --shared-dir" in script('shared_disk.read = "1 GB/s"').stderr
    assert "--no-flood leaves out" in script("mpi.congested.factor = 5", "--no-flood").stderr
    text = script('ram.latency = "200 ns"', "--measure", "cpu-clock").stdout
    assert "--measure=memory-latency" in text
    assert f'fleet "$folder" --spec {Path.cwd()}/s.toml' in text


def test_sbatch_gets_a_sites_account_but_neither_its_limits_nor_the_callers_job():
    Path("sbatch").write_text("#!/bin/sh\nenv > seen\necho 41\n")
    Path("sbatch").chmod(0o755)
    kept = {"SBATCH_ACCOUNT", "SBATCH_PARTITION", "SLURM_CONF", "SLURM_MPI_TYPE", "PMIX_MCA_gds"}
    dropped = {"SBATCH_MEM_PER_NODE", "SBATCH_TIMELIMIT", "SLURM_JOB_ID", "SLURM_MEM_PER_CPU", "SLURM_CPU_BIND"}
    dropped |= {"SLURM_GPUS", "CUDA_VISIBLE_DEVICES", "PMIX_RANK"}
    call("slurm", "-o", "d", env=dict.fromkeys(kept | dropped, 1) | {"PATH": f"{Path.cwd()}:{os.environ['PATH']}"})
    assert {line.split("=")[0] for line in Path("seen").read_text().splitlines()} & (kept | dropped) == kept


def test_intel_mpi_is_told_where_slurms_pmi_library_is(suite):
    program = suite()
    for file, body in {
        program.with_name(
            "hwlimits-mpi-links"
        ): f'[ "$1" = --helper=library ] || exec {BUILD}/bin/hwlimits-mpi-links "$@"\n'
        "echo 'Intel(R) MPI Library 2021.11 for Linux* OS'",
        Path("slurm/bin/srun"): 'echo "$I_MPI_PMI_LIBRARY $*" >> asked; echo pmi2; exit 1',
        Path("slurm/bin/scontrol"): "",
        Path("slurm/lib64/libpmi2.so.0"): "",
    }.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"#!/bin/sh\n{body}\n")
        file.chmod(0o755)
    env = {"PATH": f"{Path.cwd()}/slurm/bin:{os.environ['PATH']}", "SLURM_JOB_ID": 1, "SLURM_JOB_NODELIST": "n[1-2]"}
    call("run", "mpi-links", "-o", "r.json", program=program, env=env, status=4)
    library, *flags = Path("asked").read_text().splitlines()[-1].split()
    assert (library, "--mpi=pmi2" in flags) == (f"{Path.cwd()}/slurm/lib64/libpmi2.so.0", True)


def test_a_job_on_another_cluster_is_followed_there():
    Path("sbatch").write_text("#!/bin/sh\necho '41;far'\n")
    Path("squeue").write_text(
        '#!/bin/sh\necho "$@" >> asked\necho "CLUSTER: far"\n[ $(wc -l < asked) -gt 1 ] || echo "PENDING (Priority)"\n'
    )
    for name in ("sbatch", "squeue"):
        Path(name).chmod(0o755)
    done = call(
        "slurm", "-o", "d", "--wait", "--", "-M", "far", env={"PATH": f"{Path.cwd()}:{os.environ['PATH']}"}, status=4
    )
    assert (done.stdout, "Job 41: PENDING (Priority)\n" in done.stderr) == ("41\n", True)
    assert [line.split()[0] for line in Path("asked").read_text().splitlines()] == ["--clusters=far"] * 2


@pytest.fixture(scope="module")
def two_nodes():
    need_slurm()
    with contextlib.ExitStack() as stack:
        yield Cluster(stack, ["n1", "n2"])


@pytest.fixture
def cluster(two_nodes):
    two_nodes.wait_until_idle()
    yield two_nodes
    two_nodes.cancel_jobs()


@pytest.mark.alone
def test_a_job_goes_from_submission_to_the_verdict_and_the_report(cluster):
    words = ["slurm", "-o", ODD_NAME, "--wait", *BRIEF, "--measure", "disk-latency", "--", "-N", 2, "-p", "batch"]
    done = call(*words, env=cluster.env, status=3)
    assert done.stdout.splitlines()[0].isdigit()
    assert "too few nodes" in done.stdout
    assert "1 of 1 possible links" in done.stdout
    for node in cluster.nodes:
        result = Result(Path(ODD_NAME, f"{node}.json"))
        assert (result.data["name"], result.data["complete"]) == (node, True)
        assert set(result.statuses()) == {"cpu-clock", "disk-latency"}
        assert "slurm.partial" not in result.values("facts")
    between = {metric["id"] for path in Path(ODD_NAME, "links").iterdir() for metric in Result(path).data["metrics"]}
    of_nodes = {"mpi.node_bandwidth", "mpi.node_message_rate"}
    assert between - {"net.errors"} == {"mpi.link.latency", "mpi.link.bandwidth", "mpi.bisection", *of_nodes}
    assert "The shared file system was not measured; name a folder on it with --shared-dir." in done.stdout
    call("report", ODD_NAME, "-o", "r.html")
    assert "Link bandwidth, by pair" in Path("r.html").read_text()


@pytest.mark.alone
def test_a_cancelled_job_keeps_its_work_and_the_next_does_only_the_rest(cluster):
    words = ["slurm", "-o", "d", *BRIEF, "--measure", "memory-latency,memory-bandwidth"]
    job = call(*words, "--", "-N", 2, env=cluster.env).stdout.strip()
    wait_for(lambda: len(list(Path("d").glob("n?.json"))) == 2)
    cluster.slurm("scancel", job)
    cluster.wait_until_idle()
    before = Result("d/n1.json")
    assert not before.data["complete"]
    assert "stopped before the end" in call("fleet", "d", status=3).stdout

    done = call(*words, "--wait", "--", "-N", 2, env=cluster.env, status=3)
    after = Result("d/n1.json")
    assert after.data["complete"]
    assert after.at("metrics")["cpu.clock"] == before.at("metrics")["cpu.clock"]
    assert "stopped" not in done.stdout
    again = call(*words, "--wait", "--", "-N", 2, env=cluster.env, status=3).stderr
    assert "Nodes: 0 to measure, 2 done before" in again
    assert "Links: 0 to measure, 1 done before" in again
    call(*words, "--measure", "memory-tlb", "--wait", "--", "-N", 2, env=cluster.env, status=3)
    assert list(Result("d/n1.json").statuses()) == [*after.statuses(), "memory-tlb"]


@pytest.mark.alone
def test_a_partial_allocation_is_flagged(cluster):
    done = call("slurm", "-o", "d", "--wait", *BRIEF, "--", "-N", 1, "--mem=1000", env=cluster.env, status=3)
    assert "Partial allocation" in done.stdout
    assert Result("d/n1.json").values("facts")["slurm.partial"] == "1000 of 4000 MiB of memory"


@pytest.mark.alone
def test_a_rejected_job_gives_the_reason(cluster):
    done = call("slurm", "-o", "d", "--", "-p", "nowhere", env=cluster.env, status=4)
    assert "sbatch rejected the job: invalid partition" in done.stderr


@pytest.mark.alone
def test_a_launcher_that_never_works_blames_no_node(cluster):
    done = call(
        "slurm", "-o", "d", "--wait", "--json", *BRIEF, "--launcher", "false", "--", "-N", 2, env=cluster.env, status=3
    )
    assert any("no link could be measured" in doubt["reason"] for doubt in json.loads(done.stdout)["not_judged"])


@pytest.mark.alone
def test_a_librarys_crash_reaches_the_log_and_the_verdict(cluster):
    report = "[n1:7] *** Process received signal ***\n[n1:7] Signal: Bus error (7)\n[n1:7] *** End of error message ***"
    crash = f"""case "$*" in *cut=*) echo '{report}' >&2; exit 143;; esac"""
    Path("launch").write_text(f'#!/bin/sh\n{crash}\nexec srun --overlap --mpi=pmix "$@"\n')
    Path("launch").chmod(0o755)
    answer = accept(cluster, 3, "--launcher", f"{Path.cwd()}/launch -n {{count}} -w {{nodes}}")
    assert any("Signal: Bus error (7)" in doubt["reason"] for doubt in answer["not_judged"])
    assert report in next(Path("d/jobs").glob("*.log")).read_text()


@pytest.mark.alone
def test_run_mpi_uses_the_allocation_that_it_is_in(cluster):
    inner = [HWLIMITS, "run", "mpi-collectives", "mpi-links", "--quick", "-o", "r.json"]
    call("-N", 2, *inner, program="salloc", env=cluster.env)
    result = Result("r.json")
    assert result.values("facts")["mpi.hosts"] == "n[1-2]"
    assert result.at("metrics")["mpi.barrier.latency"]["conditions"]["placement"] == "cross-node"
    assert "mpi.link.latency" in result.at("metrics", "node:n1>node:n2")
    assert result.at("metrics")["mpi.bisection"]["conditions"]["pairs"] == 1


@pytest.mark.alone
def test_a_dead_node_is_listed_and_the_others_are_measured():
    need_slurm()
    with contextlib.ExitStack() as stack:
        cluster = Cluster(stack, ["n1", "n2", "n3"])
        # The node dies once the job is running, just before its first step.
        Path("srun").write_text(f'#!/bin/sh\nkill -9 {cluster.daemons["n3"].pid}\nexec {shutil.which("srun")} "$@"\n')
        Path("srun").chmod(0o755)
        cluster.env["PATH"] = f"{Path.cwd()}:{os.environ['PATH']}"
        answer = accept(cluster, 3)
    assert (answer["missing"], answer["measured_nodes"], answer["measured_links"]) == (["n3"], 2, 1)


@pytest.mark.alone
def test_a_suspect_is_measured_again_and_cleared():
    need_slurm()
    nodes = ["n1", "n2", "n3", "n4"]
    for node in nodes:
        # Far below any real clock but above the floor, so that the second measurement must clear n2.
        save(f"d/{node}.json", machine(node, speed={"cpu.clock": 0.2 if node == "n2" else 0.25}, noise=0.001))
    call("fleet", "d", status=3)
    with contextlib.ExitStack() as stack:
        accept(Cluster(stack, nodes), 0, "--link-budget", "0s", "--measure", "memory-tlb")
    (again,) = map(Result, Path("d/again").iterdir())
    assert (again.data["name"], list(again.statuses())) == ("n2", ["cpu-clock"])


@pytest.mark.alone
def test_a_repaired_link_is_measured_again_and_no_file_is_lost():
    need_slurm()
    nodes = ["n1", "n2", "n3", "n4"]
    for node in nodes:
        save(f"d/{node}.json", machine(node, noise=0.001))
    # Far worse than any real link, so that a new measurement must clear the slow one.
    write_links("d", 4, lambda *pair: (10, 1e2) if set(pair) == {1, 3} else (1, 1e3), name=nodes.__getitem__)
    write_fabric("d", [figure("mpi.node_bandwidth", 1e9, "B/s", f"node:{node}") for node in nodes])
    call("fleet", "d", status=1)
    earlier = {path: path.read_bytes() for path in Path("d/links").iterdir()}
    with contextlib.ExitStack() as stack:
        assert accept(Cluster(stack, nodes), 0, "--no-flood")["links"] == []
    assert {path: path.read_bytes() for path in earlier} == earlier
    metrics = [one for path in Path("d/links").glob("job-*") for one in Result(path).data["metrics"]]
    assert {one["on"] for one in metrics if ">" in one["on"]} == {"node:n2>node:n4", "node:n4>node:n2"}


@pytest.mark.parametrize("fault", ["delay", "cut", "deaf"])
@pytest.mark.alone
def test_a_fault_in_a_real_network_is_found(fault):
    need_slurm()
    with contextlib.ExitStack() as stack:
        answer = accept(wired_cluster(stack, fault), 1, "--link-timeout", "60s" if fault == "delay" else "8s")
    assert answer["measured_links"] == {"delay": 6, "cut": 5, "deaf": 3}[fault]
    faults = {node["name"]: node["other_faults"][0] for node in answer["nodes"] if node["other_faults"]}
    broken = [link for link in answer["links"] if link["reason"]]
    assert [link["nodes"] for link in broken] == ([["n2", "n4"]] if fault == "cut" else [])
    # Four nodes share two cores here, so a sound link may truly be slow, but never by the planted milliseconds.
    delayed = [
        link["nodes"]
        for link in answer["links"]
        if any(slow["id"] == "mpi.link.latency" and slow["value"] >= 2e-3 for slow in link["slow"])
    ]
    assert delayed == ([["n2", "n4"]] if fault == "delay" else [])
    if fault == "deaf":
        assert faults["n3"].startswith("3 of its 3 links are bad")
    elif fault == "cut":
        assert broken[0]["reason"].startswith("test ")
