"""Each check with a planted fault and a near miss, and real machines' figures, which must all pass."""

import json
import re
import xml.etree.ElementTree as ET

import pytest

from rated import H100, SERVER, Health, health_of, result_of
from simulated import save
from support import ROOT, call, refusal

RAM_PEAK = 16 * 3.2e9 * 8
NO_MODULES = dict.fromkeys(key for key in SERVER if key.startswith("ram.") and "triad" not in key)


def triad(rate, threads=128, **more):
    return {"ram.bandwidth.triad": (rate, "B/s", {"conditions": {"threads": threads}} | more)}


def flops(name, share_of_limit, clock, limit_a_hertz):
    limit = limit_a_hertz * clock
    return {name: (share_of_limit * limit, "FLOP/s", {"limit": limit, "conditions": {"clock": clock}})}


def rate(name, value):
    return {name: (value, "B/s")}


@pytest.mark.parametrize(
    "path",
    [*sorted((ROOT / "results").glob("*.json")), ROOT / "tests/release/a0a2655/result.json"],
    ids=lambda path: path.stem,
)
def test_real_results_are_healthy(path):
    health = Health(path)
    assert health.line.startswith("No fault in 1 GPU" if path.stem == "h100-sxm" else "Healthy: ")
    assert not health.with_verdict("WARN")


# Published triads of sound machines: Intel MLC in hpcleuven/VscDocumentation, and Azure's manuals and pass marks.
@pytest.mark.parametrize("modules_are_read", [True, False])
@pytest.mark.parametrize(
    ("model", "cores", "channels", "speed", "gigabytes", "one_core"),
    [
        ("Intel(R) Xeon(R) CPU E5-2680 v2 @ 2.80GHz", 20, 8, 1866, 93, 10),
        ("Intel(R) Xeon(R) CPU E5-2680 v3 @ 2.50GHz", 24, 8, 2133, 109, 14),
        ("Intel(R) Xeon(R) CPU E5-2680 v4 @ 2.40GHz", 28, 8, 2400, 126, 14),
        ("Intel(R) Xeon(R) Gold 6132 CPU @ 2.60GHz", 28, 12, 2666, 168, 12),
        ("Intel(R) Xeon(R) Gold 6140 CPU @ 2.30GHz", 36, 12, 2666, 173, 12),
        ("Intel(R) Xeon(R) Gold 6240 CPU @ 2.60GHz", 36, 12, 2933, 187, 12),
        ("Intel(R) Xeon(R) Platinum 8360Y CPU @ 2.40GHz", 72, 16, 3200, 320, 15),
        ("AMD EPYC 7551 32-Core Processor", 64, 16, 2666, 260, 20),
        ("AMD EPYC 7V12 64-Core Processor", 128, 16, 3200, 285, 25),
        ("AMD EPYC 7V73X 64-Core Processor", 128, 16, 3200, 330, 35),
        ("AMD EPYC 9684X 96-Core Processor", 192, 24, 4800, 750, 45),
    ],
)
def test_sound_servers_pass_and_half_their_bandwidth_fails(
    model, cores, channels, speed, gigabytes, one_core, modules_are_read
):
    host = {"cpu.model": model, "cpu.sockets": 2, "cpu.cores": cores, "machine.virtual": False}
    host |= rate("ram.core_bandwidth.triad", one_core * 1e9)
    if modules_are_read:
        host |= {"ram.channels": channels, "ram.speed": speed * 1e6}
    sound, halved = (health_of({"host": host | triad(share * gigabytes * 1e9, cores)}) for share in (1, 0.5))
    # Without the modules, half the channels may be empty. The table has no speed for the E5.
    if_unread = "PASS" if "E5-" in model else "WARN"
    verdicts = [health.of("ram.bandwidth.triad")["verdict"] for health in (sound, halved)]
    assert verdicts == ["PASS", "FAIL" if modules_are_read else if_unread]


# From RRZE-HPC/gpu-benches, Azure's guide, clpeak's results and the READMEs of OpenCL-Benchmark and FluidX3D.
SOUND_CARDS = {
    "Tesla V100-SXM2-32GB": (900, 788),
    "NVIDIA A100-SXM4-40GB": (1555, 1375),
    "NVIDIA A100-SXM4-80GB": (2039, 1700),
    "NVIDIA H100 PCIe": (2000, 1832),
    "NVIDIA H100 80GB HBM3": (3352, 2970),
    "NVIDIA GH200 480GB": (4000, 3783),
    "NVIDIA H200": (4800, 4150),
    "NVIDIA B200": (8000, 6669),
    "NVIDIA B300 SXM6 AC": (8000, 6543),
    "NVIDIA A40": (696, 671),
    "NVIDIA L40": (864, 592),
    "NVIDIA GB10": (273, 197),
    "NVIDIA GeForce GTX 1080": (320, 237),
    "NVIDIA GeForce RTX 2080 Ti": (616, 557),
    "NVIDIA GeForce RTX 3090": (936, 829),
    "NVIDIA GeForce RTX 4090": (1008, 860),
    "NVIDIA GeForce RTX 5090": (1792, 1457),
    "AMD Instinct MI100": (1228, 982),
    "AMD Instinct MI210": (1638, 1232),
    "AMD Instinct MI250X": (1638, 1301),
    "AMD Instinct MI300A": (5300, 3034),
    "AMD Instinct MI300X": (5300, 4000),
    "AMD Instinct MI355X": (8000, 4903),
    "AMD Radeon RX 6900 XT": (512, 437),
    "AMD Radeon RX 7700 XT": (432, 380),
}


@pytest.mark.parametrize(("share", "verdict"), [(1, "PASS"), (0.5, "FAIL")])
def test_sound_cards_pass_and_half_their_bandwidth_fails(share, verdict):
    cards = {
        f"opencl:{index}": {"gpu.name": name, "gpu.memory_peak": peak * 1e9}
        | rate("gpu.bandwidth.triad", share * measured * 1e9)
        for index, (name, (peak, measured)) in enumerate(SOUND_CARDS.items())
    }
    assert health_of(cards).with_verdict(verdict) == {("gpu.bandwidth.triad", place) for place in cards}


def test_the_table_of_parts_stands_in_for_a_driver_and_has_a_source_for_each_row():
    check = health_of({"opencl:0": {"gpu.name": "AMD Instinct MI300X"} | rate("gpu.bandwidth.triad", 2e12)}).of(
        "gpu.bandwidth.triad", "opencl:0"
    )
    assert check["verdict"] == "FAIL"
    assert "the table of parts gives a peak of 5.30 TB/s" in check["basis"]
    rows = [
        line.split(", ") for line in (ROOT / "tool/judge/rules/parts.csv").read_text().splitlines() if line[0] != "#"
    ]
    sources = {row[1] for row in rows if row[0] == "source" and row[2].startswith("https://")}
    assert {name for row in rows if row[0] in ("cpu-id", "cpu", "gpu") for name in row[-1].split()} == sources


@pytest.mark.parametrize(("generation", "gigabytes"), [(3, 9), (3, 12.9), (4, 21), (4, 26), (5, 48), (5, 55)])
def test_sound_pcie_links_pass(generation, gigabytes):
    link = {f"pcie.{whose}generation": generation for whose in ("", "card_", "slot_")}
    card = H100 | link | rate("gpu.h2d.pinned", gigabytes * 1e9) | rate("gpu.d2h.pinned", gigabytes * 1e9)
    assert health_of({"cuda:0": card}).of("gpu.h2d.pinned", "cuda:0")["verdict"] == "PASS"


NVME = {"disk.kind": "nvme", "disk.link_bandwidth": 7.9e9, "disk.best_link_bandwidth": 7.9e9} | rate(
    "disk.bandwidth.read", 6e9
)
SATA = {"disk.kind": "sata_ssd", "disk.link_bandwidth": 6e8, "disk.best_link_bandwidth": 6e8} | rate(
    "disk.bandwidth.read", 450e6
)
GUEST = {"machine.virtual": True}
HALF_FILLED = {"ram.channels": 8, "ram.modules": 8}
CAPPED = {"cpu.max_clock": 3.5e9, "cpu.clock_cap": 1.5e9, "cpu.clock": (1.5e9, "Hz")}
CLOUD_VOLUME = NVME | {"machine.vendor": "Amazon EC2", "disk.latency.read": (600e-6, "s")}
CLOUD_VOLUME |= rate("disk.bandwidth.read", 131e6)
FEW_CORES = {"cpu.cores": 4, "cpu.last_caches": 1}
TWO_A_CHANNEL = {"ram.modules": 32, "ram.speed": 2.666e9} | triad(280e9)

# The check, the change to the sound server, the verdict, and words that it must say.
HOST_CASES = [
    (
        "ram.bandwidth.triad",
        triad(0.41 * RAM_PEAK),
        "FAIL",
        "RAM gives 41% of its 16 channels' peak; 66 to 85% is normal",
    ),
    ("ram.bandwidth.triad", triad(0.58 * RAM_PEAK), "PASS", "16 channels × 3200 MT/s"),  # noqa: RUF001
    ("ram.bandwidth.triad", triad(0.41 * RAM_PEAK) | NO_MODULES, "WARN", "by the table of parts"),
    ("ram.bandwidth.triad", triad(0.5e9) | NO_MODULES, "FAIL", "fails only beyond 1.00 GB/s"),
    ("ram.bandwidth.triad", triad(0.6e9) | GUEST, "FAIL", "no working machine"),
    ("ram.bandwidth.triad", triad(9e9) | GUEST, "PASS", "hides its host's"),
    ("ram.bandwidth.triad", triad(165e9) | HALF_FILLED, "PASS", "8 channels"),
    ("ram.bandwidth.triad", triad(80e9) | HALF_FILLED, "FAIL", "39% of its 8 channels"),
    ("ram.bandwidth.triad", triad(80e9) | {"ram.channels": 10, "ram.modules": 10}, "WARN", "uncertain"),
    ("ram.bandwidth.triad", triad(100e9) | {"ram.channels": 32}, "PASS", "contradicts the CPU"),
    ("ram.bandwidth.read", rate("ram.bandwidth.read", 0.4 * RAM_PEAK), "FAIL", "57 to 92%"),
    ("ram.bandwidth.read", rate("ram.bandwidth.read", 0.57 * RAM_PEAK), "PASS", ""),
    ("ram.bandwidth.copy", rate("ram.bandwidth.copy", 90e9) | {"ram.bandwidth.triad": None}, "FAIL", "22%"),
    ("ram.latency", {"ram.latency": (16e-6, "s")} | GUEST, "FAIL", "swaps"),
    ("ram.latency", {"ram.latency": (480e-9, "s")} | GUEST, "PASS", ""),
    ("ram.bandwidth.triad", triad(0.5 * RAM_PEAK, high=0.6 * RAM_PEAK), "INCONCLUSIVE", "idle machine"),
    ("ram.bandwidth.triad", triad(38e9, 4) | FEW_CORES, "PASS", "4 cores cannot fill"),
    ("ram.bandwidth.triad", triad(3e9, 4) | FEW_CORES, "FAIL", "but should reach 2%"),
    ("ram.bandwidth.triad", triad(168e9, 64) | {"cpu.cores": 64, "cpu.sockets": 1}, "PASS", "64 cores"),
    ("ram.bandwidth.triad", NO_MODULES | {"cpu.model": "Tomorrow 9000"}, "PASS", "neither the system nor"),
    ("ram.bandwidth.triad", {"ram.speed": "3200 MT/s"}, "PASS", "3200 MT/s"),
    (
        "ram.channels",
        {"ram.channels": 8, "ram.empty_channels": "P1-DIMME, P1-DIMMF"} | triad(165e9),
        "WARN",
        "8 of 16 memory channels are filled (empty: P1-DIMME, P1-DIMMF), so RAM gives at most half",
    ),
    ("ram.channels", {"ram.channels": 15} | triad(280e9), "WARN", "15 of 16"),
    ("ram.channels", {"ram.channels": 12} | triad(245e9), "WARN", "12 of 16"),
    ("ram.channels", {"ram.channels_present": 32}, "PASS", "the machine has 16"),
    ("ram.channels", NO_MODULES | {"ram.modules": 8, "ram.slots": 8} | triad(165e9), "PASS", "the machine has 8"),
    ("ram.channels", NO_MODULES | {"ram.modules": 8, "ram.slots": 32} | triad(165e9), "WARN", "8 of 16"),
    ("ram.least_in_channel", {"ram.least_in_channel": 2**35, "ram.most_in_channel": 2**36}, "WARN", "32 GiB to"),
    ("ram.least_in_channel", {"ram.least_in_channel": 2**36, "ram.most_in_channel": 2**36}, "PASS", ""),
    ("ram.speed", {"ram.speed": 2.133e9} | triad(220e9), "WARN", "2133 MT/s, below its rated 3200"),
    ("ram.speed", {"ram.speed": 2.933e9} | triad(300e9), "PASS", ""),
    ("ram.speed", TWO_A_CHANNEL, "PASS", "two modules a channel"),
    ("ram.speed", {"ram.rated_speed": 4.8e9}, "PASS", "the CPU for 3200"),
    ("ram.speed", {"ram.speed": 1.6e9}, "NOT JUDGED", "contradicts the CPU or the measurement"),
    ("cpu.clock", {"cpu.clock": (1.5e9, "Hz")}, "FAIL", "61% of its base clock"),
    ("cpu.clock", {"cpu.clock": (2e9, "Hz")}, "PASS", ""),
    ("cpu.clock", {"cpu.base_clock": None}, "PASS", "no base clock"),
    ("cpu.clock", {"cpu.base_clock": None, "cpu.clock": (4e8, "Hz")}, "FAIL", "less than 600 MHz"),
    ("cpu.clock", CAPPED, "PASS", "a setting holds it down"),
    ("cpu.clock_cap", CAPPED, "WARN", "capped at 1.50 GHz, 43% of its 3.50 GHz"),
    ("cpu.clock_cap", {"cpu.max_clock": 3.5e9, "cpu.clock_cap": 2.45e9}, "PASS", ""),
    ("l1.core_bandwidth.read", {"l1.core_bandwidth.read": (40e9, "B/s", {"limit": 2e11})} | GUEST, "FAIL", "20% of"),
    ("l1.core_bandwidth.read", {"l1.core_bandwidth.read": (90e9, "B/s", {"limit": 2e11})} | GUEST, "PASS", ""),
    ("l2.latency", {"l2.latency": (40e-9, "s", {"conditions": {"clock": 3e9}})} | GUEST, "FAIL", "120 cycles"),
    ("l2.latency", {"l2.latency": (7e-9, "s")} | GUEST, "PASS", "24.5 cycles"),
    ("cpu.clock", {"cpu.base_clock": None, "cpu.model": "Xeon @ 2.60GHz", "cpu.clock": (1e9, "Hz")}, "FAIL", "2.60"),
    ("cpu.flops.fp64", flops("cpu.flops.fp64", 0.98, 1e9, 2048), "FAIL", "holds 1.00 GHz, 41% of its base clock"),
    ("cpu.flops.fp64", flops("cpu.flops.fp64", 0.98, 1.9e9, 2048), "PASS", ""),
    ("cpu.flops.fp64", flops("cpu.flops.fp64", 0.5, 2.6e9, 2048), "FAIL", "50% of its peak"),
    ("cpu.flops.fp64", flops("cpu.flops.fp64", 0.75, 2.6e9, 2048), "PASS", ""),
    ("cpu.flops.fp64", flops("cpu.flops.fp64", 0.5, 2.6e9, 2048) | {"machine.virtual": True}, "PASS", ""),
    ("disk.bandwidth.read", NVME | rate("disk.bandwidth.read", 0.4e9), "FAIL", "usual for an NVMe drive"),
    ("disk.bandwidth.read", NVME | rate("disk.bandwidth.read", 1.2e9), "PASS", ""),
    ("disk.bandwidth.read", SATA, "PASS", "SATA SSD"),
    ("disk.bandwidth.read", SATA | rate("disk.bandwidth.read", 150e6), "FAIL", "smartctl"),
    ("disk.bandwidth.read", {"disk.kind": "hard_disk"} | rate("disk.bandwidth.read", 120e6), "PASS", ""),
    ("disk.bandwidth.read", NVME | {"disk.backing": "network"}, "PASS", "even for a hard disk"),
    ("disk.bandwidth.read", {"disk.kind": "nvme"} | rate("disk.bandwidth.read", 870e6), "PASS", ""),
    ("disk.bandwidth.read", CLOUD_VOLUME, "WARN", "what was ordered"),
    ("disk.latency.read", CLOUD_VOLUME, "WARN", "what was ordered"),
    ("disk.bandwidth.read", GUEST | rate("disk.bandwidth.read", 0.5e6), "FAIL", "beyond 1.00 MB/s"),
    ("disk.latency.read", NVME | {"disk.latency.read": (900e-6, "s")}, "FAIL", "20 to 100 µs"),
    ("disk.latency.read", NVME | {"disk.latency.read": (150e-6, "s")}, "PASS", ""),
    ("disk.latency.read", {"disk.kind": "hard_disk", "disk.latency.read": (15e-3, "s")}, "PASS", ""),
    (
        "disk.link_bandwidth",
        NVME | {"disk.link_bandwidth": 1.97e9} | rate("disk.bandwidth.read", 1.7e9),
        "FAIL",
        "Reseat",
    ),
    ("disk.link_bandwidth", NVME | {"disk.link_bandwidth": 3.9e9} | rate("disk.bandwidth.read", 3e9), "WARN", ""),
    ("cpu.governor", {"cpu.governor": "powersave", "cpu.clock": None}, "WARN", "lowest clock"),
    ("cpu.governor", {"cpu.governor": "powersave", "cpu.frequency_driver": "amd_pstate_epp"}, "PASS", ""),
    ("during.cpu.at_heat_limit", {"during.cpu.at_heat_limit": True}, "FAIL", "without a break"),
    ("cpu.governor", {"cpu.governor": "powersave", "cpu.frequency_driver": "intel_pstate"}, "PASS", ""),
    ("os.huge_pages", {"os.huge_pages": "never"}, "WARN", "transparent_hugepage"),
    ("os.huge_pages", {"os.huge_pages": "madvise"}, "PASS", ""),
    ("os.iommu", {"os.iommu": "translate"}, "NOT JUDGED", "no GPU or RDMA"),
    ("os.memory_lock_limit", {"os.memory_lock_limit": 65536}, "NOT JUDGED", "no RDMA"),
    ("during.ram.corrected_errors", {"during.ram.corrected_errors": 1}, "WARN", "1 corrected RAM error during"),
    ("during.cpu.throttle_events", {"during.cpu.throttle_events": 40, "during.cpu.throttled_share": 0.01}, "WARN", ""),
    ("during.cpu.throttle_events", {"during.cpu.throttle_events": 900, "machine.portable": True}, "WARN", ""),
]


def assert_says(health, key, verdict, words):
    check = health.checks[key]
    assert check["verdict"] == verdict, check
    assert words in " ".join(check[part] for part in ("problem", "basis", "advice"))
    assert bool(check["advice"]) == (verdict not in ("PASS", "NOT JUDGED"))
    assert health.verdict == (verdict if verdict in ("FAIL", "INCONCLUSIVE") else "PASS")


@pytest.mark.parametrize(
    ("name", "change", "verdict", "words"), HOST_CASES, ids=[f"{case[0]}-{case[2]}" for case in HOST_CASES]
)
def test_host(name, change, verdict, words):
    assert_says(health_of({"host": SERVER | change}), (name, "host"), verdict, words)


def copies(value):
    return rate("gpu.h2d.pinned", value) | rate("gpu.d2h.pinned", value)


T4 = {"gpu.name": "Tesla T4", "gpu.architecture": "sm_75", "gpu.rated_clock": 1.59e9, "gpu.flops.matrix.fp16": None}
HIDDEN_SLOT = {"pcie.slot_generation": None, "pcie.slot_width": None}
POWER_CAPPED = {"gpu.power_limit": 200, "gpu.default_power_limit": 700}
RADEON = {"gpu.name": "AMD Radeon RX 7900 XTX", "gpu.architecture": "gfx1100", "gpu.units": 96, "gpu.memory_peak": None}
RADEON |= {"gpu.rated_clock": 2.4e9, "gpu.flops.fp32": (58e12, "FLOP/s"), "gpu.flops.matrix.fp16": None}
RADEON |= rate("gpu.bandwidth.triad", 830e9)


def by_name(name, triad_rate):
    return {"gpu.name": name, "gpu.architecture": None, "gpu.memory_peak": None} | rate(
        "gpu.bandwidth.triad", triad_rate
    )


CARD_CASES = [
    ("gpu.flops.fp32", flops("gpu.flops.fp32", 0.98, 0.79e9, 33792), "FAIL", "40% of its rated clock"),
    ("gpu.flops.fp32", flops("gpu.flops.fp32", 0.98, 1.3e9, 33792), "PASS", ""),
    ("gpu.flops.fp32", flops("gpu.flops.fp32", 0.5, 1.98e9, 33792), "FAIL", "50% of its FP32 peak"),
    ("gpu.flops.fp32", T4 | flops("gpu.flops.fp32", 0.98, 0.6e9, 5120), "PASS", ""),
    ("gpu.flops.fp32", {"gpu.flops.fp32": (1e12, "FLOP/s")}, "PASS", "neither"),
    ("gpu.flops.fp64", flops("gpu.flops.fp64", 0.02, 1.98e9, 16896), "FAIL", "2% of its FP64 peak"),
    ("gpu.flops.fp32", flops("gpu.flops.fp32", 0.98, 0.79e9, 33792) | POWER_CAPPED, "WARN", "power limit"),
    ("gpu.flops.fp32", flops("gpu.flops.fp32", 0.16, 1.7e9, 18432) | {"gpu.name": "NVIDIA A10-4Q"}, "PASS", "virtual"),
    ("gpu.flops.fp32", flops("gpu.flops.fp32", 0.16, 1.7e9, 18432) | {"gpu.virtualization": "vgpu"}, "PASS", "virtual"),
    ("gpu.flops.fp32", RADEON, "PASS", "its peak at the rated clock"),
    ("gpu.flops.fp32", RADEON | {"gpu.flops.fp32": (5.8e12, "FLOP/s")}, "FAIL", "of its FP32 peak"),
    ("gpu.flops.matrix.fp16", RADEON | flops("gpu.flops.matrix.fp16", 3, 0.8e9, 49152), "PASS", "neither"),
    ("gpu.bandwidth.triad", RADEON | rate("gpu.bandwidth.triad", 100e9), "FAIL", "peak of 960 GB/s"),
    ("gpu.bandwidth.triad", by_name("AMD Instinct MI325X", 1e12), "FAIL", "peak of 6.00 TB/s"),
    ("gpu.bandwidth.triad", by_name("Intel(R) Arc(TM) Pro A40/A50 Graphics", 167e9), "PASS", "neither"),
    ("gpu.bandwidth.triad", by_name("NVIDIA A40", 167e9), "FAIL", "peak of 696 GB/s"),
    ("gpu.flops.matrix.fp16", flops("gpu.flops.matrix.fp16", 0.99, 1.1e9, 540672), "PASS", ""),
    ("gpu.flops.matrix.fp16", flops("gpu.flops.matrix.fp16", 0.99, 0.79e9, 540672), "FAIL", "matrix load"),
    ("gpu.bandwidth.triad", rate("gpu.bandwidth.triad", 2e12), "FAIL", "60% of its rated peak; 82 to 96%"),
    ("gpu.bandwidth.triad", rate("gpu.bandwidth.triad", 2.5e12), "PASS", ""),
    ("gpu.bandwidth.triad", rate("gpu.bandwidth.triad", 0.4e12) | {"gpu.mig": True}, "PASS", "slice"),
    ("gpu.bandwidth.triad", rate("gpu.bandwidth.triad", 0.4e12) | {"gpu.partition": "CPX"}, "PASS", "slice"),
    (
        "gpu.bandwidth.triad",
        rate("gpu.bandwidth.triad", 1e12) | {"gpu.name": "Tomorrow", "gpu.architecture": "x"},
        "FAIL",
        "all known",
    ),
    ("gpu.h2d.pinned", copies(25e9), "FAIL", "40% of PCIe Gen5 x16"),
    ("gpu.h2d.pinned", copies(37e9), "PASS", ""),
    ("gpu.h2d.pinned", copies(400e9), "PASS", "no PCIe link"),
    ("gpu.h2d.pinned", copies(27e9) | HIDDEN_SLOT, "WARN", "as the machine was built"),
    ("gpu.h2d.pinned", copies(16e9) | HIDDEN_SLOT, "FAIL", "25% of PCIe Gen5 x16"),
    ("pcie.width", copies(27e9) | HIDDEN_SLOT | {"pcie.width": 8}, "WARN", "8 of its 16"),
    ("gpu.h2d.pinned", copies(27e9) | {"pcie.width": 8}, "FAIL", "runs at only PCIe Gen5 x8"),
    ("pcie.width", copies(27e9) | {"pcie.width": 8}, "FAIL", "Reseat"),
    ("pcie.width", copies(27e9) | {"pcie.width": 8, "pcie.slot_width": 8}, "WARN", "Its slot has no more"),
    ("pcie.width", copies(27e9) | {"pcie.width": 8, "gpu.name": "GeForce RTX 4060"}, "WARN", "its datasheet"),
    ("pcie.width", copies(27e9) | {"pcie.width": 8, "gpu.name": "GeForce RTX 4090"}, "FAIL", "Reseat"),
    ("gpu.h2d.pinned", {"gpu.h2d.pinned": (25e9, "B/s", {"conditions": {"far_buffers": True}})}, "PASS", "NUMA"),
    ("pcie.generation", copies(13e9) | {"pcie.generation": 3}, "FAIL", "BIOS"),
    ("pcie.generation", copies(27e9) | {"pcie.generation": 4, "pcie.slot_generation": 4}, "WARN", "no faster"),
    ("pcie.generation", copies(27e9) | HIDDEN_SLOT | {"pcie.generation": 4}, "WARN", "is hidden"),
    ("pcie.generation", copies(3e9) | HIDDEN_SLOT | {"pcie.generation": 1, "pcie.card_width": 0}, "FAIL", "Gen1"),
    ("nvlink.links_up", {"nvlink.links_up": 17}, "FAIL", "Only 17 of 18"),
    ("nvlink.links_up", {"nvlink.links_up": 18}, "PASS", ""),
    ("nvlink.links_up", {"nvlink.links_up": 0}, "NOT JUDGED", "no bridge"),
    ("gpu.power_limit", {"gpu.power_limit": 400, "gpu.default_power_limit": 700}, "WARN", "400 W"),
    ("gpu.power_limit", {"gpu.power_limit": 690, "gpu.default_power_limit": 700}, "PASS", ""),
]


@pytest.mark.parametrize(
    ("name", "change", "verdict", "words"), CARD_CASES, ids=[f"{case[0]}-{case[2]}" for case in CARD_CASES]
)
def test_card(name, change, verdict, words):
    assert_says(health_of({"host": SERVER, "cuda:0": H100 | change}), (name, "cuda:0"), verdict, words)


def test_links_are_held_against_like_cards_and_copies_against_the_links():
    places = {
        f"hip:{index}": {"gpu.name": "AMD Instinct MI300X", "nvlink.links_up": 7 - (index == 2)} for index in range(4)
    }
    places |= {f"cuda:{index}": H100 | {"nvlink.links_up": 18} for index in range(2)}
    places |= {"cuda:0>cuda:1": rate("gpu.peer.bandwidth", 50e9), "cuda:1>cuda:0": rate("gpu.peer.bandwidth", 130e9)}
    assert health_of(places).with_verdict("FAIL") == {
        ("nvlink.links_up", "hip:2"),
        ("gpu.peer.bandwidth", "cuda:0>cuda:1"),
    }


def cards_of(count, change, odd=None):
    return {f"cuda:{index}": H100 | change | (odd if odd and index == 1 else {}) for index in range(count)}


@pytest.mark.parametrize("count", [2, 3, 8])
def test_a_card_at_half_the_rate_of_its_like_fails_unless_it_is_built_or_set_otherwise(count):
    def faults(odd):
        return health_of({"host": GUEST} | cards_of(count, {}, odd)).with_verdict("FAIL")

    assert faults(rate("gpu.h2d.pinned", 27e9)) == {("gpu.h2d.pinned", "cuda:1")}
    assert not faults(rate("gpu.h2d.pinned", 42e9))
    assert not faults(flops("gpu.flops.fp32", 0.98, 1.2e9, 33792) | POWER_CAPPED)
    assert faults(flops("gpu.flops.fp32", 0.98, 1.2e9, 33792)) == {("gpu.flops.fp32", "cuda:1")}
    assert faults(copies(27e9) | {"pcie.width": 8}) == ({("pcie.width", "cuda:1")} if count == 8 else set())


def test_a_guests_slot_is_not_taken_at_its_word():
    health = health_of({"host": GUEST} | cards_of(8, copies(27e9) | {"pcie.width": 8}))
    assert health.verdict == "PASS"
    assert health.of("pcie.width", "cuda:0")["verdict"] == "WARN"


@pytest.mark.parametrize(
    ("name", "count", "links", "is_guest", "verdict"),
    [
        ("NVIDIA A100-SXM4-80GB", 4, 6, True, "PASS"),
        ("NVIDIA A100-SXM4-80GB", 2, 2, True, "PASS"),
        ("NVIDIA A100-SXM4-80GB", 8, 6, True, "FAIL"),
        ("NVIDIA A100-SXM4-80GB", 4, 6, False, "FAIL"),
        ("NVIDIA GB200", 4, 0, True, "FAIL"),
        ("NVIDIA H800", 8, 8, False, "PASS"),
        ("NVIDIA H20", 8, 8, False, "FAIL"),
    ],
)
def test_a_whole_board_has_all_its_links_and_a_part_of_one_some(name, count, links, is_guest, verdict):
    places = cards_of(count, {"gpu.name": name, "nvlink.links_up": links}) | {"host": {"machine.virtual": is_guest}}
    places["cuda:0>cuda:1"] = rate("gpu.peer.bandwidth", 1e9 + 22e9 * links)
    assert health_of(places).verdict == verdict


def test_a_pair_of_cards_is_held_against_the_other_pairs():
    places = cards_of(3, {"nvlink.links_up": 18})
    places |= {f"cuda:{a}>cuda:{b}": rate("gpu.peer.bandwidth", 375e9) for a in range(3) for b in range(3) if a != b}
    places["cuda:0>cuda:2"] = rate("gpu.peer.bandwidth", 95e9)
    assert health_of(places).with_verdict("FAIL") == {("gpu.peer.bandwidth", "cuda:0>cuda:2")}


HOT = {"during.gpu.polls": 100, "during.gpu.heat_polls": 8}


@pytest.mark.parametrize(
    ("name", "change", "verdict"),
    [
        ("during.nvlink.crc_errors", {"during.nvlink.crc_errors": 5000}, "PASS"),
        ("during.nvlink.crc_errors", {"during.nvlink.crc_errors": 1, "gpu.name": "NVIDIA B200"}, "FAIL"),
        ("during.gpu.throttled_share", HOT, "FAIL"),
        ("during.gpu.throttled_share", HOT | {"gpu.name": "NVIDIA RTX A6000"}, "WARN"),
        ("during.gpu.throttled_share", HOT | {"gpu.name": "NVIDIA RTX PRO 6000 Blackwell Server Edition"}, "FAIL"),
        ("during.gpu.throttled_share", {"during.pcie.replays": 0}, "NOT JUDGED"),
        ("during.gpu.uncorrected_errors", HOT, "NOT JUDGED"),
        ("during.gpu.temperature", {"during.gpu.temperature": 110}, "WARN"),
        ("during.gpu.needs_reset", {"during.gpu.needs_reset": True}, "FAIL"),
        ("during.gpu.fabric_failed", {"during.gpu.fabric_failed": True}, "FAIL"),
    ],
)
def test_a_cards_counters(name, change, verdict):
    health = health_of({"host": {"during.seconds": 20}, "cuda:0": H100 | change})
    assert health.of(name, "cuda:0")["verdict"] == verdict


@pytest.mark.parametrize(
    ("cpu", "channels"),
    [
        ({"cpu.model": "Intel(R) N100"}, 1),
        ({"cpu.model": "Intel(R) Core(TM) i3-N305"}, 1),
        ({"cpu.model": "11th Gen Intel(R) Core(TM) i5-1135G7 @ 2.40GHz"}, 2),
        ({"cpu.model": "Intel(R) Core(TM) i7-4900MQ CPU @ 2.80GHz"}, 2),
        ({"cpu.model": "Intel(R) Core(TM) i9-10980XE CPU @ 3.00GHz"}, 4),
        ({"cpu.model": "Intel(R) Xeon(R) CPU           X5650  @ 2.67GHz"}, 3),
        ({"cpu.model": "AMD Ryzen Threadripper 7960X 24-Cores"}, 4),
        ({"cpu.model": "Intel(R) Xeon(R) 6975P-C"}, 12),
        ({"cpu.model": "AMD Eng Sample: 100-000000894-04", "cpu.id": "AuthenticAMD 0x19 0x11"}, 12),
        ({"cpu.model": "Arm implementer 0x41 part 0xd40"}, 8),
        ({"cpu.model": "Tomorrow 9000 with a Xeon Gold 6132 inside"}, 16),
    ],
)
def test_a_cpu_has_its_own_channels_whatever_the_firmware_lists(cpu, channels):
    check = health_of({"host": cpu | {"cpu.sockets": 1, "ram.channels": 1, "ram.channels_present": 16}}).of(
        "ram.channels"
    )
    assert (check["expected_low"], check["verdict"]) == (channels, "PASS" if channels == 1 else "WARN")


def test_soldered_memory_is_not_sent_to_the_bios():
    laptop = {"cpu.model": "13th Gen Intel(R) Core(TM) i5-1345U", "ram.speed": 4.8e9, "ram.rated_speed": 6.4e9}
    assert set(health_of({"host": laptop | triad(25e9)}).checks) == {("ram.bandwidth.triad", "host")}


def port(gigabits, layer="InfiniBand", rdma=True, up=True):
    return {"net.up": up, "net.rdma": rdma, "net.link_layer": layer, "net.rate": gigabits * 1e9 / 8}


def mpi(transport, gigabytes, microseconds, placement="cross-node"):
    seen = {"conditions": {"transport": transport, "placement": placement}}
    return {"mpi.bandwidth": (gigabytes * 1e9, "B/s", seen), "mpi.latency": (microseconds * 1e-6, "s", seen)}


RDMA, TCP = "RDMA over mlx5_0", "TCP over eth0"
MPI_CASES = [
    # The first five are sound fabrics, from stackhpc/hpc-tests, Azure's manuals and an OSU log.
    (port(100), mpi(RDMA, 10.3, 1.5), "mpi.bandwidth", "PASS", "100 Gb/s"),
    (port(200), mpi(RDMA, 24, 1.2), "mpi.latency", "PASS", ""),
    (port(400), mpi(RDMA, 49, 2), "mpi.transport", "PASS", ""),
    (port(25, "Ethernet"), mpi(RDMA, 2.9, 2.7), "mpi.latency", "PASS", "over Ethernet"),
    (port(100, up=False), mpi(TCP, 0.116, 25), "mpi.bandwidth", "PASS", "eth0 runs at 1 Gb/s"),
    (port(40), mpi(RDMA, 2.7, 1.5), "mpi.bandwidth", "PASS", ""),
    (port(200), mpi(RDMA, 12, 1.2), "mpi.bandwidth", "FAIL", "48% of its port's 200 Gb/s"),
    (port(200), mpi(RDMA, 24, 9), "mpi.latency", "FAIL", "1 to 2 µs"),
    (port(100, up=False), mpi(TCP, 0.011, 25), "mpi.bandwidth", "FAIL", ""),
    (port(100), mpi(TCP, 0.116, 25), "mpi.transport", "WARN", "TCP, and not the InfiniBand port mlx5_0:1"),
    (port(100), mpi(f"{RDMA} and TCP over ib0", 2, 15), "mpi.transport", "WARN", "UCX"),
    (port(100, "Unknown"), mpi(RDMA, 3.6, 15), "mpi.bandwidth", "PASS", "may cap the port"),
    (port(25, "Ethernet"), mpi(TCP, 0.116, 25), "mpi.transport", "WARN", ""),
    (port(100), mpi("shared memory", 5, 0.3, "same-node"), "mpi.bandwidth", "NOT JUDGED", "one node"),
]


@pytest.mark.parametrize(
    ("adapter", "figures", "name", "verdict", "words"), MPI_CASES, ids=[f"{case[2]}-{case[3]}" for case in MPI_CASES]
)
def test_mpi(adapter, figures, name, verdict, words):
    places = {"host": SERVER | figures, "port:mlx5_0:1": adapter, "port:eth0": port(1, "Ethernet", rdma=False)}
    assert_says(health_of(places), (name, "host"), verdict, words)


@pytest.mark.parametrize(
    ("name", "costly", "fine"),
    [
        ("os.iommu", "translate", "pass-through"),
        ("pcie.acs_bridges", 4, 0),
        ("os.memory_lock_limit", 65536, "unlimited"),
    ],
)
def test_settings_that_slow_devices_warn(name, costly, fine):
    for value, verdict in ((costly, "WARN"), (fine, "PASS")):
        places = {"host": SERVER | {name: value}, "cuda:0": H100, "port:mlx5_0:1": port(400)}
        assert_says(health_of(places), (name, "host"), verdict, "")


def test_a_virtual_machine_is_never_sent_to_its_bios_or_its_slots():
    guest = {"machine.virtual": True}
    for places in [
        *({"host": SERVER | change | guest} for _, change, verdict, _ in HOST_CASES if verdict == "FAIL"),
        *({"host": guest, "cuda:0": H100 | change} for _, change, verdict, _ in CARD_CASES if verdict == "FAIL"),
    ]:
        advice = " ".join(check["advice"] for check in health_of(places).checks.values())
        assert not re.search("BIOS|[Rr]eseat|dmidecode", advice), advice


def test_the_real_h100_at_two_fifths_of_its_clock_leads_its_summary():
    result = json.loads((ROOT / "results/h100-sxm.json").read_text())
    for metric in result["metrics"]:
        if metric["id"].startswith("gpu.flops"):
            metric |= {key: 0.4 * metric[key] for key in ("value", "low", "high", "limit")} | {"samples": []}
            metric["conditions"]["clock"] *= 0.4
    summary = call("show", save("slow.json", result)).stdout
    assert re.match(
        r"cuda:0: Under \w+ load the card holds \d+ MHz, \d+% of its rated clock \(and 2 more faults\)\n", summary
    )
    assert summary.index("[98%]") < summary.index("!! cuda:0") < summary.index("  - cuda:0")
    assert call("show", ROOT / "results/h100-sxm.json").stdout.startswith("No fault in 1 GPU: 9 of 9 checks")


def test_what_a_check_and_a_finding_both_say_is_said_once():
    result = result_of({"host": SERVER, "cuda:0": H100 | copies(27e9) | {"pcie.width": 8}})
    result["findings"] = [{"id": "pcie.link.narrow", "on": "cuda:0", "severity": "warning", "message": "It is narrow."}]
    summary = call("show", save("narrow.json", result)).stdout.split("\n", 1)[1]
    assert "!! cuda:0: It is narrow." in summary
    assert "PCIe lanes" not in summary


def test_like_cards_share_a_row_and_the_odd_one_has_its_own():
    cards = {
        f"cuda:{index}": H100 | rate("gpu.bandwidth.triad", 1e12 if index == 5 else 3e12 + index * 1e10)
        for index in range(8)
    }
    text = call("health", save("node.json", result_of({"host": SERVER} | cards)), status=1).stdout
    assert text.startswith("cuda:5: GPU memory gives 30% of its rated peak")
    assert re.search(r"\nPASS +GPU memory bandwidth, 7 cards +3.00 TB/s to 3.07 TB/s", text)
    assert re.search(r"\nFAIL +GPU memory bandwidth, cuda:5 +1.00 TB/s", text)


def test_several_results_get_a_line_each_and_junit():
    sound = save("a.json", result_of({"host": SERVER | {"os.huge_pages": "never"}}, "sound"))
    slow = save("b.json", result_of({"host": SERVER | triad(150e9)}, "<slow> & \x1b[31m"))
    lines = call("health", sound, slow, "--junit", "health.xml", status=1).stdout.splitlines()
    assert lines[0] == "sound: Healthy: 6 of 7 checks of the CPU and RAM, with 1 warning"
    assert lines[1].startswith("<slow> &  [31m: RAM gives 37%")
    cases = list(ET.parse("health.xml").iter("testcase"))
    assert [case.get("name") for case in cases if case.find("failure") is not None] == ["ram.bandwidth.triad"]
    assert [case.get("name") for case in cases if case.find("skipped") is not None] == ["os.huge_pages"]


def test_every_check_has_the_promised_keys():
    for check in Health(ROOT / "results/epyc-zen5-vm.json").checks.values():
        assert {"id", "on", "verdict", "value", "expected_low", "expected_high", "basis", "advice"} <= set(check)
        assert check["basis"]


def test_a_stopped_run_or_a_failed_benchmark_gives_no_verdict_unless_there_is_a_fault():
    stopped = {"complete": False}
    failed = {"benchmarks": [{"id": "memory-latency", "on": "host", "status": "failed", "reason": "it crashed"}]}
    for change in (stopped, failed):
        assert Health(save("a.json", result_of({"host": SERVER}) | change)).line.startswith("No verdict: ")
        assert Health(save("a.json", result_of({"host": SERVER | triad(1e11)}) | change)).verdict == "FAIL"


def test_figures_without_facts_are_held_to_the_floors():
    health = health_of({"host": triad(20e9), "cuda:0": copies(12e9)})
    assert health.line == "No fault in RAM and 1 GPU: 3 of 3 checks; not measured: the CPU"
    assert (health.of("ram.bandwidth.triad")["value"], health.of("ram.bandwidth.triad")["expected_low"]) == (20e9, 1e9)


@pytest.mark.parametrize("odd", [0, -1, 1e300, "many", True, ["a"]])
def test_odd_facts_get_a_verdict(odd):
    watched = {
        "during.seconds": 1,
        "during.ram.corrected_errors": 0,
        "during.pcie.replays": 0,
        "during.gpu.polls": 1,
        "burn.seconds": 1,
        "burn.wrong_answers": 0,
        "nvlink.links_up": 1,
    }
    places = {"host": SERVER | NVME | watched | mpi(RDMA, 1, 1), "cuda:0": H100 | watched, "port:mlx5_0:1": port(100)}
    spoilt = {
        on: {key: value if isinstance(value, tuple) else odd for key, value in own.items()}
        for on, own in places.items()
    }
    assert health_of(spoilt).line
    done = call("health", "planted.json", status=None)
    assert (done.returncode, done.stderr) in [(0, ""), (1, ""), (3, "")]
    assert " ".join(done.stdout.split()).startswith(" ".join(health_of(spoilt).line.split()))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--burn", "soon"], "--burn"),
        (["--burn", "25h"], "at most 24h"),
        (["--burn", "1s", "planted.json"], "takes no result files"),
        (["planted.json", "-o", "out.json"], "with result files nothing is"),
        (["planted.json", "--junit", "planted.json"], "--junit"),
        (["--burn", "1h", "-o", "missing/out.json"], "missing"),
        (["--sustain", "5s"], "--burn"),
        (["missing.json"], "missing.json"),
    ],
)
def test_bad_usage_is_refused_before_anything_runs(words, message):
    save("planted.json", result_of({"host": SERVER}))
    assert message in refusal("health", *words)
