"""Measures a machine, and gives its figures to Python.

>>> box = hwlimits.run("cpu", "memory", quick=True)
>>> box.value("ram.bandwidth.triad")

The `hwlimits` program does all that measures or judges. Tables need pandas.
"""

from .program import Error
from .result import NotMeasuredError, Result, load, run, table

__all__ = ["Error", "NotMeasuredError", "Result", "load", "run", "table"]
