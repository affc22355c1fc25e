"""The wheel, the archive and the image, on machines that have no compiler."""

import os
import platform
import shutil
import sys
from pathlib import Path

import pytest

from building import HOUR
from rigs import debian_mirror, minimal_debian
from support import ROOT, Result, call

CONDA = shutil.which("micromamba") or shutil.which("conda")
pytestmark = pytest.mark.skipif(
    os.geteuid() != 0 or platform.machine() != "x86_64" or not CONDA,
    reason="needs root, x86-64, and micromamba or conda",
)


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    for flags in ([], ["--wheel"]):
        call(*flags, "-o", folder, program=ROOT / "scripts/bundle", timeout=HOUR)
    return folder


def from_conda(package):
    prefix = ROOT / ".tools" / package.replace("=", "-")
    if not prefix.exists():
        call("create", "-yq", "-p", prefix, "--override-channels", "-c", "conda-forge", package, program=CONDA)
    return prefix / "bin"


def test_both_are_small_and_have_every_back_end_and_licence(dist):
    (wheel,) = dist.glob("hwlimits-*-py3-none-manylinux_2_28_x86_64.whl")
    assert max(wheel.stat().st_size, (dist / "hwlimits.tar.gz").stat().st_size) <= 60e6
    assert "Back ends: CUDA, OpenCL, MPI" in call("--version", program=dist / "hwlimits/bin/hwlimits").stdout
    assert {"cuda-runtime", "elfutils", "libhwloc", "zydis"} <= {path.name for path in dist.glob("hwlimits/licenses/*")}


def test_the_wheel_gives_an_ordinary_user_a_result_and_its_page(dist):
    root = minimal_debian("debian", "python3-venv")
    home = root / "home/a user"
    shutil.copytree(dist, home, ignore=shutil.ignore_patterns("hwlimits", "*.gz"))
    version = call(root, "python3", "-c", "import platform; print(platform.python_version())", program="chroot").stdout
    for_that_python = ["--only-binary=:all:", "--python-version", version.strip()]
    call("-m", "pip", "download", "-q", *for_that_python, "-d", home, *home.glob("*.whl"), program=sys.executable)
    os.chown(home, 65534, 65534)
    enter = 'mount -t proc proc "$0/proc" && mount --rbind /sys "$0/sys" && mount --rbind /dev "$0/dev" && '
    enter += (
        'exec unshare --root "$0" --wd "/home/a user" --setgid 65534 --setuid 65534 env -i PATH=/usr/bin sh -ec "$1"'
    )
    steps = """! command -v cc; export HOME=$PWD; python3 -m venv env
        env/bin/pip install -q --no-index --find-links . hwlimits
        env/bin/hwlimits run --quick --html -o r.json
        env/bin/hwlimits profile --machine r.json -o p.json -- python3 -c 'sum(range(50_000_000))'
        env/bin/python -c 'import hwlimits; print(hwlimits.load("r.json").value("ram.latency"))'"""
    said = call("--mount", "--net", "sh", "-c", enter, root, steps, program="unshare").stdout
    result = Result(home / "r.json")
    assert float(said.splitlines()[-1]) == result.values("metrics")["ram.latency"]
    assert "Roofline" in (home / "r.html").read_text()
    assert "neither Open MPI nor MPICH" in result.at("benchmarks")["mpi-latency"]["reason"]
    assert "failed" not in result.statuses().values()
    assert "python" in call("show", home / "p.json").stdout.partition("function")[2].lower()


@pytest.mark.parametrize(
    ("package", "launcher", "library"),
    [
        (None, None, "Open MPI v4"),
        (None, "mpiexec.hydra -n 2", "MPICH"),
        ("openmpi=5", None, "Open MPI v5"),
        ("mpich=4.3", None, "MPICH"),
        ("mpich=5", "{folder}/mpiexec -n 2", "MPICH"),
    ],
)
def test_the_mpi_benchmarks_use_the_sites_library(dist, package, launcher, library):
    folder = from_conda(package) if package else "/usr/bin"
    flags = ["--launcher", launcher.format(folder=folder)] if launcher else []
    path = {"PATH": "/usr/bin:/usr/sbin" if launcher else f"{folder}:/usr/bin:/usr/sbin"}
    on_loopback = ["--net", "--uts", "sh", "-ec", 'ip link set lo up; hostname localhost; exec "$@"', "sh"]
    run = [dist / "hwlimits/bin/hwlimits", "run", "mpi", "--quick", "-o", "r.json", *flags]
    call(*on_loopback, *run, program=shutil.which("unshare"), env=path)
    result = Result("r.json")
    assert library in result.values("facts")["mpi.library"]
    assert {"mpi.latency", "mpi.bandwidth", "mpi.allreduce.latency"} <= set(result.at("metrics"))


def test_the_archive_finds_the_systems_opencl_driver_and_python(dist):
    flags = ["gpu-launch", "--device", "opencl:0", "--quick", "--html", "-o", "r.json"]
    call("run", *flags, program=dist / "hwlimits/bin/hwlimits", env={"PATH": "/usr/bin"})
    assert Result("r.json").statuses("opencl:0") == {"gpu-launch": "ok"}
    assert Path("r.html").exists()


def test_apptainer_builds_the_example_and_runs_it_without_privileges(dist):
    options = {"program": from_conda("apptainer") / "apptainer", "timeout": HOUR}
    options["env"] = {"PATH": f"{options['program'].parent}:{os.environ['PATH']}"}
    arguments = [f"--build-arg=MIRROR={debian_mirror()[1]}", f"--build-arg=BUNDLE={dist}/hwlimits"]
    call("build", *arguments, "hwlimits.sif", ROOT / "examples/hwlimits.def", **options)
    call("run", "--no-privs", "hwlimits.sif", "run", "cpu", "memory", "--quick", "--html", "-o", "r.json", **options)
    assert "ram.latency" in Result("r.json").at("metrics")
    assert "Roofline" in Path("r.html").read_text()
