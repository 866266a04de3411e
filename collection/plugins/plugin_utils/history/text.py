"""A report for the terminal: tables, or charts."""

from __future__ import annotations

from collections.abc import Sequence

from .bars import PARTS, over_time, stack, tallest
from .tables import USUAL, hours, label, summary, table
from .views import Grouping, Report, Usage

_MARKS = "█▒?·"
_HEIGHT = 10
_WIDEST_NAME = 28


def as_text(report: Report, groupings: Sequence[Grouping] = USUAL, chart: bool = False, width: int = 100) -> str:
    head = f"GPU-hours from {report.period()}"
    if not report.days:
        return f"{head}: the pool has no record of that time."
    blocks = ["\n".join([head, *summary(report)])]
    groupings = [each for each in groupings if report.by(each)]
    if chart:
        blocks += [_columns(report, width), *(_bars(report, each, width) for each in groupings)]
        blocks.append("   ".join(f"{mark} {part}" for mark, part in zip(_MARKS, PARTS, strict=True)))
    else:
        blocks += [_aligned(table(report, each), 1 + each.count("-")) for each in groupings]
    return "\n\n".join(blocks)


def _aligned(lines: list[list[str]], names: int) -> str:
    """The first `names` columns and the trend to the left, and the figures to the right."""
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]

    def padded(place: int, text: str) -> str:
        padding = " " * (widths[place] - _width(text))
        return text + padding if place < names or lines[0][place] == "TREND" else padding + text

    return "\n".join("  ".join(padded(*cell) for cell in enumerate(line)).rstrip() for line in lines)


def _width(text: str) -> int:
    from unicodedata import combining, east_asian_width

    return sum(0 if combining(each) else 1 + (east_asian_width(each) in "WF") for each in text)


def _marks(row: Usage, top: float, length: int) -> str:
    marks = ""
    for mark, end in zip(_MARKS, stack(row), strict=True):
        marks = marks.ljust(round(length * end / top), mark)
    return marks.ljust(length)


def _columns(report: Report, width: int) -> str:
    room = max(20, width - 10)
    grouping, rows = over_time(report, room)
    top, thickness = tallest(rows), min(4, room // len(rows))
    columns = [_marks(row, top, _HEIGHT) for row in rows]
    lines = [f"EACH {grouping.upper()}"]
    for level in reversed(range(_HEIGHT)):
        axis = hours(top * (level + 1) / _HEIGHT) if level % 5 == 4 else ""
        marks = "".join((column[level] * max(1, thickness - 1)).ljust(thickness) for column in columns)
        lines.append(f"{axis:>8} │{marks}".rstrip())
    last = str(rows[-1].start).rjust(thickness * len(rows) - 11) if len(rows) > 1 else ""
    return "\n".join([*lines, f"{0:>8} └{'─' * thickness * len(rows)}", f"{'':10}{rows[0].start} {last}".rstrip()])


def _bars(report: Report, grouping: Grouping, width: int) -> str:
    rows = report.by(grouping)
    names = [label(row, grouping)[:_WIDEST_NAME] + (f" {row.start}" if "-" in grouping else "") for row in rows]
    top, length = tallest(rows), max(10, width - max(map(_width, names)) - 24)
    lines = [
        [name, _marks(row, top, length), hours(row.claimed_gpu_hours), hours(row.used_gpu_hours)]
        for name, row in zip(names, rows, strict=True)
    ]
    return _aligned([[grouping.upper(), "", "CLAIMED", "USED"], *lines], 2)
