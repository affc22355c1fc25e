"""A result file as `hwlimits report` hands it over, already checked."""

import json
import shlex
from dataclasses import dataclass
from typing import Any

from .names import unique_slugs

Record = dict[str, Any]
HOST = "host"
HEADLINES = (
    *("cpu.flops.fp64", "cpu.flops.fp32", "cpu.flops.matrix.bf16", "cpu.clock", "ram.bandwidth.triad"),
    *("ram.core_bandwidth.read", "ram.latency", "disk.bandwidth.read", "disk.iops.read", "disk.latency.read"),
    *("gpu.flops.fp64", "gpu.flops.fp32", "gpu.flops.matrix.fp16", "gpu.bandwidth.triad", "gpu.latency.dram"),
    *("gpu.h2d.pinned", "gpu.h2d.pageable", "gpu.launch.sync", "gpu.warp.size", "mpi.latency", "mpi.bandwidth"),
)


@dataclass(frozen=True)
class Machine:
    index: int
    name: str
    slug: str
    # Its first run, which the figures show.
    result: Record
    # Every run's text, by the name under which it is offered.
    files: dict[str, str]

    @staticmethod
    def all_of(request: Record) -> list["Machine"]:
        given = request.get("machines", [])
        slugs = unique_slugs(machine["name"] for machine in given)
        return [
            Machine(
                index,
                machine["name"],
                slug,
                json.loads(machine["files"][0]),
                {f"{slug}{f'.{run + 1}' if run else ''}.json": text for run, text in enumerate(machine["files"])},
            )
            for index, (machine, slug) in enumerate(zip(given, slugs, strict=True))
        ]

    @property
    def command(self) -> str:
        return shlex.join(self.result["tool"]["command"])

    @property
    def gaps(self) -> dict[tuple[str, str], list[str]]:
        """What was not measured, by its status and reason."""
        gaps: dict[tuple[str, str], list[str]] = {}
        for record in (*self.result["benchmarks"], *self.result["unmeasured"]):
            if "reason" in record:
                subject = record["id"] if record["on"] == HOST else f"{record['id']} on {record['on']}"
                gaps.setdefault((record.get("status", "skipped"), record["reason"]), []).append(subject)
        return gaps


@dataclass(frozen=True)
class Place:
    """What was measured at one place: the host, a kind of core or a device."""

    name: str
    facts: dict[str, Any]
    metrics: dict[str, Record]
    curves: dict[str, Record]
    # The evidence of each `mpi.step` finding, by size.
    steps: list[Record]

    @staticmethod
    def of(result: Record, name: str) -> "Place":
        def here(key: str) -> dict[str, Record]:
            return {record["id"]: record for record in result[key] if record["on"] == name}

        facts = {key: fact["value"] for key, fact in here("facts").items()}
        curves = {key: curve for key, curve in here("curves").items() if curve["points"]}
        found = [item["evidence"] for item in result["findings"] if (item["id"], item["on"]) == ("mpi.step", name)]
        steps = [
            step for step in found if isinstance(step.get("size"), int | float) and isinstance(step.get("cause"), str)
        ]
        return Place(name, facts, here("metrics"), curves, sorted(steps, key=lambda step: step["size"]))

    @property
    def is_device(self) -> bool:
        return "gpu.name" in self.facts or self.name.startswith(("cuda:", "hip:", "opencl:"))

    @property
    def title(self) -> str:
        if self.is_device:
            caveat = " (a CPU, not a GPU)" if self.facts.get("gpu.kind") == "cpu" else ""
            return f"{self.name}: {self.facts.get('gpu.name', 'GPU')}{caveat}"
        return "Host" if self.name == HOST else self.name

    def present(self, ids: dict[str, str]) -> dict[str, Record]:
        """The metrics among `ids` that a log axis can show, by the label that `ids` gives them."""
        found = {label: self.metrics[key] for label, key in ids.items() if key in self.metrics}
        return {label: metric for label, metric in found.items() if metric["value"] > 0}


def places(result: Record) -> list[Place]:
    names = dict.fromkeys([HOST, *(record["on"] for key in ("metrics", "curves") for record in result[key])])
    return [Place.of(result, name) for name in names if ">" not in name]


def matrices(result: Record) -> dict[str, list[Record]]:
    cells: dict[str, list[Record]] = {}
    for metric in result["metrics"]:
        if ">" in metric["on"]:
            cells.setdefault(metric["id"], []).append(metric)
    return cells


def label_of(record: Record) -> str:
    return str(record["label"] or record["id"])
