"""Saving work, finding it again and restoring it."""

from __future__ import annotations

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import Field

from ansible_collections.gpupool.core.plugins.plugin_utils.backups import restore
from ansible_collections.gpupool.core.plugins.plugin_utils.backups.create import Labels
from ansible_collections.gpupool.core.plugins.plugin_utils.backups.searching import search_backups
from ansible_collections.gpupool.core.plugins.plugin_utils.backups.session import backup_session
from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import Backup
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
        str | None, Field(description="Your claim's task, or a job's name or id: its workspace is saved")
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
    usage = data_usage_status and f"usage: {data_usage_status}"
    labels = Labels(_joined(": ", session_name, summary), _joined("; ", data_purpose, usage))
    saved = backup_session(context, server_id, session_name, remote_data_dir, labels, has_google_drive)
    if saved.failures and not context.dry_run:
        ids = ", ".join(each.id for each in saved.backups) or "nothing"
        raise PoolError("\n".join([f"not everything on {saved.server} is saved (saved: {ids}):", *saved.failures]))
    if not saved.backups:
        saved.warnings.append(f"nothing is saved: {saved.server} has no workspace. Name a folder with remote_data_dir")
    # What is new comes first, since a long list is cut.
    backups = sorted(saved.backups, key=lambda each: not each.changed)
    return Saved.of(
        saved,
        backups=[BackupEntry.of_backup(each, not (context.dry_run and each.changed)) for each in backups],
        warnings=saved.warnings + saved.failures,
    )


@tool(read_only=True)
def query_backup_index(
    context: Context,
    query: Annotated[str, Field(description="Words of a backup's summary, purpose, path, server or agent")] = "",
    offset: Offset = 0,
) -> Backups:
    """Find backups, also of servers that are gone: the newest that have every word, then similar ones."""
    found = list(map(BackupEntry.of_backup, search_backups(context, query)))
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


def _joined(separator: str, *parts: str | None) -> str:
    return separator.join(filter(None, parts))
