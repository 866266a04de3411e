"""Saving work, finding it again and restoring it."""

from __future__ import annotations

import posixpath
import re
from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import Field

from ansible_collections.gpupool.core.plugins.module_utils import evacuation
from ansible_collections.gpupool.core.plugins.module_utils.files import is_within
from ansible_collections.gpupool.core.plugins.plugin_utils.backups import index, restore
from ansible_collections.gpupool.core.plugins.plugin_utils.backups.create import Labels, Scope, backup_workspace
from ansible_collections.gpupool.core.plugins.plugin_utils.backups.evacuate import evacuate, in_last_hour
from ansible_collections.gpupool.core.plugins.plugin_utils.backups.saver import BackupChange
from ansible_collections.gpupool.core.plugins.plugin_utils.backups.targets import list_targets
from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context
from ansible_collections.gpupool.core.plugins.plugin_utils.datasets.registry import list_datasets
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import Backup, Claim, Run, Server
from ansible_collections.gpupool.core.plugins.plugin_utils.names import check_text, slug
from ansible_collections.gpupool.core.plugins.plugin_utils.runs.registry import find_run
from ansible_collections.gpupool.core.plugins.plugin_utils.search.ask import search
from gpupool import PoolError

from ..replies import Changed, Page, View, page_of
from ..tool import tool
from .arguments import Offset, ServerId


class BackupEntry(View):
    id: str | None = Field(description="Null in a plan")
    server: str
    workspace: str = Field(description="The folder that it is a copy of")
    location: str
    scope: str
    status: str
    files: int
    size_bytes: int
    created_at: datetime
    summary: str = ""
    purpose: str = ""
    run_id: str | None = None
    connect: str = Field(default="", description="How to reach the peer that stores it")

    @classmethod
    def of_backup(cls, backup: Backup, exists: bool = True) -> Self:
        return cls.of(backup, location=backup.address, id=backup.id if exists else None)


class Saved(Changed):
    server: str
    scope: Literal["outputs", "evacuation"] = Field(description="In a server's last hour, everything is evacuated")
    backups: list[BackupEntry]


class Backups(Page):
    backups: list[BackupEntry]


class Restored(Changed):
    id: str
    to: str
    to_server: str | None
    files: int = Field(description="How many were copied")


@tool(is_long=True, applies=False)
def plan_server_backup(
    context: Context,
    server_id: ServerId,
    session_name: Annotated[
        str | None, Field(description="Your claim's task, or a job's name or id: that workspace is saved. Else all are")
    ] = None,
    summary: Annotated[str | None, Field(description="What was done, in up to 400 characters, for the index")] = None,
    has_google_drive: Annotated[bool, Field(description="Prefer the pool's drive target to its default one")] = False,
    remote_data_dir: Annotated[str | None, Field(description="A folder on the server to save whole")] = None,
    data_purpose: Annotated[str | None, Field(description="What the data is for, for the index")] = None,
    data_usage_status: Annotated[
        str | None, Field(description="Such as `in use` or `finished`, for the index. Nothing is deleted by it")
    ] = None,
) -> Saved:
    """Save output, logs and configuration, verify the copy and index it. In a server's last hour everything on it is
    evacuated: to a drive, else a peer, else this machine."""
    server = context.server(server_id)
    usage = data_usage_status and f"usage: {data_usage_status}"
    labels = Labels(_joined(": ", session_name, summary), _joined("; ", data_purpose, usage))
    checked_labels = labels.as_item()
    warnings: list[str] = []
    failures: list[str] = []
    backups: list[BackupChange] = []
    drive = _drive(context, warnings) if has_google_drive else None
    is_evacuation = in_last_hour(context, server)
    folders = _folders(context, server, session_name, remote_data_dir, is_evacuation, warnings)
    if is_evacuation:
        whole = evacuate(context, server, extra=checked_labels)
        backups, failures, warnings = whole.backups, whole.failures, warnings + whole.warnings
    for path in sorted(folders.keys() - {each.workspace for each in backups}):
        try:
            backups.append(backup_workspace(context, server.id, path, None, folders[path], labels, drive))
            warnings += backups[-1].warnings
        except PoolError as error:
            if len(folders) == 1 and not backups:
                raise
            failures.append(str(error))
    if failures and not context.dry_run:
        saved = ", ".join(each.id for each in backups) or "nothing"
        raise PoolError("\n".join([f"not everything on {server.name} is saved (saved: {saved}):", *failures]))
    if not backups:
        warnings.append(f"nothing is saved: {server.name} has no workspace. Name a folder with remote_data_dir")
    return Saved(
        server=server.name,
        scope="evacuation" if is_evacuation else "outputs",
        changed=any(each.changed for each in backups),
        backups=[BackupEntry.of_backup(each, not (context.dry_run and each.changed)) for each in backups],
        warnings=warnings + failures,
    )


@tool(read_only=True)
def query_backup_index(
    context: Context,
    query: Annotated[str, Field(description="Words of a backup's summary, purpose, path or server; empty is all")] = "",
    offset: Offset = 0,
) -> Backups:
    """Find backups, also of servers that are gone: the newest that have every word, then similar ones."""
    known = {each.id: BackupEntry.of_backup(each) for each in reversed(index.list_backups(context))}
    words = query.casefold().split()
    ids = [key for key, entry in known.items() if _has_all(entry, words)]
    ids += [hit.key for hit in search(context, query, kinds=["backup"]).hits] if words else []
    found = [known[key] for key in dict.fromkeys(ids) if key in known]
    entries, end = page_of(found, offset)
    return Backups(backups=entries, total=len(found), next_offset=end)


@tool(is_long=True)
def restore_backup(
    context: Context,
    backup_id: str,
    to: Annotated[str | None, Field(description="A folder: on this machine, or on `server_id`")] = None,
    server_id: Annotated[str | None, Field(description="Restore there; to its usual place without `to`")] = None,
) -> Restored:
    """Copy a backup out, verifying each file. No file is overwritten."""
    done = restore.restore_backup(context, backup_id, to, server_id)
    return Restored.of(done, files=len(done.restored))


def _folders(
    context: Context,
    server: Server,
    session: str | None,
    data_dir: str | None,
    is_evacuation: bool,
    warnings: list[str],
) -> dict[str, Scope]:
    """What to save one by one, and how much of each."""
    login = context.login(server)
    workspaces = [] if is_evacuation else context.host(server).call(evacuation.workspaces, login.data_root)
    chosen = _of_session(context, server, workspaces, session) if session else []
    if not (chosen or data_dir):
        chosen = workspaces
        warnings += [f"no workspace belongs to {session!r}, so all are saved"] if session and workspaces else []
    folders: dict[str, Scope] = dict.fromkeys(chosen, "outputs")
    if data_dir:
        path = login.resolve(check_text("remote_data_dir", data_dir, 4096))
        folders[path] = "evacuation"
        warnings += [
            f"{each.path} is left out of {path}, being the {each.kind} {each.name}; to save it, name it by itself"
            for each in list_datasets(context, server.id)
            if each.path != path and is_within(each.path, path)
        ]
    return folders


def _of_session(context: Context, server: Server, workspaces: list[str], session: str) -> list[str]:
    state = context.state()
    records = [find_run(context, session, state), *state.all(Run, name=session), *state.all(Claim, task=session)]
    recorded = {each.workspace for each in records if each and each.server_id == server.id}
    named = re.compile(rf"{re.escape(slug(session))}(_\d{{8}}_\d{{6}})?")
    return [path for path in workspaces if path in recorded or named.fullmatch(posixpath.basename(path))]


def _drive(context: Context, warnings: list[str]) -> str | None:
    drives = [each for each in list_targets(context) if each.storage in ("rclone", "mount")]
    if not drives:
        warnings.append("the pool has no drive, so the usual target is used; add one with: gpupool backup target add")
        return None
    return max(drives, key=lambda each: each.is_default).name


def _has_all(entry: BackupEntry, words: list[str]) -> bool:
    text = " ".join(map(str, entry.document().values())).casefold()
    return all(word in text for word in words)


def _joined(separator: str, *parts: str | None) -> str:
    return separator.join(filter(None, parts))
