"""The facts that health needs, from made-up system trees. The slots have the names that real boards give them."""

import json
import os
import resource
import struct
from pathlib import Path

import pytest

from rated import Health
from support import call, measure
from system_tree import plant

GIB = 1 << 30


def facts_in(files, **options):
    facts = json.loads(call("info", "--json", env=plant(files) | {"HWLIMITS_BACKEND_DIR": "none"}, **options).stdout)[
        "facts"
    ]
    return {fact["id"]: fact["value"] for fact in facts if fact["on"] == "host"}


def firmware_table(slots, **more):
    """Each slot is its locator, its bank and its GiB."""
    lines = ["I:4774388", "E:MEMORY_ARRAY_LOCATION=System Board Or Motherboard"]
    for index, (locator, bank, size) in enumerate(slots):
        filled = {"SIZE": size * GIB, "TYPE": "DDR4", "SPEED_MTS": 3200, "CONFIGURED_SPEED_MTS": 2933} | more
        fields = {"LOCATOR": locator, "BANK_LOCATOR": bank} | (filled if size else {"PRESENT": 0})
        lines += [f"E:MEMORY_DEVICE_{index}_{key}={value}" for key, value in fields.items()]
    return {"/run/udev/data/+dmi:id": "\n".join(lines)}


def sockets(count):
    cpus = "/sys/devices/system/cpu"
    files = {f"{cpus}/cpu{cpu}/topology/physical_package_id": cpu // 2 % count for cpu in range(8)}
    return files | {
        f"{cpus}/cpu{cpu}/topology/thread_siblings_list": f"{cpu // 2 * 2}-{cpu // 2 * 2 + 1}" for cpu in range(8)
    }


def supermicro(size):
    return [
        (f"P{cpu}-DIMM{channel}{slot}", f"P{cpu - 1}_Node0_Channel{index % 3}_Dimm0", size(cpu, channel, slot))
        for cpu in (1, 2)
        for index, channel in enumerate("ABCDEF")
        for slot in (1, 2)
    ]


def edac(locations, driver="Skylake Socket#0 IMC#0"):
    files = {}
    for index, (controller, location) in enumerate(locations):
        folder = f"/sys/devices/system/edac/mc/mc{controller}"
        files |= {
            f"{folder}/mc_name": driver,
            f"{folder}/dimm{index}/size": 16384,
            f"{folder}/dimm{index}/dimm_location": location,
        }
    return files


DELL = [(f"DIMM_{cpu}{slot}", "Not Specified", 16 * (slot <= 4)) for cpu in "AB" for slot in range(1, 13)]
RYZEN = [(f"DIMM {slot}", f"P0 CHANNEL {channel}", 16 * slot) for channel in "AB" for slot in (0, 1)]
BOARDS = {
    "a channel of two slots counts once": (firmware_table(supermicro(lambda *_: 16)) | sockets(2), 12, 12),
    "one module a channel": (firmware_table(supermicro(lambda _, __, slot: 16 * (slot == 1))) | sockets(2), 12, 12),
    "an empty socket has no channels": (firmware_table(supermicro(lambda cpu, *_: 16 * (cpu == 1))) | sockets(1), 6, 6),
    "a CPU without modules has": (firmware_table(supermicro(lambda cpu, *_: 16 * (cpu == 1))) | sockets(2), 6, 12),
    "banks name them": (firmware_table(RYZEN), 2, 2),
    "two controllers": (
        firmware_table([(f"Controller{n}-ChannelA-DIMM0", "BANK 0", 16 * n) for n in (0, 1)]) | sockets(1),
        1,
        2,
    ),
    "a bank that goes on to its slot": (
        firmware_table([(f"DIMM{n}", f"Controller{n // 2}Channel{'AB'[n // 2]}Dimm{n % 2}", 16) for n in range(4)]),
        2,
        2,
    ),
    "a controller's quarters": (
        firmware_table([(f"Controller{n}-Channel{c}-DIMM0", "", 16 * (c == "A")) for n in (0, 1) for c in "ABCD"]),
        2,
        2,
    ),
    "a digit after the channel is no socket": (
        firmware_table([("Left", "ChannelA0", 16), ("Right", "ChannelB0", 0)]) | sockets(1),
        1,
        2,
    ),
    "EDAC lists one module of eight": (
        firmware_table([(f"DIMM_{c}1", "", 16) for c in "ABCDEFGH"]) | edac([(0, "csrow 0 channel 0")]),
        8,
        8,
    ),
    "a letter may be a socket": (firmware_table(DELL), None, None),
    "plain numbers": (firmware_table([(f"PROC 1 DIMM {n}", "", 16) for n in range(1, 9)]), None, None),
    "names that repeat": (firmware_table([(f"DIMM_{c}1", f"NODE {n}", 16) for n in (0, 1) for c in "AB"]), None, None),
    "soldered chips": (firmware_table(RYZEN, TYPE="LPDDR5"), None, None),
    "a hypervisor's table": (firmware_table(RYZEN) | {"/sys/class/dmi/id/sys_vendor": "QEMU"}, None, None),
    "EDAC tells": (firmware_table(DELL) | edac([(n // 2, f"channel {n % 2} slot 0") for n in range(8)]), 8, None),
    "EDAC's ranks": (edac([(0, f"csrow {n % 2} channel {n // 2}") for n in range(16)], "F19h"), 8, None),
    "EDAC without channels": (edac([(0, f"memory {n}") for n in range(8)], "ghes_edac"), None, None),
    "EDAC's half channels": (
        edac([(n // 2, f"channel {n % 2} slot 0") for n in range(4)], "Intel_client_SoC MC#0"),
        None,
        None,
    ),
}


@pytest.mark.parametrize("board", BOARDS)
def test_channels(board):
    files, filled, present = BOARDS[board]
    facts = facts_in(files)
    assert (facts.get("ram.channels"), facts.get("ram.channels_present")) == (filled, present)


def test_empty_and_uneven_channels_and_slow_modules_are_named():
    sizes = {(1, "C"): 0, (2, "F"): 8}
    files = firmware_table(supermicro(lambda cpu, channel, _: sizes.get((cpu, channel), 16)), CONFIGURED_SPEED_MTS=1866)
    files |= sockets(2) | {"/proc/cpuinfo": "model name\t: Intel(R) Xeon(R) Gold 6240 CPU"}
    result = measure("cpu-clock", env=plant(files))
    assert result.values("facts").items() >= {"ram.speed": 1866e6, "ram.modules": 22, "cpu.cores_online": 4}.items()
    health = Health(result.path)
    assert health.of("ram.channels")["problem"] == (
        "11 of 12 memory channels are filled (empty: P1-DIMMC), so RAM gives at most 92% of what this CPU can"
    )
    assert "less in P2-DIMMF" in health.of("ram.least_in_channel")["problem"]
    assert health.of("ram.speed")["problem"].startswith("Memory runs at 1866 MT/s, below its rated 2933 MT/s, which")
    shown = call("info", env=plant({})).stdout
    assert all(f"{name:<24}{text}\n" in shown for name, text in (("ram.speed", "1866 MT/s"), ("ram.channels", "11")))


@pytest.mark.parametrize(
    ("file", "text", "hertz"),
    [
        ("cpufreq/base_frequency", 2100000, 2.1e9),
        ("acpi_cppc/nominal_freq", 2450, 2.45e9),
        ("acpi_cppc/nominal_freq", 0, None),
    ],
)
def test_the_base_clock(file, text, hertz):
    files = {f"/sys/devices/system/cpu/cpu{cpu}/{file}": text for cpu in os.sched_getaffinity(0)}
    assert facts_in(files).get("cpu.base_clock") == hertz


@pytest.mark.parametrize(
    ("types", "mode"),
    [(["DMA-FQ", "DMA", "identity"], "translate"), (["identity", "identity", "DMA"], "pass-through"), ([""], None)],
)
def test_the_iommus_mode(types, mode):
    assert (
        facts_in({f"/sys/kernel/iommu_groups/{n}/type": kind for n, kind in enumerate(types)}).get("os.iommu") == mode
    )


@pytest.mark.parametrize(("control", "readable", "count"), [(0x1D, 4096, 1), (0x01, 4096, 0), (0x1D, 64, None)])
def test_acs_on_a_switch_above_a_gpu(control, readable, count):
    def registers(bits):
        config = bytearray(4096)
        struct.pack_into("<I", config, 0x100, 0x0001 | 0x148 << 20)
        struct.pack_into("<IHH", config, 0x148, 0x000D, 0x1F, bits)
        return bytes(config[:readable])

    root = "/sys/devices/pci0000:00/0000:00:01.0"
    upstream = f"{root}/0000:01:00.0"
    port = f"{upstream}/0000:02:00.0"
    card = f"{port}/0000:03:00.0"
    files = {f"{bridge}/class": "0x060400" for bridge in (root, upstream, port)}
    files |= {
        f"{root}/config": registers(0x1D),
        f"{upstream}/config": registers(0),
        f"{port}/config": registers(control),
    }
    files |= {f"{card}/class": "0x030200", f"{card}/vendor": "0x10de", "/sys/bus/pci/devices/0000:03:00.0": Path(card)}
    assert facts_in(files).get("pcie.acs_bridges") == count


def test_the_lock_limit():
    facts = facts_in({}, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_MEMLOCK, (65536, 65536)))
    assert facts["os.memory_lock_limit"] == 65536


def link(folder, now, best):
    return {
        f"{folder}/{which}_link_{what}": value
        for which, width in (("current", now), ("max", best))
        for what, value in (("speed", "16.0 GT/s PCIe"), ("width", width))
    }


SLOT = "/sys/devices/pci0000:00/0000:00:01.0"
DRIVE = f"{SLOT}/0000:01:00.0"
NVME = link(SLOT, 1, 4) | link(DRIVE, 1, 4) | {"/sys/bus/pci/devices/0000:01:00.0": Path(DRIVE)}
NVME |= {f"{DRIVE}/nvme/nvme0/transport": "pcie", f"{DRIVE}/nvme/nvme0/address": "0000:01:00.0"}
PARTITION = f"{DRIVE}/nvme/nvme0/nvme0n1/nvme0n1p2"
NVME |= {f"{PARTITION}/partition": 2}
SHARED = "/sys/devices/virtual/nvme-subsystem/nvme-subsys0"
VOLUME = "/sys/devices/virtual/block/dm-0"
ATA = "/sys/devices/pci0000:00/0000:00:17.0/ata3"
SATA = f"{ATA}/host2/target2:0:0/2:0:0:0/block/sda"
RAID = "/sys/devices/pci0000:00/0000:00:02.0/host0/target0:2:0/0:2:0:0/block/sda"
ONE_LANE_OF_FOUR = ("nvme", 1.97, 7.88)
DRIVES = {
    "a partition": (PARTITION, NVME, ONE_LANE_OF_FOUR),
    "multipath": (
        f"{SHARED}/nvme0n1",
        NVME | {f"{SHARED}/nvme0n1/size": 1, f"{SHARED}/nvme0": Path(f"{DRIVE}/nvme/nvme0")},
        ONE_LANE_OF_FOUR,
    ),
    "a logical volume": (
        VOLUME,
        NVME | {f"{VOLUME}/dm/uuid": "LVM-x", f"{VOLUME}/slaves/p2": Path(PARTITION)},
        ONE_LANE_OF_FOUR,
    ),
    "encrypted": (VOLUME, NVME | {f"{VOLUME}/dm/uuid": "CRYPT-x", f"{VOLUME}/slaves/p2": Path(PARTITION)}, ()),
    "over a network": (PARTITION, NVME | {f"{DRIVE}/nvme/nvme0/transport": "tcp"}, ()),
    "SATA": (
        SATA,
        {f"{SATA}/queue/rotational": 0, f"{ATA}/link3/ata_link/link3/sata_spd": "3.0 Gbps"},
        ("sata_ssd", 0.3, 0.6),
    ),
    "a hard disk": (SATA, {f"{SATA}/queue/rotational": 1}, ("hard_disk",)),
    "a RAID controller": (RAID, {f"{RAID}/queue/rotational": 1}, ()),
}


@pytest.mark.parametrize("drive", DRIVES)
def test_the_drive_under_the_folder(drive):
    folder, files, expected = DRIVES[drive]
    device = Path().stat().st_dev
    env = plant(files | {f"/sys/dev/block/{os.major(device)}:{os.minor(device)}": Path(folder)})
    facts = measure("cpu-clock", env=env).values("facts")
    found = [facts[key] for key in ("disk.kind", "disk.link_bandwidth", "disk.best_link_bandwidth") if key in facts]
    assert (*found[:1], *(round(rate / 1e9, 2) for rate in found[1:])) == expected


def named(vendor, product):
    return {"/sys/class/dmi/id/sys_vendor": vendor, "/sys/class/dmi/id/product_name": product}


ARM = {"/proc/cpuinfo": "Features\t: fp asimd\nCPU implementer\t: 0x41\nCPU part\t: 0xd0c"}
X86 = {"/proc/cpuinfo": "flags\t: fpu sse2"}
GOOGLE = named("Google", "Google Compute Engine")


@pytest.mark.parametrize(
    ("files", "is_virtual"),
    [
        (ARM | named("OpenStack Foundation", "OpenStack Nova"), True),
        (ARM | named("Alibaba Cloud", "Alibaba Cloud ECS"), True),
        (ARM | named("Hetzner", "vServer"), True),
        (ARM | named("Red Hat", "KVM"), True),
        (ARM | named("Apple Inc.", "Apple Virtualization Generic Platform"), True),
        (ARM | named("Acme Cloud", "Large") | {"/sys/bus/pci/devices/0000:00:00.0/vendor": "0x1b36"}, True),
        (ARM | GOOGLE, True),
        (ARM | GOOGLE | firmware_table(RYZEN), False),
        (ARM | named("Amazon EC2", "c7g.large"), True),
        (ARM | named("Amazon EC2", "c7g.metal"), False),
        (ARM | named("GIGABYTE", "R272-P30"), False),
        (X86 | GOOGLE, False),
        (GOOGLE | {"/proc/cpuinfo": "flags\t: fpu sse2 hypervisor"}, True),
    ],
)
def test_a_guest_is_told_from_bare_metal(files, is_virtual):
    assert facts_in(files)["machine.virtual"] == is_virtual


def test_a_coherent_gpus_memory_is_no_ram():
    blocks = "/sys/devices/system/memory"
    node = "/sys/devices/system/node/node1"
    files = {"/proc/meminfo": f"MemTotal: {(250 + 96) << 20} kB", f"{blocks}/block_size_bytes": f"{32 * GIB:x}"}
    files |= {f"{blocks}/memory{n}/online": 1 for n in range(11)}
    files |= {f"{node}/memory{n}": Path(f"{blocks}/memory{n}") for n in range(8, 11)}
    files |= {f"{node}/meminfo": f"Node 1 MemTotal:  {96 << 20} kB"}
    facts = facts_in(files | {"/proc/driver/nvidia/gpus/0009:01:00.0/numa_status": "Node: 1\nStatus: online"})
    assert (facts["ram.size"], facts["ram.usable"]) == (256 * GIB, 250 * GIB)


def test_the_clocks_cap_and_its_highest():
    folders = [f"/sys/devices/system/cpu/cpu{cpu}/cpufreq" for cpu in os.sched_getaffinity(0)]
    limits = {"cpuinfo_max_freq": 4_600_000, "scaling_max_freq": 400_000}
    facts = facts_in({f"{folder}/{file}": value for folder in folders for file, value in limits.items()})
    assert (facts["cpu.max_clock"], facts["cpu.clock_cap"]) == (4.6e9, 4e8)


def test_a_cpus_own_graphics_is_no_compute_card():
    devices = {"00:02.0": "0x8086", "00:08.1/0000:05:00.0": "0x1002", "00:01.1/0000:03:00.0": "0x1002"}
    files = {}
    for path, vendor in (devices | {"00:1e.0": "0x10de"}).items():
        folder = Path(f"/sys/devices/pci0000:00/0000:{path}")
        files |= {f"{folder}/class": "0x030000", f"{folder}/vendor": vendor}
        files[f"/sys/bus/pci/devices/{folder.name}"] = folder
    facts = facts_in(files)
    assert (facts["machine.graphics_cards"], facts["machine.compute_cards"]) == (4, 2)
    assert facts["gpu.unusable_cards"] == "0000:00:1e.0, 0000:03:00.0"
