"""Making files in a memory's folder, which several accounts may share."""

from __future__ import annotations

import os
import stat
from contextlib import suppress


def write_new(folder: str, name: str, data: bytes) -> None:
    with suppress(FileNotFoundError):
        os.unlink(os.path.join(folder, name))
    with open(_create(folder, name), "wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def write_cache(folder: str, name: str, text: str) -> None:
    """Replace a file that can be rebuilt: atomic, but neither locked nor synced."""
    staged = f"{name}.{os.urandom(4).hex()}.new"
    with open(_create(folder, staged), "w", encoding="utf-8") as file:
        file.write(text)
    os.replace(os.path.join(folder, staged), os.path.join(folder, name))


def open_or_create(folder: str, name: str) -> int:
    path = os.path.join(folder, name)
    if not os.path.lexists(path):
        # Linked into place, so that no other account finds it before its mode is set.
        staged = f"{name}.{os.urandom(4).hex()}.new"
        os.close(_create(folder, staged))
        try:
            with suppress(FileExistsError):
                os.link(os.path.join(folder, staged), path)
        finally:
            os.unlink(os.path.join(folder, staged))
    descriptor = os.open(path, os.O_RDWR | os.O_NOFOLLOW)
    if os.fstat(descriptor).st_uid == os.geteuid():
        _share_like_folder(descriptor, folder)
    return descriptor


def _create(folder: str, name: str) -> int:
    descriptor = os.open(os.path.join(folder, name), os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    _share_like_folder(descriptor, folder)
    return descriptor


def _share_like_folder(descriptor: int, folder: str) -> None:
    """A file is open to those who may write the folder and to nobody else, whatever the umask."""
    parent = os.stat(folder)
    with suppress(PermissionError):  # The folder's owner need not be in its group.
        os.fchown(descriptor, parent.st_uid if os.geteuid() == 0 else -1, parent.st_gid)
    group = 0o060 if parent.st_mode & stat.S_IWGRP else 0
    others = 0o006 if parent.st_mode & stat.S_IWOTH else 0
    os.fchmod(descriptor, 0o600 | group | others)
