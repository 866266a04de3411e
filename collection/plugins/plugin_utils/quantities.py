"""Durations, dates and sizes as people type them."""

from __future__ import annotations

import math
import re
import time
import unicodedata
from datetime import UTC, date, datetime, timedelta, tzinfo

from pydantic import ByteSize, TypeAdapter

from ..module_utils.errors import BadInput

When = str | float | date | timedelta | None

_NO_LIMIT = {"", "0", "none", "null", "never", "permanent", "unlimited"}
_LONGEST = timedelta(days=3650)
_LONGEST_TEXT = 64
_LARGEST_BYTES = 1 << 60

# The libraries make something of nearly any text, such as 5 bytes of "5.GB". They get only what has one of these forms.
_NUMBER = r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)"
_DURATION = rf"\+?(?:{_NUMBER} ?[a-z]++[,/]? ?)+"
_SIZE = rf"({_NUMBER}) ?(?:([kmgtpe]i?)b?|b)"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_MOMENT = (
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    rf"(?P<date>\d{{4}}[-/.]\d\d?[-/.]\d\d?|(?:{_DAY}[ -]{_MONTH}|{_MONTH} {_DAY}),?[ -]\d{{4}})"
    r"(?:(?:t|,? (?:at )?)(?P<time>\d\d?(?::\d\d(?::\d\d(?:[.,]\d+)?)?)?(?: ?[ap]m)?|(?<=t)\d{4}(?:\d\d)?)"
    r"(?: ?(?:utc|gmt)? ?(?P<offset>[+-]\d\d?(?::?\d\d)?)(?: [a-z]{2,5}| \([^()]*\))?| ?(?P<zone>z|[a-z]{3,5}))?)?"
)
_CHINESE_UNITS = {
    "年": "y",
    "个月": "mo",
    "周": "w",
    "天": "d",
    "个小时": "h",
    "小时": "h",
    "分钟": "m",
    "分": "m",
    "秒": "s",
}
_DAYS_AGO = {"today": 0, "yesterday": 1, "今天": 0, "昨天": 1}


def parse_duration(value: When, bare_unit: str = "m") -> timedelta | None:
    """None for no limit. A bare number counts minutes, or `bare_unit`."""
    text = f"{value.total_seconds():f}s" if isinstance(value, timedelta) else _plain(value)
    if text in _NO_LIMIT:
        return None
    spelled = text + bare_unit if re.fullmatch(_NUMBER, text) else text
    if not spelled.isascii():
        spelled = re.sub("|".join(_CHINESE_UNITS), lambda unit: _CHINESE_UNITS[unit[0]], spelled)
    seconds = None
    # That leaves out 1:30, which could be hours or minutes.
    if len(text) <= _LONGEST_TEXT and re.fullmatch(_DURATION, spelled):
        import pytimeparse2

        # With a space between the parts, or it takes the 1 of "1mo12d" for the dot of "mo.".
        seconds = pytimeparse2.parse(re.sub(r"(?<=[a-z])(?=[0-9.])", " ", spelled))
    # What is only rounded to nothing must not pass for no limit.
    if seconds is None or seconds > _LONGEST.total_seconds() or (not seconds and re.search("[1-9]", text)):
        raise BadInput(f"{text[:_LONGEST_TEXT]!r} is not a duration of up to ten years; write 90m, 6h, 1h30m or none")
    return timedelta(seconds=seconds) if seconds else None


def parse_expiry(value: When, what: str = "expiry") -> timedelta | datetime | None:
    """A duration from now, or a date. One without a zone is in local time."""
    try:
        return _parse_date(value, None, timedelta()) or parse_duration(value)
    except (BadInput, ValueError, OverflowError) as error:
        raise _unreadable(what, value, "a duration (6h, 3d), none") from error


def parse_past(
    what: str,
    value: When,
    now: datetime,
    zone: tzinfo | None = None,
    back_from: datetime | None = None,
    to_end_of_day: bool = False,
) -> datetime | None:
    """A date, which is in `zone` or else in local time unless it has its own, or a duration back from now."""
    try:
        if (days := _DAYS_AGO.get(_plain(value))) is not None:
            value = now.astimezone(zone).date() - timedelta(days)
        if moment := _parse_date(value, zone, timedelta(days=to_end_of_day)):
            return moment
        if isinstance(value, str) and re.fullmatch(_NUMBER, _plain(value)) and float(_plain(value)):
            raise ValueError("a bare number would count minutes, and is more likely meant as days or a year")
        duration = parse_duration(value)
        return (back_from or now) - duration if duration else None
    except (BadInput, ValueError, OverflowError) as error:
        raise _unreadable(what, value, "how long ago it was (12h, 90d), today, yesterday") from error


def _unreadable(what: str, value: When, other_forms: str) -> BadInput:
    return BadInput(
        f"cannot read the {what} {str(value).strip()[:_LONGEST_TEXT]!r}; write {other_forms} "
        "or a date with its year first (2030-01-31 18:00, with +08:00 for a zone)"
    )


def _parse_date(value: When, zone: tzinfo | None, added_to_day: timedelta) -> datetime | None:
    """None unless it starts with its year or names its month: 01/02/2030 has two meanings."""
    text = _plain(value)
    if len(text) > _LONGEST_TEXT:
        return None
    if not text.isascii():
        text = re.sub(r"(\d+) ?年 ?(\d+) ?月 ?(\d+) ?[日号] ?", r"\1-\2-\3 ", text).strip()
        text = re.sub(r"(\d+)[时点](?:(\d\d?)分?)?", lambda clock: f"{clock[1]}:{clock[2] or '':0>2}", text)
    text = re.sub(r"([ap])\.m\b\.?", r"\1m", text)
    # As `date` prints it, with the year last.
    text = re.sub(r"^([a-z]{3} [a-z]{3} \d\d?)( \d\d:.*)( \d{4})$", r"\1\3\2", text)
    if not (parts := re.fullmatch(_MOMENT, text, re.ASCII)):
        return None
    import dateutil.parser

    # Without the "UTC" of "UTC+8", which dateutil reads the POSIX way, as eight hours behind; people mean ahead.
    spelled = f"{parts['date']}T{parts['time'] or '00:00'} {parts['offset'] or parts['zone'] or ''}".upper()
    moment = dateutil.parser.parse(spelled, yearfirst=True, tzinfos=_zone)
    if moment.year < 1900:
        raise ValueError("the year is out of range")
    moment += timedelta() if parts["time"] else added_to_day
    return moment.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC)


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
    if value is None or not (text := _plain(value)):
        return None
    shown = str(value).strip()[:_LONGEST_TEXT]
    if re.fullmatch(_NUMBER, text):
        if float(text) >= 1000:
            raise BadInput(f"the size {shown} needs its unit, as in {shown}MiB")
        text += "gb"
    if len(text) <= _LONGEST_TEXT and (parts := re.fullmatch(_SIZE, text)):
        size = TypeAdapter(ByteSize).validate_python(f"{parts[1].rstrip('.')}{parts[2] or ''}b")
        if size <= _LARGEST_BYTES:
            return size / 2**20
    raise BadInput(f"{shown!r} is not a size; write 40GB or 24000MiB, with no comma and up to 1EiB")


def _plain(value: object) -> str:
    """Lower case, single spaces, and ASCII for the full-width digits and letters of an input method."""
    text = " ".join(str(value).split())[: _LONGEST_TEXT + 1]
    return "".join(unicodedata.normalize("NFKC", each) if each > "\uff00" else each for each in text).lower()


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
