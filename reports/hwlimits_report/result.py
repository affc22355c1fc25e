"""A machine as `hwlimits report` hands it over, with its labels and figures finished."""

import json
from dataclasses import dataclass
from typing import Any

from .names import unique_slugs

Record = dict[str, Any]
HOST = "host"


@dataclass(frozen=True)
class Place:
    """What was measured at one place: the host, a kind of core or a device."""

    name: str
    title: str
    is_device: bool
    # An OpenCL device that is a CPU.
    is_cpu_device: bool
    metrics: dict[str, Record]
    curves: dict[str, Record]
    # The roofline's bandwidths, from the fastest cache down, and its peaks, from the lowest.
    slopes: list[Record]
    roofs: list[Record]
    # The same for one core: main memory's slope, and the scalar and vector peaks.
    core_slopes: list[Record]
    core_roofs: list[Record]
    # The size and the cause of each step in the MPI curves, by size.
    steps: list[Record]

    @staticmethod
    def of(given: Record) -> "Place":
        by_id = {kind: {record["id"]: record for record in given[kind]} for kind in ("metrics", "curves")}
        return Place(**(given | by_id))

    @property
    def memory(self) -> Record | None:
        """Main memory's slope."""
        return next((slope for slope in self.slopes if slope["is_memory"]), None)

    @property
    def rungs(self) -> list[Record]:
        """The latencies of the ladder, the quickest first."""
        rungs = [metric for metric in self.metrics.values() if metric["rung"] and metric["value"] > 0]
        return sorted(rungs, key=lambda metric: metric["value"])

    def roof(self, name: str) -> Record | None:
        return next((roof for roof in self.roofs if roof["name"] == name), None)


@dataclass(frozen=True)
class Machine:
    index: int
    name: str
    slug: str
    about: str
    command: str
    # These four are of its first run. The host is the first place.
    result: Record
    facts: list[Record]
    places: list[Place]
    matrices: list[Record]
    # Every run's text, by the name under which it is offered.
    files: dict[str, str]

    @staticmethod
    def of(given: Record, index: int, slug: str) -> "Machine":
        names = [f"{slug}.json", *(f"{slug}.{run}.json" for run in range(2, len(given["files"]) + 1))]
        return Machine(
            index=index,
            name=given["name"],
            slug=slug,
            about=given["about"],
            command=given["command"],
            result=json.loads(given["files"][0]),
            facts=given["facts"],
            places=[Place.of(place) for place in given["places"]],
            matrices=given["matrices"],
            files=dict(zip(names, given["files"], strict=True)),
        )

    @staticmethod
    def all_of(request: Record) -> list["Machine"]:
        given = request.get("machines", [])
        slugs = unique_slugs(machine["name"] for machine in given)
        return [Machine.of(machine, index, slugs[index]) for index, machine in enumerate(given)]

    @property
    def gaps(self) -> dict[tuple[str, str], list[str]]:
        """What was not measured, by its status and reason."""
        gaps: dict[tuple[str, str], list[str]] = {}
        for record in (*self.result["benchmarks"], *self.result["unmeasured"]):
            if "reason" in record:
                subject = record["id"] if record["on"] == HOST else f"{record['id']} on {record['on']}"
                gaps.setdefault((record.get("status", "skipped"), record["reason"]), []).append(subject)
        return gaps
