"""The receiving end of a transfer. A file gets its name only once its content has the hash that was announced.

Each function stays inside `folder`, whatever else it is given, since a peer may be calling it.
"""

from __future__ import annotations

import base64
import errno
import fcntl
import hashlib
import os
import shutil
import stat
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any, Iterator

from .errors import PoolError
from .files import STAGING_SUFFIX, Confined, digests


def begin(folder: str, prefix: str, listing: dict[str, Any], twins: dict[str, Any] | None) -> dict[str, int]:
    """Put in place what needs no transfer, and return the offset at which each other file goes on.

    `twins` gives, for a file that another copy in the folder should have, its path there and its time.
    """
    os.makedirs(folder, exist_ok=True)
    offsets = {}
    # A folder that was not there has neither files nor parts of them.
    was_there = lru_cache(None)(os.path.isdir)
    with locked(folder):
        confined = Confined(folder)
        for name in listing.get("folders", ()):
            os.makedirs(confined.path(prefix + name), exist_ok=True)
        for name, entry in listing["files"].items():
            path = confined.path(prefix + name)
            twin, time = (twins or {}).get(name, (None, None))
            twin = twin and confined.path(twin)
            may_be_there = was_there(path.rpartition("/")[0] or "/")
            if may_be_there and (found := _matching(path, entry)):
                _set_executable(path, entry, found)
            elif "link" in entry or (twin and matches(twin, entry, time)):
                _link(path, part_of(path, entry), entry, twin)
                confined = Confined(folder) if "link" in entry else confined
            else:
                offsets[name] = _resumed_at(path, entry) if may_be_there else 0
    needed = sum(listing["files"][name]["size"] - offset for name, offset in offsets.items())
    free = shutil.disk_usage(folder).free
    if needed > free:
        raise PoolError(f"{folder} has {free:,} bytes free, and {needed:,} are needed")
    return offsets


def write(folder: str, prefix: str, pieces: list[dict[str, Any]], payload: bytes | str) -> list[str]:
    """Returns the files that came out other than announced, of which nothing is kept."""
    data = memoryview(base64.b64decode(payload) if isinstance(payload, str) else payload)
    wrong = []
    with locked(folder):
        confined = Confined(folder)
        for piece in pieces:
            path = confined.path(prefix + piece["name"])
            content, data = data[: piece["length"]], data[piece["length"] :]
            if not _add(path, piece, content):
                wrong.append(piece["name"])
    return wrong


def compare(folder: str, files: dict[str, Any]) -> dict[str, list[str]]:
    """The files that the folder lacks, and those of which it has another version."""
    confined = Confined(folder)
    differing = [name for name, entry in files.items() if not matches(confined.path(name), entry)]
    in_the_way = [name for name in differing if os.path.lexists(os.path.join(folder, name))]
    return {"lacking": differing, "in_the_way": in_the_way}


def matches(path: str, entry: dict[str, Any], trusted_time: float | None = None) -> bool:
    """A file that still has the time at which it was verified is not read again."""
    return _matching(path, entry, trusted_time) is not None


def part_of(path: str, entry: dict[str, Any]) -> str:
    """Named after the content too, so that only the same version is resumed."""
    folder, slash, name = path.rpartition("/")
    # A hash, since the name itself may already be as long as the file system allows.
    digest = hashlib.sha256(os.fsencode(name + entry.get("sha256", ""))).hexdigest()
    return f"{folder}{slash}.{digest[:16]}{STAGING_SUFFIX}"


@contextmanager
def locked(folder: str) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # Network file systems may not lock folders.
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _matching(path: str, entry: dict[str, Any], trusted_time: float | None = None) -> os.stat_result | None:
    try:
        found = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    if "link" in entry:
        return found if stat.S_ISLNK(found.st_mode) and os.readlink(path) == entry["link"] else None
    if not stat.S_ISREG(found.st_mode) or found.st_size != entry["size"]:
        return None
    is_untouched = trusted_time is not None and abs(found.st_mtime - trusted_time) < 1e-3
    return found if is_untouched or digests(path, size=found.st_size)[0] == entry["sha256"] else None


def _resumed_at(path: str, entry: dict[str, Any]) -> int:
    part = part_of(path, entry)
    return min(os.lstat(part).st_size, int(entry["size"])) if os.path.isfile(part) else 0


def _set_executable(path: str, entry: dict[str, Any], found: os.stat_result) -> None:
    """Not of a file that another copy shares."""
    if "link" not in entry and found.st_nlink == 1 and bool(found.st_mode & stat.S_IXUSR) != entry["executable"]:
        mode = found.st_mode & 0o666
        with suppress(OSError):  # Mounted drives have no modes.
            os.chmod(path, mode | (mode & 0o444) >> 2 if entry["executable"] else mode)


def _link(path: str, part: str, entry: dict[str, Any], twin: str | None) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with suppress(FileNotFoundError):
        os.unlink(part)
    if twin is None or "link" in entry:
        os.symlink(entry["link"], part)
    else:
        try:
            os.link(twin, part)
        except OSError:  # Mounted drives have no hard links.
            shutil.copy2(twin, part)
    os.replace(part, path)


def _write_at(path: str, mode: int, offset: int, content: memoryview) -> None:
    flags = os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW
    try:
        descriptor = os.open(path, flags, mode)
    except FileNotFoundError:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        descriptor = os.open(path, flags, mode)
    try:
        while content:
            written = os.pwrite(descriptor, content, offset)
            content, offset = content[written:], offset + written
    finally:
        os.close(descriptor)


def _add(path: str, piece: dict[str, Any], content: memoryview) -> bool:
    part = part_of(path, piece)
    is_last = piece["offset"] + piece["length"] == piece["size"]
    if piece["offset"] and not os.path.lexists(part):  # A repeat, or another transfer has finished the file.
        return not is_last or matches(path, piece)
    time, mode = piece["stat"] or (None, 0o777 if piece["executable"] else 0o666)
    try:
        _write_at(part, mode & 0o777 | 0o600, piece["offset"], content)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):  # Others need that disk too.
            with suppress(OSError):
                os.unlink(part)
        error.filename = error.filename or path
        raise
    if not is_last:
        return True
    if not matches(part, piece):
        os.unlink(part)
        return False
    if time is not None:
        with suppress(OSError):
            os.utime(part, (time, time))
    os.replace(part, path)
    return True
