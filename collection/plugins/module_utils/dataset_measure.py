"""Measures a dataset, and hashes it where asked to or where only its content can tell whether it changed."""

from __future__ import annotations

import hashlib
import os
import stat
from typing import Iterator, TypedDict

from .errors import PoolError
from .files import is_followed
from .progress import ProgressFile


class Measure(TypedDict):
    size_bytes: int
    files: int
    unreadable: list[str]
    listing_sha256: str  # of each file's name, size and modification time
    content_sha256: str | None  # of each file's name and content; with only one file, that file's own


class Hashed(TypedDict):
    """A dataset as it was when its content had a known hash."""

    size_bytes: int
    listing_sha256: str | None


def measure(path: str, content: bool, hashed: Hashed | None = None, progress: str | None = None) -> Measure | None:
    """None if it is not there."""
    try:
        os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    with ProgressFile(progress) as report:
        found = Measure(size_bytes=0, files=0, unreadable=[], listing_sha256="", content_sha256=None)
        listing, seen = hashlib.sha256(), set()
        for name, __, status in _files(path, found["unreadable"]):
            found["files"] += 1
            listing.update(os.fsencode(f"{name}\0{status.st_size}\0{status.st_mtime_ns}\0"))
            if (inode := status.st_dev << 64 | status.st_ino) not in seen:
                seen.add(inode)
                found["size_bytes"] += status.st_size
            report(f"measuring {path}", found["size_bytes"])
        found["listing_sha256"] = listing.hexdigest()
        if hashed and hashed["size_bytes"] == found["size_bytes"]:
            content = content or hashed["listing_sha256"] not in (None, found["listing_sha256"])
        if content:
            found["content_sha256"] = _hash(path, found, report)
    return found


def _hash(path: str, found: Measure, report: ProgressFile) -> str:
    whole, one, done = hashlib.sha256(), hashlib.sha256(), 0
    for name, full, __ in _files(path, []):
        one = hashlib.sha256()
        with open(full, "rb") as file:
            while block := file.read(1 << 20):
                one.update(block)
                done += len(block)
                report(f"hashing {path}", min(done, found["size_bytes"]), found["size_bytes"])
        whole.update(os.fsencode(name) + b"\0" + one.digest())
    return (one if found["files"] == 1 else whole).hexdigest()


def _files(path: str, unreadable: list[str]) -> Iterator[tuple[str, str, os.stat_result]]:
    """In one fixed order. Links are followed as a copy follows them: a Hugging Face snapshot is nothing else."""

    def note(error: OSError) -> None:
        if error.filename == path:
            raise PoolError(f"cannot read {path}: {error.strerror}")
        if not isinstance(error, FileNotFoundError) and len(unreadable) < 10:
            unreadable.append(error.filename)

    if os.path.isfile(path):
        yield "", path, os.stat(path)
        return
    # Of each folder yet to be walked, the real folders that lead to it.
    trails = {path: [os.path.realpath(path)]}
    for folder, subfolders, names in os.walk(path, onerror=note, followlinks=True):
        trail = trails.pop(folder)
        ahead = {name: _entered(trail, name) for name in set(subfolders) - {".gpupool", "lost+found"}}
        trails.update({os.path.join(folder, name): [*trail, real] for name, real in ahead.items() if real})
        subfolders[:] = sorted(name for name, real in ahead.items() if real)
        for name in sorted(names):
            full = os.path.join(folder, name)
            try:
                status = os.stat(full)
            except OSError as error:
                note(error)
                continue
            if stat.S_ISREG(status.st_mode):
                yield full[len(path) :], full, status


def _entered(trail: list[str], name: str) -> str | None:
    """Where a subfolder really is. None for a link that leads in a circle, or that a copy keeps as a link."""
    place = os.path.join(trail[-1], name)
    if not os.path.islink(place):
        return place
    return os.path.realpath(place) if is_followed(place, trail) else None
