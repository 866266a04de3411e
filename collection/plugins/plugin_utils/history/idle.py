"""Since when claims and servers have been idle, by the history."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime

from ..context import Context
from ..status.views import ServerStatus


def idle_since(context: Context, servers: Sequence[ServerStatus]) -> dict[str, datetime]:
    """By the id of each claim and server that is idle now: its first idle sample since it last worked or was unseen.

    Where the history has no such sample, it is the time of this look.
    """
    raise NotImplementedError
