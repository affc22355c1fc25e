"""What the tests of other builds and of packages share. Each builds the tree anew, so they run only on request."""

import os
import shutil
from pathlib import Path

from support import ROOT, Result, call

HOUR = 3600
BACK_ENDS_OFF = [f"-DHWLIMITS_{name}=OFF" for name in ("CUDA", "HIP", "OPENCL", "MPI")]


def copy_of_the_tree(folder="a checkout"):
    """As a clone would be, with any uncommitted work committed."""
    listed = call("ls-files", "-z", "--cached", "--others", "--exclude-standard", program="git", cwd=ROOT).stdout
    for name in filter(lambda name: (ROOT / name).is_file(), listed.split("\0")):
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, Path(folder, name))
    for words in ("init -q", "add -A", "-c user.name=test -c user.email=test@localhost commit -qm copy"):
        call(*words.split(), program="git", cwd=folder)
    return Path(folder).resolve()


def build(name, *options, targets=("all",), source=ROOT):
    """In build/NAME, where it stays for the next time."""
    folder = source / "build" / name
    call("-S", source, "-B", folder, "-G", "Ninja", *BACK_ENDS_OFF, *options, program="cmake")
    jobs = len(os.sched_getaffinity(0))
    call("--build", folder, "--parallel", jobs, "--target", *targets, program="cmake", timeout=HOUR)
    return folder


def assert_it_works(program, **options):
    """With nothing of the checkout on any path."""
    clean = {"env": {"PATH": "/usr/bin:/bin", "PYTHONPATH": "", "HWLIMITS_PYTHON": ""} | options.pop("env", {})}
    call("run", "cpu", "memory", "disk", "--quick", "-o", "r.json", program=program, **clean, **options)
    call("report", "r.json", "-o", "r.html", program=program, **clean, **options)
    assert {"cpu.flops.fp64", "ram.latency"} <= set(Result("r.json").at("metrics"))
    assert "Roofline" in Path("r.html").read_text()
