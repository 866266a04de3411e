"""What a lockdown has changed, on disk before each change. It only adds files, and never edits another's."""

from __future__ import annotations

import json
import os
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Iterator, NamedTuple

from .errors import Busy, PoolError
from .files import STAGING_SUFFIX
from .lockdown_hold import FOLDER, FORMAT
from .locks import wait_for_lock
from .roots_alone import why_not_roots_alone

JOURNAL = f"{FOLDER}/journal.json"
# Only root can open it, so no other account can hold up an unlock.
_LOCK = "/run/gpupool-lockdown.lock"
_LOCK_WAIT_SECONDS = 30


class Entry(NamedTuple):
    """A file's text, or where a link leads."""

    content: str
    is_link: bool = False

    def is_at(self, path: str) -> bool:
        if os.path.islink(path):
            return self.is_link and os.readlink(path) == self.content
        return os.path.isfile(path) and Path(path).read_bytes() == self.content.encode()


class Journal:
    def __init__(self) -> None:
        if os.path.lexists(FOLDER) and (doubt := why_not_roots_alone(FOLDER)):
            raise PoolError(f"the lockdown's journal cannot be trusted, since {doubt}")
        try:
            found = json.loads(Path(JOURNAL).read_bytes()) if os.path.exists(JOURNAL) else None
            if found is not None and found["format"] > FORMAT:
                raise PoolError(f"{JOURNAL} was written by a newer gpupool; use that, or run: sh {FOLDER}/unlock")
            self.files: list[str] = found["files"] if found else []
            self.folders: list[str] = found["folders"] if found else []
            self.devices: dict[str, dict[str, Any]] = found["devices"] if found else {}
        except (ValueError, KeyError, TypeError) as error:
            raise PoolError(
                f"{JOURNAL} is damaged, so nothing was changed; docs/lockdown.md says what to do"
            ) from error

    def save(self) -> None:
        if not os.path.isdir(FOLDER):
            os.mkdir(FOLDER)
            _sync_parent(FOLDER)
        content = {"format": FORMAT, "files": self.files, "folders": self.folders, "devices": self.devices}
        _place(JOURNAL, Entry(json.dumps(content, indent=2) + "\n"))

    def add(self, path: str, entry: Entry) -> None:
        missing = [str(each) for each in reversed(Path(path).parents) if not each.exists() and str(each) != FOLDER]
        self.folders += [each for each in missing if each not in self.folders]
        self.files += [] if path in self.files else [path]
        self.save()
        for folder in missing:
            os.mkdir(folder)
            _sync_parent(folder)
        _place(path, entry)

    def remove(self, paths: list[str]) -> None:
        for path in paths:
            for each in filter(os.path.lexists, (path + STAGING_SUFFIX, path)):
                os.unlink(each)
                _sync_parent(each)

    def close(self) -> None:
        """A folder in which someone has since put a file of their own stays."""
        for folder in reversed(self.folders):
            with suppress(OSError):
                os.rmdir(folder)
        self.remove([JOURNAL])
        with suppress(OSError):
            os.rmdir(FOLDER)


@contextmanager
def opened() -> Iterator[Journal]:
    """For one writer at a time."""
    descriptor = os.open(_LOCK, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    mask = os.umask(0o022)
    try:
        if not wait_for_lock(descriptor, _LOCK_WAIT_SECONDS):
            raise Busy(f"another lockdown or unlock has been under way for {_LOCK_WAIT_SECONDS} s")
        yield Journal()
    finally:
        os.umask(mask)
        os.close(descriptor)


def _place(path: str, entry: Entry) -> None:
    """The staged file has a known name, so that an unlock finds what a crash left."""
    staged = path + STAGING_SUFFIX
    with suppress(FileNotFoundError):
        os.unlink(staged)
    if entry.is_link:
        os.symlink(entry.content, staged)
    else:
        with open(staged, "xb") as file:
            file.write(entry.content.encode())
            file.flush()
            os.fsync(file.fileno())
    os.replace(staged, path)
    _sync_parent(path)


def _sync_parent(path: str) -> None:
    descriptor = os.open(os.path.dirname(path), os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
