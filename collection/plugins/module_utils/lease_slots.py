"""The lease folder: one permanent file per GPU, open to every account and rewritten under one lock.

Any account can put anything here, so links are not followed and contents are checked.
"""

from __future__ import annotations

import errno
import json
import os
import re
import signal
import stat
from contextlib import contextmanager, suppress
from typing import Any, Iterator

from .errors import Busy, PoolError
from .locks import try_lock, wait_for_lock

FORMAT = 1
# The slot that stands for a server with no GPUs.
HOST_SLOT = "host"
# Only seats have it: the slots that hold one share of a GPU each, named by its UUID, SEAT and a number.
SHARE_FORMAT = 2
SEAT = "_share"
MOST_SHARES = 32
_SLOT_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}")
_SUFFIX = ".lease"
_LARGEST = 32768
_MOST_SLOTS = 4096
# The file with the newest intents that were given up, one to a line.
_WITHDRAWN = "withdrawn"
_MOST_WITHDRAWN = 64
_LOCK_WAIT_SECONDS = 10
_INTERRUPTS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}


class Slots:
    def __init__(self, folder: str, descriptor: int) -> None:
        self.folder = folder
        self._descriptor = descriptor

    def names(self) -> list[str]:
        stems = [name[: -len(_SUFFIX)] for name in os.listdir(self._descriptor) if name.endswith(_SUFFIX)]
        return sorted(filter(_SLOT_NAME.fullmatch, stems))[:_MOST_SLOTS]

    def read(self, slot: str) -> dict[str, Any]:
        """Has `lease`, `shared`, `ended` or `problem`; nothing for a slot that was never used."""
        try:
            with os.fdopen(self.open(slot), "rb") as file:
                data = file.read(_LARGEST)
                in_use = not try_lock(file.fileno())
        except FileNotFoundError:
            return {}
        except OSError as error:
            return {
                "problem": f"{self._path(slot)} is not a plain file that every account can write ({error.strerror})"
            }
        if not data.strip():
            return {}
        try:
            content = json.loads(data)
            if content["format"] > (SHARE_FORMAT if SEAT in slot else FORMAT):
                return {"problem": f"{self._path(slot)} was written by a newer gpupool"}
            seat = {"past": list(map(_text, content["past"]))} if SEAT in slot else {}
            if "shared" in content and not seat:
                return {"shared": True}
            if "lease" in content:
                lease = (_checked_share if seat else _checked_lease)(content["lease"], slot)
                return {**seat, "lease": {**lease, "job_running": in_use}}
            return {**seat, "ended": {key: _text(content["ended"][key]) for key in ("id", "reason")}}
        except (ValueError, KeyError, TypeError, RecursionError, OverflowError):
            return {"problem": f"{self._path(slot)} is damaged; empty it if nobody holds that GPU"}

    def write(self, slots: list[str], content: dict[str, Any]) -> None:
        data = json.dumps({"format": FORMAT, **content}).encode()
        descriptors: list[int] = []
        try:
            for slot in slots:
                descriptors.append(self.open(slot, create=True))
            for descriptor in descriptors:
                # One write that covers the old text: a kill cannot leave half of each.
                os.pwrite(descriptor, data.ljust(min(os.fstat(descriptor).st_size, _LARGEST)), 0)
                os.ftruncate(descriptor, len(data))
        finally:
            for descriptor in descriptors:
                os.close(descriptor)

    def withdrawn(self) -> list[bytes]:
        with suppress(OSError), os.fdopen(_open_shared(self._descriptor, _WITHDRAWN, create=False), "rb") as file:
            return file.read(_LARGEST).split()
        return []

    def withdraw(self, intent: bytes) -> None:
        data = b"\n".join([*self.withdrawn(), intent][-_MOST_WITHDRAWN:])
        with os.fdopen(_open_shared(self._descriptor, _WITHDRAWN, create=True), "r+b") as file:
            file.write(data)
            file.truncate()

    def open(self, slot: str, create: bool = False) -> int:
        if not _SLOT_NAME.fullmatch(slot):
            raise PoolError(f"{slot!r} is not a GPU's UUID")
        return _open_shared(self._descriptor, slot + _SUFFIX, create)

    def _path(self, slot: str) -> str:
        return os.path.join(self.folder, slot + _SUFFIX)


@contextmanager
def locked(folder: str) -> Iterator[Slots]:
    descriptors = []
    mask = None
    try:
        try:
            with _no_umask():
                if not os.path.lexists(folder):
                    os.makedirs(os.path.dirname(folder), 0o755, exist_ok=True)
                    with suppress(FileExistsError):
                        os.mkdir(folder, 0o1777)
            descriptors.append(os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW))
            descriptors.append(_open_shared(descriptors[0], "lock", create=True))
        except OSError as error:
            raise PoolError(
                f"the lease folder {folder} must be a real folder that every account can write ({error})"
            ) from error
        if not wait_for_lock(descriptors[1], _LOCK_WAIT_SECONDS):
            raise Busy(f"another process has held {folder}/lock for {_LOCK_WAIT_SECONDS} s")
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, _INTERRUPTS)
        yield Slots(folder, descriptors[0])
    finally:
        for descriptor in descriptors:
            os.close(descriptor)
        if mask is not None:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _open_shared(folder: int, name: str, create: bool) -> int:
    flags = os.O_RDWR | os.O_NOFOLLOW | os.O_NONBLOCK
    if create:
        # In a sticky folder, fs.protected_regular refuses a plain O_CREAT on another account's file.
        with _no_umask(), suppress(FileExistsError):
            return os.open(name, flags | os.O_CREAT | os.O_EXCL, 0o666, dir_fd=folder)
    descriptor = os.open(name, flags, dir_fd=folder)
    found = os.fstat(descriptor)
    if not stat.S_ISREG(found.st_mode) or found.st_nlink != 1:
        os.close(descriptor)
        raise OSError(errno.EINVAL, "it is a link or a special file", name)
    return descriptor


@contextmanager
def _no_umask() -> Iterator[None]:
    previous = os.umask(0)
    try:
        yield
    finally:
        os.umask(previous)


def _checked_lease(lease: dict[str, Any], slot: str) -> dict[str, Any]:
    slots = lease["slots"]
    if not isinstance(slots, list) or slot not in slots or not all(map(_SLOT_NAME.fullmatch, slots)):
        raise ValueError(slots)
    return {
        **{key: _text(lease[key]) for key in ("id", "agent", "task")},
        **{key: _moment(lease[key]) for key in ("expires_at", "start_by")},
        "slots": slots,
        "whole": bool(lease["whole"]),
    }


def _checked_share(lease: dict[str, Any], seat: str) -> dict[str, Any]:
    sizes = {key: lease[key] for key in ("share_mib", "card_mib")}
    if len(lease["slots"]) != 1 or not all(type(size) is int and 0 < size < 2**40 for size in sizes.values()):
        raise ValueError(sizes)
    return {**_checked_lease(lease, seat.partition(SEAT)[0]), **sizes, "whole": False, "seat": seat}


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(value)
    return "".join(letter if letter.isprintable() else " " for letter in value[:500])


def _moment(value: Any) -> float | None:
    if value is not None and not 0 <= value < 1e11:
        raise ValueError(value)
    return None if value is None else float(value)
