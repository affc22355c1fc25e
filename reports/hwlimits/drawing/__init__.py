"""Draws the charts of `hwlimits report` with matplotlib. The program chooses them, and finishes their numbers."""
