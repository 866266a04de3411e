"""Doing the same for many servers at once."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def side_by_side(work: Callable[[T], R], items: Iterable[T], most: int = 64) -> list[R]:
    """The results in order. A single item stays in this thread, since a face's own connection may not leave it."""
    waiting = list(items)
    if len(waiting) < 2:
        return list(map(work, waiting))
    from concurrent.futures import ThreadPoolExecutor  # Late, since it loads `logging`.

    with ThreadPoolExecutor(most) as workers:
        return list(workers.map(work, waiting))
