"""File systems that are no local disk, and a disk that loses writes."""

import errno
import os
import shutil

import pytest

from rigs import refuse
from support import BUILD, call, measure

ZFS, NFS = 0x2FC12FC1, 0x6969


@pytest.fixture
def odd_disk():
    # LD_PRELOAD cannot hold a path with a space.
    shutil.copy(BUILD / "tests/libodd-disk.so", ".")
    return {"LD_PRELOAD": "./libodd-disk.so"}


def test_the_cache_of_zfs_does_not_pass_for_a_disk(odd_disk):
    result = measure("disk", env=odd_disk | {"ODD_DISK_TYPE": ZFS})
    assert set(result.statuses().values()) == {"skipped"}
    assert "zfs, whose cache" in result.at("findings")["disk.not_a_device"]["message"]


def test_a_network_folder_is_named_and_not_compared_with_a_local_disk(odd_disk):
    remote = measure("disk-latency", env=odd_disk | {"ODD_DISK_TYPE": NFS}, output="remote.json")
    assert "disk.on_network" in remote.at("findings")
    assert {metric["conditions"]["storage"] for metric in remote.data["metrics"]} == {"network"}
    local = measure("disk-latency", output="local.json")
    assert "disk.on_network" not in local.at("findings")
    assert "storage network against none" in " ".join(call("compare", local.path, remote.path).stdout.split())


def test_a_lost_write_fails_the_benchmark(odd_disk):
    def without_queues():
        refuse("io_uring_setup", errno.EPERM)()
        refuse("io_setup", errno.EPERM)()

    result = measure("disk-latency", env=odd_disk | {"ODD_DISK_DROPS": 1}, preexec_fn=without_queues, status=4)
    assert "lost a write" in result.data["benchmarks"][0]["reason"]
    assert result.data["metrics"] == []
    assert sorted(os.listdir()) == ["libodd-disk.so", "result.json"]
