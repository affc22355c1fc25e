"""Draws a hwlimits result as one offline page. `hwlimits report` runs it."""
