"""Which MPI library a bundle's benchmark loads. Scripts stand in for the launchers and the two builds."""

import shutil
from pathlib import Path

import pytest

from support import ROOT, call

PROGRAM = "a bundle/bin/hwlimits-mpi-latency"
SITES = {
    "ompi4": ("orterun", "lib/x86_64-linux-gnu/libmpi.so.40"),
    "ompi5": ("mpirun", "lib64/libmpi.so.40"),
    "mpich": ("mpiexec.hydra", "lib/libmpi.so.12"),
    "intel": ("mpirun", "lib/release/libmpi.so.12"),
    "debian": ("mpiexec.hydra", "lib/x86_64-linux-gnu/libmpich.so.12"),
}


def made(path, source=None):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, path) if source else Path(path).touch()
    return Path(path).resolve()


@pytest.fixture(autouse=True)
def _sites():
    made(PROGRAM, ROOT / "mpi/choose-library")
    for interface in ("openmpi", "mpich"):
        build = made(f"a bundle/lib/hwlimits-{interface}/hwlimits-mpi-latency")
        build.write_text(f'#!/bin/sh\necho {interface} "${{LD_PRELOAD#$PWD/}}" "$@"\n')
        build.chmod(0o755)
    for site, (launcher, library) in SITES.items():
        made(f"{site}/bin/{launcher}", "/bin/sh")
        made(f"{site}/{library}")
        if launcher != "mpirun":
            Path(site, "bin/mpirun").symlink_to(launcher)
    # Debian keeps both libraries in one folder.
    made("debian/lib/x86_64-linux-gnu/libmpi.so.40")


def chosen(path="", parent="/bin/sh", status=0, **variables):
    env = {"PATH": Path(path, "bin").resolve(), "LD_LIBRARY_PATH": ""} | variables
    return call("-c", '"$0" "a flag"; exit', PROGRAM, program=parent, env=env, status=status)


@pytest.mark.parametrize("site", SITES)
def test_the_library_is_that_of_the_launcher(site):
    launcher, library = SITES[site]
    wanted = f"{'openmpi' if 'ompi' in site else 'mpich'} {site}/{library} a flag\n"
    other = "mpich" if "ompi" in site else "ompi4"
    assert chosen(site).stdout == wanted
    assert chosen(other, parent=f"{site}/bin/{launcher}").stdout == wanted
    assert chosen(other, HWLIMITS_LAUNCHER=f"{site}/bin/mpirun").stdout == wanted


def test_without_a_launcher_the_library_path_decides():
    assert chosen(LD_LIBRARY_PATH=f"/nowhere:{Path.cwd()}/mpich/lib", HWLIMITS_LAUNCHER="srun").stdout.startswith(
        "mpich"
    )
    assert "neither Open MPI nor MPICH" in chosen(status=127).stderr


def test_a_launcher_never_gets_the_other_interfaces_library():
    Path("mpich/lib/libmpi.so.12").unlink()
    chosen("ompi4", parent="mpich/bin/mpiexec.hydra", status=127)
