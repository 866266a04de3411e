"""Durations, dates and sizes as people type them."""

from __future__ import annotations

import math
import re
import time
from datetime import UTC, date, datetime, timedelta, tzinfo

from pydantic import ByteSize, TypeAdapter, ValidationError

from ..module_utils.errors import BadInput

_NO_LIMIT = {"", "0", "none", "null", "never", "permanent", "unlimited"}
_NUMBER = re.compile(r"\d+(\.\d+)?")
_UNAMBIGUOUS_DATE = re.compile(r"\d{4}[-/.]\d\d?[-/.]\d|(\d\d?[ -][A-Za-z]{3,9}|[A-Za-z]{3,9} \d\d?),?[ -]\d{4}\b")
_LONGEST = timedelta(days=3650)
_LONGEST_TEXT = 64


def parse_duration(value: str | float | timedelta | None) -> timedelta | None:
    """None for no limit. A bare number counts minutes."""
    text = f"{value.total_seconds():f}s" if isinstance(value, timedelta) else str(value).strip().lower()
    if text in _NO_LIMIT:
        return None
    seconds = None
    if _NUMBER.fullmatch(text):
        seconds = float(text) * 60
    elif ":" not in text and len(text) <= _LONGEST_TEXT:  # 1:30 could be hours or minutes.
        import pytimeparse2

        seconds = pytimeparse2.parse(text)
    if seconds is None or not 0 <= seconds <= _LONGEST.total_seconds():
        raise BadInput(f"{text[:_LONGEST_TEXT]!r} is not a duration of up to ten years; write 90m, 6h, 1h30m or none")
    return timedelta(seconds=seconds) if seconds else None


def parse_expiry(value: str | float | date | None) -> timedelta | datetime | None:
    """A duration, or a date that starts with its year or names its month. A date without a zone is in local time."""
    import dateutil.parser

    text = str(value).strip()
    try:
        if not _UNAMBIGUOUS_DATE.match(text):
            return parse_duration(text)
        # dateutil reads "UTC+8" the POSIX way, as eight hours behind; people mean ahead.
        moment = re.sub(r"(UTC|GMT)(?=[+-])", "", text)
        return dateutil.parser.parse(moment, yearfirst=True, tzinfos=_zone).astimezone(UTC)
    except (BadInput, ValueError, OverflowError) as error:
        raise BadInput(
            f"cannot read the expiry {text[:_LONGEST_TEXT]!r}; write a duration (6h, 3d), "
            "a date with its year first (2030-01-31 18:00, with +08:00 for a zone) or none"
        ) from error


def _zone(name: str | None, offset: int | None) -> tzinfo | int | None:
    """Of itself dateutil only warns of a zone such as CST, which has three meanings."""
    import dateutil.tz

    if name is None or offset is not None:
        return offset
    if name not in time.tzname:
        raise ValueError(f"{name} is not this machine's zone")
    return dateutil.tz.tzlocal()


def parse_mib(value: str | float | None) -> float | None:
    """A bare number counts GB. GB are decimal, so that a card sold as 80 GB has them."""
    if value is None or not (text := str(value).strip()):
        return None
    if _NUMBER.fullmatch(text):
        if float(text) >= 1000:
            raise BadInput(f"the size {text} needs its unit, as in {text}MiB")
        text += "GB"
    try:
        if re.fullmatch(r"[\d.]+ ?[a-zA-Z]+", text):
            return TypeAdapter(ByteSize).validate_python(text) / 2**20
    except ValidationError:
        pass
    raise BadInput(f"{text[:_LONGEST_TEXT]!r} is not a size; write 40GB or 24000MiB")


def spell_size(size: int) -> str:
    return ByteSize(size).human_readable(separator=" ")


def minutes_until(moment: datetime | None, now: datetime) -> int | None:
    return None if moment is None else max(0, math.ceil((moment - now).total_seconds() / 60))


def spell_minutes(minutes: int | None) -> str:
    if minutes is None:
        return "no limit"
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    if days:
        return f"{days}d {hours}h"
    return f"{hours}h {minutes}m" if hours else f"{minutes}m"
