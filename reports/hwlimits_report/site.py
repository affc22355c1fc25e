"""A static catalogue: a sortable index, and a page and the data of each machine."""

from collections.abc import Iterator

from .page import fill
from .result import HOST, Machine, Record
from .single import machine_page


def site_files(machines: list[Machine], request: Record) -> Iterator[tuple[str, str]]:
    rows = [row for row in request["comparison"]["metrics"] if row["on"] in (HOST, "gpu:0")]
    columns = {row["column"]: row for row in rows if row["column"]}
    title = request["title"] or "Measured limits"
    yield "index.html", fill("index.html", {"title": title, "machines": machines, "columns": columns})
    for machine in machines:
        page = machine_page(machine, request | {"title": ""})
        yield f"{machine.slug}.html", fill(page.html, page.context | {"catalogue": title})
        yield from ((f"data/{name}", text) for name, text in machine.files.items())
