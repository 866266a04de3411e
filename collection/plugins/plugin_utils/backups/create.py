"""Backing up a run, a workspace or a server. Unless a scope is given, the server's timer decides."""

from __future__ import annotations

import posixpath
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ...module_utils import evacuation
from ...module_utils.errors import BadInput, Held, PoolError
from .. import service
from ..alerts.failed_backups import noting_failure
from ..context import Context
from ..knowledge.secrets import mask_secrets
from ..memory.records import Server
from ..names import check_text
from ..runs.follow import host_of, refresh
from ..runs.registry import backup_of, get_run
from ..transfers.ends import call_at
from .closing import close_runs, ended_runs
from .destinations import default_destination, named, on_controller
from .evacuate import SERIES, Evacuation, evacuate, in_last_hour
from .items import workspace_item
from .saver import BackupChange, Item, Saver

Scope = Literal["auto", "outputs", "evacuation"]
To = str | Path | None

DEFAULT_KEEP = 3


class BackupResult(BackupChange):
    # What else was saved, because the server is in its last hour.
    evacuation: Evacuation | None = None


@dataclass(frozen=True)
class Labels:
    """What the index says of a backup, in place of what is known about its run."""

    summary: str | None = None
    purpose: str | None = None

    def as_item(self) -> Item:
        return {key: mask_secrets(check_text(key, text)) for key, text in vars(self).items() if text}


def backup_run(
    context: Context, run_id: str, to: To = None, scope: Scope = "auto", labels: Labels | None = None
) -> BackupResult:
    """The output goes where it would on any day, so that it is at hand; an evacuation that is due comes on top."""
    run = get_run(context, run_id)
    saved = backup_of(context, run)
    asks_for_more = (labels and labels.as_item()) or scope == "evacuation" or to
    if saved and not asks_for_more:
        return BackupResult(**dict(saved), changed=False)
    run = refresh(context, run)
    if run.state == "unknown":
        raise PoolError(
            f"{run.server} has no trace of the job in {run.workspace}. Try again if that disk is not mounted; "
            f"if the folder is gone, stop tracking the run with: gpupool backup skip {run.id} --force"
        )
    if not run.has_ended:
        raise Held(f"the job of {run.id} has not ended; wait for it with: {run.follow_command}")
    if run.workspace is None:
        raise BadInput(f"{run.id} never started, so it has nothing to save")
    host_of(context, run)
    server = context.server(str(run.server_id))
    own_scope: Scope = "outputs" if scope == "auto" else scope
    result = backup_workspace(context, server.id, str(run.workspace), to, own_scope, labels, run.backup_to)
    if scope == "auto" and in_last_hour(context, server):
        try:
            result.evacuation = evacuate(context, server, extra=SERIES)
            result.warnings += result.evacuation.failures + result.evacuation.warnings
        except PoolError as error:
            result.warnings.append(f"{server.name} is in its last hour, and could not be evacuated: {error}")
    return result


def backup_workspace(
    context: Context,
    server_name: str,
    workspace: str,
    to: To = None,
    scope: Scope = "auto",
    labels: Labels | None = None,
    preferred: str | None = None,
    series: str | None = None,
    keep: int = DEFAULT_KEEP,
) -> BackupResult:
    """Changes nothing when the same content is already saved and intact. Closes the workspace's ended runs.

    Without `to` it goes to the `preferred` or the default target, and to the controller if that fails.
    """
    server = context.server(server_name)
    workspace = posixpath.normpath(posixpath.join(context.login(server).projects_folder, workspace))
    extra = (labels or Labels()).as_item()
    with noting_failure(context, server, workspace, target_was_typed=bool(to)):
        return _backup_workspace(context, server, workspace, to, scope, extra, preferred, series, keep)


def _backup_workspace(
    context: Context,
    server: Server,
    workspace: str,
    to: To,
    scope: Scope,
    extra: Item,
    preferred: str | None,
    series: str | None,
    keep: int,
) -> BackupResult:
    if scope == "auto" and in_last_hour(context, server):
        whole = evacuate(context, server, [to] if to else [], extra)
        if whole.failures:
            raise PoolError("\n".join([f"{server.name} is in its last hour, and not all is saved:", *whole.failures]))
        if own := [
            backup for backup in whole.backups if (backup.server_id, backup.workspace) == (server.id, workspace)
        ]:
            return BackupResult(
                **dict(own[-1]) | {"changed": whole.changed, "warnings": whole.warnings}, evacuation=whole
            )
    runs = ended_runs(context, server, workspace)
    item = workspace_item(context, server, workspace, "outputs" if scope == "auto" else scope)
    try:
        backup = _save(context, server, item | extra | {"series": series, "keep": keep}, to, preferred)
    except PoolError as error:
        if runs and f"{workspace} is gone" in str(error):
            raise PoolError(f"{error}; stop tracking it with: gpupool backup skip {runs[-1].id}") from error
        raise
    if backup.missing and not series:
        raise PoolError(
            f"{', '.join(backup.missing)} in {workspace} is still being written or cannot be read. "
            f"The rest is saved as {backup.id}"
        )
    close_runs(context, runs, [backup])
    return BackupResult(**dict(backup))


def backup_server(
    context: Context, server_name: str, to: To = None, scope: Scope = "auto", labels: Labels | None = None
) -> Evacuation:
    """One workspace's failure does not stop the others; failures are in the result."""
    server = context.server(server_name)
    if scope == "evacuation" or (scope == "auto" and in_last_hour(context, server)):
        return evacuate(context, server, [to] if to else [], (labels or Labels()).as_item())
    if to:
        named(context, to)
    result = Evacuation(server=server.name, scope="outputs", changed=False, backups=[])
    for path in call_at(context, server)(evacuation.workspaces, context.login(server).data_root):
        try:
            result.add(backup_workspace(context, server.id, path, to, "outputs", labels))
        except PoolError as error:
            result.failures.append(str(error))
    return result


def _save(context: Context, server: Server, item: Item, to: To, preferred: str | None) -> BackupChange:
    with Saver(context, server) as saver:
        if to:
            return saver.save(named(context, to), item)
        destination = None
        try:
            destination = named(context, preferred) if preferred else default_destination(context, server)
            return saver.save(destination, item)
        except PoolError as error:
            if (service.name() and not service.volume()) or destination == on_controller():
                raise
            backup = saver.save(on_controller(), item)
            backup.warnings.append(f"{backup.id} went to the controller, since its target failed: {error}")
            return backup
