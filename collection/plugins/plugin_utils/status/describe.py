"""Joining a server's records with what was seen on it."""

from __future__ import annotations

from datetime import datetime, timedelta

from ..claims.reservations import standing
from ..context import Context
from ..hosts.connect_string import format_connect_string
from ..hosts.openssh import ssh_for
from ..knowledge.views import Knowledge
from ..memory.records import Claim, Dataset, Run, Server
from ..memory.tables import Tables
from ..probe.observation import Gpu
from ..quantities import minutes_until
from .observe import Lease, Observation
from .protection import protection_state
from .reconcile import gpus_of
from .views import ClaimView, GpuView, OpenRun, ServerStatus

EXPIRING_SOON_MINUTES = 60


def describe_server(
    context: Context, server: Server, state: Tables, knowledge: Knowledge, seen: Observation, reserved: bool = True
) -> ServerStatus:
    """Without `reserved` it is as the holder of a reservation that has started finds it."""
    now = context.now()
    login = context.find_login(server)
    ssh = login and ssh_for(server, login, proxies=context.proxies())
    remaining = minutes_until(server.expires_at, now)
    claims, holders = _claims(server, state.all(Claim, server_id=server.id), seen, now)
    gpus = [_gpu(gpu, server, holders.get(gpu.uuid or "", []), seen) for gpu in seen.hardware.gpus]
    reservations = standing(state, now, server_id=server.id) if reserved else []
    closed = not server.enabled or remaining == 0 or server.draining or server.engine != "plain"
    for gpu in gpus:
        is_reserved = any(each.starts_at <= now and (each.whole or gpu.uuid in each.gpus) for each in reservations)
        if closed or seen.lockdown or is_reserved:
            gpu.free, gpu.shareable_mib = False, 0
    return ServerStatus(
        **server.model_dump(include={"name", "id", "enabled", "profile", "tags", "provider", "hourly_price"}),
        **server.model_dump(include={"engine", "draining", "one_job_at_a_time"}),
        **seen.hardware.model_dump(exclude={"gpus", "gpu_error"}),
        gpu_maker=seen.gpu_maker,
        online=seen.online,
        error=seen.error,
        lockdown=seen.lockdown,
        observed_at=seen.time,
        expires_at=server.expires_at,
        server_remaining_minutes=remaining,
        is_server_expiring_soon=remaining is not None and remaining <= EXPIRING_SOON_MINUTES,
        retired_at=server.retired_at,
        protection=protection_state(server, login.account if login else None, state, seen.guard, seen.time),
        ssh=format_connect_string(ssh.route) if ssh else None,
        ssh_command=ssh.interactive_command() if ssh else None,
        python=login.python if login else None,
        data_root=login.data_root if login else None,
        free_gpus=sum(gpu.free for gpu in gpus),
        gpus=gpus,
        claims=claims,
        reservations=[each.view() for each in reservations],
        runs=[_open_run(run, seen) for run in state.all(Run, server_id=server.id) if run.launched],
        datasets=state.all(Dataset, server_id=server.id),
        pitfalls=knowledge.pitfalls_for(server),
        notes=knowledge.notes_for(server),
    )


def describe_claim(claim: Claim, server: Server | None, now: datetime) -> ClaimView:
    return ClaimView(
        **claim.model_dump(include=ClaimView.model_fields.keys() & Claim.model_fields.keys()),
        task_remaining_minutes=minutes_until(claim.expires_at, now),
        is_task_expired=claim.expires_at is not None and claim.expires_at <= now,
        server_remaining_minutes=minutes_until(server.expires_at, now) if server else None,
    )


def claim_from_lease(lease: Lease, server: Server, seen_at: datetime) -> Claim:
    remaining = lease.remaining_seconds
    return Claim(
        **lease.model_dump(include={"id", "agent", "task", "whole", "share_mib"}),
        server_id=server.id,
        server=server.name,
        state="active",
        gpus=gpus_of(lease),
        created_at=seen_at,
        updated_at=seen_at,
        expires_at=None if remaining is None else seen_at + timedelta(seconds=remaining),
    )


def _claims(
    server: Server, recorded: list[Claim], seen: Observation, now: datetime
) -> tuple[list[ClaimView], dict[str, list[ClaimView]]]:
    """The claims to show, and for each GPU that is kept from others its claims."""
    views = {claim.id: describe_claim(claim, server, now) for claim in recorded if claim.state == "active"}
    holders: dict[str, list[ClaimView]] = {}

    def hold(view: ClaimView, uuids: list[str]) -> None:
        for uuid in uuids:
            others = [each for each in holders.get(uuid, []) if each.share_mib and each is not view]
            holders[uuid] = [*others, view] if view.share_mib else [view]

    for view in views.values():
        hold(view, [] if view.is_task_expired else view.gpus + (seen.uuids if view.whole else []))
    for lease in seen.ledger.leases if seen.ledger else []:
        if slots := seen.blocked_by(lease):
            if lease.id not in views:
                views[lease.id] = describe_claim(claim_from_lease(lease, server, seen.time or now), server, now)
                views[lease.id].external = all(claim.id != lease.id for claim in recorded)
            hold(views[lease.id], [slot for slot in slots if slot in lease.slots or slot not in holders])
    if seen.online and not seen.error and not any(gpu.fault for gpu in seen.hardware.gpus):
        for view in views.values():
            view.missing_gpus = [uuid for uuid in view.gpus if uuid not in seen.uuids]
    return list(views.values()), holders


def _gpu(gpu: Gpu, server: Server, holders: list[ClaimView], seen: Observation) -> GpuView:
    view = GpuView(**dict(gpu), claim_id=holders[0].id if holders else None)
    view.excluded = not gpu.references.isdisjoint(server.excluded_gpus)
    view.fault = gpu.fault or (seen.ledger.problems.get(gpu.uuid or "") if seen.ledger else None)
    usable = bool(gpu.uuid and seen.ledger) and not (view.fault or view.excluded)
    view.free = usable and not (view.busy or holders)
    view.shares = [each.id for each in holders if each.share_mib]
    if view.free or (usable and view.shares):
        view.shareable_mib = view.memory_beside([each.share_mib or 0 for each in holders])
    return view


def _open_run(run: Run, seen: Observation) -> OpenRun:
    return OpenRun(
        **run.model_dump(include={"id", "name", "agent", "exit_code", "pid", "workspace"}),
        state=run.state if run.has_ended or seen.online else "unknown",
        collect_command=f"gpupool backup create --run {run.id}" if run.has_ended else run.follow_command,
    )
