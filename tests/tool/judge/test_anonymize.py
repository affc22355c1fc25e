import json

import pytest

from simulated import figure, save, workstation
from support import call


def anonymized(result, command=("hwlimits", "run"), message=""):
    """The shared result, and what is left of the message."""
    result["tool"] = {"version": "1", "commit": "", "command": list(command)}
    result["findings"] = [{"id": "x", "on": "host", "severity": "info", "message": message}]
    shared = json.loads(call("show", save("r.json", result), "--anonymize", "--json").stdout)
    return shared, shared["findings"][0]["message"]


@pytest.mark.parametrize(
    ("name", "mention"),
    [
        ("zeus17", "ZEUS17"),
        ("Zeus17.Corp.Example", "zeus17"),
        ("zeus17.corp.example", "hera.CORP.example"),
        ("Project Apollo", "PROJECT apollo"),
        ("Ärger", "äRGER"),
    ],
)
def test_a_name_goes_in_any_letter_case(name, mention):
    assert anonymized(workstation(name), message=f"no route to {mention}.")[1] == "no route to [removed]."


def test_a_hostlist_loses_its_stem():
    assert anonymized(workstation("zeus17"), message="Zeus[16-18] or a[i]")[1] == "[removed][16-18] or a[i]"


@pytest.mark.parametrize("joined", [False, True])
def test_the_words_of_a_launcher_go_and_common_ones_stay(joined):
    launcher = "ssh alice@gate7 acme-mpirun -p gpu -A grant42 -whera[1-2] --comment=apollo -np 2"
    command = ["hwlimits", "run", *([f"--launcher={launcher}"] if joined else ["--launcher", launcher])]
    message = "Alice GATE7 acme-mpirun grant42 hera2 apollo: 2 GPU cores"
    shared, left = anonymized(workstation(), command, message)
    assert left == "[removed] " * 5 + "[removed]: 2 GPU cores"
    assert shared["tool"]["command"] == ["hwlimits", "run"]


def test_what_a_launcher_printed_goes_though_its_names_occur_nowhere_else():
    result = workstation()
    reason = "ended with status 1: srun: error: Invalid account grant42 for partition apollo"
    result["benchmarks"] = [{"id": "mpi-latency", "on": "host", "status": "failed", "reason": reason}]
    assert anonymized(result)[0]["benchmarks"][0]["reason"] == "ended with status 1: [removed]"


def test_switches_and_unusual_ports_are_numbered_and_the_hardware_stays():
    result = workstation("zeus", slurm__switches="apollo-spine.apollo-leaf9", os__kernel="6.1.0-Zeus")
    usual = ["mlx5_0:1", "mlx5_bond_0:1", "enp65s0f1np1", "eth0"]
    about = {"net.up": True, "net.rate": 2.5e10, "net.link_layer": "InfiniBand", "net.firmware": "20.39.1002"}
    for port in [*usual, "enx0a1b2c3d4e5f", "apollo0", "rocex525400c0fe123455:1"]:
        facts = about | {"net.pci_address": "0000:41:00.0"}
        result["facts"] += [{"id": key, "on": f"port:{port}", "value": value} for key, value in facts.items()]
        result["metrics"].append(figure("mpi.adapter.bandwidth", 2e10, "B/s", f"port:{port}"))
    shared, left = anonymized(result, message="APOLLO-LEAF9 apollo0 enx001122334455 eth0")
    assert left == "[removed] [removed] [removed] eth0"
    facts = {(fact["on"], fact["id"]): fact["value"] for fact in shared["facts"]}
    assert facts["host", "slurm.switches"] == "switch2.switch1"
    assert facts["host", "os.kernel"] == "6.1.0"
    ports = {f"port:{port}" for port in [*usual, "adapter1", "adapter2", "adapter3:1"]}
    assert {metric["on"] for metric in shared["metrics"] if metric["id"] == "mpi.adapter.bandwidth"} == ports
    for port in ports:
        assert {key: value for (on, key), value in facts.items() if on == port} == about


def test_places_and_conditions_follow_their_nodes_and_adapters():
    result = workstation("zeus", slurm__configured="Gres=gpu:8 Features=apollo")
    conditions = {"partner": "hera", "partners": "hera,zeus", "transport": "RDMA over apollo0"}
    for on in ("node:zeus/port:apollo0:1", "node:hera/port:mlx5_0:1", "node:zeus>node:hera"):
        result["metrics"].append(figure("mpi.adapter.bandwidth", 2e10, "B/s", on, conditions=conditions))
    shared, _ = anonymized(result)
    metrics = shared["metrics"][-3:]
    places = ["node:node2/port:adapter1:1", "node:node1/port:mlx5_0:1", "node:node2>node:node1"]
    assert [metric["on"] for metric in metrics] == places
    assert metrics[0]["conditions"] == {
        "partner": "node1",
        "partners": "node1,node2",
        "transport": "RDMA over adapter1",
    }
    assert {"id": "slurm.configured", "on": "host", "value": "kind1"} in shared["facts"]
