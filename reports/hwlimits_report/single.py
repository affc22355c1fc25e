"""The tables and figures of one machine."""

from .canvas import Picture
from .comparison import shared_context
from .curves import curve_pictures
from .ladder import ladder
from .matrix import heat_map
from .page import Page
from .result import Machine, Place, Record
from .roofline import roofline


def main_pictures(place: Place, kernels: list[Record]) -> list[Picture]:
    return list(filter(None, (roofline(place, kernels), ladder(place))))


def _headlines(place: Place) -> list[Record]:
    """Those of one family, such as gpu.flops, stand together."""
    families: dict[tuple[str, ...], list[Record]] = {}
    for metric in place.metrics.values():
        if metric["is_headline"]:
            families.setdefault(tuple(metric["id"].split(".")[:2]), []).append(metric)
    return [metric for family in families.values() for metric in family]


def _section(place: Place, kernels: list[Record]) -> Record:
    return {
        "place": place,
        "headlines": _headlines(place) or list(place.metrics.values())[:10],
        "main": main_pictures(place, [kernel for kernel in kernels if kernel["on"] == place.name]),
        "curves": list(curve_pictures(place)),
    }


def machine_page(machine: Machine, request: Record) -> Page:
    context = shared_context([machine], request)
    kernels = [kernel for kernel in context["kernels"] if kernel["machine"] == machine.index]
    sections = [_section(place, kernels) for place in machine.places if place.metrics or place.curves]
    heat_maps = [heat_map(matrix) for matrix in machine.matrices]
    context |= {
        "title": request["title"] or f"{machine.name}: measured limits",
        "machine": machine,
        "kernels": kernels,
        "sections": sections,
        "heat_maps": heat_maps,
        "catalogue": "",
    }
    pictures = [
        picture if len(sections) == 1 else picture.of(section["place"].title)
        for part in ("main", "curves")
        for section in sections
        for picture in section[part]
    ]
    return Page("page.html", "report.md", context, pictures + heat_maps)
