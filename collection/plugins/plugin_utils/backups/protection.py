"""Protecting an expiring server: its own process evacuates it on time, and the controller only catches up."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from pydantic import BaseModel, Field

from ...module_utils import guard, guard_state
from ...module_utils.errors import BadInput, PoolError, Unreachable
from ..context import Context
from ..memory.records import Backup, Run, Server
from ..memory.store import Transaction
from ..status.protection import Protection, guard_folder, protection_of, unprotected
from ..transfers.ends import state_folder
from .destinations import Destination, Target, for_evacuation
from .evacuate import SERIES, in_last_hour, seconds_left
from .index import Reindexed, mark_lost, reindex_shelf, successor_of
from .items import stock_of
from .proving import prove_targets, revoke, why_unfit

# For this long after the expiry the host may still be saving, and its key still works.
_GRACE = timedelta(seconds=guard.GRACE_SECONDS)


class Protected(BaseModel):
    name: str
    changed: bool
    protected: bool
    targets: list[str] = Field(default_factory=list)
    expires_at: datetime | None = None
    bytes_per_second: float | None = None
    warnings: list[str] = Field(default_factory=list)


def protect(context: Context, server_name: str, to: Sequence[str] = ()) -> Protected:
    """Each target is first proven from the host. Without `to`: the drives that work, and one peer."""
    server = context.server(server_name)
    if server.expires_at is None:
        raise BadInput(f"{server.name} does not expire; if it does: gpupool server set {server.name} --expires 6h")
    known = protection_of(context, server)
    running = _ask_host(context, server)["running"]
    proof = prove_targets(context, server, to, known)
    problem = "; ".join(proof.doubts) or "there is neither a drive nor a lasting peer"
    if not proof.targets:
        raise PoolError(
            f"{server.name} has no target that it can reach by itself: {problem}\n"
            "It needs an rclone remote (gpupool backup target add), or a lasting server that it can log in to"
        )
    record = Protection(
        id=known.id if known else f"protection-{server.id}-{context.login(server).account}",
        server_id=server.id,
        server=server.name,
        account=context.login(server).account,
        chosen=list(to),
        targets=proof.targets,
        expires_at=server.expires_at,
        bytes_per_second=proof.bytes_per_second,
        problem=None if proof.is_sound else problem,
    )
    is_same = known is not None and known.essence == record.essence
    if not context.dry_run:
        if not is_same:  # On record first: a process that the memory does not know would save unseen.
            context.change(lambda transaction: transaction.save(record, "server.protect", to=record.names))
        _tell_host(context, server, record, proof.secrets, restart=bool(proof.secrets))
        for target in known.targets if known else []:
            if target["fields"]["target"] not in record.names:
                revoke(context, server, target)
    if record.problem:
        raise PoolError(f"{server.name} will try to save its work, but no target is sure to take it: {problem}")
    return Protected(
        name=server.name,
        changed=not (is_same and running),
        protected=True,
        targets=record.names,
        expires_at=server.expires_at,
        bytes_per_second=record.bytes_per_second or None,
        warnings=proof.doubts,
    )


def unprotect(context: Context, server_name: str) -> Protected:
    """End the process and revoke its keys. What it has saved is indexed first."""
    server = context.server(server_name)
    record = protection_of(context, server)
    warnings = []
    if record and not context.dry_run:
        try:
            context.host(server).call(guard.stop, guard_folder(context.login(server), server))
        except Unreachable as error:
            warnings.append(f"{error}. If it is still up, its process stays until an hour after the expiry")
        warnings += _collect(context, server, record).warnings
        _end(context, server, record)
    return Protected(name=server.name, changed=record is not None, protected=False, warnings=warnings)


def follow_protection(context: Context, server: Server) -> list[Backup]:
    """Index what the host has saved, and keep its process running and in step with the memory."""
    record = protection_of(context, server)
    if record is None:
        return []
    try:
        seen = _ask_host(context, server)
    except Unreachable:
        seen = None
    collected = Reindexed()
    if seen is None or seen["has_saved"]:
        collected = _collect(context, server, record)
    if seen is not None:
        keep_protected(context, server, record, seen)
    elif collected.warnings:
        raise PoolError(f"cannot tell what {server.name} has saved: {'; '.join(collected.warnings)}")
    elif server.expires_at and context.now() > server.expires_at + _GRACE and not context.dry_run:
        _end(context, None, record)
    return collected.backups


def keep_protected(context: Context, server: Server, record: Protection, seen: dict[str, Any]) -> None:
    if context.dry_run:
        return
    if server.expires_at is None:
        unprotect(context, server.id)
        return
    if seen["running"]:
        # At once, so that it holds even if a target cannot be proven again just now.
        _tell_host(context, server, record, {}, restart=False)
    working = context.state().all(Run, server_id=server.id, account=record.account, state="running")
    is_over = (seen["done"] and in_last_hour(context, server) and not working) or context.now() > server.expires_at
    is_in_doubt = record.problem or any(why_unfit(context, server, target) for target in record.targets)
    if record.expires_at != server.expires_at or not (is_over or (seen["running"] and not is_in_doubt)):
        protect(context, server.id, record.chosen)


def protection_warnings(context: Context, server: Server) -> list[str]:
    """After new work or a new expiry: renews the protection, or says that there is none."""
    record = protection_of(context, server)
    if record is None:
        return [unprotected(server.name)] if server.expires_at else []
    try:
        seen = _ask_host(context, server)
        keep_protected(context, server, record, seen | {"done": False})
    except PoolError as error:
        return [f"the protection of {server.name} could not be renewed, so count it as unprotected: {error}"]
    return []


def salvage(context: Context, server: Server) -> Reindexed:
    """For a server that is gone: index what arrived of the copies that its end cut off, and mark its losses."""
    result = Reindexed()
    record = protection_of(context, server)
    known = {each.name: each for each in [*_destinations(context, record), *for_evacuation(context, server, [])]}
    for destination in known.values():
        with suppress(PoolError):
            reindex_shelf(context, destination, server.name, result, salvage=True, only_of=server)
    if lost := [each for each in mark_lost(context, server) if not successor_of(context, each)]:
        result.warnings.append(
            f"these backups were stored on {server.name}, and are lost: {', '.join(each.id for each in lost)}"
        )
    return result


def _ask_host(context: Context, server: Server) -> dict[str, Any]:
    return context.host(server).call(guard_state.status, guard_folder(context.login(server), server))


def _tell_host(context: Context, server: Server, record: Protection, secrets: dict[str, Any], restart: bool) -> None:
    plan = record.model_dump(mode="json", include={"targets", "bytes_per_second"})
    plan |= {"stock": stock_of(context, server), "series": SERIES, "state_folder": state_folder(context, server)}
    folder = guard_folder(context.login(server), server)
    context.host(server).call(guard.ensure, folder, plan, seconds_left(context, server), secrets, restart)


def _destinations(context: Context, record: Protection | None) -> Iterator[Destination]:
    state = context.state()
    for target in record.targets if record else []:
        fields = target["fields"]
        holder = state.first(Server, id=fields["holder_id"])
        if holder or fields["storage"] != "peer":
            known = state.first(Target, name=fields["target"])
            yield Destination(fields["target"], fields["storage"], target["root"], holder, known)


def _collect(context: Context, server: Server, record: Protection) -> Reindexed:
    result = Reindexed()
    for destination in _destinations(context, record):
        try:
            reindex_shelf(context, destination, server.name, result, only_of=server)
        except PoolError as error:
            result.warnings.append(f"{destination.name}: {error}")
    return result


def _end(context: Context, server: Server | None, record: Protection) -> None:
    for target in record.targets:
        revoke(context, server, target)

    def edit(transaction: Transaction) -> None:
        if transaction.first(Protection, id=record.id):
            transaction.delete(record, "server.unprotect")

    context.change(edit)
