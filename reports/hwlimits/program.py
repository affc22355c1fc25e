"""Finds the `hwlimits` program, and calls it."""

import shutil
import subprocess
from pathlib import Path


class Error(Exception):
    """The program refused or failed. The message is its own, and `status` is its exit status."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


def find_program() -> str:
    """The one that was installed with this package comes first, since its environment may not be active."""
    for folder in (*(prefix / "bin" for prefix in Path(__file__).parents[1:5]), None):
        if program := shutil.which("hwlimits", path=folder):
            return program
    raise Error("the hwlimits program is neither installed with this package nor on PATH")


def call(*words: str) -> "subprocess.CompletedProcess[str]":
    return subprocess.run([find_program(), *words], capture_output=True, encoding="utf-8", errors="replace")


def message_of(done: "subprocess.CompletedProcess[str]") -> str:
    return done.stderr.strip().removeprefix("hwlimits: ") or f"hwlimits ended with status {done.returncode}"


def output_of(*words: str) -> str:
    done = call(*words)
    if done.returncode != 0:
        raise Error(message_of(done), done.returncode)
    return done.stdout
