"""A result file's figures, facts and curves."""

import difflib
import json
import os
import tempfile
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .program import Error, call, message_of, output_of

if TYPE_CHECKING:
    import pandas
    from matplotlib.axes import Axes

Record = dict[str, Any]
Value = float | int | bool | str | list[str]

_FIGURE_COLUMNS = ("value", "low", "high", "typical")
_METRIC_COLUMNS = ("name", "id", "on", *_FIGURE_COLUMNS, "unit", "statistic", "better", "limit", "benchmark", "label")
_BENCHMARK_FAILED = 4


class NotMeasuredError(KeyError):
    """The result lacks that figure, fact or curve."""

    def __str__(self) -> str:
        return str(self.args[0])


class Result:
    """What `run` and `load` give. `data` is the whole file, as docs/result-file.md describes it."""

    def __init__(self, data: Record) -> None:
        self.data = data

    def __repr__(self) -> str:
        return f"<hwlimits.Result {self.name!r} with {len(self.data['metrics'])} figures>"

    @property
    def name(self) -> str:
        return str(self.data["name"])

    def value(self, name: str, on: str | None = None) -> Value:
        """Gives a metric or a fact in base units. Without a place it is the host's, or else the first GPU's."""
        value: Value = self._one([*self.data["metrics"], *self.data["facts"]], name, on)["value"]
        return value

    def curve(self, name: str, on: str | None = None) -> "pandas.DataFrame":
        """Has a row for each point. Its `attrs` have the `x_unit` and the `unit`."""
        curve = self._one(self.data["curves"], name, on)
        frame = _frame(curve["points"], ("x", *_FIGURE_COLUMNS))
        frame.attrs = {key: curve[key] for key in ("x_unit", "unit")}
        return frame

    def plot_roofline(self, ax: "Axes | None" = None, on: str | None = None) -> "Axes":
        """Draws on the given axes, or on pyplot's current ones."""
        from .drawing.rooflines import draw_roofline

        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "result.json")
            file.write_text(json.dumps(self.data))
            drawing = json.loads(output_of("roofline-data", str(file), *([f"--on={on}"] if on else [])))
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.gca()
        draw_roofline(ax, drawing)
        return ax

    def _one(self, records: list[Record], name: str, on: str | None) -> Record:
        places = {record["on"]: record for record in records if record["id"] == name}
        for place in [on] if on else ["host", *self._gpus()[:1]]:
            if place in places:
                return places[place]
        reasons = [gap["reason"] for gap in self.data.get("unmeasured", []) if gap["id"] == name]
        near = difflib.get_close_matches(name, {record["id"] for record in records}, 1)
        hint = f"; did you mean {near[0]!r}?" if near else ""
        hint = f": {reasons[0]}" if reasons else hint
        hint = f"; it has that on {', '.join(list(places)[:4])}" if places else hint
        raise NotMeasuredError(f"{self.name} has no {name}{f' on {on}' if on else ''}{hint}")

    def _gpus(self) -> list[str]:
        return [fact["on"] for fact in self.data["facts"] if fact["id"] == "gpu.kind" and fact["value"] != "cpu"]


def _frame(rows: list[Record], columns: Sequence[str]) -> "pandas.DataFrame":
    import pandas

    numbers = [column for column in columns if column in ("x", "limit", *_FIGURE_COLUMNS)]
    return pandas.DataFrame(rows, columns=list(columns)).astype(dict.fromkeys(numbers, float))


def load(path: str | os.PathLike[str]) -> Result:
    """Reads a result or a support file."""
    data = json.loads(output_of("show", "--json", "--", os.fspath(path)))
    if "metrics" not in data:
        raise Error(f"{os.fspath(path)} is a profile, and not a result")
    return Result(data)


def run(
    *what: str,
    quick: bool = False,
    full: bool = False,
    name: str | None = None,
    output: str | os.PathLike[str] | None = None,
    directory: str | os.PathLike[str] | None = None,
    devices: Iterable[str] = (),
    options: Iterable[str] = (),
) -> Result:
    """Measures these topics or benchmarks, or else all. `output` also saves the result.

    `options` are further flags of `hwlimits run`. A benchmark that fails gives a warning, and the others' figures stay.
    """
    flags = [flag for flag, is_given in (("--quick", quick), ("--full", full)) if is_given]
    flags += [f"--device={device}" for device in ([devices] if isinstance(devices, str) else devices)]
    named = {"--name": name, "--dir": directory}
    flags += [f"{flag}={os.fspath(value)}" for flag, value in named.items() if value is not None]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "result.json") if output is None else output
        done = call("run", "--json", f"--output={os.fspath(file)}", *flags, *options, "--", *what)
    if done.returncode not in (0, _BENCHMARK_FAILED) or not done.stdout:
        raise Error(message_of(done), done.returncode)
    if done.returncode != 0:
        warnings.warn(message_of(done), RuntimeWarning, stacklevel=2)
    return Result(json.loads(done.stdout))


def table(results: Result | Iterable[Result]) -> "pandas.DataFrame":
    """Has a row for each figure of each result, in base units. The column `name` is the machine's."""
    chosen = [results] if isinstance(results, Result) else results
    rows = [metric | {"name": result.name} for result in chosen for metric in result.data["metrics"]]
    return _frame(rows, _METRIC_COLUMNS)
