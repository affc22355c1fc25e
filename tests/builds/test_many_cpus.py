"""A whole run under a real Linux on emulated CPUs and NUMA nodes. Its figures mean nothing, but what was pinned
where, and which memory was bound to which node, goes through the kernel as on a large machine."""

import itertools
import platform
import re
import shutil
from pathlib import Path

import pytest

from building import HOUR
from support import HWLIMITS, ROOT, Result, call

GUEST = ROOT / ".tools/guest"
MODULES = (
    "virtio_ring virtio virtio_pci_modern_dev virtio_pci_legacy_dev virtio_pci netfs fscache 9pnet 9pnet_virtio 9p"
)
INIT = f"""#!/busybox sh
for module in {MODULES}; do /busybox insmod /$module.ko; done
/busybox mkdir /host
/busybox mount -t 9p -o trans=virtio,version=9p2000.L,ro,cache=loose host /host
/busybox mount -t proc proc /host/proc
/busybox mount -t sysfs sys /host/sys
/busybox mount -t devtmpfs dev /host/dev
/busybox mount -t 9p -o trans=virtio,version=9p2000.L out /host/mnt
/busybox hostname guest
/busybox chroot /host /bin/sh /mnt/job.sh
/busybox poweroff -f
"""
# Emulation is slow, so the buffers are short. The pipe keeps the moving progress line off the console.
JOB = f"cd /mnt && '{HWLIMITS}' run cpu memory --quick --max-memory 384MiB --timeout 1800s -o r.json 2>&1 | cat\n"
# Four sockets of two cores with two threads each. Node 2 has no memory, and node 3 no CPU.
MACHINE = """
    -M q35 -accel tcg,thread=multi -nic none -display none -serial file:console -no-reboot
    -cpu Haswell -smp 16,sockets=4,cores=2,threads=2 -m 9G
    -object memory-backend-ram,id=a,size=3G -numa node,nodeid=0,memdev=a,cpus=0-7
    -object memory-backend-ram,id=b,size=3G -numa node,nodeid=1,memdev=b,cpus=8-11
    -numa node,nodeid=2,cpus=12-15
    -object memory-backend-ram,id=c,size=3G -numa node,nodeid=3,memdev=c
    -virtfs local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap
    -virtfs local,path=out,mount_tag=out,security_model=none
"""


def unpack_kernel():
    """Unpacked and not installed, so that this machine's boot stays as it is."""
    (kernel,) = re.findall(
        r"Depends: (linux-image-\S+)", call("depends", "linux-image-amd64", program="apt-cache").stdout
    )
    call("download", kernel, "busybox-static", program="apt-get")
    for package in Path().glob("*.deb"):
        call("--extract", package, "unpacked", program="dpkg-deb")
    GUEST.mkdir(parents=True, exist_ok=True)
    shutil.copy(next(Path("unpacked").glob("**/bin/busybox")), GUEST)
    for module in MODULES.split():
        shutil.copy(next(Path("unpacked").rglob(f"{module}.ko")), GUEST)
    shutil.copy(next(Path("unpacked/boot").glob("vmlinuz-*")), GUEST / "vmlinuz")


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    if platform.machine() != "x86_64":
        pytest.skip("the guest runs this machine's x86-64 build")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("guest"))
        if not (GUEST / "vmlinuz").exists():
            unpack_kernel()
        shutil.copytree(GUEST, "initrd.d", ignore=shutil.ignore_patterns("vmlinuz"))
        Path("initrd.d/init").write_text(INIT)
        Path("initrd.d/init").chmod(0o755)
        call("-c", "cd initrd.d && find . | cpio -o -H newc > ../initrd", program="sh")
        Path("out").mkdir()
        Path("out/job.sh").write_text(JOB)
        boot = [
            "-kernel",
            GUEST / "vmlinuz",
            "-initrd",
            "initrd",
            "-append",
            "console=ttyS0 quiet panic=-1 mitigations=off",
        ]
        call(*MACHINE.split(), *boot, program="qemu-system-x86_64", timeout=HOUR)
        # qemu ends well whatever became of the job.
        assert Path("out/r.json").exists(), Path("console").read_text()
        return Result(Path("out/r.json").resolve())


def places_of(result, name):
    return {metric["on"] for metric in result.data["metrics"] if metric["id"] == name} - {"host"}


def test_every_benchmark_ends_well_and_sees_the_machine(result):
    assert result.data["complete"]
    assert {name for name, status in result.statuses().items() if status != "ok"} == {"cpu-matrix"}
    facts = result.values("facts")
    assert (facts["cpu.cores"], facts["cpu.threads"]) == (8, 16)


def test_all_core_figures_use_every_core(result):
    metrics = result.at("metrics")
    assert metrics["cpu.flops.fp64"]["conditions"]["threads"] == 8
    assert metrics["os.jitter.share"]["conditions"]["cores"] == 8
    assert metrics["ram.bandwidth.triad"]["conditions"]["threads"] in (8, 16)
    assert [point["x"] for point in result.at("curves")["ram.scaling.triad"]["points"]] == [1, 2, 3, 4, 6, 8]


def test_each_pair_of_cores_is_measured_once_and_sockets_are_told_apart(result):
    pairs = {f"cpu:{a}>cpu:{b}" for a, b in itertools.combinations(range(1, 16, 2), 2)}
    assert places_of(result, "cpu.core_to_core.latency") == pairs
    assert result.at("metrics")["cpu.core_to_core.latency"]["conditions"]["pairs"] == "within a socket"
    assert "cpu.socket_to_socket.latency" in result.at("metrics")


@pytest.mark.parametrize("name", ["numa.latency", "numa.bandwidth"])
def test_the_numa_matrix_runs_from_nodes_with_cpus_to_nodes_with_memory(result, name):
    assert places_of(result, name) == {f"numa:{cpus}>numa:{memory}" for cpus in (0, 1, 2) for memory in (0, 1, 3)}
    assert "no CPU" in result.at("unmeasured", "numa:3")[name]["reason"]
