"""Hashing and placing files. Both ends of a transfer run this same code."""

from __future__ import annotations

import hashlib
import os
import stat
import sys
import tempfile
from contextlib import suppress
from typing import Any, Sequence

from .errors import PoolError

STAGING_SUFFIX = ".gpupool-part"
_NO_NAMES = frozenset(("", ".", ".."))


def describe(root: str, paths: list[str]) -> dict[str, dict[str, Any]]:
    """A manifest of those paths that are files or links; links are never followed."""
    manifest: dict[str, dict[str, Any]] = {}
    for path in paths:
        full = os.path.join(root, path)
        with suppress(FileNotFoundError, NotADirectoryError):
            found = os.lstat(full)
            if stat.S_ISLNK(found.st_mode):
                manifest[path] = {"link": os.readlink(full)}
            elif stat.S_ISREG(found.st_mode):
                size, digest = found.st_size, digests(full, size=found.st_size)[0]
                manifest[path] = {"size": size, "sha256": digest, "executable": bool(found.st_mode & stat.S_IXUSR)}
    return manifest


def inside(root: str, path: str) -> str:
    """The path under `root`, refusing one that would leave it by `..` or through a link."""
    return Confined(root).path(path)


class Confined:
    """`inside` for many paths, with one look at each folder. After placing a link, take a new one."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._start = os.path.join(root, "")
        self._looked_at = {""}

    def path(self, path: str) -> str:
        folder, __, name = path.rpartition("/")
        if name in _NO_NAMES or path.startswith("/") or (folder not in self._looked_at and self._leaves(folder)):
            raise PoolError(f"{path!r} would be written outside {self._root}")
        self._looked_at.add(folder)
        return self._start + path

    def _leaves(self, folder: str) -> bool:
        parts = folder.split("/")
        parents = (os.path.join(self._root, *parts[: depth + 1]) for depth in range(len(parts)))
        return not _NO_NAMES.isdisjoint(parts) or any(map(os.path.islink, parents))


def is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(folder.rstrip("/") + "/")


def is_followed(link: str, trail: Sequence[str]) -> bool:
    """Whether a dataset's link stands for what it leads to. `trail` has the real folders from its root to the link."""
    real = os.path.realpath(link)
    stays_inside = is_within(real, trail[0]) and is_within(link, trail[0]) and not os.path.isabs(os.readlink(link))
    return not (stays_inside or any(is_within(folder, real) for folder in trail))


def digests(path: str, algorithms: tuple[str, ...] = ("sha256",), size: int = sys.maxsize) -> list[str]:
    """Of the file's first `size` bytes."""
    hashes = list(map(hashlib.new, algorithms))
    descriptor = os.open(path, os.O_RDONLY)  # A file object costs as much as hashing a small file.
    try:
        while size > 0 and (block := os.read(descriptor, min(1 << 20, size))):
            size -= len(block)
            for each in hashes:
                each.update(block)
    finally:
        os.close(descriptor)
    return [each.hexdigest() for each in hashes]


def replace_file(path: str, content: bytes, keep_access: bool = False) -> None:
    """Readers see the old content or the new. It is private, unless it is to keep the old one's owner and readers."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    descriptor, staged = tempfile.mkstemp(STAGING_SUFFIX, ".", os.path.dirname(path))
    try:
        with open(descriptor, "wb") as file:
            if keep_access and os.path.exists(path):
                old = os.stat(path)
                os.fchmod(descriptor, old.st_mode & 0o644)
                if os.geteuid() == 0:
                    os.fchown(descriptor, old.st_uid, old.st_gid)
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        os.replace(staged, path)
    except OSError as error:
        error.filename = error.filename or path  # A failed write does not say which disk is full.
        raise
    finally:
        with suppress(FileNotFoundError):
            os.unlink(staged)
