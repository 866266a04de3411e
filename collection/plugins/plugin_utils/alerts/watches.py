"""The conditions that a rule can watch, with their thresholds and hold times as people type them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from ...module_utils.errors import BadInput
from ..names import did_you_mean
from ..quantities import parse_duration, parse_mib, spell_minutes
from .records import Watch

Amount = str | float | None


class Condition(NamedTuple):
    # What the memory's pitfalls are searched for, beside the error itself.
    topic: str
    hold: str | None = "0"
    flag: str | None = None
    threshold: str | None = None


CONDITIONS = {
    "gpu_temperature": Condition("GPU temperature", flag="above", threshold="85"),
    "gpu_fault": Condition(""),
    "low_disk": Condition("low disk space", flag="below", threshold="10GB"),
    "failed_job": Condition("", hold=None),
    "host_down": Condition("host down"),
    "server_expiring": Condition("server expires", flag="below", threshold="1h"),
    "overdue_claim": Condition("overdue claim"),
    "idle_claim": Condition("idle claim", hold="30m"),
    "idle_server": Condition("idle server", hold="30m"),
    "unclaimed_use": Condition("GPU in use without a claim", hold="5m"),
    "failed_backup": Condition("backup failed"),
}


def parse_watches(when: Sequence[str], above: Amount, below: Amount, hold: Amount | timedelta) -> list[Watch]:
    """A threshold needs exactly one condition that takes it. A hold time is for all that can last."""
    names = {word.strip().lower().replace("-", "_") for text in when for word in text.split(",")} - {""}
    choices = f"the conditions are {', '.join(CONDITIONS)}, or all"
    if not names:
        raise BadInput(f"say when to alert: {choices}")
    for name in sorted(names - {"all", *CONDITIONS}):
        raise BadInput(f"there is no condition {name[:40]!r}{did_you_mean(name[:40], CONDITIONS)} ({choices})")
    chosen = {name: each for name, each in CONDITIONS.items() if name in names or "all" in names}
    given = {flag: str(value).strip() for flag, value in {"above": above, "below": below}.items() if value is not None}
    for flag in given:
        takers = [name for name, each in chosen.items() if each.flag == flag]
        if len(takers) > 1:
            raise BadInput(f"--{flag} could mean {' or '.join(takers)}; give each a rule of its own")
        if not takers:
            fitting = " and ".join(name for name, each in CONDITIONS.items() if each.flag == flag)
            raise BadInput(f"--{flag} is for {fitting}; for how long something must last, give --for")
    if hold is not None and not any(each.hold for each in chosen.values()):
        raise BadInput("a failed job is told at once, so it takes no --for")
    watches = []
    for name, each in chosen.items():
        watch = _with_threshold(name, given.get(each.flag or "", each.threshold))
        lasting = each.hold and parse_duration(each.hold if hold is None else hold)
        watch.hold_seconds = lasting.total_seconds() if lasting else 0
        watches.append(watch)
    return watches


def spell_watch(watch: Watch) -> str:
    limit = (
        f" {CONDITIONS[watch.when].flag} {spell_threshold(watch)}" if watch.when in CONDITIONS and watch.unit else ""
    )
    seconds = watch.hold_seconds
    hold = f" for {seconds:g}s" if seconds % 60 else f" for {spell_minutes(int(seconds // 60))}" if seconds else ""
    return watch.when + limit + hold


def spell_threshold(watch: Watch) -> str:
    amount = watch.threshold or 0
    if watch.unit == "minutes":
        return spell_minutes(math.ceil(amount))
    if watch.unit == "mib":
        return spell_gb(amount)
    return f"{amount:g}%" if watch.unit == "percent" else f"{amount:g} C"


def spell_gb(mib: float) -> str:
    return f"{round(mib * 2**20 / 1e9, 1):,.10g} GB"


def _with_threshold(when: str, text: str | None) -> Watch:
    if text is None:
        return Watch(when=when)
    if when == "gpu_temperature":
        degrees = _number(text.upper().removesuffix("C").removesuffix("°"), 150, "a temperature in degrees Celsius")
        return Watch(when=when, threshold=degrees, unit="celsius")
    if when == "server_expiring":
        if not (notice := parse_duration(text)):
            raise BadInput("server_expiring needs the time that is left, as in --below 2h")
        return Watch(when=when, threshold=notice.total_seconds() / 60, unit="minutes")
    if text.endswith("%"):
        return Watch(when=when, threshold=_number(text[:-1], 100, "a percentage"), unit="percent")
    if not (size := parse_mib(text)):
        raise BadInput("low_disk needs the space that is left, as in --below 50GB or --below 5%")
    return Watch(when=when, threshold=size, unit="mib")


def _number(text: str, most: int, what: str) -> float:
    try:
        if 0 < float(text) <= most:
            return float(text)
    except ValueError:
        pass
    raise BadInput(f"{text[:40]!r} is not {what} above 0 and up to {most}")
