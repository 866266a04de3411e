"""SKILL.md, which is also the server's instructions."""

from __future__ import annotations

from importlib.resources import files


def skill() -> str:
    return files(__package__).joinpath("SKILL.md").read_text(encoding="utf-8")


def instructions() -> str:
    """Without the front matter."""
    return skill().split("---\n", 2)[2].strip()
