"""What the subjects of `Pool` share."""

from __future__ import annotations

from collections.abc import Collection
from datetime import timedelta
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context


class Methods:
    _context: Context


class _Result(Protocol):
    id: str


def id_of(thing: _Result | str) -> str:
    """A claim, a job or a backup is named by an earlier result, or by text."""
    return thing if isinstance(thing, str) else thing.id


def given(arguments: dict[str, Any], but: Collection[str] = ()) -> dict[str, Any]:
    """Of a method's `locals()`, the arguments that are not None."""
    return {name: value for name, value in arguments.items() if value is not None and name not in ("self", *but)}


def in_seconds(duration: timedelta) -> str:
    return f"{duration.total_seconds():f}s"
