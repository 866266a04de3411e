"""The examples and headings of --help. Only a command that prints its help loads them."""

from __future__ import annotations

from collections.abc import Sequence
from importlib.resources import files
from typing import NamedTuple

HEADINGS = {
    "GPUs": "status top claim extend release reservation plan ssh",
    "Jobs": "run job queue env ray",
    "Data and backups": "fetch dataset backup disk path mirror",
    "What the pool knows": "search pitfall note memory",
    "Servers and timers": "server apply export proxy tick watch timer",
    "Oversight": "web report metrics alert audit benchmark",
    "Administration": "quota limit access power lockdown unlock",
    "Agents and consoles": "mcp awx semaphore",
    "Setting up": "demo doctor completion",
}
_FIRST_STEPS = ("server add", "status", "run", "search")


class Example(NamedTuple):
    line: str
    comment: str


def all_examples() -> list[Example]:
    lines = files(__package__).joinpath("examples.txt").read_text(encoding="utf-8").splitlines()
    return [Example(*line.partition("  # ")[::2]) for line in lines if line]


def command_examples(path: str) -> list[Example]:
    """`path` is as typed, from `gpupool` on."""
    return [example for example in all_examples() if f"{path} " in f"{example.line} "]


def group_examples(path: str, commands: Sequence[str]) -> list[Example]:
    """The first of each command."""
    chosen = _FIRST_STEPS if path == "gpupool" else commands
    return [example for name in chosen for example in command_examples(f"{path} {name}")[:1]]
