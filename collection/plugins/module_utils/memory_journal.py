"""The memory's lock, and changing several of its files as one.

The new files are staged, then a journal names them and holds the log lines. A whole journal is the commit: whoever
takes the lock next finishes it, so a change and its audit line land together.
"""

from __future__ import annotations

import json
import os
import re
import time
from contextlib import contextmanager, suppress
from typing import Any, Iterator

from . import memory_turn
from .errors import Busy, PoolError, too_new
from .locks import unlock, wait_for_lock
from .memory_files import open_or_create, write_new
from .syncing import sync_path

_FORMAT = 1
_LOCK_WAIT_SECONDS = 60
# What is staged only under the lock, so that whoever holds it finds nothing but a dead writer's leftovers.
_STAGED = re.compile(r"((state|knowledge)(\.last-good)?\.json|[\w-]+\.jsonl|turn|replaced-.*)(\.[0-9a-f]{8})?\.new")


@contextmanager
def locked(folder: str, writer: str | None = None) -> Iterator[None]:
    """A `writer`, named by its operation id, first lets one that has the turn go ahead."""
    descriptor = open_or_create(folder, "lock")
    patience = time.monotonic() + memory_turn.LONGEST_SECONDS

    def must_yield() -> bool:
        return writer is not None and memory_turn.is_anothers(folder, writer) and time.monotonic() < patience

    try:
        while True:
            while must_yield():
                time.sleep(0.02)
            if not wait_for_lock(descriptor, _LOCK_WAIT_SECONDS):
                raise Busy(f"the memory in {folder} has been locked by another process for {_LOCK_WAIT_SECONDS} s")
            if not must_yield():
                break
            unlock(descriptor)
        _recover(folder)
        yield
    finally:
        os.close(descriptor)


def replace_files(folder: str, files: dict[str, bytes], lines: dict[str, list[str]] | None = None) -> None:
    """All of the files and log lines, or none. The caller is inside `locked`."""
    journal = {
        "format": _FORMAT,
        "files": list(files),
        "logs": {log: log_tail(folder, log, added) for log, added in (lines or {}).items()},
    }
    for name, data in files.items():
        write_new(folder, name + ".new", data)
    write_new(folder, "journal", json.dumps(journal).encode())
    try:
        sync_path(folder)
        _finish(folder, journal)
    except OSError as error:
        raise PoolError(
            f"the change is recorded in {folder}, but could not be completed ({error}); the next write completes it"
        ) from error


def log_tail(folder: str, log: str, lines: list[str]) -> tuple[int, str]:
    """Opening the log before the commit also proves that this account can write it."""
    offset, last = 0, b""
    with suppress(FileNotFoundError), open(os.path.join(folder, log), "r+b") as file:
        offset = file.seek(0, os.SEEK_END)
        last = os.pread(file.fileno(), 1, max(0, offset - 1))
    # A line that was cut short must not swallow the next.
    return offset, ("" if last in (b"", b"\n") else "\n") + "".join(line + "\n" for line in lines)


def _recover(folder: str) -> None:
    path = os.path.join(folder, "journal")
    try:
        with open(path, "rb") as file:
            journal = json.load(file)
        if journal["format"] > _FORMAT:
            raise PoolError(too_new(path, journal["format"], _FORMAT))
    except FileNotFoundError:
        pass
    except (ValueError, KeyError, TypeError):  # Cut short, so nothing of that commit has been applied.
        os.unlink(path)
    else:
        _finish(folder, journal)
    for name in os.listdir(folder):
        if _STAGED.fullmatch(name):
            with suppress(OSError):
                os.unlink(os.path.join(folder, name))


def _finish(folder: str, journal: dict[str, Any]) -> None:
    for name in journal["files"]:
        path = os.path.join(folder, os.path.basename(name))
        with suppress(FileNotFoundError):
            os.replace(path + ".new", path)
    for log, (offset, text) in journal["logs"].items():
        # Writing at the recorded offset makes a repeat harmless.
        with open(open_or_create(folder, os.path.basename(log)), "r+b") as file:
            file.seek(offset)
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())
    sync_path(folder)
    os.unlink(os.path.join(folder, "journal"))
