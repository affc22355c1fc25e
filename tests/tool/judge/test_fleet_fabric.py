"""The model of the fabric: tiers, adapters, uplinks, single links and ports."""

import random
from itertools import combinations
from pathlib import Path

import pytest

from fleets import (
    BANDWIDTH,
    LATENCY,
    drained,
    name_of,
    names_of,
    ports,
    reasons,
    tree,
    verdict,
    write_fabric,
    write_links,
    write_nodes,
)
from simulated import figure


def judge(status, count, link, facts=lambda _: {}, **options):
    write_nodes("f", count, facts=facts)
    write_links("f", count, link, **options)
    return verdict(status)


def shuffled(count):
    order = random.Random(5).sample(range(count), count)
    return lambda node: name_of(order[node])


def chance(*key):
    return random.Random(str(key)).random()


def two_uneven_switches(inside, between, bandwidth):
    """The shape of a published 16-node matrix: interleaved names, and two nodes a little slower than the rest."""
    first = {0, 1, 2, 5, 7, 9, 12, 13, 14}

    def link(a, b):
        odd = len({a, b} & {5, 9})
        return (inside if (a in first) == (b in first) else between) + odd * 5e-8, bandwidth * (1 - 0.015 * bool(odd))

    return link


def one_scattered_switch(a, b):
    """That of a published 56-node one: a third of the links take 0.1 µs more, and a few dip by 7% one way."""
    late = chance(min(a, b), max(a, b)) < 0.33
    return 0.98e-6 + late * 1e-7 + 7e-8 * (a % 11 == 0 or b % 11 == 0), BANDWIDTH * (
        0.93 if chance(a, b, 1) < 0.01 else 1
    )


def shared_uplinks(a, b):
    """Fixed routes put one, two or three flows on an uplink."""
    latency, rate = tree(12)(a, b)
    flows = (
        1 if a // 12 == b // 12 else 1 + (chance(min(a, b), max(a, b)) > 0.7) + (chance(min(a, b), max(a, b)) > 0.93)
    )
    return latency, rate / flows


HEALTHY = {
    "two switches": (24, tree(18), "2 switches of 18 and 6, full rate between them"),
    "three tiers": (
        80,
        tree(16),
        "5 switches of 16, full rate between them; they form 2 groups, full rate between those",
    ),
    "a node a hop away": (21, tree(20), "no tiers show, as on one switch"),
    "a node with a switch to itself": (33, tree(16, across=0.5), "3 switches of 1 to 16, 2:1 between them"),
    "2:1": (48, tree(16, across=0.5), "3 switches of 16, 2:1 between them"),
    "3:1 with no hop to be seen": (36, tree(12, hop=0, across=1 / 3), "3 switches of 12, 3:1 between them"),
    "slow hops": (24, tree(8, hop=1.3e-6), "3 switches of 8, full rate between them"),
    "InfiniBand": (16, two_uneven_switches(0.82e-6, 0.96e-6, 12e9), "2 switches of "),
    "RoCE": (16, two_uneven_switches(1.37e-6, 2.05e-6, 3e9), "2 switches of "),
    "scatter": (56, one_scattered_switch, "no tiers show"),
    "mostly late": (32, lambda a, b: (LATENCY + 2e-7 * (chance(a, b) < 0.7), BANDWIDTH), "no tiers show"),
    "wide scatter": (32, lambda a, b: (LATENCY + 6e-7 * chance(a, b), BANDWIDTH), "no tiers show"),
    "shared uplinks": (48, shared_uplinks, "4 switches of 12"),
}


@pytest.mark.parametrize("shape", HEALTHY)
def test_a_healthy_fabric_passes_and_is_described_whatever_the_names(shape):
    count, link, description = HEALTHY[shape]
    answer = judge(0, count, link, **({} if shape == "two switches" else {"name": shuffled(count)}))
    assert answer["fabric"]["description"].startswith(description)


@pytest.mark.parametrize(("leaf", "partners"), [(4, 4), (8, 12), (16, 6), (32, 8)])
def test_a_sample_of_a_blocking_tree_passes(leaf, partners):
    pairs = random.Random(leaf).sample(list(combinations(range(128), 2)), 64 * partners)
    assert judge(0, 128, tree(leaf, across=0.5), pairs=pairs, noise=0.01)["suspect_links"] == []


@pytest.mark.parametrize(
    ("count", "leaf", "across", "slow"),
    [(32, 32, 1, range(10)), (32, 32, 1, range(24)), (48, 16, 0.5, [5]), (48, 16, 0.5, [3, 4, 20, 47]), (6, 6, 1, [2])],
)
def test_slow_adapters_are_found_by_their_best_links(count, leaf, across, slow):
    answer = judge(1, count, tree(leaf, across=across, adapters=dict.fromkeys(slow, 0.5)))
    assert (drained(answer), answer["links"], answer["paths"]) == (names_of(slow), [], [])


@pytest.mark.parametrize(("count", "link"), [(18, tree(16, adapters={17: 0.5})), (48, tree(16, 5e-8, 0.5, {17: 0.5}))])
def test_a_slow_adapter_is_found_with_one_neighbour_or_with_hops_lost_in_the_scatter(count, link):
    answer = judge(1, count, link)
    assert (drained(answer), answer["links"], answer["suspect_links"]) == (["n017"], [], [])


@pytest.mark.parametrize("share", [0.02, 0.1])
def test_links_that_dip_and_spike_are_suspects_and_no_fault(share):
    rng = random.Random(1)

    def link(a, b):
        latency, rate = tree(16, across=0.5)(a, b)
        spike, dip = (rng.uniform(*span) if rng.random() < share else 1 for span in ((1.1, 2.5), (0.75, 0.95)))
        return latency * spike, rate * dip

    assert len(judge(0, 64, link)["suspect_links"]) > 20


def test_a_late_adapter_stays_with_its_switch_and_a_one_way_fault_is_found():
    def link(a, b):
        latency, rate = tree(12, across=0.5)(a, b)
        late = 3e-7 * (5 in (a, b)) + 3e-6 * (30 in (a, b))
        return latency + late, min(rate, BANDWIDTH / 2) if 5 in (a, b) or b == 17 else rate

    answer = judge(1, 36, link)
    assert answer["fabric"]["switches"] == ["n[000-011]", "n[012-023]", "n[024-035]"]
    faults = {node["name"]: node["other_faults"][0] for node in answer["nodes"]}
    assert (list(faults), answer["links"]) == (["n005", "n017", "n030"], [])
    assert "incoming links" in faults["n017"]
    assert "mpi.link.latency" in faults["n030"]


@pytest.mark.parametrize(
    "link", [tree(12, across=0.02), tree(12, across=0.2), tree(12, hop=3e-5), tree(24, across=0.1)]
)
def test_slow_uplinks_are_a_fault_though_most_links_share_it(link):
    answer = judge(1, 48, link)
    assert (answer["nodes"], answer["links"], len(answer["paths"])) == ([], [], 1)
    assert answer["paths"][0].startswith("The links between switches are slow")


@pytest.mark.parametrize("across", [1, 0.5])
def test_one_switch_with_half_its_uplinks_is_named_and_hides_no_worse_link(across):
    def link(a, b):
        latency, rate = tree(12, across=across)(a, b)
        return latency, rate * (0.1 if {a, b} == {13, 40} else 0.5 if (a // 12 == 1) != (b // 12 == 1) else 1)

    answer = judge(1, 48, link)
    (path,) = answer["paths"]
    assert path.startswith("n[012-023] reach each other well")
    assert (answer["nodes"], [link["nodes"] for link in answer["links"]]) == ([], [["n013", "n040"]])


def test_a_slow_cable_between_two_switches_is_one_fault():
    def link(a, b):
        latency, rate = tree(8)(a, b)
        return latency, rate * (0.4 if {a // 8, b // 8} == {0, 2} else 1)

    answer = judge(1, 32, link)
    assert (answer["nodes"], answer["links"]) == ([], [])
    assert [path.split(" reach ")[0] for path in answer["paths"]] == ["n[000-007] and n[016-023]"]


def test_a_link_is_held_to_its_own_tier_and_a_dip_is_only_a_suspect():
    def link(a, b):
        latency, rate = tree(16, across=0.5)(a, b)
        return latency, rate * (0.5 if {a, b} == {1, 2} else 0.8 if (a, b) == (4, 20) else 1)

    answer = judge(1, 48, link)
    assert [link["nodes"] for link in answer["links"]] == [["n001", "n002"]]
    assert [link["nodes"] for link in answer["suspect_links"]] == [["n004", "n020"]]
    write_links("f", 48, link, [(4, 20)], file="again")
    assert [link["nodes"] for link in verdict(1)["links"]] == [["n001", "n002"], ["n004", "n020"]]


@pytest.mark.parametrize("times", [(100, 1), (1, 0.01)], ids=["latency", "bandwidth"])
@pytest.mark.parametrize(
    ("count", "sound", "pair", "slow_nodes"),
    [
        (3, tree(3), (0, 1), []),
        (4, tree(2, hop=1e-6), (0, 1), []),
        (4, tree(3, hop=1e-6), (1, 3), []),
        (24, tree(12, adapters={5: 0.5}), (5, 7), [5]),
        (24, lambda a, b: (LATENCY, BANDWIDTH / (2 if 5 in (a, b) and 0 not in (a, b) else 1)), (5, 7), [5]),
    ],
    ids=["three nodes", "two by two", "three and one", "a slow adapter", "many slow links"],
)
def test_neither_few_peers_nor_a_milder_fault_hide_a_far_slower_link(count, sound, pair, slow_nodes, times):
    def link(a, b):
        latency, rate = sound(a, b)
        return (latency * times[0], rate * times[1]) if {a, b} == set(pair) else (latency, rate)

    answer = judge(1, count, link, lambda node: {"slurm.switches": f"core.leaf{int(sound(0, node)[0] > LATENCY)}"})
    assert ([link["nodes"] for link in answer["links"]], drained(answer)) == ([names_of(pair)], names_of(slow_nodes))
    assert len(answer["links"][0]["slow"]) == (1 if times[0] > 1 else 2)


def test_a_link_is_not_blamed_for_its_adapter_or_for_being_the_only_one_between_switches():
    answer = judge(1, 24, tree(12, adapters={5: 0.01}))
    assert (drained(answer), answer["links"]) == (["n005"], [])
    pairs = [*combinations(range(4), 2), *combinations(range(4, 8), 2), (0, 4)]
    write_nodes("g", 8, facts=lambda node: {"slurm.switches": f"core.leaf{node // 4}"})
    write_links("g", 8, tree(4, hop=2e-5), pairs)
    assert verdict(None, folder="g")["links"] == []


def test_slurms_topology_comes_before_the_latencies():
    answer = judge(0, 24, tree(8, hop=0), lambda node: {"slurm.switches": f"core.leaf{node % 2}"})
    assert (answer["fabric"]["source"], answer["fabric"]["switches"][0][:13]) == ("slurm", "n[000,002,004")


def test_unlike_nodes_may_have_unlike_links():
    def link(a, b):
        return LATENCY, BANDWIDTH * (2 if min(a, b) >= 20 else 1)

    judge(0, 28, link, lambda node: ports(200 if node >= 20 else 100))


def test_a_fabric_far_below_its_ports_rate_fails_and_drains_no_node():
    answer = judge(1, 8, lambda a, b: (2e-5, 2e9), lambda _: ports(100))
    assert answer["nodes"] == []
    assert "16% of the port's 100 Gb/s" in answer["paths"][0]


@pytest.mark.parametrize("facts", [{"machine.virtual": True}, {("net.link_layer", "port:mlx5_0:1"): "Unknown"}])
def test_a_port_that_may_be_capped_is_not_held_to_the_rate_that_it_states(facts):
    judge(0, 8, lambda a, b: (2e-5, 3.6e9), lambda _: ports(100) | facts)


def adapter(node, port, rate):
    place = f"node:{name_of(node)}/port:mlx5_{port}:1"
    return figure("mpi.adapter.bandwidth", rate, "B/s", place, limit=12.5e9, conditions={"best_of": 3})


def test_each_adapter_is_judged_by_its_figure_and_its_counters():
    def errors(node, **rises):
        place = f"node:{name_of(node)}/port:mlx5_0:1"
        return figure("net.errors", sum(rises.values()), "1", place, better="neither", conditions=rises)

    judge(0, 12, tree(12), lambda _: ports(100, 100))
    metrics = [adapter(node, port, 9e9 if (node, port) == (3, 1) else 12e9) for node in range(11) for port in (0, 1)]
    metrics += [errors(5, link_downed=1), errors(6, symbol_error=3), errors(7, symbol_error=9000), errors(8)]
    dead = {"id": "mpi.adapter.bandwidth", "on": "node:n011/port:mlx5_1:1", "reason": "hung"}
    write_fabric("f", metrics, unmeasured=[dead])
    answer = verdict(1)
    assert drained(answer) == ["n003", "n005", "n007", "n011"]
    assert [slow["on"] for slow in answer["nodes"][0]["slow"]] == ["port:mlx5_1:1"]
    assert answer["notes"] == [
        "n006: port:mlx5_0:1 counted errors during the link test: symbol_error by 3. So few are no fault."
    ]
    # A repaired node is measured afresh, and leaves its old port's figures behind.
    write_nodes("f", [3, 5, 7, 11], facts=lambda _: ports(100, 100), started="2026-01-02T00:00:00Z")
    verdict(0)


@pytest.mark.parametrize(("share", "status"), [(0.3, 0), (0.1, 1)])
def test_the_bisection_may_show_blocking_but_no_collapse(share, status):
    judge(0, 24, tree(12))
    write_fabric("f", [figure("mpi.bisection", 12 * BANDWIDTH * share, "B/s", conditions={"pairs": 12})])
    answer = verdict(status)
    assert (answer["measured_nodes"], answer["fabric"]["metrics"][0]["id"]) == (24, "mpi.bisection")


def test_a_node_that_slows_the_gpus_all_reduce_is_named_among_many():
    write_nodes("f", 300)
    conditions = {"gpus": 8, "best_of": 3}
    paired = [
        figure(
            "mpi.gpu.allreduce.paired",
            2e11 if node == 9 else 4e11,
            "B/s",
            f"node:{name_of(node)}",
            conditions=conditions,
        )
        for node in range(300)
    ]
    write_fabric("f", [*paired, figure("mpi.gpu.allreduce.bandwidth", 2e11, "B/s")])
    assert drained(verdict(1)) == ["n009"]


def test_a_spec_holds_for_the_worst_link_and_for_the_whole():
    judge(0, 24, tree(12, across=0.5))
    write_fabric("f", [figure("mpi.bisection", 7e10, "B/s", conditions={"pairs": 12})])
    for line, status in (
        ('"mpi.link.bandwidth" = ">= 5 GB/s"', 0),
        ('"mpi.link.bandwidth" = ">= 10 GB/s"', 1),
        ('"mpi.bisection" = ">= 100 GB/s"', 1),
    ):
        Path("s.toml").write_text(f"[require]\n{line}\n")
        answer = verdict(status, "--spec", "s.toml")
        assert (answer["nodes"], len(answer["paths"]), reasons(answer)) == ([], status, {})


@pytest.mark.parametrize(
    ("slow", "blamed"),
    [
        ({7: (8e9, [6])}, ["n007"]),
        ({7: (8e9, [8])}, []),
        ({7: (8e9, [8, 6])}, ["n007"]),
        ({7: (2e9, [8])}, ["n007"]),
        ({7: (8e9, [8, 6]), 6: (4e9, [5])}, ["n006"]),
    ],
    ids=["on its switch", "across the tree", "as slow on its switch", "slower than the tree", "a slow neighbour"],
)
def test_a_node_that_is_slow_with_all_its_ranks_is_blamed_unless_the_tree_explains_it(slow, blamed):
    """`slow` gives a node's rate and its partners, the best one first."""
    write_nodes("f", 16)
    write_links("f", 16, tree(8, across=0.4))
    figures = []
    for node in range(16):
        rate, partners = slow.get(node, (24e9, [node ^ 1]))
        conditions = {"partner": name_of(partners[0]), "partners": ",".join(names_of(partners))}
        figures.append(figure("mpi.node_bandwidth", rate, "B/s", f"node:{name_of(node)}", conditions=conditions))
    write_fabric("f", figures)
    assert drained(verdict(1 if blamed else 0)) == blamed


@pytest.mark.parametrize(("is_wrong", "status"), [(False, 3), (True, 1)])
def test_a_failed_run_between_nodes_is_no_pass(is_wrong, status):
    write_nodes("f", 4)
    run = {"id": "mpi-shared-disk", "on": "host", "status": "failed", "reason": "why", "wrong_output": is_wrong}
    write_fabric("f", [], benchmarks=[run], facts=[{"id": "cpu.model", "on": "host", "value": "a login node's"}])
    assert verdict(status)["measured_nodes"] == 4
