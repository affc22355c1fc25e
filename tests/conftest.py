import json
import os
import shlex
import shutil
import tempfile
from pathlib import Path

import pytest

from support import BUILD, HWLIMITS, call


@pytest.fixture(autouse=True)
def _in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # MPI stays on loopback, and no test takes this machine's Slurm for its own.
    for name in [name for name in os.environ if name.startswith(("SLURM_", "SBATCH_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("OMPI_MCA_btl_tcp_if_include", "lo")
    monkeypatch.setenv("OMPI_MCA_oob_tcp_if_include", "lo")


@pytest.fixture
def fake_backends(tmp_path):
    """Makes the environment in which the test device stands in for the named back ends, and no others exist."""

    def make(**backends):
        folder = tmp_path / "backends"
        folder.mkdir(exist_ok=True)
        env = {"HWLIMITS_BACKEND_DIR": folder, "HWLIMITS_SYSTEM_ROOT": tmp_path / "system"}
        for name, settings in backends.items():
            (folder / f"libhwlimits-{name}.so").symlink_to(BUILD / "tests/libhwlimits-fake.so")
            env[f"HWLIMITS_FAKE_{name}"] = "\n".join(f"{key}={value}" for key, value in settings.items())
        return env

    return make


@pytest.fixture
def disk_folder():
    """Beside the build, because /tmp is often no disk."""
    with tempfile.TemporaryDirectory(dir=BUILD) as folder:
        if "skip" in json.loads(call("run", "disk", "--dry-run", "--json", "--dir", folder).stdout)["benchmarks"][0]:
            pytest.skip("the build folder is on no disk")
        yield Path(folder)


@pytest.fixture
def suite(tmp_path):
    """A copy of hwlimits beside one real benchmark, which runs first, and the scripts that a test adds."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "lib").symlink_to(BUILD / "lib")
    shutil.copy(HWLIMITS, tmp_path / "bin")
    (tmp_path / "bin/hwlimits-cpu-clock").symlink_to(BUILD / "bin/hwlimits-cpu-clock")

    def add(**scripts):
        for name, body in scripts.items():
            about = json.loads(call("--describe", program=BUILD / "bin/hwlimits-cpu-clock").stdout)
            description = shlex.quote(json.dumps(about | {"id": name, "topic": "disk"}))
            script = tmp_path / f"bin/hwlimits-{name}"
            script.write_text(f'#!/bin/sh\nif [ "$1" = --describe ]; then echo {description}; exit; fi\n{body}\n')
            script.chmod(0o755)
        return tmp_path / "bin/hwlimits"

    return add
