"""Every GPU by process, user and task, with idle claims and use without a claim marked."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import get_args

from ..context import Context
from ..probe.models import model_slug
from ..status.usage import is_idle, is_working, unclaimed_on
from ..status.views import ClaimView, GpuView, ServerStatus
from .look import Look, take_look
from .marks import Marks, gpu_key
from .views import ClaimUsage, GpuState, GpuUsage, ServerUsage, Usage, UserUsage


def pool_usage(
    context: Context,
    names: Sequence[str] = (),
    tags: Sequence[str] = (),
    user: str | None = None,
    marked: bool = False,
    marks: Marks | None = None,
) -> Usage:
    """`user` and `marked` narrow the GPUs that are listed, and not the totals. Who looks again passes its `marks`."""
    usage = usage_of(take_look(context, names, tags), marks or Marks())
    if user or marked:
        for server in usage.servers:
            server.gpus = [
                gpu for gpu in server.gpus if (not user or user in gpu.users) and (gpu.is_marked or not marked)
            ]
            server.claims = [
                claim for claim in server.claims if (not user or user == claim.agent) and (claim.is_idle or not marked)
            ]
        # Nobody knows what runs on a server that does not answer.
        usage.servers = [each for each in usage.servers if each.gpus or each.claims or each.error]
    return usage


def usage_of(look: Look, marks: Marks) -> Usage:
    since, warnings = marks.update(look)
    return describe_usage(look.servers, since, look.context.now(), [*look.warnings, *warnings])


def describe_usage(
    statuses: Sequence[ServerStatus], since: Mapping[str, datetime], now: datetime, warnings: Sequence[str] = ()
) -> Usage:
    """`since` is by the id of a claim and `gpu_key`."""
    servers = [_server(status, since, now) for status in statuses]
    states = [gpu.state for server in servers for gpu in server.gpus]
    totals = {state: states.count(state) for state in get_args(GpuState)}
    return Usage(time=now, servers=servers, users=_users(servers), totals=totals, warnings=list(warnings))


def _server(status: ServerStatus, since: Mapping[str, datetime], now: datetime) -> ServerUsage:
    claims = [_claim(claim, status, since, now) for claim in status.claims]
    gpus = [_gpu(gpu, status, claims, since, now) for gpu in status.gpus]
    shared = {field: getattr(status, field) for field in ServerUsage.model_fields}
    lockdown = status.lockdown.summary() if status.lockdown else None
    return ServerUsage.model_validate(shared | {"gpus": gpus, "claims": claims, "lockdown": lockdown})


def _claim(claim: ClaimView, server: ServerStatus, since: Mapping[str, datetime], now: datetime) -> ClaimUsage:
    usage = ClaimUsage(**dict(claim))
    # An overdue claim whose GPUs are free again wastes nothing.
    if is_idle(claim, server) and any(claim.id in (gpu.claim_id, *gpu.shares) for gpu in server.gpus):
        usage.is_idle, usage.idle_since = True, since.get(claim.id, now)
        usage.idle_minutes = _minutes(usage.idle_since, now)
    return usage


def _gpu(
    gpu: GpuView, server: ServerStatus, claims: list[ClaimUsage], since: Mapping[str, datetime], now: datetime
) -> GpuUsage:
    holders = [claim for claim in claims if claim.id in (gpu.claim_id, *gpu.shares)]
    reservation = next((each for each in server.reservations if each.whole or gpu.uuid in each.gpus), None)
    state = _state(gpu, server, holders, is_reserved=bool(reservation and reservation.starts_at <= now))
    measured = gpu.model_dump(include=set(GpuUsage.model_fields) - {"state", "claims", "label", "model"})
    card, mig, profile = (gpu.name or "").partition(" MIG ")
    model = model_slug(card).replace("_", " ").upper() + mig + profile if card else None
    usage = GpuUsage(**measured, label=gpu.label, model=model, state=state, claims=holders, reservation=reservation)
    if usage.is_marked:
        usage.since = max(
            (each.idle_since or now for each in holders), default=since.get(gpu_key(server, gpu.uuid), now)
        )
        usage.minutes = _minutes(usage.since, now)
    return usage


def _state(gpu: GpuView, server: ServerStatus, holders: list[ClaimUsage], is_reserved: bool) -> GpuState:
    if gpu.fault:
        return "fault"
    if holders:
        return "working" if is_working(gpu) else "idle" if all(each.is_idle for each in holders) else "claimed"
    if gpu.excluded:
        return "excluded"
    if any(each is gpu for each in unclaimed_on(server)):
        return "unclaimed"
    return "free" if gpu.free else "reserved" if is_reserved else "unavailable"


def _users(servers: Sequence[ServerUsage]) -> list[UserUsage]:
    users: dict[str | None, UserUsage] = {}

    def named(name: str | None) -> UserUsage:
        return users.setdefault(name, UserUsage(name=name))

    for server in servers:
        for gpu in server.gpus:
            for user in map(named, {claim.agent for claim in gpu.claims}):
                user.claimed += 1
                user.working += gpu.state == "working"
                user.idle += gpu.state == "idle"
            if gpu.state == "unclaimed":
                for owner in {process.owner for process in gpu.processes} or {None}:
                    named(owner).unclaimed += 1
        for claim in [] if server.gpus else server.claims:
            named(claim.agent).claimed += len(claim.gpus)
    return sorted(users.values(), key=lambda user: (-user.claimed - user.unclaimed, user.name or ""))


def _minutes(since: datetime, now: datetime) -> int:
    return max(0, int((now - since).total_seconds() // 60))
