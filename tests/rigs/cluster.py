#!/usr/bin/env python3
"""A private Slurm cluster on this machine, with a host name for each node. It needs root.

Run as a program, it puts four nodes in network namespaces, slows or cuts links between them, and runs
`hwlimits slurm --wait` on them:  tests/rigs/cluster.py DIR [delay | cut | deaf]
"""

import contextlib
import itertools
import os
import secrets
import socket
import stat
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)


def free_ports(count):
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in sockets]


class Loopback:
    """All nodes share this machine's loopback interface."""

    interface = "lo"

    def address(self, _node):
        return "127.0.0.1"

    def inside(self, _node):
        return []


def add_namespace(stack, name):
    subprocess.run(["ip", "netns", "add", name], check=True)
    stack.callback(subprocess.run, ["ip", "netns", "del", name])
    subprocess.run(["ip", "-n", name, "link", "set", "lo", "up"], check=True)


class OwnLoopback(Loopback):
    """The same in a network that has nothing else, for a library with no setting that keeps it to loopback."""

    def __init__(self, stack):
        self.name = f"hwlimits-{os.getpid()}-all"
        add_namespace(stack, self.name)
        # getaddrinfo gives Slurm no IPv4 address where there is only 127.0.0.1.
        subprocess.run(["ip", "-n", self.name, "addr", "add", "10.213.0.1/32", "dev", "lo"], check=True)

    def inside(self, _node):
        return ["nsenter", f"--net=/run/netns/{self.name}"]


class Namespaces:
    """Each node has a network namespace. Slurm talks over a bridge, and MPI over a cable for each pair."""

    interface = "fabric"

    def __init__(self, stack, nodes):
        self.stack, self.nodes = stack, nodes
        self.prefix = f"hwlimits-{os.getpid()}-"
        for node in ("head", *nodes):
            add_namespace(stack, self.prefix + node)
        self.ip("head", "link add name control type bridge", f"addr add {self.address('head')}/24 dev control")
        self.ip("head", "link set control up")
        for node in nodes:
            self.ip("head", f"link add name {node} type veth peer name control netns {self.prefix}{node}")
            self.ip("head", f"link set dev {node} master control up")
            self.ip(node, f"addr add {self.address(node)}/24 dev control", "link set control up")
            self.ip(node, "link add name fabric type bridge", f"addr add {self.address(node, 2)}/24 dev fabric")
            self.ip(node, "link set fabric up")

    def address(self, node, network=1):
        return f"10.213.{network}.{('head', *self.nodes).index(node) + 1}"

    def inside(self, node):
        # `ip netns exec` would hide the cgroup mounts that slurmd looks for.
        return ["nsenter", f"--net=/run/netns/{self.prefix}{node}"]

    def ip(self, node, *commands):
        for command in commands:
            subprocess.run(["ip", "-n", self.prefix + node, *command.split()], check=True)

    def connect(self, a, b, delay_ms=0):
        if delay_ms:
            self.delayed_cable(a, b, delay_ms)
        else:
            self.ip(a, f"link add name to-{b} type veth peer name to-{a} netns {self.prefix}{b}")
        for here, there in ((a, b), (b, a)):
            self.ip(here, f"link set to-{there} up", f"route add {self.address(there, 2)}/32 dev to-{there}")

    def delayed_cable(self, a, b, delay_ms):
        """Not every kernel has netem, so a program holds each packet back."""
        command = [*self.inside("head"), sys.executable, Path(__file__).with_name("slow_cable.py")]
        cable = self.stack.enter_context(
            subprocess.Popen([*command, f"to-{a}", f"to-{b}", str(delay_ms)], stdout=subprocess.PIPE)
        )
        self.stack.callback(cable.kill)
        assert cable.stdout.readline()
        self.ip("head", f"link set to-{b} netns {self.prefix}{a}", f"link set to-{a} netns {self.prefix}{b}")

    def add_rail(self, name, number, unplugged=()):
        """One more port on each node, all on one switch."""
        self.ip("head", f"link add name {name} type bridge", f"link set {name} up")
        for node in self.nodes:
            self.ip("head", f"link add name {name}-{node} type veth peer name {name} netns {self.prefix}{node}")
            self.ip("head", f"link set dev {name}-{node} {'' if node in unplugged else f'master {name}'} up")
            self.ip(node, f"addr add {self.address(node, number)}/24 dev {name}", f"link set {name} up")

    def add_tree(self, name, number, rate):
        """One more port on each node. Each half of the nodes has a switch, and the uplink carries only `rate`."""
        self.ip("head", "link add name up0 type veth peer name up1")
        for side in (0, 1):
            self.ip("head", f"link add name leaf{side} type bridge", f"link set leaf{side} up")
            self.ip("head", f"link set dev up{side} master leaf{side} up")
            self.limit("head", f"up{side}", rate)
        for index, node in enumerate(self.nodes):
            self.ip("head", f"link add name {name}-{node} type veth peer name {name} netns {self.prefix}{node}")
            self.ip("head", f"link set dev {name}-{node} master leaf{2 * index // len(self.nodes)} up")
            self.ip(node, f"addr add {self.address(node, number)}/24 dev {name}", f"link set {name} up")

    def limit(self, node, interface, rate):
        """`rate` is such as "400mbit". Packets queue for up to 50 ms."""
        words = f"qdisc add dev {interface} root tbf rate {rate} burst 128k latency 50ms"
        subprocess.run(["tc", "-n", self.prefix + node, *words.split()], check=True)

    def cut(self, a, b):
        """Packets vanish without an error, as on a dead cable behind a switch."""
        for here, there in ((a, b), (b, a)):
            self.ip(here, f"neigh replace {self.address(there, 2)} lladdr 02:00:00:00:00:01 dev to-{there}")


class Cluster:
    def __init__(self, stack, nodes, network=None, gpus=None, switches=None, settings=(), mounts=None):
        """`gpus` counts each node's GRES, `switches` names each switch's nodes, and `settings` add to slurm.conf.

        `mounts` gives a node the folder that it sees in place of another.
        """
        self.mounts = mounts or {}
        self.stack, self.nodes, self.network = stack, nodes, network or Loopback()
        self.gpus, self.switches, self.settings = gpus or {}, switches or {}, list(settings)
        # Socket paths must be short, so this is not under pytest's folder.
        self.folder = Path(
            stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm-", ignore_cleanup_errors=True))
        )
        self.env = {
            "SLURM_CONF": str(self.folder / "slurm.conf"),
            "OMPI_MCA_btl": "self,tcp",
            "OMPI_MCA_btl_tcp_if_include": self.network.interface,
            "OMPI_MCA_oob_tcp_if_include": "lo",
            # The nodes share this machine's few cores.
            "OMPI_MCA_mpi_yield_when_idle": "1",
        }
        self.head = self.network.inside("head")
        self.configure()
        files = [f"--{name}={self.folder}/munge.{name}" for name in ("key-file", "socket", "pid-file", "seed-file")]
        self.start("munged", "--foreground", "--force", *files)
        wait_for((self.folder / "munge.socket").exists)
        self.start(*self.head, "slurmctld", "-D")
        self.daemons = {}
        for node in nodes:
            self.start_node(node)
        stack.callback(self.cancel_jobs)
        self.wait_until_idle()

    def configure(self):
        folder, host = self.folder, socket.gethostname().split(".")[0]
        (folder / "munge.key-file").write_bytes(secrets.token_bytes(128))
        (folder / "munge.key-file").chmod(0o600)
        controller, *ports = free_ports(1 + len(self.nodes))
        settings = f"""
            ClusterName=test SlurmctldHost={host}({self.network.address("head")}) SlurmctldPort={controller}
            SlurmUser=root AuthInfo=socket={folder}/munge.socket StateSaveLocation={folder}/state
            SlurmctldPidFile={folder}/slurmctld.pid SlurmdPidFile={folder}/%n.pid SlurmdSpoolDir={folder}/%n-spool
            TmpFS={folder}/%n ProctrackType=proctrack/linuxproc TaskPlugin=task/none SelectType=select/cons_tres
            SlurmdParameters=config_overrides ReturnToService=2 KillWait=10 MessageTimeout=5
            SchedulerParameters=batch_sched_delay=0 CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
        """.split()
        for node, port in zip(self.nodes, ports, strict=True):
            (folder / node).mkdir()
            hardware = "CPUs=2 RealMemory=4000" + (f" Gres=gpu:dummy:{self.gpus[node]}" if node in self.gpus else "")
            settings.append(f"NodeName={node} NodeAddr={self.network.address(node)} Port={port} {hardware}")
        settings += self.settings + self.configure_gpus() + self.configure_switches()
        settings.append("PartitionName=batch Nodes=ALL Default=YES")
        (folder / "slurm.conf").write_text("\n".join(settings) + "\n")
        (folder / "hosts").write_text(
            "127.0.0.1 localhost\n"
            + f"{self.network.address('head')} {host}\n"
            + "".join(f"{self.network.address(node)} {node}\n" for node in self.nodes)
        )

    def configure_gpus(self):
        """Slurm wants a device file for each GPU, and never opens it."""
        lines = []
        for node, count in self.gpus.items():
            for index in range(count):
                os.mknod(self.folder / f"{node}-gpu{index}", stat.S_IFCHR, os.stat(os.devnull).st_rdev)
                lines.append(f"NodeName={node} Name=gpu Type=dummy File={self.folder}/{node}-gpu{index}\n")
        (self.folder / "gres.conf").write_text("".join(lines))
        return ["GresTypes=gpu"] if lines else []

    def configure_switches(self):
        if not self.switches:
            return []
        leaves = "".join(f"SwitchName={name} Nodes={nodes}\n" for name, nodes in self.switches.items())
        (self.folder / "topology.conf").write_text(f"{leaves}SwitchName=core Switches={','.join(self.switches)}\n")
        return ["TopologyPlugin=topology/tree"]

    def start(self, *command):
        """In a mount namespace whose /etc/hosts has the nodes, so that no name is looked up elsewhere."""
        log = self.stack.enter_context((self.folder / "daemons.log").open("a"))
        named = ["unshare", "--mount", "sh", "-c", 'mount --bind "$0" /etc/hosts && exec "$@"', self.folder / "hosts"]
        process = subprocess.Popen([*named, *command], env=os.environ | self.env, stdout=log, stderr=log)
        self.stack.callback(process.wait)
        self.stack.callback(process.terminate)
        return process

    def start_node(self, node):
        cpus = sorted(os.sched_getaffinity(0))
        own_cpu = ["taskset", "-c", str(cpus[self.nodes.index(node) % len(cpus)])]
        own_name = ["unshare", "--uts", "sh", "-c", 'hostname "$0" && exec slurmd -D -N "$0"', node]
        own_view = (
            ["sh", "-c", 'mount --bind "$0" "$1" && shift && exec "$@"', *self.mounts[node]]
            if node in self.mounts
            else []
        )
        self.daemons[node] = self.start(*own_view, *self.network.inside(node), *own_cpu, *own_name)

    def slurm(self, *command):
        return subprocess.run([*self.head, *command], env=os.environ | self.env, capture_output=True, text=True).stdout

    def wait_until_idle(self):
        try:
            wait_for(lambda: self.slurm("sinfo", "-h", "-N", "-o", "%t").split() == ["idle"] * len(self.nodes), 30)
        except AssertionError as error:
            raise AssertionError((self.folder / "daemons.log").read_text()[-4000:]) from error

    def cancel_jobs(self):
        self.slurm("scancel", "--partition=batch")
        wait_for(lambda: not self.slurm("squeue", "-h", "-t", "running"))


def wired_cluster(stack, fault):
    """Four nodes. `delay` and `cut` spoil the link from n2 to n4, and `deaf` all of n3's."""
    nodes = ["n1", "n2", "n3", "n4"]
    network = Namespaces(stack, nodes)
    for pair in itertools.combinations(nodes, 2):
        network.connect(*pair, delay_ms=2 if (fault, pair) == ("delay", ("n2", "n4")) else 0)
        if (fault, pair) == ("cut", ("n2", "n4")) or (fault == "deaf" and "n3" in pair):
            network.cut(*pair)
    return Cluster(stack, nodes, network)


def main(folder, fault="delay"):
    hwlimits = Path(__file__).resolve().parents[2] / "build/bin/hwlimits"
    with contextlib.ExitStack() as stack:
        cluster = wired_cluster(stack, fault)
        options = ["-o", folder, "--wait", "--quick", "--measure", "cpu-clock", "--link-timeout", "15s"]
        command = [*cluster.head, hwlimits, "slurm", *options, "--", "-N", "4"]
        return subprocess.run(command, env=os.environ | cluster.env).returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
