"""Submits jobs to the private cluster."""

import json
import os
import shutil
from pathlib import Path

import pytest

from support import BUILD, HWLIMITS, Result, call, require

BRIEF = ["--quick", "--measure", "cpu-clock"]


def need_slurm():
    if os.geteuid() != 0:
        pytest.skip("needs root")
    require(shutil.which("slurmctld") and (BUILD / "bin/hwlimits-mpi-links").exists(), "Slurm and MPI")


def accept(cluster, status, *options, hwlimits=HWLIMITS, sbatch=()):
    words = [hwlimits, "slurm", "-o", "d", "--wait", "--json", *BRIEF, *options, "--", "-N", len(cluster.nodes)]
    words += sbatch
    program, *words = [*cluster.head, *words]
    return json.loads(call(*words, program=program, env=cluster.env, status=status).stdout)


def between_nodes():
    """The latest figures of the job's folder that are in links/, by their ids and places."""
    results = sorted((Result(path).data for path in Path("d/links").iterdir()), key=lambda result: result["started"])
    return {(metric["id"], metric["on"]): metric for result in results for metric in result["metrics"]}
