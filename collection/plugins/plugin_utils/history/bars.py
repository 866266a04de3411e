"""What every chart of a report draws: GPU-hours as a stack, in which time without samples is a part of its own."""

from __future__ import annotations

from itertools import accumulate

from .views import Grouping, Report, Usage

PARTS = ("used", "claimed, idle", "claimed, not sampled", "not claimed")
MOST_BARS = 40


def stack(row: Usage) -> list[float]:
    """Where each of `PARTS` ends."""
    ends = (row.used_gpu_hours, row.sampled_gpu_hours, row.claimed_gpu_hours, row.available_gpu_hours)
    return list(accumulate((each or 0 for each in ends), max))


def over_time(report: Report, most_columns: int) -> tuple[Grouping, list[Usage]]:
    """The days if they fit, and else the last weeks that do."""
    return ("day", report.days) if len(report.days) <= most_columns else ("week", report.weeks[-most_columns:])


def tallest(rows: list[Usage]) -> float:
    return max((stack(row)[-1] for row in rows), default=0) or 1
