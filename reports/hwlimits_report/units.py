"""Quantities as people read them, in step with benches/result/units.cpp."""

from typing import Any

from .result import Record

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
    return f"≥ {text}" if "lower_bound" in metric["conditions"] else text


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
