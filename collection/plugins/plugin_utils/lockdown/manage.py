"""Locking servers down where their operators have consented, unlocking them, and asking how they stand."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from ...module_utils import lockdown_host
from ...module_utils.errors import BadInput, PoolError
from ...module_utils.lockdown_boot import APPLY, UNLOCK
from ..admin.root import as_root
from ..admin.targets import Target, audit, confirm, select_servers
from ..context import Context
from ..hosts.bundle import as_program
from ..memory.records import Run, Server
from ..names import check_text
from ..parallel import side_by_side
from ..status.observe import observe
from .hold import Hold

_LONGEST_REASON = 300


class Lockdown(BaseModel):
    """How one server stands. None is unknown."""

    server: str
    error: str | None = None
    has_consented: bool | None = None
    consent_problem: str | None = None
    owner: str | None = Field(default=None, description="As the consent names them")
    contact: str | None = None
    is_locked: bool | None = None
    hold: Hold | None = None
    closed_devices: list[str] = Field(default_factory=list, description="Those that only root can open")
    open_devices: list[str] = Field(default_factory=list)
    lasts_by: str | None = Field(default=None, description="What applies it again after a reboot: systemd or cron")
    files: list[str] = Field(default_factory=list, description="What it has added to the host")
    changes: list[str] = Field(default_factory=list)
    warnings: list[str] = Field(default_factory=list)

    def summary(self) -> str:
        if self.error:
            return f"{self.server}: unknown: {self.error}"
        return f"{self.server}: {self.hold.summary() if self.hold else 'not locked down'}"


class Lockdowns(BaseModel):
    changed: bool = False
    servers: list[Lockdown]
    targets: list[Target] = Field(default_factory=list)
    warnings: list[str] = Field(default_factory=list)


def lock_down(
    context: Context,
    names: Sequence[str] = (),
    tags: Sequence[str] = (),
    reason: str | None = None,
    yes: bool = False,
    force: bool = False,
) -> Lockdowns:
    """`force` passes over claims and jobs, and never over a missing consent. A repeat closes what has come open."""
    reason = None if reason is None else _checked_reason(reason)
    servers = select_servers(context, names, tags)
    hosts = as_root(context, servers, "a lockdown")
    program = as_program(lockdown_host.main)

    def call(server: Server, check: bool) -> Lockdown:
        return _view(server, hosts[server.name].call(lockdown_host.lock, reason, context.agent, program, check))

    views = {server.name: call(server, check=True) for server in servers}  # One that refuses stops it on all.
    due = [server for server in servers if views[server.name].changes]
    targets = confirm(context, due, "lock down", yes, force) if due else []
    for server, target in zip(due, targets, strict=True) if not context.dry_run else ():
        details = {"owner": views[server.name].owner, "reason": reason, "forced": bool(target.work)}
        # First, so that no host is ever locked without a line in the audit.
        audit(context, server, "lockdown.lock", **details, work=target.work)
        try:
            views[server.name] = call(server, check=False)
        except PoolError as error:
            audit(context, server, "lockdown.failed", error=str(error))
            raise type(error)(
                f"{error}. It may be locked in part: repeat the command, or run: gpupool unlock {server.name}"
                + "".join(f". {each.name} is locked" for each in due[: due.index(server)])
            ) from error
        views[server.name].warnings += [f"nothing was stopped: {each}" for each in target.work]
    _refresh_status(context, due)
    return _result(list(views.values()), targets)


def unlock(context: Context, names: Sequence[str] = (), tags: Sequence[str] = ()) -> Lockdowns:
    """A server that fails keeps no other locked: the error comes once all have been tried."""
    servers, views, failures = select_servers(context, names, tags), [], []
    for server in servers:
        try:
            host = as_root(context, [server], "unlocking")[server.name]
            views.append(view := _view(server, host.call(lockdown_host.unlock, context.dry_run)))
        except PoolError as error:
            failures.append(error)
            continue
        if view.changes and not context.dry_run:
            audit(context, server, "lockdown.unlock")
            _refresh_status(context, [server])
    if failures:
        done = [f"{each.server} is unlocked" for each in views if not context.dry_run]
        raise type(failures[0])("; ".join([*map(str, failures), *done]))
    return _result(views)


def show_lockdowns(context: Context, names: Sequence[str] = (), tags: Sequence[str] = ()) -> Lockdowns:
    """Changes nothing and needs no root. It asks all servers that this login has unless told."""
    if names or tags:
        servers = select_servers(context, names, tags)
    else:
        servers = [each for each in context.state().all(Server) if context.find_login(each) and not each.retired_at]

    def ask(server: Server) -> Lockdown:
        try:
            host = context.host(server, own_connection=True, only_looking=True).within(context.timeout)
            return _view(server, host.call(lockdown_host.look))
        except PoolError as error:
            return Lockdown(server=server.name, error=str(error).removeprefix(f"{server.name}: "))

    return _result(side_by_side(ask, sorted(servers, key=lambda server: server.name)))


def _checked_reason(reason: str) -> str:
    reason = " ".join(check_text("reason", reason, _LONGEST_REASON).split())
    if not reason.isprintable():
        raise BadInput("the reason is shown on terminals, so it may hold no control characters")
    return reason


def _view(server: Server, found: dict[str, Any]) -> Lockdown:
    try:
        view = Lockdown.model_validate(
            {
                **found,
                "server": server.name,
                "is_locked": found["hold"] is not None,
                "closed_devices": [path for path, is_closed in found["devices"].items() if is_closed],
                "open_devices": [path for path, is_closed in found["devices"].items() if not is_closed],
            }
        )
    except (ValidationError, KeyError, TypeError, AttributeError) as error:
        raise PoolError(f"{server.name}: its answer could not be understood") from error
    view.warnings += _doubts(view)
    return view


def _doubts(view: Lockdown) -> list[str]:
    if not view.is_locked:
        return [f"a lockdown or unlock was cut off; run: gpupool unlock {view.server}"] if view.files else []
    doubts = {
        "no GPU device was found, so only claims and jobs are blocked": not (view.closed_devices or view.open_devices),
        f"GPU access is not blocked through {', '.join(view.open_devices)}": view.open_devices,
        f"its operator has withdrawn the consent; lift it with `gpupool unlock`, or there with: sh {UNLOCK}": (
            view.has_consented is False
        ),
        "it has no way to keep the GPUs closed after a reboot, which takes a running systemd or cron, and a Python "
        f"that only root can change. Claims stay blocked. With such a Python, repeat the lockdown, and its "
        f"own start-up script can run: sh {APPLY}": not view.lasts_by,
    }
    return [doubt for doubt, applies in doubts.items() if applies]


def _result(views: list[Lockdown], targets: Sequence[Target] = ()) -> Lockdowns:
    warnings = [f"{view.server}: {warning}" for view in views for warning in view.warnings]
    changed = any(view.changes for view in views)
    return Lockdowns(changed=changed, servers=views, targets=list(targets), warnings=warnings)


def _refresh_status(context: Context, servers: list[Server]) -> None:
    """Or a cached status or plan would go by how they stood before."""
    if servers and not context.dry_run:
        observe(context, servers, context.state().all(Run))
