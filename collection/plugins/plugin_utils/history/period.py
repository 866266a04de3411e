"""The time that a report covers."""

from __future__ import annotations

import math
from datetime import UTC, date, datetime, timedelta
from itertools import pairwise

from ...module_utils.errors import BadInput
from ...module_utils.history_files import DAY, TIERS
from ..quantities import parse_past

Moment = str | timedelta | date | None

DEFAULT_SINCE = "30d"
_LONGEST = timedelta(days=3660)


def period_of(since: Moment, until: Moment, now: datetime) -> tuple[int, int]:
    """In seconds, widened to the steps in which the history has that time, so that no step counts in part."""
    end = min(now, _moment("end", until, now, now)) if until else now
    start = _moment("start", since or DEFAULT_SINCE, end, now)
    if not timedelta() < end - start <= _LONGEST:
        raise BadInput(
            f"the report would run from {start:%Y-%m-%d %H:%M} to {end:%Y-%m-%d %H:%M} UTC; "
            "it must start before it ends, in the past, and cover ten years at most"
        )
    first, last, present = int(start.timestamp()), int(end.timestamp()), int(now.timestamp())
    last = math.ceil(now.timestamp()) if end == now else last + -last % _step_at(present - last)
    return first - first % _step_at(present - first), last


def monday_of(day: int) -> int:
    """Days count from 1970-01-01, a Thursday."""
    return day - (day + 3) % 7


def date_of(day: int) -> date:
    return datetime.fromtimestamp(day * DAY, UTC).date()


def _step_at(age: int) -> int:
    return max([1, *(coarser.step for tier, coarser in pairwise(TIERS) if age > tier.kept)])


def _moment(what: str, value: Moment, back_from: datetime, now: datetime) -> datetime:
    """The last day is included."""
    typed = value if isinstance(value, timedelta) else str(value)
    if moment := parse_past(what, typed, now, UTC, back_from, to_end_of_day=what == "end"):
        return moment
    raise BadInput(f"a report needs its {what}; write a duration of up to ten years (12h, 90d) or a date (2026-01-31)")
