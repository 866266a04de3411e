"""A fetch's destination: what holds it now, and putting a finished copy there in one rename.

Beside the destination, and so on its file system, `.fetch/NAME/` has a lock, the work in progress, and a receipt.
The receipt lets a fetch that was cut off between the rename and the record know its own result.
"""

from __future__ import annotations

import json
import os
import shutil
from contextlib import contextmanager, suppress
from typing import Any, Callable, Iterator

from .dataset_measure import measure
from .errors import Held, PoolError
from .files import is_within, replace_file
from .locks import wait_for_lock


def work_folder(destination: str, key: str) -> str:
    return os.path.join(_own_folder(destination), "work", key)


def look(destination: str) -> dict[str, Any]:
    """Whether anything is there and, if a fetch put it there, what that was and what has become of its files."""
    exists = os.path.exists(destination) and not (os.path.isdir(destination) and not os.listdir(destination))
    receipt: dict[str, Any] = {}
    if exists and not os.path.islink(destination):
        with suppress(OSError, ValueError), open(os.path.join(_own_folder(destination), "receipt"), "rb") as file:
            receipt = json.load(file)
    if receipt and not receipt["placed"] and os.path.lexists(receipt["staged"]):
        receipt = {}  # The rename never came.
    then, now = (receipt["sizes"], _sizes(destination)) if receipt else ({}, {})
    return {
        "exists": exists,
        "identity": receipt.get("identity"),
        "facts": receipt.get("facts", {}),
        "damaged": [name for name, size in then.items() if now.get(name) != size][:5],
        "added_to": len(now) > len(then),
        # As `measure` gives it, if no file has been written since.
        "listing_sha256": receipt["listing"] if receipt and receipt["listing"] == _listing(destination) else None,
    }


def dependants(destination: str, paths: dict[str, str]) -> list[str]:
    """The names whose paths lead into the destination, as they are written or through a link."""
    parent, name = os.path.split(destination)
    real = os.path.join(os.path.realpath(parent), name)  # If it is a link itself, its target is not replaced.
    return [
        other
        for other, path in paths.items()
        if is_within(path, destination) or is_within(os.path.realpath(path), real)
    ]


def require_room(path: str, needed: int) -> None:
    while not os.path.exists(path):
        path = os.path.dirname(path)
    free = shutil.disk_usage(path).free
    if needed > free:
        folder = path.partition("/.fetch/")[0]
        raise Held(f"{folder} has {free / 1e6:,.0f} MB free, and {needed / 1e6:,.0f} MB more are needed")


def prepare(destination: str, key: str, size: int, check: bool) -> str:
    """Where a copy from elsewhere is to be staged."""
    work = work_folder(destination, key)
    require_room(work, size - sum(each or 0 for each in _sizes(work).values()))
    if not check:
        os.makedirs(work, exist_ok=True)
    return os.path.join(work, "content")


def accept(
    destination: str, staged: str, identity: str, facts: dict[str, Any], sha256: str | None, replace: bool
) -> bool:
    """Check a staged copy and put it in place. Returns False where another fetch got there first."""
    with turn(destination, lambda: None):
        if is_there(destination, identity) and not (replace and os.path.exists(staged)):
            shutil.rmtree(os.path.dirname(staged), ignore_errors=True)
            return False
        found = measure(staged, content=True) if sha256 else None
        if sha256 and (found and found["content_sha256"]) != sha256:
            shutil.rmtree(os.path.dirname(staged), ignore_errors=True)
            raise PoolError(f"the copy does not have the SHA-256 {sha256}, and was not kept")
        put_in_place(destination, staged, identity, facts, replace)
        return True


def vacate(destination: str, replace: bool) -> None:
    """Of a link, only the link goes."""
    with turn(destination, lambda: None):
        _require_leave(destination, replace)
        _move_aside(destination)
        shutil.rmtree(work_folder(destination, ""), ignore_errors=True)


def is_there(destination: str, identity: str) -> bool:
    found = look(destination)
    return found["identity"] == identity and not found["damaged"]


def put_in_place(destination: str, staged: str, identity: str, facts: dict[str, Any], replace: bool) -> None:
    """The caller has its `turn`."""
    _require_leave(destination, replace)
    receipt = {
        "identity": identity,
        "facts": facts,
        "sizes": _sizes(staged),
        "listing": _listing(staged),
        "staged": staged,
    }
    _write_receipt(destination, {**receipt, "placed": False})
    _move_aside(destination)
    os.rename(staged, destination)
    _write_receipt(destination, {**receipt, "placed": True})
    shutil.rmtree(work_folder(destination, ""), ignore_errors=True)


@contextmanager
def turn(destination: str, waiting: Callable[[], None]) -> Iterator[None]:
    os.makedirs(_own_folder(destination), exist_ok=True)
    with open(os.path.join(_own_folder(destination), "lock"), "ab") as lock:
        while not wait_for_lock(lock.fileno(), 0.5):
            waiting()
        yield


def _require_leave(destination: str, replace: bool) -> None:
    if not replace and look(destination)["exists"]:
        raise Held(f"{destination} has come to hold something else; fetch again with --replace, or by another name")


def _move_aside(destination: str) -> None:
    if os.path.lexists(destination):
        aside = work_folder(destination, f"replaced-{os.urandom(4).hex()}")
        os.makedirs(os.path.dirname(aside), exist_ok=True)
        os.rename(destination, aside)


def _write_receipt(destination: str, receipt: dict[str, Any]) -> None:
    replace_file(os.path.join(_own_folder(destination), "receipt"), json.dumps(receipt).encode())


def _own_folder(destination: str) -> str:
    parent, name = os.path.split(destination)
    return os.path.join(parent, ".fetch", name)


def _listing(path: str) -> str | None:
    found = measure(path, content=False)
    return found["listing_sha256"] if found else None


def _sizes(path: str) -> dict[str, int | None]:
    if os.path.isfile(path):
        return {".": _size(path)}
    files = (os.path.join(folder, name) for folder, __, names in os.walk(path) for name in names)
    return {os.path.relpath(file, path): _size(file) for file in files}


def _size(path: str) -> int | None:
    return os.path.getsize(path) if os.path.exists(path) else None
