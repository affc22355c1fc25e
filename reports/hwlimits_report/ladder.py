"""Every latency of a place on one log scale."""

from .canvas import COLOURS, Picture, label_axis, new_axes
from .result import Place
from .units import figure_text

RUNGS = {
    "l1.latency": "L1",
    "l2.latency": "L2",
    "l3.latency": "L3",
    "tlb.miss.latency": "TLB miss",
    "cpu.core_to_core.latency": "Core to core",
    "ram.latency": "RAM",
    "ram.loaded_latency": "RAM under load",
    "numa.latency": "Farthest RAM",
    "fault.minor.latency": "Minor page fault",
    "fault.major.latency": "Major page fault",
    "mpi.latency": "MPI message",
    "disk.latency.read": "Disk read",
    "disk.latency.read_p99": "Disk read, p99",
    "disk.latency.sync": "Synced write",
    "gpu.latency.l1": "L1",
    "gpu.latency.l2": "L2",
    "gpu.latency.dram": "Device memory",
    "gpu.launch.graph": "Launch in a graph",
    "gpu.launch.queued": "Queued launch",
    "gpu.launch.sync": "Launch and wait",
    "gpu.h2d.latency": "1 B to the device",
    "gpu.d2h.latency": "1 B to the host",
    "gpu.launch.first": "First launch",
    "gpu.launch.context": "New context",
}


def ladder(place: Place) -> Picture | None:
    found = place.present({label: key for key, label in RUNGS.items() if key in place.metrics})
    rungs = sorted(found.items(), key=lambda rung: rung[1]["value"])
    if len(rungs) < 2:
        return None
    fastest, slowest = rungs[0][1]["value"], rungs[-1][1]["value"]
    rightmost = max(metric.get("high", metric["value"]) for _, metric in rungs)
    figure, axes = new_axes(1 + 0.35 * len(rungs))
    axes.set(
        xscale="log",
        xlim=(fastest / 3, rightmost * max(4, (rightmost / fastest) ** 0.3)),
        ylim=(len(rungs) - 0.4, -0.6),
    )
    for row, (_, metric) in enumerate(rungs):
        value = metric["value"]
        low, high = metric.get("low", value), metric.get("high", value)
        axes.errorbar(value, row, xerr=[[value - low], [high - value]], fmt="o", color=COLOURS[0])
        axes.annotate(figure_text(metric), (high, row), xytext=(7, 0), textcoords="offset points", va="center", size=9)
    axes.set_yticks(range(len(rungs)), [label for label, _ in rungs])
    axes.grid(axis="y", visible=False)
    label_axis(axes, "x", "Latency", "s", "log")
    caption = f"From the first rung to the last is a factor of {float(f'{slowest / fastest:.2g}'):,.0f}."
    return Picture("Latency ladder", caption, figure)
