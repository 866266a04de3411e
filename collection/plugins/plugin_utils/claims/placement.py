"""Where a claim can go and why it cannot go elsewhere: the planner's answer for a batch of one."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from ...module_utils.lease_slots import HOST_SLOT
from ..memory.records import Claim
from ..planning.layout import offer_of, rank
from ..planning.planner import plan
from ..planning.reasons import rejections, why_chosen
from ..planning.task import Task
from ..status.describe import describe_claim
from ..status.views import GpuView, ServerStatus
from ..status.wording import who_holds
from .request import ClaimRequest

__all__ = ["Option", "as_if_taken", "could_ever_fit", "during", "outlives", "place", "who_holds", "why_never"]


@dataclass(frozen=True)
class Option:
    """The host grants the first `count` of `slots` that are still free when the request arrives."""

    server: ServerStatus
    slots: list[str]
    count: int
    reason: str

    @property
    def gpus(self) -> list[str]:
        """What it gets unless another claim comes first."""
        return [slot for slot in self.slots[: self.count] if slot != HOST_SLOT]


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


def as_if_taken(
    server: ServerStatus, request: ClaimRequest, option: Option, claim: Claim, now: datetime
) -> ServerStatus:
    """The status as it would be once the claim is granted, for placing the next one."""
    taken = describe_claim(claim, None, now)
    taken.gpus = claim.gpus or option.gpus
    taken.whole, taken.share_mib = request.whole, request.share_mib
    taken.server_remaining_minutes = server.server_remaining_minutes
    sizes = {each.id: each.share_mib or 0 for each in [*server.claims, taken]}

    def after(gpu: GpuView) -> GpuView:
        if not (taken.whole or gpu.uuid in taken.gpus):
            return gpu
        shares = [*gpu.shares, taken.id] if taken.share_mib else []
        left = min(gpu.shareable_mib, gpu.memory_beside([sizes[each] for each in shares])) if shares else 0
        holder = gpu.claim_id or taken.id
        return gpu.model_copy(update={"free": False, "claim_id": holder, "shares": shares, "shareable_mib": left})

    gpus = list(map(after, server.gpus))
    sharing = {claim_id for gpu in gpus for claim_id in gpu.shares}
    # Any other claim on its cards was overdue, and has given way.
    claims = [each for each in server.claims if each.id in sharing or set(each.gpus).isdisjoint(taken.gpus)]
    free_gpus = sum(gpu.free for gpu in gpus)
    return server.model_copy(update={"gpus": gpus, "free_gpus": free_gpus, "claims": [*claims, taken]})


def could_ever_fit(request: ClaimRequest, server: ServerStatus, now: datetime) -> bool:
    """Whether it would fit if nothing were claimed, reserved, busy, draining or locked. Unknown hardware might."""
    return why_never(request, server, now) is None


def why_never(request: ClaimRequest, server: ServerStatus, now: datetime) -> str | None:
    gpus = [_vacated(gpu) for gpu in server.gpus]
    emptied = {"gpus": gpus, "free_gpus": 0, "claims": [], "reservations": [], "lockdown": None}
    idle = server.model_copy(update={**emptied, "draining": False, "disk_free_gib": server.disk_total_gib})
    layout = plan([_as_task(request, [idle])], [idle], now, {})
    if layout.seats or layout.rooms[0].closed == "unreachable":
        return None
    return rejections(layout, layout.needs[0])[server.name]


def during(server: ServerStatus, start: datetime, end: datetime, hopeful: bool) -> ServerStatus:
    """The status for a later window, if claims end on time. To be `hopeful` is to count on other work ending too."""
    lasting = [each for each in server.claims if each.expires_at is None or each.expires_at > start]
    holders = {gpu.uuid: each.id for each in lasting for gpu in server.gpus if each.whole or gpu.uuid in each.gpus}
    on_time = {each.id for each in server.claims if not each.is_task_expired}

    def then(gpu: GpuView) -> GpuView:
        if gpu.uuid in holders:
            return gpu.model_copy(update={"free": False, "claim_id": holders[gpu.uuid]})
        endless = gpu.claim_id not in on_time if gpu.claim_id else gpu.busy
        return gpu if endless and not hopeful else _vacated(gpu)

    gpus = list(map(then, server.gpus))
    return server.model_copy(
        update={
            "gpus": gpus,
            "free_gpus": 0 if server.error else sum(gpu.free for gpu in gpus),
            "claims": lasting,
            "reservations": [each for each in server.reservations if each.starts_at < end and each.ends_at > start],
        }
    )


def _vacated(gpu: GpuView) -> GpuView:
    usable = bool(gpu.uuid) and not (gpu.excluded or gpu.fault)
    shareable_mib = (gpu.memory_total_mib or 0) if usable and gpu.memory_used_mib is not None else 0
    return gpu.model_copy(
        update={"free": usable, "busy": False, "claim_id": None, "shares": [], "shareable_mib": shareable_mib}
    )


def outlives(server: ServerStatus, request: ClaimRequest) -> bool:
    remaining = server.server_remaining_minutes
    return remaining is None or request.duration is None or remaining * 60 >= request.duration.total_seconds()


def _as_task(request: ClaimRequest, servers: list[ServerStatus]) -> Task:
    return Task(
        name=request.task,
        gpus=request.count,
        whole=request.whole,
        share_mib=request.share_mib or 0,
        duration=request.duration,
        # Whoever names a server that expires too soon gets it, with a warning.
        may_outlast_server=bool(request.server),
        wanted=request.wanted,
        datasets=request.datasets,
        server=request.server and servers[0].name,  # It may have been named by its id.
        cards=request.planned_cards or (),
        must_hold=bool(request.run_id and not request.server),
    )
