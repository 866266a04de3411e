"""Saving everything on a server, by the clock or on request."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from copy import copy
from datetime import timedelta
from functools import partial
from itertools import tee
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field

from ...module_utils import evacuation
from ...module_utils.errors import PoolError, certain
from ...module_utils.pumping import BATCH_BYTES
from ..context import Context
from ..disks.records import DiskMount
from ..memory.records import Backup, Server
from ..transfers.ends import call_at
from .closing import close_runs, ended_runs
from .destinations import Destination, for_evacuation, named
from .items import stock_of
from .saver import BackupChange, Item, Saver

# Automatic evacuations repeat until the end. The one before the last stays, in case the last caught a bad moment.
SERIES = {"series": "evacuation", "keep": 2}

_EARLIEST_START = timedelta(days=3)
_RESIZE_EVERY = timedelta(minutes=15)
# Data that an hour moves even at this speed needs no measuring.
_SLOWEST_BYTES_PER_SECOND = 50_000


class Evacuation(BaseModel):
    server: str
    scope: Literal["outputs", "evacuation"] = "evacuation"
    changed: bool
    backups: list[BackupChange]
    left_out: list[str] = Field(
        default_factory=list, description="Can be downloaded again, and had only the controller"
    )
    failures: list[str] = Field(default_factory=list)
    warnings: list[str] = Field(default_factory=list)

    def add(self, backup: BackupChange) -> None:
        self.backups.append(backup)
        self.warnings += backup.warnings
        self.changed |= backup.changed


def in_last_hour(context: Context, server: Server) -> bool:
    return bool(server.expires_at and seconds_left(context, server) <= evacuation.LAST_HOUR)


def evacuate(context: Context, server: Server, to: Sequence[str | Path] = (), extra: Item | None = None) -> Evacuation:
    """`to` replaces the usual order of targets, and `extra` goes into each item. Failures are in the result."""
    warnings = beyond_reach(context, server)
    chosen = [named(context, each) for each in to]
    runs = ended_runs(context, server)
    context.report(f"looking through {server.name}")
    found = call_at(context, server)(evacuation.plan, stock_of(context, server))
    (order,) = tee(iter(chosen) if chosen else for_evacuation(context, server, warnings), 1)
    backups = []

    def save(destination: Destination, item: Item) -> dict[str, Any] | None:
        if destination.storage == "controller" and not chosen and (item.get("dataset") or {}).get("source"):
            return None
        backups.append(saver.save(destination, item | (extra or {})))
        if item["scope"] == "outputs" and not item.get("held"):  # What it left out comes later.
            backups[-1].warnings = []
        return {"backup": dict(backups[-1])}

    def targets() -> Iterator[evacuation.Target]:
        return ((destination.name, partial(save, destination)) for destination in copy(order))

    with Saver(context, server) as saver:
        outcome = evacuation.carry_out(found["items"], targets)
    close_runs(context, runs, backups)
    warnings += found["gone"] + outcome["warnings"]
    warnings += [each for backup in backups for each in backup.warnings]
    warnings += [f"{name} is left out, since it can be downloaded again" for name in outcome["left_out"]]
    return Evacuation(
        server=server.name,
        changed=any(backup.changed for backup in backups),
        backups=backups,
        left_out=outcome["left_out"],
        failures=found["problems"] + outcome["failures"],
        warnings=warnings,
    )


def evacuate_if_due(context: Context, server: Server) -> Evacuation | None:
    if not (in_last_hour(context, server) or needs_early_start(context, server)):
        return None
    return evacuate(context, server, extra=SERIES)


def needs_early_start(context: Context, server: Server) -> bool:
    """Walking every dataset is costly, so before the last hour this says yes at most once in a while."""
    if server.expires_at is None or server.expires_at - context.now() > _EARLIEST_START:
        return False
    cache_name, now = f"sized-{server.id}.json", context.now().timestamp()
    last = context.memory.read_cache(cache_name) or {}
    is_recent = 0 <= now - last.get("time", 0) < _RESIZE_EVERY.total_seconds()
    if is_recent and last["expiry"] == server.expires_at.timestamp():
        return False
    size = sum(
        item["size_bytes"] for item in call_at(context, server)(evacuation.plan, stock_of(context, server))["items"]
    )
    left, speed = seconds_left(context, server), last.get("speed")
    is_due = False
    if left <= evacuation.lead_seconds(size, _SLOWEST_BYTES_PER_SECOND):
        speed = _speed_of_backups(context, server) or speed or _sampled_speed(context, server)
        is_due = bool(speed and left <= evacuation.lead_seconds(size, speed))
    if not context.dry_run:
        context.memory.write_cache(cache_name, {"time": now, "expiry": server.expires_at.timestamp(), "speed": speed})
    return is_due


def _speed_of_backups(context: Context, server: Server) -> float | None:
    """Of the latest backup to the first choice that was big enough to tell."""
    first = next(for_evacuation(context, server, []), None)
    made = context.knowledge().all(Backup, server_id=server.id, target=first.name) if first else []
    telling = [each for each in made if each.sent_bytes >= BATCH_BYTES and each.seconds]
    latest = max(telling, key=lambda each: each.created_at, default=None)
    return latest.sent_bytes / latest.seconds if latest else None


def _sampled_speed(context: Context, server: Server) -> float | None:
    with Saver(context, server) as saver:
        for destination in [] if context.dry_run else for_evacuation(context, server, []):
            try:
                return saver.measure(destination)
            except PoolError:
                continue
    return None


def beyond_reach(context: Context, server: Server) -> list[str]:
    account = context.login(server).account
    others = sorted({f"{login.agent} ({login.account})" for login in server.logins if login.account != account})
    warnings = [f"the workspaces of {', '.join(others)} are saved only under their own login"] if others else []
    for mount in context.state().all(DiskMount, peer_id=server.id, read_only=False):
        warnings.append(
            f"{mount.folder}, which {mount.server} has mounted, is saved only if it is a registered dataset"
        )
    return warnings


def seconds_left(context: Context, server: Server) -> float:
    return (certain(server.expires_at) - context.now()).total_seconds()
