"""Quantities as people read them, in step with benches/result/units.cpp."""

from typing import Any

from .result import HOST, Machine, Record, label_of, places

_CONDITION_UNITS = {
    "B": ("working_set", "size", "block", "capacity", "frame"),
    "Hz": ("clock",),
    "s": ("seconds", "idle"),
    "B/s": ("bandwidth", "h2d", "d2h", "memory_peak"),
}


def scale_for(value: float, unit: str) -> tuple[float, str]:
    """The factor and the symbol that suit a value."""
    if unit == "s":
        scales = [(1e-9, "ns"), (1e-6, "µs"), (1e-3, "ms"), (1.0, "s")]
    elif unit == "B":
        scales = [(1024.0**power, f"{prefix}B") for power, prefix in enumerate(["", "Ki", "Mi", "Gi", "Ti"])]
    elif unit == "1":
        scales = [(1.0, "")]
    else:
        symbol = "/s" if unit == "1/s" else unit
        scales = [(1000.0**power, prefix + symbol) for power, prefix in enumerate(["", "k", "M", "G", "T", "P"])]
    return max((scale for scale in scales if abs(value) >= scale[0] * 0.9995), default=scales[0])


def quantity(value: float, unit: str) -> str:
    factor, symbol = scale_for(value, unit)
    scaled = value / factor
    decimals = sum(abs(scaled) < bound for bound in (99.95, 9.995, 0.9995))
    if unit in ("B", "1") and scaled == round(scaled):
        decimals = 0
    return f"{scaled:.{decimals}f} {symbol}".strip()


def tick(value: float, unit: str) -> str:
    factor, symbol = scale_for(value, unit)
    return f"{value / factor:.6g} {symbol}".strip()


def figure_text(metric: Record) -> str:
    text = f"{metric['value']:.0%}" if metric["id"] == "gpu.overlap" else quantity(metric["value"], metric["unit"])
    return f"≥ {text}" if "lower_bound" in metric.get("conditions", metric) else text


def interval_text(metric: Record) -> str:
    if "low" not in metric or "high" not in metric:
        return ""
    if metric["statistic"] == "estimate" or metric["value"] == 0:
        return f"{quantity(metric['low'], metric['unit'])} to {quantity(metric['high'], metric['unit'])}"
    spread = (metric["high"] - metric["low"]) / 2 / abs(metric["value"])
    return f"±{max(spread, 0.001):.1%}" if spread < 0.0095 else f"±{spread:.0%}"


def named_value(name: str, value: Any, own_unit: str = "1") -> str:
    """A fact or a condition, with the unit that its name implies."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return " ".join(value)
    if not isinstance(value, int | float):
        return str(value)
    if name.startswith("ram.") or name == "gpu.memory":
        return quantity(value, "B")
    implied = (unit for unit, endings in _CONDITION_UNITS.items() if name.endswith(endings))
    return quantity(value, own_unit if name == "best" else next(implied, "1"))


def conditions_text(metric: Record) -> str:
    return "; ".join(
        f"{name.replace('_', ' ')}: {named_value(name, value, metric['unit'])}"
        for name, value in metric["conditions"].items()
    )


def cell_text(row: Record, cell: Record) -> str:
    """One machine's value in a row of a comparison."""
    return figure_text(row | cell)


def ratio_text(cell: Record) -> str:
    ratio = cell["ratio"]
    form = ".2g" if ratio < 0.1 else ".2f" if ratio < 10 else ".1f" if ratio < 100 else ".0f"
    return f"\N{MULTIPLICATION SIGN}{ratio:{form}} ({cell['ratio_low']:{form}}\N{EN DASH}{cell['ratio_high']:{form}})"


def row_title(row: Record) -> str:
    place = "GPU" if row["on"] == "gpu:0" else row["on"]
    return label_of(row) if place == HOST else f"{place}: {label_of(row)}"


def share_text(share: float) -> str:
    return f"{share:.0%}" if share >= 0.095 else f"{100 * share:.2g}%"


def intensity_text(kernel: Record) -> str:
    return "no bytes" if kernel["intensity"] is None else f"{float(format(kernel['intensity'], '.3g')):g}"


def kernel_rate_text(kernel: Record) -> str:
    return (
        quantity(kernel["rate"], "FLOP/s") if kernel["rate"] else quantity(kernel["bytes"] / kernel["seconds"], "B/s")
    )


def about(machine: Machine) -> str:
    """One line on the hardware and the measurement."""
    host, *others = places(machine.result)
    facts, started = host.facts, machine.result["started"][:10]
    verb = "imported" if machine.result["tool"]["command"][1:2] == ["import"] else "measured"
    cards = [place.title.partition(": ")[2] for place in others if place.is_device]
    parts = [
        facts.get("cpu.model"),
        "cpu.cores" in facts and f"{facts['cpu.cores']} core{'' if facts['cpu.cores'] == 1 else 's'}",
        "ram.size" in facts and named_value("ram.size", facts["ram.size"]),
        facts.get("machine.virtual") is True and "virtual",
        *(card if cards.count(card) == 1 else f"{cards.count(card)} of {card}" for card in dict.fromkeys(cards)),
        f"{verb} {started} with hwlimits {machine.result['tool']['version']}" if started else "undated",
        len(machine.files) > 1 and f"{len(machine.files)} runs pooled; the charts show the first",
    ]
    return " · ".join(str(part) for part in parts if part)
