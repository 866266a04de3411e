"""The time that a report covers."""

from __future__ import annotations

import math
import re
from datetime import UTC, date, datetime, timedelta
from itertools import pairwise

from ...module_utils.errors import BadInput
from ...module_utils.history_files import DAY, TIERS
from ..quantities import parse_duration

Moment = str | timedelta | date | None

DEFAULT_SINCE = "30d"
_LONGEST = timedelta(days=3660)
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def period_of(since: Moment, until: Moment, now: datetime) -> tuple[int, int]:
    """In seconds, widened to the steps in which the history has that time, so that no step counts in part."""
    end = min(now, _moment("end", until, now, now, timedelta(days=1))) if until else now
    start = _moment("start", since or DEFAULT_SINCE, end, now, timedelta())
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


def _moment(what: str, value: Moment, back_from: datetime, now: datetime, after_date: timedelta) -> datetime:
    """`after_date` is added to a date without a time, so that the last day is included."""
    text = value.isoformat() if isinstance(value, date) else str(value).strip()
    named = {"today": now, "yesterday": now - timedelta(days=1)}.get(text.lower())
    text = f"{named.astimezone(UTC):%Y-%m-%d}" if named else text
    try:
        if _DATE.match(text):
            moment = datetime.fromisoformat(text) + (after_date if _DATE.fullmatch(text) else timedelta())
            return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        # A bare number would count minutes, and is more likely meant as days or a year.
        has_unit = isinstance(value, timedelta) or re.search("[a-zA-Z]", text)
        if has_unit and (duration := parse_duration(value if isinstance(value, timedelta) else text)):
            return back_from - duration
    except (BadInput, ValueError, OverflowError):
        pass
    raise BadInput(
        f"cannot read the {what} {text[:64]!r}; write a duration of up to ten years (12h, 90d), "
        "a date or time in UTC (2026-01-31, 2026-01-31 18:00), today or yesterday"
    )
