"""Puts the tables and figures of one result into one page."""

import json
import shlex
import sys
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from . import units
from .canvas import Picture
from .curves import curve_pictures
from .fleet import fleet_context
from .ladder import ladder
from .matrix import heat_map
from .result import HOST, Place, Record, label_of, matrices, places
from .roofline import roofline

_HEADLINES = (
    *("cpu.flops.fp64", "cpu.flops.fp32", "cpu.flops.matrix.bf16", "cpu.clock", "ram.bandwidth.triad"),
    *("ram.core_bandwidth.read", "ram.latency", "disk.bandwidth.read", "disk.iops.read", "disk.latency.read"),
    *("gpu.flops.fp64", "gpu.flops.fp32", "gpu.flops.matrix.fp16", "gpu.bandwidth.triad", "gpu.latency.dram"),
    *("gpu.h2d.pinned", "gpu.h2d.pageable", "gpu.launch.sync", "gpu.warp.size", "mpi.latency", "mpi.bandwidth"),
)


def main_pictures(place: Place) -> list[Picture]:
    return list(filter(None, (roofline(place), ladder(place))))


def _section(place: Place) -> Record:
    headlines = [place.metrics[key] for key in _HEADLINES if key in place.metrics]
    return {
        "place": place,
        "headlines": headlines or list(place.metrics.values())[:10],
        "main": main_pictures(place),
        "curves": list(curve_pictures(place)),
    }


def _gaps(result: Record) -> dict[tuple[str, str], list[str]]:
    """What was not measured, by its status and reason."""
    gaps: dict[tuple[str, str], list[str]] = {}
    for record in (*result["benchmarks"], *result["unmeasured"]):
        if "reason" in record:
            subject = record["id"] if record["on"] == HOST else f"{record['id']} on {record['on']}"
            gaps.setdefault((record.get("status", "skipped"), record["reason"]), []).append(subject)
    return gaps


def fill(template: str, **context: object) -> str:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(units=units, label_of=label_of)
    return templates.get_template(template).render(context)


def render(result: Record) -> str:
    if "verdict" in result:
        return fill("fleet.html", title="Cluster acceptance", **fleet_context(result))
    return fill(
        "page.html",
        title=f"{result['name']}: measured limits",
        result=result,
        host=Place.of(result, HOST),
        sections=[_section(place) for place in places(result) if place.metrics or place.curves],
        heat_maps=[heat_map(cells) for cells in matrices(result).values()],
        gaps=_gaps(result),
        methods={run["id"]: run for run in result["benchmarks"] if run["method"]},
        command=shlex.join(result["tool"]["command"]),
    )


def main() -> None:
    """Reads a result on standard input and writes the page to standard output."""
    sys.stdout.buffer.write(render(json.load(sys.stdin.buffer)).encode())
