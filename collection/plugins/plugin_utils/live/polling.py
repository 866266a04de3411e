"""Looking again and again in the background, so that no reader waits for a host or causes a probe."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Generic, Self, TypeVar

from ...module_utils.errors import BadInput, PoolError
from ..quantities import parse_duration

T = TypeVar("T")

_SHORTEST_SECONDS, _LONGEST_SECONDS = 1, 3600


def parse_interval(value: str | float) -> float:
    """In seconds, which a bare number counts too."""
    text = str(value).strip()
    interval = parse_duration(text, bare_unit="s")
    if interval is None or not _SHORTEST_SECONDS <= interval.total_seconds() <= _LONGEST_SECONDS:
        raise BadInput(f"the interval must be between 1s and 1h, not {text!r}")
    return interval.total_seconds()


@dataclass(frozen=True)
class Reading(Generic[T]):
    """The last look that succeeded, and the error of any that has failed since."""

    value: T | None = None
    taken_at: float | None = None
    error: str | None = None

    @property
    def age_seconds(self) -> float | None:
        return None if self.taken_at is None else max(0.0, time.time() - self.taken_at)


class Poller(Generic[T]):
    """Looks never overlap: one that outlasts the interval delays the next."""

    def __init__(self, look: Callable[[], T], seconds: float, first: T | None = None) -> None:
        self.reading: Reading[T] = Reading() if first is None else Reading(first, time.time())
        self.seconds = seconds
        self._look = look
        self._stopped = threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self._run, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped.set()

    def refresh(self) -> None:
        try:
            self.reading = Reading(self._look(), time.time())
        except PoolError as error:
            self.reading = replace(self.reading, error=str(error))
        except Exception as error:  # A screen that nobody tends must say so, and try again.
            self.reading = replace(self.reading, error=f"{type(error).__name__}: {error}")

    def _run(self) -> None:
        pause = 0.0 if self.reading.value is None else self.seconds
        while not self._stopped.wait(pause):
            began = time.monotonic()
            self.refresh()
            pause = self.seconds - (time.monotonic() - began)
