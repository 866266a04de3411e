"""Saving a memory to a file, and restoring it from one."""

from __future__ import annotations

import json
import os
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, Field

from ...module_utils import memory_files, memory_folder, memory_snapshot
from ...module_utils.errors import BadInput, PoolError, Unreachable
from ...module_utils.syncing import sync_path
from ..context import Context
from ..names import local_path
from .contents import Contents, of_memory, of_snapshot
from .expiry import expiry_warnings_after_write
from .records import new_id
from .remote import RemoteFolder, describe_age


class SnapshotChange(BaseModel):
    file: str
    memory: str
    changed: bool
    # Records by table, in the file or memory that is written to. Empty where there was none, or it was damaged.
    before: dict[str, int]
    after: dict[str, int]
    # A snapshot of what a forced restore replaced, on the memory's machine.
    kept: str | None = None
    warnings: list[str] = Field(default_factory=list)


def save_snapshot(context: Context, file: Path, force: bool = False, cached: bool = False) -> SnapshotChange:
    """An earlier snapshot is replaced only by one that continues it, so a wiped memory cannot undo its own backup."""
    file = local_path(file)
    _check_target(context, file)
    contents, taken_at, warnings = _from_copy(context) if cached else (_from_memory(context), time.time(), [])
    after = contents.counts()
    earlier, before = None, {}
    with suppress(PoolError):
        found = of_snapshot(file)
        earlier, before = found.files, found.counts()
    changed = earlier != contents.files
    if changed and not force and file.exists() and file.stat().st_size:
        if earlier is None:
            raise BadInput(f"{file} exists and is not a snapshot; name another file, or force this")
        if not memory_snapshot.continues(contents.files, earlier):
            raise BadInput(f"{file} holds history that this memory lacks; name another file, or force this")
    if changed and not context.dry_run:
        _write(file, memory_snapshot.encode(contents.files, context.memory.location, taken_at))
    return SnapshotChange(
        file=str(file), memory=context.memory.location, changed=changed, before=before, after=after, warnings=warnings
    )


def restore_snapshot(context: Context, file: Path, force: bool = False) -> SnapshotChange:
    """All or nothing. A memory that holds anything else, damaged or not, is replaced only with `force`."""
    file = local_path(file)
    contents = of_snapshot(file)
    after = contents.counts()
    storage = context.memory.storage
    current = storage.collect()
    before = {}
    with suppress(PoolError):
        before = Contents(context.memory.location, current or {}, storage.damaged).counts()
    changed = not (current and memory_snapshot.holds(current, contents.files))
    if changed and current is not None and not force:
        raise memory_snapshot.occupied()
    kept = None
    if changed and not context.dry_run:
        operation = new_id("op")
        line = {"format": memory_folder.FORMAT, **context.stamp(), "operation": operation, "action": "memory.restore"}
        line |= {"id": None, "server": None, "file": str(file), "taken_at": contents.taken_at, "forced": force}
        keep_as = f"replaced-{context.now():%Y%m%d-%H%M%S}-{operation}.json.gz" if force else None
        done = storage.restore(contents.files, operation, json.dumps(line), keep_as)
        changed, kept = done["changed"], done["kept"]
    return SnapshotChange(
        file=str(file),
        memory=context.memory.location,
        changed=changed,
        before=before,
        after=after,
        kept=kept,
        warnings=expiry_warnings_after_write(context),
    )


def _from_memory(context: Context) -> Contents:
    try:
        return of_memory(context.memory)
    except Unreachable as error:
        raise Unreachable(
            f"cannot reach the memory, so no snapshot was taken; --cached saves your local copy instead. {error}"
        ) from error


def _from_copy(context: Context) -> tuple[Contents, float, list[str]]:
    storage = context.memory.storage
    if not isinstance(storage, RemoteFolder):
        raise BadInput("only an ssh:// memory has a local copy")
    files, checked_at = storage.collect_copy()
    warning = f"this snapshot is of a local copy that is {describe_age(checked_at)}; its logs may be older or missing"
    return Contents(context.memory.location, files, storage.damaged), checked_at, [warning]


def _check_target(context: Context, file: Path) -> None:
    if file.exists() and not file.is_file():
        raise BadInput(f"{file} is not a regular file; name the file that the snapshot goes to")
    if not (file.parent.is_dir() and os.access(file.parent, os.W_OK)):
        raise BadInput(f"{file.parent} is not a folder that this account can write")
    if not context.memory.is_remote and file.resolve().parent == Path(context.memory.folder).resolve():
        raise BadInput(f"{file} would be inside the memory's own folder; keep a snapshot elsewhere")


def _write(file: Path, data: bytes) -> None:
    """Private, and whole or not at all."""
    file = file.resolve()
    try:
        with tempfile.TemporaryDirectory(dir=file.parent, prefix=".gpupool-") as staging:
            memory_files.write_new(staging, "snapshot", data)
            os.replace(Path(staging, "snapshot"), file)
        sync_path(str(file.parent))
    except OSError as error:
        raise PoolError(f"cannot write {file}: {error}") from error
