"""Doing the same for many servers at once."""

from __future__ import annotations

import resource
from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

# Starting ssh takes four pipes. macOS lets a process open only 256 files.
_FILES_FOR_EACH = 8


def side_by_side(work: Callable[[T], R], items: Iterable[T], most: int = 64) -> list[R]:
    """The results in order. A single item stays in this thread, since a face's own connection may not leave it."""
    waiting = list(items)
    if len(waiting) < 2:
        return list(map(work, waiting))
    from concurrent.futures import ThreadPoolExecutor  # Late, since it loads `logging`.

    room = resource.getrlimit(resource.RLIMIT_NOFILE)[0] // _FILES_FOR_EACH
    with ThreadPoolExecutor(min(most, room)) as workers:
        return list(workers.map(work, waiting))
