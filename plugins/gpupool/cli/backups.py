"""gpupool backup."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from ansible_collections.gpupool.core.plugins.plugin_utils.quantities import spell_size
from gpupool import BadInput

from . import known, options
from .base import Call, Finished, command, group, tell, warn

if TYPE_CHECKING:
    from ansible_collections.gpupool.core.plugins.plugin_utils.backups.evacuate import Evacuation
    from ansible_collections.gpupool.core.plugins.plugin_utils.backups.saver import BackupChange
    from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import Backup

app = group("Save, list and restore work.")

BackupId = Annotated[
    str, Argument(metavar="ID", help="The id of a backup, or of a run for its newest one.", autocompletion=known.jobs)
]
Summary = Annotated[str | None, Option(help="What it holds, for the index.")]
Purpose = Annotated[str | None, Option(help="What the work was for, for the index.")]
_TO = "A target, a server, `controller` or a folder here"


@command(app, "create", changes=True)
def create(
    call: Call,
    run: Annotated[
        str | None, Option(help="The request id of a run whose job has ended.", autocompletion=known.jobs)
    ] = None,
    server: Annotated[str | None, Option(help="Save this server's workspaces.", autocompletion=known.servers)] = None,
    workspace: Annotated[str | None, Option(help="Only this one: its path or folder name.")] = None,
    scope: Annotated[
        Literal["auto", "outputs", "evacuation"], Option(help="auto evacuates a server in its last hour.")
    ] = "auto",
    to: Annotated[str | None, Option(help=f"{_TO}; else the default target.")] = None,
    folder: Annotated[Path | None, Option("--backup-dir", help="A folder here, as with --to.")] = None,
    summary: Summary = None,
    purpose: Purpose = None,
) -> None:
    """Save output, logs and configuration; in a server's last hour, everything on it."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.backups import create

    if to and folder:
        raise BadInput("give --to or --backup-dir, not both")
    settings = to or folder, scope, create.Labels(summary, purpose)
    if run:
        saved = create.backup_run(call.context, run, *settings)
    elif server and workspace:
        saved = create.backup_workspace(call.context, server, workspace, *settings)
    elif server:
        _show_many(call, create.backup_server(call.context, server, *settings))
        return
    else:
        raise BadInput("say what to save: --run ID, or --server NAME; `gpupool status` lists unsaved runs")
    warn(saved.warnings)
    others = [each for each in saved.evacuation.backups if each.id != saved.id] if saved.evacuation else []
    call.show(saved, "\n".join(map(_describe_change, [saved, *others])))


@command(app, "evacuate", changes=True)
def evacuate(
    call: Call,
    server: options.Server,
    to: Annotated[list[str] | None, Option(help=f"{_TO}. Repeatable, best first.")] = None,
    summary: Summary = None,
    purpose: Purpose = None,
) -> None:
    """Save every workspace and dataset of a server now: to a drive, else a peer, else this machine."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.backups.create import Labels
    from ansible_collections.gpupool.core.plugins.plugin_utils.backups.evacuate import evacuate

    _show_many(call, evacuate(call.context, call.context.server(server), to or (), Labels(summary, purpose).as_item()))


@command(app, "list")
def list_backups(call: Call, server: options.OnlyServer = None) -> None:
    """List the backups."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.backups import index

    found = index.list_backups(call.context, server)
    # Not a table, which would fold the paths that people copy.
    call.show(found, "\n".join("\n  ".join(_describe(each)) for each in found) or "No backups.")


@command(app, "restore", changes=True)
def restore(
    call: Call,
    backup_id: BackupId,
    to: Annotated[str | None, Option(help="A folder: on this machine, or on --server.")] = None,
    server: Annotated[
        str | None,
        Option(help="Restore to this server; to its usual place unless --to is given.", autocompletion=known.servers),
    ] = None,
) -> None:
    """Copy a backup out, verifying each file. No file is overwritten."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.backups.restore import restore_backup

    done = restore_backup(call.context, backup_id, to, server)
    warn(done.warnings)
    place = f"{done.to_server}:{done.to}" if done.to_server else done.to
    call.show(done, f"Restored {done.id} to {place} (files copied: {len(done.restored)})")


@command(app, "verify")
def verify(call: Call, backup_id: BackupId) -> None:
    """Check every file of a backup against its manifest."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.backups.restore import verify_backup

    found = verify_backup(call.context, backup_id)
    call.show(found, "\n  ".join([f"{found.id} is {'intact' if found.intact else 'damaged:'}", *found.damaged]))
    if not found.intact:
        raise Finished(1)


@command(app, "reindex", changes=True)
def reindex(
    call: Call,
    sources: Annotated[list[str] | None, Argument(help=f"{_TO}; else every target and the controller.")] = None,
    salvage: Annotated[bool, Option("--salvage", help="Also close copies that were cut off, as partial.")] = False,
) -> None:
    """Rebuild the index from the manifests that the copies carry."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.backups import index

    result = index.reindex(call.context, sources or (), salvage)
    warn(result.warnings)
    lines = (f"{each.id}: {each.location}" for each in result.backups)
    call.show(result, "\n  ".join([f"Found {result.found}, of which the index lacked {len(result.backups)}", *lines]))


@command(app, "skip", changes=True)
def skip(
    call: Call,
    run: Annotated[str, Argument(help="The run's request id.", autocompletion=known.jobs)],
    force: options.Force = False,
) -> None:
    """Stop tracking a run whose output is not wanted. Its files stay on the server."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.runs.registry import forget_run

    changed = forget_run(call.context, run, force)
    call.show({"id": run, "changed": changed}, f"{run} is no longer tracked")


def _show_many(call: Call, result: Evacuation) -> None:
    warn(result.warnings)
    for failure in result.failures:
        tell(f"error: {failure}")
    call.show(result, "\n".join(map(_describe_change, result.backups)) or f"Nothing was saved from {result.server}.")
    if result.failures:
        raise Finished(1)


def _describe_change(backup: BackupChange) -> str:
    return f"{'Saved' if backup.changed else 'Already saved'} as {backup.id}: {backup.address}"


def _describe(backup: Backup) -> Iterator[str]:
    facts = [backup.server, backup.scope, backup.status, spell_size(backup.size_bytes), backup.run_id or ""]
    yield "  ".join([backup.id, f"{backup.created_at.astimezone():%Y-%m-%d %H:%M}", *facts]).rstrip()
    if about := ": ".join(filter(None, [backup.purpose, backup.summary])):
        yield about
    yield backup.address
    if backup.storage == "peer":
        yield backup.connect
