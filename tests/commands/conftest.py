import os

import pytest

from support import BUILD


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
