"""The history as evenly stepped series, for charts."""

from __future__ import annotations

import math
from collections import defaultdict
from datetime import UTC, datetime

from pydantic import BaseModel, Field

from ...module_utils import history_store
from ...module_utils.errors import BadInput
from ...module_utils.history_files import DAY, HOUR
from ...module_utils.history_rows import Row, Sums
from ..context import Context
from .claims import claims_between
from .servers import past_servers

MOST_POINTS = 2000
_STEPS = (60, 120, 300, 600, 900, 1800, HOUR, 2 * HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY)

Values = list[float | None]


class Series(BaseModel):
    """Each list has one value for each of `History.times`: the mean over what was seen of that step, or None."""

    gpus: Values = Field(default_factory=list)
    claimed: Values = Field(default_factory=list)
    working: Values = Field(default_factory=list)
    utilization_percent: Values = Field(default_factory=list)
    memory_used_mib: Values = Field(default_factory=list)
    memory_total_mib: Values = Field(default_factory=list)
    temperature_c: Values = Field(default_factory=list, description="The hottest reading, and not a mean")


class ServerSeries(Series):
    id: str
    name: str
    removed: bool


class ClaimSpan(BaseModel):
    id: str
    server: str
    server_id: str
    agent: str
    task: str
    gpus: list[str]
    whole: bool
    share_mib: int | None
    start: datetime
    end: datetime | None = Field(description="None while it is held")
    expires_at: datetime | None


class History(BaseModel):
    start: datetime
    end: datetime
    step_seconds: int
    times: list[datetime] = Field(description="The start of each step")
    pool: Series = Field(description="Over the servers that were seen in each step")
    servers: list[ServerSeries]
    claims: list[ClaimSpan] = Field(description="Oldest first")
    claims_left_out: int = Field(description="How many older ones there are")


def read_history(
    context: Context, start: datetime, end: datetime | None = None, points: int = 240, most_claims: int = 2000
) -> History:
    """The time from `start` to `end` (now, by default), in about `points` steps or fewer, of a minute or more.

    It has the servers that were in the pool in that time, and the newest `most_claims` claims that were held in it,
    with their own starts and ends. It asks no server. With `most_claims=0` it does not read the claims, and is quicker.
    """
    end = end or context.now()
    if not (start < end and 1 <= points <= MOST_POINTS):
        raise BadInput(f"a history needs a start before its end, and from 1 to {MOST_POINTS} points")
    wanted = (end - start).total_seconds() / points
    step = next((each for each in _STEPS if each >= wanted), math.ceil(wanted / DAY) * DAY)
    times = range(int(start.timestamp()) // step * step, math.ceil(end.timestamp()), step)
    state = context.state()
    stored = context.memory.storage.call(history_store.read, times.start, times.stop, step)
    by_server: dict[str, dict[int, list[Row]]] = defaultdict(dict)
    by_time: dict[int, list[Row]] = defaultdict(list)
    for row in stored["rows"]:
        by_server[row[2]][row[0]] = [row]
        by_time[row[0]].append(row)
    servers = [
        ServerSeries(id=key, name=server.name, removed=server.removed, **_columns(by_server[key], times))
        for key, server in past_servers(context, state, stored["servers"]).items()
        if key in by_server or any(server.terms_within(times.start, times.stop + 1))
    ]
    held = claims_between(context, state, start.timestamp(), end.timestamp()) if most_claims > 0 else ()
    claims = sorted(held, key=lambda each: each[1])
    return History(
        start=start,
        end=end,
        step_seconds=step,
        times=[datetime.fromtimestamp(each, UTC) for each in times],
        pool=Series(**_columns(by_time, times)),
        servers=sorted(servers, key=lambda server: server.name),
        claims=[
            ClaimSpan(
                **{name: row[name] for name in ("id", "server", "server_id", "agent", "task", "gpus", "whole")},
                share_mib=row.get("share_mib"),
                start=row["created_at"],
                end=row.get("ended_at"),
                expires_at=row.get("expires_at"),
            )
            for row, *__ in claims[-most_claims:]
        ],
        claims_left_out=max(0, len(claims) - most_claims),
    )


def _columns(rows: dict[int, list[Row]], times: range) -> dict[str, Values]:
    points = [_point(rows.get(each, [])) for each in times]
    return {name: [point[place] for point in points] for place, name in enumerate(Series.model_fields)}


def _point(rows: list[Row]) -> tuple[float | None, ...]:
    """Of one row for each server, in the order of the fields of `Series`."""
    seen = [sums for row in rows if (sums := Sums(*row[3])).seen]

    def total(parts: list[float]) -> float | None:
        return round(sum(parts), 2) if parts else None

    reporting = sum(each.utilization_gpus / each.seen for each in seen)
    return (
        total([each.gpus / each.seen for each in seen]),
        total([each.claimed / each.seen for each in seen]),
        total([each.working / each.seen for each in seen if each.known or not each.gpus]),
        total([each.utilization / each.seen / reporting for each in seen if reporting]),
        total([each.memory_used_mib / each.memory_seen for each in seen if each.memory_seen]),
        total([each.memory_total_mib / each.memory_seen for each in seen if each.memory_seen]),
        max((row[4] for row in rows if row[4] is not None), default=None),
    )
