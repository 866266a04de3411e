"""A report's rows as text for people, and as CSV."""

from __future__ import annotations

import csv
import io
from collections.abc import Callable, Sequence
from datetime import date

from ..names import printable
from ..spreadsheets import inert_cell
from .views import Grouping, Report, Usage

USUAL: tuple[Grouping, ...] = ("agent", "server", "week")
UNKNOWN = "?"
_LEVELS = "▁▂▃▄▅▆▇█"
_WEEKS_IN_TREND = 13


def one_line(name: str) -> str:
    return " ".join(printable(name).split())


def hours(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:,.0f}" if value >= 100 else f"{value:.{1 if value >= 1 else 2}f}"


def percent(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:.0f}%"


def money(value: float | None, row: Usage) -> str:
    return UNKNOWN if value is None else f"{value:,.2f}{'+' if row.is_price_missing else ''}"


_COLUMNS: dict[str, Callable[[Usage], str]] = {
    "AVAILABLE": lambda row: hours(row.available_gpu_hours),
    "CLAIMED": lambda row: hours(row.claimed_gpu_hours),
    "USED": lambda row: hours(row.used_gpu_hours),
    "USE": lambda row: percent(row.used_percent) if row.claimed_gpu_hours else "",
    "NO CLAIM": lambda row: hours(row.unclaimed_used_gpu_hours),
    "COVERAGE": lambda row: percent(row.coverage_percent) if row.claimed_gpu_hours or row.available_gpu_hours else "",
    "COST": lambda row: money(row.cost, row),
    "IDLE COST": lambda row: money(row.idle_cost, row),
    "PAID": lambda row: money(row.paid, row),
    "UNUSED": lambda row: money(row.unused_cost, row),
}


def table(report: Report, grouping: Grouping) -> list[list[str]]:
    """The headings, then the rows. Columns of money are left out where nothing has a price."""
    total, is_paired = report.total, "-" in grouping
    of_servers = not grouping.startswith("agent") and (total.available_gpu_hours, total.paid) != (None, None)
    hidden = {"IDLE COST"} if of_servers else {"AVAILABLE", "NO CLAIM", "PAID", "UNUSED"}
    if total.cost is None and total.paid is None:
        hidden |= {"COST", "IDLE COST", "PAID", "UNUSED"}
    columns = {heading: cell for heading, cell in _COLUMNS.items() if heading not in hidden}
    lines = [[*grouping.upper().split("-"), *columns, "TREND"]]
    sparks = _sparklines(report, grouping)
    for row in report.by(grouping):
        names = [one_line(row.name), str(row.start)] if is_paired else [label(row, grouping)]
        change = "" if row.trend_percent is None else f"{round(row.trend_percent):+}%"
        lines.append(
            [*names, *(cell(row) for cell in columns.values()), f"{sparks.get(row.name, '')} {change}".strip()]
        )
    return lines if any(line[-1] for line in lines[1:]) else [line[:-1] for line in lines]


def label(row: Usage, grouping: Grouping) -> str:
    return str(row.start) if grouping == "week" else one_line(row.name)


def summary(report: Report) -> list[str]:
    total = report.total
    available = "" if total.available_gpu_hours is None else f" of {hours(total.available_gpu_hours)} available"
    trend = "" if total.trend_percent is None else f" ({round(total.trend_percent):+}% week on week)"
    lines = [f"Claimed {hours(total.claimed_gpu_hours)} GPU-hours{available}{trend}."]
    if total.used_percent is not None:
        lines[0] += (
            f" Of the {hours(total.sampled_gpu_hours)} that were sampled, {hours(total.used_gpu_hours)} were used"
            f" ({percent(total.used_percent)})."
        )
    if total.paid is not None:
        lines.append(
            f"Paid {money(total.paid, total)}, of which claims account for {money(total.cost, total)}."
            + (f" GPUs seen without work cost {money(total.unused_cost, total)}." if total.unused_cost else "")
        )
    elif total.cost:
        lines.append(f"The claims cost {money(total.cost, total)}.")
    return lines


def as_csv(report: Report, groupings: Sequence[Grouping] = USUAL) -> str:
    """One table, whose column `by` names each row's grouping. What is unknown is empty."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["by", *Usage.model_fields])
    for grouping in groupings:
        writer.writerows([grouping, *(_csv_cell(value) for __, value in row)] for row in report.by(grouping))
    return text.getvalue()


def _csv_cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    return inert_cell(one_line(value)) if isinstance(value, str) else value


def _sparklines(report: Report, grouping: Grouping) -> dict[str, str]:
    """Of the claimed hours in each whole week, by name."""
    first = report.days[0].start if report.days else None
    mondays = [
        week.start
        for week in report.weeks
        if week.start and first and first <= week.start and (report.end.date() - week.start).days >= 7
    ][-_WEEKS_IN_TREND:]
    if grouping not in ("agent", "server") or len(mondays) < 2:
        return {}
    claimed: dict[str, dict[date | None, float]] = {}
    for row in report.agent_weeks if grouping == "agent" else report.server_weeks:
        claimed.setdefault(row.name, {})[row.start] = row.claimed_gpu_hours
    lines = {name: [weeks.get(monday, 0) for monday in mondays] for name, weeks in claimed.items()}
    return {name: "".join(_LEVELS[round(7 * each / (max(line) or 1))] for each in line) for name, line in lines.items()}
