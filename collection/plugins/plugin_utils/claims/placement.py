"""Where a claim can go and why it cannot go elsewhere: the planner's answer for a batch of one."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from ...module_utils.leases import HOST_SLOT
from ..planning.layout import offer_of, rank
from ..planning.planner import plan
from ..planning.reasons import rejections, who_holds, why_chosen
from ..planning.task import Task
from ..status.views import ServerStatus
from .request import ClaimRequest

__all__ = ["Option", "outlives", "place", "who_holds"]


@dataclass(frozen=True)
class Option:
    """The host grants the first `count` of `slots` that are still free when the request arrives."""

    server: ServerStatus
    slots: list[str]
    count: int
    reason: str


def place(
    request: ClaimRequest,
    servers: list[ServerStatus],
    now: datetime,
    sizes: Mapping[str, int],
    refused: Mapping[str, str],
) -> tuple[list[Option], dict[str, str]]:
    """The options, best first, and the reason against each server but the best. `refused` rules some out, by name."""
    layout = plan([_as_task(request, servers)], [each for each in servers if each.name not in refused], now, sizes)
    (need,) = layout.needs
    against = rejections(layout, need) | dict(refused)
    if need not in layout.seats:
        return [], against
    reason = why_chosen(layout, need)
    chosen = layout.lift(need).room
    options = []
    for room in sorted(layout.candidates[need], key=lambda room: (room is not chosen, rank(need, room))):
        offer = offer_of(need, room)
        slots = [str(gpu.uuid) for gpu in offer.cards] or [HOST_SLOT]
        why = reason if room is chosen else "an earlier copy of this request chose it"
        options.append(Option(room.status, slots, offer.taken or 1, why))
    return options, against


def outlives(server: ServerStatus, request: ClaimRequest) -> bool:
    remaining = server.server_remaining_minutes
    return remaining is None or request.duration is None or remaining * 60 >= request.duration.total_seconds()


def _as_task(request: ClaimRequest, servers: list[ServerStatus]) -> Task:
    return Task(
        name=request.task,
        gpus=request.count,
        whole=request.whole,
        # Whoever names a server that expires too soon gets it, with a warning.
        duration=None if request.server else request.duration,
        wanted=request.wanted,
        datasets=request.datasets,
        server=request.server and servers[0].name,  # It may have been named by its id.
        cards=request.planned_cards or (),
        must_hold=bool(request.run_id and not request.server),
    )
