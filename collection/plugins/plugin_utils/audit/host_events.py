"""A step of `timers/oversight.py`."""

from __future__ import annotations

from collections.abc import Sequence

from ..context import Context
from ..status.views import ServerStatus
from ..timers.result import TickResult


def collect_on_tick(context: Context, servers: Sequence[ServerStatus], result: TickResult) -> None:
    """Not built yet."""
