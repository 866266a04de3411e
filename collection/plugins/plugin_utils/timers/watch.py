"""Ticking until told to stop."""

from __future__ import annotations

import threading
from collections.abc import Callable
from datetime import timedelta

from ...module_utils.errors import BadInput
from ..context import Context
from ..quantities import parse_duration
from .heartbeat import LONGEST_PAUSE
from .result import TickResult
from .tick import DEFAULT_GRACE_SECONDS, tick

_MOST_AT_ONCE = 32


def parse_pause(every: str) -> timedelta:
    """After a longer one, the pool would seem to have no timer."""
    pause = parse_duration(every)
    if pause is None or pause.total_seconds() < 1 or pause > LONGEST_PAUSE:
        raise BadInput(f"--every is from 1s to {LONGEST_PAUSE.seconds // 60}m")
    return pause


def watch(
    new_context: Callable[[], Context],
    every: timedelta,
    show: Callable[[TickResult], None],
    stop: threading.Event,
    grace: float = DEFAULT_GRACE_SECONDS,
) -> None:
    """Each pass starts on time, beside any that is still evacuating. Returns once those under way have ended."""
    showing = threading.Lock()

    def one_pass() -> None:
        context = new_context()
        result = TickResult(time=context.now())
        with result.attempt("the memory", "ticking"):
            result = tick(context, grace=grace)
        with showing:
            show(result)

    passes: list[threading.Thread] = []
    while not stop.is_set():
        passes = [each for each in passes if each.is_alive()]
        if len(passes) < _MOST_AT_ONCE:
            passes.append(threading.Thread(target=one_pass))
            passes[-1].start()
        stop.wait(every.total_seconds())
    for each in passes:
        each.join()
