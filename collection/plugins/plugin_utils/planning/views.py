"""A plan as it is shown. These field names are public."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from ..quantities import minutes_until, spell_minutes
from .layout import Layout
from .reasons import rejections, why_chosen
from .room import Cause
from .task import Need
from .waiting import Waiting

# A bigger plan gives each server's reason only for the tasks that are asked about.
_MOST_PAIRS_EXPLAINED = 2000
_CAUSES: dict[Cause, str] = {
    "locked": "locked down",
    "maker": "with another maker's GPUs",
    "disabled": "disabled",
    "draining": "draining",
    "slurm": "run by Slurm",
    "expired": "expired",
    "unreachable": "not answering",
    "stale": "not seen lately",
    "not_named": "not the one asked for",
    "tags": "without the tags",
    "expires": "expiring too soon",
    "hardware": "without such a GPU",
    "dataset": "without the datasets",
    "gpus": "with too few free GPUs",
    "ram": "short of RAM",
    "cores": "short of cores",
    "disk": "short of disk",
}


class PlannedTask(BaseModel):
    name: str
    state: Literal["placed", "claimed", "held", "unplaced"]
    server: str | None = None
    gpus: list[str] = Field(default_factory=list)
    gpu_indexes: list[int | None] = Field(default_factory=list)
    claim_id: str | None = None
    fetch: list[str] = Field(default_factory=list, description="Its datasets that the server lacks")
    reason: str
    fits_at: datetime | None = Field(default=None, description="When the end of other work would make room")
    causes: dict[Cause, int] = Field(default_factory=dict, description="If unplaced, how many servers fail by each")
    rejections: dict[str, str] | None = Field(default=None, description="By server; null where it was not asked for")


class PlanResult(BaseModel):
    time: datetime
    fits: bool
    changed: bool = False
    summary: str
    tasks: list[PlannedTask]
    warnings: list[str] = Field(default_factory=list)


def describe_tasks(layout: Layout, explain: Collection[str] = ()) -> list[PlannedTask]:
    is_small = len(layout.needs) * len(layout.rooms) <= _MOST_PAIRS_EXPLAINED or len(layout.needs) == 1
    waiting = Waiting(layout)
    views = []
    for need in layout.needs:
        view = _placed(layout, need) if need in layout.seats else _unplaced(layout, need, waiting)
        if is_small or view.name in explain:
            view.rejections = rejections(layout, need)
        views.append(view)
    return views


def _placed(layout: Layout, need: Need) -> PlannedTask:
    seat = layout.seats[need]
    return PlannedTask(
        name=need.task.name,
        state="held" if seat.claim_id else "placed",
        server=seat.room.name,
        gpus=[str(gpu.uuid) for gpu in seat.cards],
        gpu_indexes=[gpu.index for gpu in seat.cards],
        claim_id=seat.claim_id,
        fetch=sorted(need.datasets - seat.room.holds),
        reason=why_chosen(layout, need),
    )


def _unplaced(layout: Layout, need: Need, waiting: Waiting) -> PlannedTask:
    lacking = {room: cause for room in layout.rooms if (cause := room.lacks(need))}
    causes = Counter(lacking.values())
    counted = ", ".join(f"{count} {_CAUSES[cause]}" for cause, count in causes.most_common())
    view = PlannedTask(name=need.task.name, state="unplaced", reason=f"no server fits: {counted}", causes=causes)
    full = (room for room, cause in lacking.items() if cause in ("gpus", "ram", "cores"))
    if chance := waiting.first_chance(need, full):
        view.fits_at, ending = chance
        wait = spell_minutes(minutes_until(view.fits_at, layout.now))
        view.reason += f"; it would fit on {ending.server} in {wait}, when {ending.what} ends"
    return view
