"""`info --capture` and `--replay`, and the machines that users have sent."""

import json
import os
import shutil
import tarfile
from pathlib import Path

import pytest

from fake_nvml import set_card
from rated import Health
from simulated import save
from support import ROOT, call, refusal
from system_tree import plant


def facts(*words, **options):
    listed = json.loads(call("info", "--json", *words, **options).stdout)["facts"]
    return {(fact["id"], fact["on"]): fact["value"] for fact in listed}


def all_text_in(folder):
    return " ".join(f"{path} {path.read_text() if path.is_file() else ''}" for path in Path(folder).rglob("*"))


def test_this_machine_replays_as_it_was_read_wherever_the_folder_goes():
    one_cpu = {"preexec_fn": lambda: os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})}
    env = {"HWLIMITS_BACKEND_DIR": "none"}
    read = facts("--capture", "box", env=env, **one_cpu)
    assert read == facts(env=env, **one_cpu)
    Path("box").rename("sent")
    replayed = facts("--replay", "sent", env={"HWLOC_SYNTHETIC": "pack:4 core:3 pu:1"} | plant({}))
    # An adapter whose name may be its owner's gets a number.
    assert sorted(map(str, replayed.values())) == sorted(map(str, read.values()))
    assert {key for key in replayed if key[1] == "host"} == {key for key in read if key[1] == "host"}


CARD = "/sys/devices/pci0000:00/0000:00:08.1/0000:05:00.0"
SECRETS = ["rowan7", "S3CR3T", "a0b1c2d3e4f5", "a0:b1:c2:d3:e4:f5", "job_4711", "acmelab0"]
SERVER = {
    "/proc/cpuinfo": "model name\t: AMD EPYC 7763 64-Core Processor\nflags\t: fpu\nSerial\t: S3CR3T",
    "/proc/meminfo": "MemTotal: 65000000 kB",
    "/proc/self/cgroup": "0::/job_4711",
    "/sys/fs/cgroup/job_4711/memory.max": 1 << 30,
    "/run/udev/data/+dmi:id": "\n".join(
        f"E:MEMORY_DEVICE_{n}_{field}"
        for n in range(2)
        for field in (f"SIZE={32 << 30}", f"LOCATOR=DIMM_{'AB'[n]}1", "SERIAL_NUMBER=S3CR3T", "SPEED_MTS=3200")
    ),
    "/sys/kernel/iommu_groups/0/type": "identity",
    "/sys/class/power_supply/hid-a0:b1:c2:d3:e4:f5-battery/scope": "Device",
    f"{CARD}/class": "0x030000",
    f"{CARD}/vendor": "0x1002",
    "/sys/bus/pci/devices/0000:05:00.0": Path(CARD),
    **{
        f"/sys/class/net/{port}/{file}": text
        for port in ("enxa0b1c2d3e4f5", "acmelab0")
        for file, text in {"type": 1, "operstate": "up", "speed": 25000, "device/uevent": "HID_UNIQ=S3CR3T"}.items()
    },
}


def test_a_server_with_a_card_replays_without_its_names(fake_backends):
    env = fake_backends(cuda={}) | set_card(virtualization="vgpu") | plant(SERVER) | {"SLURMD_NODENAME": "rowan7"}
    read = facts("--capture", "box", env=env)
    shutil.rmtree("system")
    replayed = facts("--replay", "box")
    assert [secret for secret in SECRETS if secret in all_text_in("box")] == []
    assert "HostName" not in Path("box/topology.xml").read_text()
    is_port = lambda key: key[1].startswith("port:")  # noqa: E731
    assert {key: replayed[key] for key in replayed if not is_port(key)} == {
        key: read[key] for key in read if not is_port(key)
    }
    assert [value for key, value in replayed.items() if key[0] == "net.rate"] == [25e9 / 8] * 2
    assert replayed["gpu.virtualization", "cuda:0"] == "vgpu"
    assert (replayed["ram.channels", "host"], replayed["machine.compute_cards", "host"]) == (2, 0)


def test_a_replay_reads_the_files_anew():
    facts("--capture", "box", env=plant(SERVER) | {"HWLIMITS_BACKEND_DIR": "none"})
    table = Path("box/system/run/udev/data/+dmi:id")
    table.write_text(table.read_text().replace("3200", "2666"))
    assert facts("--replay", "box")["ram.rated_speed", "host"] == 2666e6


def test_a_folder_in_use_or_a_damaged_capture_is_refused():
    call("info", "--capture", "box", env={"HWLIMITS_BACKEND_DIR": "none"})
    assert "new or an empty folder" in refusal("info", "--capture", "box")
    assert "has no answers.json" in refusal("info", "--replay", ".")
    assert "give one" in refusal("info", "--capture", "other", "--replay", "box")
    Path("outside").write_text("private")
    Path("box/system/link").symlink_to(Path("outside").resolve())
    assert "no plain file of the capture" in refusal("info", "--replay", "box")
    Path("box/system/link").unlink()
    Path("box/topology.xml").write_text("<topology")
    assert "topology.xml" in call("info", "--replay", "box", status=2).stderr


@pytest.mark.parametrize("archive", sorted((ROOT / "tests/captures").glob("*.tar.gz")), ids=lambda path: path.name)
def test_a_machine_that_was_sent_gets_its_right_verdict(archive):
    """Each has a capture, a result with its figures, and in its name the verdict that its owner knows to be right."""
    with tarfile.open(archive) as packed:
        packed.extractall()
    result = json.loads(Path("result.json").read_text())
    replayed = facts("--replay", "capture")
    kept = [fact for fact in result["facts"] if (fact["id"], fact["on"]) not in replayed]
    result["facts"] = kept + [{"id": key, "on": on, "value": value} for (key, on), value in replayed.items()]
    assert Health(save("replayed.json", result)).verdict == archive.name.split(".")[1].upper()
