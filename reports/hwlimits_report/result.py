"""A result file as `hwlimits report` hands it over, already checked."""

import re
from dataclasses import dataclass
from typing import Any

Record = dict[str, Any]
HOST = "host"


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
        return "gpu.name" in self.facts

    @property
    def title(self) -> str:
        if self.is_device:
            caveat = " (a CPU, not a GPU)" if self.facts.get("gpu.kind") == "cpu" else ""
            return f"{self.name}: {self.facts['gpu.name']}{caveat}"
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


def natural_key(name: str) -> list[tuple[str, int]]:
    """Puts node9 before node10."""
    return [(text, int(digits or 0)) for text, digits in re.findall(r"(\D*)(\d{0,18})", name)]


def label_of(record: Record) -> str:
    return str(record["label"] or record["id"])
