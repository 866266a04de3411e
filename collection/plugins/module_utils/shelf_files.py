"""What happens to a shelf that is a folder, where that folder is. Like `filling`, each function stays inside it."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from typing import Any

from . import manifests
from .errors import PoolError
from .files import Confined, inside, replace_file
from .filling import locked, matches, part_of
from .flushing import flush_files, flush_names
from .manifests import Manifest


def staging_name(item: str) -> str:
    return f".{item}.partial"


def read_one(folder: str, name: str, pending: bool = False) -> Manifest:
    path = inside(folder, f"{name}/{manifests.PENDING if pending else manifests.NAME}")
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW), "rb") as file:
            manifest = manifests.parse(file.read(), os.path.dirname(path))
    except OSError as error:
        raise PoolError(f"cannot read {path}: {error.strerror}") from error
    return {**manifest, "name": name, "backup": {**manifest["backup"], "location": os.path.dirname(path)}}


def read_all(folder: str, item: str | None, pending: bool) -> list[Manifest]:
    found = []
    for name in sorted(os.listdir(folder)) if os.path.isdir(folder) else []:
        is_wanted = name.endswith(".partial") == pending and (item is None or manifests.is_copy_of(item, name))
        if is_wanted and os.path.exists(os.path.join(folder, name, manifests.PENDING if pending else manifests.NAME)):
            try:
                found.append(read_one(folder, name, pending))
            except PoolError as error:
                found.append({"error": str(error)})
    return found


def start(folder: str, item: str, manifest: Manifest) -> None:
    os.makedirs(os.path.dirname(folder), mode=0o700, exist_ok=True)
    os.makedirs(folder, mode=0o700, exist_ok=True)
    prefix = manifests.content_prefix(manifest["backup"])
    announcement = inside(folder, f"{staging_name(item)}/{manifests.PENDING}")
    with locked(folder):
        # What a copy that was cut off left may be in the way: a file's name can be a folder's by now.
        if os.path.isdir(staging := os.path.dirname(announcement)):
            wanted = {manifests.PENDING, *(prefix + name for name in manifest["files"])}
            wanted.update(part_of(prefix + name, entry) for name, entry in manifest["files"].items())
            _keep_only(staging, wanted, empty_folders=False)
        replace_file(announcement, manifests.encode(manifest))


def finish(folder: str, item: str, manifest: Manifest) -> dict[str, Any]:
    """Also flushes the copy to disk: the server may be given up as soon as the backup is on record."""
    backup = manifest["backup"]
    with locked(folder):
        pending = read_one(folder, staging_name(item), pending=True)
        if pending["backup"]["id"] != backup["id"] or damaged(folder, {**manifest, "name": pending["name"]}, False):
            raise PoolError(f"another process is saving {item} to {folder} just now")
        staging = pending["backup"]["location"]
        prefix = manifests.content_prefix(backup)
        wanted = {manifests.PENDING, *(prefix + name for name in manifest["files"])}
        flush_files(staging, _keep_only(staging, wanted, empty_folders=True))
        is_first = not (backup.get("series") or os.path.lexists(inside(folder, item)))
        backup = {**backup, "location": inside(folder, item if is_first else f"{item}_{backup['id']}")}
        replace_file(os.path.join(staging, manifests.NAME), manifests.encode({**manifest, "backup": backup}))
        flush_names(staging)
        os.rename(staging, backup["location"])
        flush_names(folder)
        os.unlink(os.path.join(backup["location"], manifests.PENDING))
    return backup


def damaged(folder: str, manifest: Manifest, thorough: bool) -> list[str]:
    prefix = f"{manifest['name']}/{manifests.content_prefix(manifest['backup'])}"
    times = {} if thorough else {name: stat[0] for name, stat in manifest["stats"].items()}
    files = ((name, entry) for name, entry in manifest["files"].items() if "link" not in entry)
    confined = Confined(folder)
    return [name for name, entry in files if not matches(confined.path(prefix + name), entry, times.get(name))]


def free_bytes(folder: str) -> int:
    return shutil.disk_usage(folder).free


def remove(folder: str, name: str) -> None:
    """The manifest goes first, so that half a copy is never taken for a backup."""
    with suppress(FileNotFoundError):
        os.unlink(inside(folder, f"{name}/{manifests.NAME}"))
    shutil.rmtree(inside(folder, name), ignore_errors=True)


def _keep_only(staging: str, wanted: set[str], empty_folders: bool) -> list[str]:
    """Returns the plain files that stay."""
    kept, folders, waiting = [], [], [staging]
    while waiting:
        folders.append(waiting.pop())
        with os.scandir(folders[-1]) as found:
            entries = list(found)
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                waiting.append(entry.path)
            elif entry.path[len(staging) + 1 :] not in wanted:
                os.unlink(entry.path)
            elif not entry.is_symlink():
                kept.append(entry.path)
    for folder in reversed(folders[1:]):
        if not (empty_folders or os.listdir(folder)):
            os.rmdir(folder)
    return kept
