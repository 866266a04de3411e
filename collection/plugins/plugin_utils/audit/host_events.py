"""Collecting the hosts' logins and reboots into the audit log."""

from __future__ import annotations

import time
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from ...module_utils import audit_marks, audit_sources
from ...module_utils.errors import PoolError
from ..admin.targets import select_servers
from ..context import Context
from ..memory.records import Server
from ..memory.store import Transaction
from ..parallel import side_by_side
from ..status.views import ServerStatus
from ..timers.result import TickResult
from .logins import MOST_PER_LOOK, Collected, HostLogin, Look, logins_of, unrecorded

TICK_INTERVAL_SECONDS = 900
# A source is read again from this long before its last look, for what was written late.
_OVERLAP_SECONDS = 300
_BOOTS_REMEMBERED = 8


class ServerEvents(BaseModel):
    server: str
    baseline: bool = Field(default=False, description="The first look, which only sets where collecting starts")
    events: list[dict[str, Any]] = Field(default_factory=list, description="The new audit lines")
    read: list[str] = Field(default_factory=list)
    unreadable: dict[str, str] = Field(default_factory=dict, description="By source, why")
    error: str | None = Field(default=None, description="Why the host could not be asked")


class HostEvents(BaseModel):
    changed: bool
    servers: list[ServerEvents]


def collect_events(context: Context, names: Sequence[str] = (), tags: Sequence[str] = ()) -> HostEvents:
    """Unless told, from the servers that a tick would ask. One that does not answer has an `error`."""
    if names or tags:
        servers = select_servers(context, names, tags)
    else:
        enabled = context.state().all(Server, enabled=True)
        servers = [each for each in enabled if context.find_login(each) and each.engine != "slurm"]
    marks = context.memory.storage.call(audit_marks.read)
    return _collect(context, sorted(servers, key=lambda server: server.name), marks)


def collect_on_tick(context: Context, servers: Sequence[ServerStatus], result: TickResult) -> None:
    """A Slurm login node is passed over: a whole cluster's logins are not the pool's."""
    online = [each for each in servers if each.online and each.engine != "slurm"]
    if context.dry_run or not online:
        return
    state, marks = context.state(), context.memory.storage.call(audit_marks.read)

    def is_due(server: Server) -> bool:
        looked_at = marks.get(server.id, {}).get("looked_at", {}).get(context.login(server).account, 0)
        return bool(abs(time.time() - looked_at) >= TICK_INTERVAL_SECONDS)

    due = list(filter(is_due, filter(None, (state.first(Server, id=each.id) for each in online))))
    for each in _collect(context, due, marks).servers if due else []:
        if each.error:
            result.warnings.append(f"no logins were collected: {each.error}")


def _collect(context: Context, servers: list[Server], marks: dict[str, Any]) -> HostEvents:
    state = context.state()
    context.memory.require_current()
    reports = {server.id: ServerEvents(server=server.name) for server in servers}
    known = {server.id: state.first(Collected, id=_id_of(server)) or _baseline(server, marks) for server in servers}

    def ask(server: Server) -> Look | None:
        start, read_until = known[server.id], marks.get(server.id, {}).get("read_until", {})
        sources = audit_sources.SOURCES
        since = (
            {each: max(start.since, read_until.get(each, 0)) - _OVERLAP_SECONDS for each in sources} if start else {}
        )
        try:
            host = context.host(server, own_connection=len(servers) > 1)
            return Look.model_validate(host.call(audit_sources.look, since))
        except PoolError as error:
            reports[server.id].error = str(error)
        except ValidationError:
            reports[server.id].error = f"{server.name}: its answer about logins makes no sense"
        return None

    answers = side_by_side(ask, servers)
    looks = [(server, look) for server, look in zip(servers, answers, strict=True) if look]
    logins = {server.id: logins_of(look) for server, look in looks}

    def edit(transaction: Transaction) -> None:
        # What is known of removed servers goes with the next lines.
        existing = set(map(_id_of, transaction.all(Server)))
        for each in transaction.all(Collected):
            if each.id not in existing:
                transaction.remove(each)
        for server, look in looks:
            report = reports[server.id]
            report.read, report.unreadable = [*look.rows, *(["boot"] if look.boot else [])], look.unreadable
            if start := transaction.first(Collected, id=_id_of(server)) or known[server.id]:
                report.events = _record(context, transaction, server, look, logins[server.id], start)
            else:
                report.baseline = True

    if looks:
        context.change(edit)
    if looks and not context.dry_run:  # After the commit, so that a crash leaves rows to be read again.
        news = {server.id: _mark(look, context.login(server).account) for server, look in looks}
        context.memory.storage.call(audit_marks.update, news, [each.id for each in state.all(Server)])
    return HostEvents(changed=any(each.events for each in reports.values()), servers=list(reports.values()))


def _record(
    context: Context, transaction: Transaction, server: Server, look: Look, logins: list[HostLogin], known: Collected
) -> list[dict[str, Any]]:
    own = context.login(server).account, look.asked_from
    new = unrecorded(logins, known, lambda login: bool(look.asked_from) and (login.user, login.origin) == own)
    events = [_login_event(server, login) for login in new[-MOST_PER_LOOK:]]
    if left_out := new[:-MOST_PER_LOOK]:
        users = sorted({each.user for each in left_out})[:20]
        counted = {"count": len(left_out), "users": users, "until": _spelt(left_out[-1].time)}
        events.insert(0, _event(server, "host.logins", left_out[0].time) | counted)
    after = known.remembering(new)
    if look.boot and look.boot[0] not in known.boot_ids:
        # Earlier ids are kept, since a teammate's look from before the reboot may be committed after this one.
        after.boot_ids = [*known.boot_ids, look.boot[0]][-_BOOTS_REMEMBERED:]
        if known.boot_ids:
            events.insert(0, _event(server, "host.reboot", look.boot[1]) | {"boot_id": look.boot[0]})
    events.sort(key=lambda event: event["time"])
    for event in events:
        transaction.audit(after, **event, collected_by=context.agent)
    if events:
        transaction.put(after)
    return events


def _login_event(server: Server, login: HostLogin) -> dict[str, Any]:
    details = {"from": login.origin, "terminal": login.terminal, "method": login.method, "key": login.key}
    told = {name: value for name, value in details.items() if value}
    return _event(server, "host.login", login.time, login.user) | told | {"sources": list(login.marks)}


def _event(server: Server, action: str, moment: float, user: str = "") -> dict[str, Any]:
    """The agent is never a host's bare word, which could be a teammate's name."""
    return {
        "time": _spelt(moment),
        "agent": f"{server.name}:{user or 'system'}",
        "action": action,
        "server": server.name,
    }


def _spelt(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat()


def _id_of(server: Server) -> str:
    return f"{server.id}-host"


def _baseline(server: Server, marks: dict[str, Any]) -> Collected | None:
    mark = marks.get(server.id)
    return Collected(id=_id_of(server), since=mark["since"], boot_ids=mark["boot_ids"]) if mark else None


def _mark(look: Look, account: str) -> dict[str, Any]:
    """Teammates' accounts may read different sources, so each has its own interval."""
    return {
        "since": look.now,
        "boot_ids": [look.boot[0]] if look.boot else [],
        "read_until": dict.fromkeys(look.rows, look.now),
        "looked_at": {account: time.time()},
    }
