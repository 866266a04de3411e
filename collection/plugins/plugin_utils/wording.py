"""Counts and long lists in a message."""

from __future__ import annotations

from collections.abc import Iterable


def counted(count: float, noun: str) -> str:
    return f"{count:,.10g} {noun}{'s' * (count != 1)}"


def first_of(texts: Iterable[str], most: int) -> list[str]:
    """With one more entry for those that are left out."""
    every = list(texts)
    return every if len(every) <= most else [*every[:most], f"and {len(every) - most:,} more"]


def name_some(texts: Iterable[str], most: int) -> str:
    """As in `a, b and 7 more`."""
    shown = first_of(texts, most)
    return " ".join([", ".join(shown[:most]), *shown[most:]])
