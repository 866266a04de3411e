"""What every face calls to claim: now, once there is room, or for later."""

from __future__ import annotations

from collections.abc import Callable
from datetime import date, timedelta

from ...module_utils.errors import BadInput
from ..context import Context
from ..quantities import parse_duration, parse_expiry
from . import reserving, take
from .giving_up import ReservationChange
from .request import ClaimRequest
from .waiting import claim_when_free


def ask(
    context: Context,
    request: ClaimRequest,
    start: str | float | date | timedelta | None = None,
    wait: bool = False,
    wait_for: str | float | timedelta | None = None,
    is_abandoned: Callable[[], bool] = lambda: False,
) -> take.ClaimResult | ReservationChange:
    """`start` and `wait_for` are as users type them, and `wait_for` implies `wait`."""
    wait = wait or wait_for not in (None, "")
    starts = start if start is None or isinstance(start, timedelta) else parse_expiry(start, "start")
    if starts and wait:
        raise BadInput("either reserve GPUs with a start or wait for them, not both")
    if starts:
        return reserving.reserve(context, request, starts)
    if wait:
        return claim_when_free(context, request, parse_duration(wait_for), is_abandoned)
    return take.claim(context, request)
