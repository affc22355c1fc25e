"""Simulated results, with faults planted where a test knows them."""

import json
import random
from pathlib import Path

from support import ROOT

REAL = json.loads((ROOT / "results/epyc-zen3-vm.json").read_text())
HEAD = {"format": "hwlimits-result", "format_version": 1, "started": "2026-01-01T00:00:00Z", "complete": True}


def noisy(metric, factor, rng, noise):
    """`factor` is the speed: 0.85 makes a rate lower and a time longer."""
    value = metric["value"] * (factor if metric["better"] == "higher" else 1 / factor) * rng.gauss(1, noise)
    return metric | {"value": value, "low": value * (1 - noise), "high": value * (1 + noise)}


def machine(name, rng=None, speed=None, facts=None, noise=0.02, base=REAL, curves=False):
    """A real result with fresh noise. `speed` maps the start of metrics' ids to a factor."""
    rng = rng or random.Random(name)

    def factor(metric):
        return next((value for start, value in (speed or {}).items() if metric["id"].startswith(start)), 1)

    return base | {
        "name": name,
        "facts": [fact | {"value": (facts or {}).get(fact["id"], fact["value"])} for fact in base["facts"]],
        "metrics": [
            (noisy(metric, factor(metric), rng, noise) if metric["statistic"] == "median" else metric) | {"samples": []}
            for metric in base["metrics"]
        ],
        "curves": base["curves"] if curves else [],
        "findings": [],
    }


def links(pairs, rng, speed=lambda a, b: 1, noise=0.02):
    latency = {"id": "mpi.link.latency", "value": 1.5e-6, "unit": "s", "better": "lower", "statistic": "median"}
    bandwidth = latency | {"id": "mpi.link.bandwidth", "value": 2.4e10, "unit": "B/s", "better": "higher"}
    metrics = [
        noisy(metric | {"on": f"node:{source}>node:{target}"}, speed(a, b), rng, noise)
        for a, b in pairs
        for metric, source, target in ((latency, a, b), (bandwidth, a, b), (bandwidth, b, a))
    ]
    return HEAD | {"name": "links", "metrics": metrics}


def save(path, result):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(json.dumps(result))
    return path


def fleet(folder, count, seed=1, speeds=None, facts=None, link_speed=lambda a, b: 1, partners=8, curves=False):
    rng = random.Random(seed)
    names = [f"node{index:03}" for index in range(count)]
    for name in names:
        save(
            f"{folder}/{name}.json",
            machine(name, rng, (speeds or {}).get(name), (facts or {}).get(name), curves=curves),
        )
    strides = [1 + step * max(1, count // (2 * partners)) for step in range(min(partners, count // 2))]
    pairs = sorted(
        {
            tuple(sorted((name, names[(index + stride) % count])))
            for index, name in enumerate(names)
            for stride in strides
        }
    )
    for start in range(0, len(pairs), 5000):
        save(f"{folder}/links/{start}.json", links(pairs[start : start + 5000], rng, link_speed))
    return names
