"""Verifying a backup, and restoring it to a folder on the controller or on any server."""

from __future__ import annotations

import posixpath
from collections.abc import Callable
from pathlib import Path

from pydantic import BaseModel, Field

from ...module_utils import manifests, places
from ...module_utils.errors import BadInput, PoolError
from ...module_utils.listing import only
from ..context import Context
from ..datasets.registry import add_dataset, shared_path
from ..memory.records import Backup, Login
from ..names import local_path
from ..transfers.copying import deliver
from .destinations import where_it_lies
from .index import find_backup, successor_of
from .reaching import somewhere


class Restored(BaseModel):
    id: str
    server: str
    scope: str
    status: str
    location: str
    to: str
    to_server: str | None = None
    restored: list[str]
    via: str
    changed: bool
    warnings: list[str] = Field(default_factory=list)


class Verified(BaseModel):
    id: str
    location: str
    files: int
    intact: bool
    damaged: list[str]


def restore_backup(
    context: Context,
    backup_id: str,
    to: str | Path | None = None,
    server: str | None = None,
    wanted: Callable[[str], bool] = lambda path: True,
) -> Restored:
    """Each file is verified before it gets its name. A file in the way that differs is never overwritten.

    On a server without `to`, a workspace goes to `projects`, and a dataset to the shared area, where it is registered.
    """
    backup = find_backup(context, backup_id)
    target = context.server(server) if server else None
    if target:
        login = context.login(target)
        folder = login.resolve(str(to)) if to else _usual_place(login, backup)
    elif to:
        folder = str(local_path(to))
    else:
        raise BadInput("say where to restore it: a folder, a server, or both")
    destination, shelf, name = where_it_lies(context, backup)
    try:
        source, place, manifest = somewhere(
            context,
            destination,
            shelf,
            places.on_shelf,
            "manifest_of",
            name,
            backup.id,
            first=[target] if target else [],
        )
    except PoolError as error:
        raise _with_whereabouts(context, backup, error) from error
    root = posixpath.join(place.get("remote") or place["location"], name, manifests.content_prefix(dict(backup)))
    listing = manifests.as_restored(manifest, root.rstrip("/"))
    listing = only(listing, filter(wanted, listing["files"]))
    copied = deliver(context, listing, source, place if backup.storage == "rclone" else None, target, folder)
    if copied.wrong:
        raise PoolError(
            f"{backup.id} is damaged: {', '.join(copied.wrong[:5])} no longer match its manifest. "
            f"Its other files are restored to {folder}"
        )
    changed = bool(copied.copied)
    if target and backup.dataset and not to and backup.status == "complete" and not context.dry_run:
        saved = backup.dataset
        path = posixpath.join(folder, saved.single_file or "")
        changed |= add_dataset(context, target.id, saved.name, path, saved.kind, saved.source, saved.sha256).changed
    return Restored(
        **backup.model_dump(include={"id", "server", "scope", "status", "location"}),
        to=folder,
        to_server=target and target.name,
        restored=copied.copied,
        via=copied.via,
        changed=changed,
        warnings=_shortcomings(backup),
    )


def verify_backup(context: Context, backup_id: str) -> Verified:
    backup = find_backup(context, backup_id)
    destination, shelf, name = where_it_lies(context, backup)
    context.report(f"verifying {backup.location}")
    try:
        *__, damaged = somewhere(context, destination, shelf, places.on_shelf, "verify", name, backup.id)
    except PoolError as error:
        raise _with_whereabouts(context, backup, error) from error
    return Verified(id=backup.id, location=backup.location, files=backup.files, intact=not damaged, damaged=damaged)


def _usual_place(login: Login, backup: Backup) -> str:
    if saved := backup.dataset:
        shared = shared_path(login, saved.kind, saved.name)
        # The name in the shared area will be the link to the file.
        return shared + ".file" if saved.single_file else shared
    return posixpath.join(login.projects_folder, posixpath.basename(backup.workspace))


def _with_whereabouts(context: Context, backup: Backup, error: PoolError) -> PoolError:
    if backup.status == "lost":
        other = successor_of(context, backup)
        return PoolError(
            f"{backup.id} was lost with {backup.target}" + (f"; {other.id} has the same files" if other else "")
        )
    if backup.storage == "controller" and backup.controller != context.controller:
        return PoolError(f"{backup.id} was saved on {backup.controller}, and on this machine: {error}")
    return type(error)(str(error))


def _shortcomings(backup: Backup) -> list[str]:
    warnings = []
    if torn := manifests.torn_of(backup.unfinished):
        warnings.append(
            f"these were being written when {backup.id} was made: {', '.join(torn)}. Under its own name each is the "
            f"last finished version, if there was one, and NAME{manifests.UNFINISHED} is what had been written"
        )
    if backup.missing:
        warnings.append(f"{backup.id} lacks these, and its manifest may name more: {', '.join(backup.missing)}")
    return warnings
