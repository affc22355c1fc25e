"""Each way to install must give a working `run` and `report` with the checkout gone."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from building import BACK_ENDS_OFF, HOUR, assert_it_works, build, copy_of_the_tree
from rigs import minimal_debian, needs_root
from support import BUILD, Result, call, measure


def test_a_clang_build_installs_with_cmake():
    checkout = copy_of_the_tree()
    folder = build("clang", "-DCMAKE_CXX_COMPILER=clang++", "-DHWLIMITS_WERROR=ON", source=checkout)
    call("--install", folder, "--prefix", Path("first place").resolve(), program="cmake")
    shutil.rmtree(checkout)
    prefix = Path("first place").rename("second place").resolve()
    assert_it_works(prefix / "bin/hwlimits")
    assert (prefix / "share/man/man1/hwlimits.1").exists()
    assert (prefix / "share/bash-completion/completions/hwlimits").exists()


def new_environment():
    call("-m", "venv", "env", program=sys.executable)
    return Path("env/bin").resolve()


def assert_pip_install_works(programs):
    """The environment is not active, and its own Python must draw."""
    assert_it_works(programs / "hwlimits", env={"PATH": ""})
    call("-c", "import hwlimits.drawing.main", program=programs / "python")


def test_a_wheel_installs_and_uninstalls():
    checkout, programs = copy_of_the_tree(), new_environment()
    call("wheel", "--no-deps", "-w", "dist", checkout, program=programs / "pip", timeout=HOUR)
    shutil.rmtree(checkout)
    call("install", *Path("dist").glob("hwlimits-*-py3-none-linux_*.whl"), program=programs / "pip")
    assert_pip_install_works(programs)
    assert "OpenCL, MPI" in call("--version", program=programs / "hwlimits").stdout.split(";")[0]
    call("uninstall", "--yes", "hwlimits", program=programs / "pip")
    assert list(programs.glob("hwlimits*")) == []


def test_pip_installs_from_git_with_every_back_end_off():
    checkout, programs = copy_of_the_tree("checkout"), new_environment()
    commit = call("rev-parse", "HEAD", program="git", cwd=checkout).stdout[:10]
    off = {"CMAKE_ARGS": " ".join(BACK_ENDS_OFF)}
    call("install", f"git+file://{checkout}", program=programs / "pip", env=off, timeout=HOUR)
    shutil.rmtree(checkout)
    assert_pip_install_works(programs)
    assert f"({commit})\nBack ends: none" in call("--version", program=programs / "hwlimits").stdout
    assert set(measure("gpu", program=programs / "hwlimits").statuses().values()) == {"skipped"}


def test_without_apt_the_build_script_uses_conda_forge():
    if not (shutil.which("micromamba") or shutil.which("conda")):
        pytest.skip("needs micromamba or conda")
    checkout = copy_of_the_tree("checkout")
    Path("no-apt").mkdir()
    for name in ("dpkg-query", "apt-get", "sudo"):
        Path("no-apt", name).symlink_to(shutil.which("false"))
    path = {"PATH": f"{Path('no-apt').resolve()}:{os.environ['PATH']}"}
    done = call(
        "cpu", "memory", "--quick", "-o", "first.json", program=checkout / "scripts/run", env=path, timeout=HOUR
    )
    assert "Installing environment.yml" in done.stderr
    assert "Roofline" in Path("first.html").read_text()
    assert ".tools/conda/lib/libbenchmark" in call(checkout / "build/bin/hwlimits-cpu-clock", program="ldd").stdout
    prefix = checkout / ".tools/conda"
    call("--install", checkout / "build", "--prefix", prefix, program=prefix / "bin/cmake")
    for part in checkout.iterdir():
        if part.is_dir() and part.name != ".tools":
            shutil.rmtree(part)
    assert_it_works(prefix / "bin/hwlimits", env={"PATH": ""})


@pytest.fixture
def inside():
    """Runs a script as root in a fresh minimal Debian, in /srv."""
    needs_root()
    root = minimal_debian("debian")
    for name in ("etc/hosts", "etc/resolv.conf"):
        shutil.copy(Path("/", name), root / name)
    enter = """mount -t proc proc "$0/proc"; mount --rbind /sys "$0/sys"; mount --rbind /dev "$0/dev"
        exec chroot "$0" env -i HOME=/root PATH=/usr/sbin:/usr/bin:/sbin:/bin \\
          OMPI_MCA_btl_tcp_if_include=lo sh -ec "cd /srv; $1"
        """
    return lambda script: call("--mount", "sh", "-ec", enter, root, script, program="unshare", timeout=2 * HOUR)


def test_the_debian_package_brings_what_it_needs(inside):
    call("--config", BUILD / "CPackConfig.cmake", "-B", Path("packed").resolve(), program="cpack")
    shutil.copy(*Path("packed").glob("*.deb"), "debian/srv/hwlimits.deb")
    inside("apt-get update; DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends ./hwlimits.deb")
    assert "not found" not in inside("ldd /usr/bin/hwlimits* /usr/lib/hwlimits/*.so").stdout
    inside("hwlimits run --quick -o r.json; hwlimits report r.json -o r.html")
    assert "ram.latency" in Result("debian/srv/r.json").at("metrics")
    assert "Roofline" in Path("debian/srv/r.html").read_text()


def test_the_readmes_first_command_needs_nothing_else_typed(inside):
    checkout = copy_of_the_tree("debian/srv/hwlimits")
    inside("cd hwlimits; ./scripts/run")
    (file,) = checkout.glob("hwlimits-*.json")
    assert {"ram.latency", "mpi.latency"} <= set(Result(file).at("metrics"))
    assert "Roofline" in file.with_suffix(".html").read_text()
