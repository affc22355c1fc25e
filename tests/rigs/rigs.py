"""Odd conditions for one child process. None of them outlasts it or reaches any other."""

import contextlib
import ctypes
import os
import platform
import shutil
import struct
from pathlib import Path

import pytest

from cluster import wait_for
from support import call, require

X86_64 = {"fcntl": 72, "io_setup": 206, "io_uring_setup": 425}
AARCH64 = {"fcntl": 25, "io_setup": 0, "io_uring_setup": 425}


def refuse(name, error, command=None, flags=0):
    """Makes a preexec_fn whose seccomp filter fails one system call, as Docker's does.

    With a command, it fails only where that is the second argument and the third has one of the flags. The flags
    alone would not do: a command that takes no third argument passes whatever the register held.
    """
    load, if_equal, if_any_bit, give = 0x20, 0x15, 0x45, 0x06
    number = (X86_64 if os.uname().machine == "x86_64" else AARCH64)[name]
    narrowing = []
    if command is not None:
        narrowing = [(load, 0, 0, 24), (if_equal, 0, 3, command), (load, 0, 0, 32), (if_any_bit, 0, 1, flags)]
    steps = [(load, 0, 0, 0), (if_equal, 0, len(narrowing) + 1, number), *narrowing]
    steps += [(give, 0, 0, 0x00050000 | error), (give, 0, 0, 0x7FFF0000)]

    def install():
        code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
        libc = ctypes.CDLL(None)
        assert libc.prctl(38, 1, 0, 0, 0) == 0
        assert libc.prctl(22, 2, struct.pack("HP", len(steps), ctypes.addressof(code)), 0, 0) == 0

    return install


def without_huge_pages():
    assert ctypes.CDLL(None).prctl(41, 1, 0, 0, 0) == 0


def needs_root():
    if os.geteuid() != 0:
        pytest.skip("needs root")


def in_own_mounts(script):
    """Words for `unshare` that run the script in a private mount namespace, and then the words that follow."""
    needs_root()
    return ["--mount", "sh", "-ec", script + '\nexec "$@"', "sh"]


@contextlib.contextmanager
def own_cgroup(controller, version_1, version_2):
    """A cgroup below this process's own, with those settings. Gives the preexec_fn that joins it."""
    needs_root()
    places = {
        name: line.split(":", 2)[2].lstrip("/")
        for line in Path("/proc/self/cgroup").read_text().splitlines()
        for name in line.split(":")[1].split(",")
    }
    old = controller in places
    folder = Path("/sys/fs/cgroup", *([controller, places[controller]] if old else [places[""]]), f"test-{os.getpid()}")
    try:
        try:
            folder.mkdir()
            for name, value in (version_1 if old else version_2).items():
                (folder / name).write_text(str(value))
        except OSError as error:
            pytest.skip(f"cannot make a {controller} cgroup here: {error}")
        yield lambda: (folder / "cgroup.procs").write_text("0")
    finally:
        if folder.exists():
            wait_for(lambda: not (folder / "cgroup.procs").read_text())
            folder.rmdir()


def processes_in(folder):
    """Other live processes whose working folder this is."""
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        with contextlib.suppress(OSError):
            if link.readlink() == folder and int(link.parent.name) != os.getpid():
                found.append(int(link.parent.name))
    return found


def topology_xml(l2_sizes, nodes, host_name="elsewhere", system="Linux"):
    """This machine's first CPUs, one for each L2 size. `nodes` gives each NUMA node's CPU mask and bytes."""
    cpus = sorted(os.sched_getaffinity(0))[: len(l2_sizes)]

    def part(kind, mask, node_mask, inside="", **more):
        sets = {"cpuset": mask, "complete_cpuset": mask, "nodeset": node_mask, "complete_nodeset": node_mask}
        attributes = [f'{key}="{value:#x}"' for key, value in sets.items()] + [f'{k}="{v}"' for k, v in more.items()]
        return f'<object type="{kind}" {" ".join(attributes)}>{inside}</object>'

    def core(index, node_mask):
        mask = 1 << cpus[index]
        unit = part("Core", mask, node_mask, part("PU", mask, node_mask, os_index=cpus[index]), os_index=index)
        cache = {"cache_size": l2_sizes[index], "depth": 2, "cache_linesize": 64, "cache_associativity": 8}
        return part("L2Cache", mask, node_mask, unit, cache_type=0, **cache)

    packages = ""
    for number, (members, size) in enumerate(nodes):
        mask = sum(1 << cpus[index] for index in members)
        node = part("NUMANode", mask, 1 << number, os_index=number, local_memory=size)
        cores = "".join(core(index, 1 << number) for index in members)
        packages += part("Package", mask, 1 << number, node + cores, os_index=number)
    every_cpu, every_node = sum(1 << cpu for cpu in cpus), (1 << len(nodes)) - 1
    allowed = {"allowed_cpuset": hex(every_cpu), "allowed_nodeset": hex(every_node)}
    name = f'<info name="HostName" value="{host_name}"/><info name="Backend" value="{system}"/>'
    machine = part("Machine", every_cpu, every_node, name + packages, os_index=0, **allowed)
    Path("topology.xml").write_text(f'<?xml version="1.0"?>\n<topology version="2.0">{machine}</topology>\n')
    return {"HWLOC_XMLFILE": Path("topology.xml").resolve(), "HWLOC_THISSYSTEM": 1}


def debian_mirror():
    """This machine's release, and its own mirror of that."""
    sources = call("indextargets", "--format", "$(RELEASE) $(REPO_URI)", program="apt-get").stdout.splitlines()
    release = platform.freedesktop_os_release()["VERSION_CODENAME"]
    return next(line.split() for line in sources if line.split()[0] == release)


def minimal_debian(folder, *packages):
    require(shutil.which("debootstrap"), "debootstrap")
    release, mirror = debian_mirror()
    root = Path(folder).resolve()
    call("--variant=minbase", *(f"--include={name}" for name in packages), release, root, mirror, program="debootstrap")
    return root
