"""The account's authorized_keys file. Lines that are not ours stay as they are, byte for byte."""

from __future__ import annotations

import errno
import os
import re
from contextlib import suppress
from typing import Callable

from .errors import PoolError
from .files import replace_file
from .locks import wait_for_lock

_LOCK_SECONDS = 30


def location() -> str:
    return os.path.expanduser("~/.ssh/authorized_keys")


def read_lines(path: str) -> list[bytes]:
    with suppress(FileNotFoundError), open(path, "rb") as file:
        return re.findall(rb"[^\n]*\n|[^\n]+", file.read())
    return []


def with_line(lines: list[bytes], line: bytes) -> list[bytes]:
    """A last line without a line break stays last, and so stays as it is."""
    place = len(lines) - bool(lines and not lines[-1].endswith(b"\n"))
    return [*lines[:place], line, *lines[place:]]


def change(edit: Callable[[list[bytes]], list[bytes]]) -> list[bytes]:
    """Returns the lines as they were."""
    folder = os.path.dirname(location())
    os.makedirs(folder, mode=0o700, exist_ok=True)
    path = os.path.realpath(location())
    with open(os.open(os.path.join(folder, ".gpupool-lock"), os.O_WRONLY | os.O_CREAT, 0o600), "wb") as lock:
        take_lock(lock.fileno(), path)
        before = read_lines(path)
        if (after := edit(before)) != before:
            _rewrite(path, b"".join(before), b"".join(after))
    return before


def take_lock(lock: int, what: str) -> None:
    if not wait_for_lock(lock, _LOCK_SECONDS):
        raise PoolError(f"another process has been changing {what} for {_LOCK_SECONDS} s")


def _rewrite(path: str, before: bytes, after: bytes) -> None:
    try:
        replace_file(path, after, keep_access=True)
    except OSError as error:
        # A key must be revocable on a full disk, and a file that shrinks needs no room.
        needs_no_room = error.errno in (errno.ENOSPC, errno.EDQUOT) and len(after) <= len(before)
        # A file that is mounted into a container cannot be renamed over.
        is_mounted = error.errno == errno.EBUSY and os.access(path, os.W_OK)
        if not (needs_no_room or is_mounted):
            raise PoolError(f"cannot write {path}, which is as it was: {error.strerror}") from error
        with open(path, "r+b") as file:
            file.write(after)
            file.truncate()
