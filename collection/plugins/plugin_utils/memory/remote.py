"""A memory behind `ssh://`: read through a local copy that each look brings up to date, and changed on its host."""

from __future__ import annotations

import io
import json
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from ...module_utils import memory_delta, memory_folder, memory_remote, memory_snapshot
from ...module_utils.errors import PoolError, Unreachable
from ...module_utils.memory_snapshot import DOCUMENT_FILES
from ..quantities import spell_minutes
from .address import Address
from .backwards import newest_first
from .copies import Copies, Copy
from .folder import Attempt
from .link import Link
from .sending import OutcomeUnknown, send, transfer_seconds

R = TypeVar("R")

# More than this is fetched by a second call, with a time limit to suit its size.
_QUICK_BYTES = 1 << 20
_MOST_ATTEMPTS = 10


class RemoteFolder:
    def __init__(
        self, address: Address, cache: Path, data: Path, timeout: Callable[[], float], warnings: list[str]
    ) -> None:
        self.scratch = str(cache)
        self.link = Link(address, cache, data, timeout)
        self._address = address
        self._copies = Copies(cache)
        self._exists = True
        # Why the last look fell back on the copy.
        self._failure: Unreachable | None = None
        self._warnings = warnings
        self._warning: str | None = None
        # A log follower shares the memory with its command's own thread.
        self._lock = threading.RLock()
        self._thread = _ThreadState()

    def version(self, document: str) -> str:
        copy = self._read(f"{document}.json")
        return copy.version if copy else memory_folder.ABSENT

    def exists(self) -> bool:
        return self._read(DOCUMENT_FILES[0]) is not None

    def load(self, document: str) -> tuple[dict[str, Any], bool]:
        with self._lock:
            return self._parse(document, self._read(f"{document}.json")), self._failure is not None

    def log(self, name: str) -> list[dict[str, Any]]:
        copy = self._read(name)
        return memory_folder.parse_log(io.BytesIO(copy.data), f"{self.link.name}/{name}") if copy else []

    def latest(self, name: str, containing: str) -> Iterator[dict[str, Any]]:
        copy = self._read(name)
        return newest_first(io.BytesIO(copy.data if copy else b""), f"{self.link.name}/{name}", containing)

    def damaged(self, document: str, cause: str) -> PoolError:
        path = self._address.path.removeprefix("~/")  # Commands over ssh start in the home.
        return PoolError(f"on {self._address.host}, {memory_folder.damaged(path, document, cause)}")

    @contextmanager
    def one_look(self) -> Iterator[None]:
        outer = self._thread.looked_at
        self._thread.looked_at = set() if outer is None else outer
        try:
            yield
        finally:
            self._thread.looked_at = outer

    def require_current(self) -> None:
        if self._failure:
            raise _not_written(self._failure)

    def change(self, document: str, operation: str, attempt: Attempt) -> None:
        with self._lock:
            self._thread.changing = True
            try:
                self._change(document, operation, attempt)
            finally:
                self._thread.changing = False

    def collect(self) -> dict[str, bytes] | None:
        with self._lock:
            logs = filter(memory_snapshot.LOG_NAME.fullmatch, self._copies.stored_names())
            names = self._look([*DOCUMENT_FILES, *logs], everything=True)
            copies = {name: self._copies.get(name) for name in names}
        found = {name: copy.data for name, copy in copies.items() if copy and copy.version != memory_folder.ABSENT}
        return found if names else None

    def collect_copy(self) -> tuple[dict[str, bytes], float]:
        """What this account has of the memory and when its documents were current, without asking the host."""
        copies = {name: copy for name in self._copies.stored_names() if (copy := self._copies.stored(name))}
        if not copies.keys() >= set(DOCUMENT_FILES):
            raise PoolError(f"this account has no copy of the memory at {self.link.name}")
        return {name: copy.data for name, copy in copies.items()}, min(copies[n].checked_at for n in DOCUMENT_FILES)

    def restore(self, files: dict[str, bytes], operation: str, line: str, keep_as: str | None) -> dict[str, Any]:
        packed = {name: memory_delta.pack([len(data)], data) for name, data in files.items()}
        size = sum(map(len, files.values()))
        with self._lock:
            self._look_to_write()
            path = self._address.path
            return send(self.link, operation, size, memory_remote.restore, path, packed, operation, line, keep_as)

    def describe(self) -> dict[str, Any]:
        with self._lock:
            return self.link.ask(False, memory_snapshot.describe, self._address.path)

    def call(self, operation: Callable[..., R], *args: Any) -> R:
        return self.link.call(45 + self.link.timeout(), operation, self._address.path, *args)

    def _change(self, document: str, operation: str, attempt: Attempt) -> None:
        name, path = f"{document}.json", self._address.path
        self._look_to_write()
        cycle = turn_seconds = 0.0
        for losses in range(_MOST_ATTEMPTS):
            started = time.monotonic()
            copy = self._copies.get(name) if self._exists else None
            change = None
            try:
                content = self._parse(document, copy)
                base = _base(copy, content)
                change = attempt(content)
            finally:
                if turn_seconds and change is None:
                    with suppress(PoolError):  # It runs out by itself.
                        self.link.call(self.link.timeout(), memory_remote.give_up_turn, path, operation)
            if change is None:
                return
            text = json.dumps(change.tables).encode()
            order, new = memory_delta.missing(name, text, base["pieces"])
            # One collision is ordinary. From the second on, ask for the time that an attempt takes, and more each time.
            turn_seconds = losses and (1 + 2 * cycle) * 2 ** (losses - 1)
            size = len(new) + sum(len(line) for lines in change.lines.values() for line in lines)
            request = (path, document, base, operation, memory_delta.pack(order, new), change.lines, turn_seconds)
            reply = send(self.link, operation, size, memory_remote.commit, *request)
            if reply["outcome"] == "unknown":
                raise OutcomeUnknown(f"{self.link.name}: its audit log no longer reaches back to this write", operation)
            if copy and reply["files"][name]["version"] != memory_folder.ABSENT:
                self._copies.update(name, reply["files"][name], text if reply["applied_now"] else copy.data)
            elif reply["outcome"] == "refused":
                self._look_to_write()
            else:
                with suppress(PoolError):  # The first commit made both documents; the write stands without a copy.
                    self._look(DOCUMENT_FILES)
            if reply["outcome"] == "written":
                return
            cycle = time.monotonic() - started - reply["waited"]
        raise PoolError(f"{self.link.name}: other writers came first {_MOST_ATTEMPTS} times, so nothing was written")

    def _parse(self, document: str, copy: Copy | None) -> dict[str, Any]:
        if copy is None:
            return {}
        data = None if copy.version == memory_folder.ABSENT else copy.data
        return memory_folder.parse(data, f"{self.link.name}/{document}.json", partial(self.damaged, document))

    def _read(self, name: str) -> Copy | None:
        """None where the host says that there is no memory."""
        with self._lock:
            thread = self._thread
            # Inside a change the documents have just been looked at, and must stay the ones that it builds on.
            if thread.changing and name not in DOCUMENT_FILES:
                self._look_to_write([name])
            elif not (thread.changing or name in (thread.looked_at or ())):
                names = list(dict.fromkeys([*DOCUMENT_FILES, name]))
                try:
                    self._look(names, has_fallback=self._copies.get(name) is not None)
                except Unreachable as error:
                    self._fall_back(name, error)
                    names = [each for each in names if self._copies.get(each)]
                if thread.looked_at is not None:
                    thread.looked_at.update(names)
            return self._copies.get(name) if self._exists else None

    def _look_to_write(self, names: list[str] = DOCUMENT_FILES) -> None:
        try:
            self._look(names)
        except Unreachable as error:
            raise _not_written(error) from error

    def _look(self, names: list[str], has_fallback: bool = False, everything: bool = False) -> list[str]:
        """Bring the copies up to date, and return the names of the files that were looked at."""
        held = {name: self._copies.get(name) for name in names}
        request = (self._address.path, {name: copy and copy.description for name, copy in held.items()})
        reply = self.link.ask(has_fallback, memory_remote.look, *request, _QUICK_BYTES, everything)
        if "size" in reply:
            seconds = transfer_seconds(self.link, reply["size"])
            reply = self.link.call(seconds, memory_remote.look, *request, None, everything)
        self._failure, self._exists = None, reply["exists"]
        if not self._exists:
            last = held.get(DOCUMENT_FILES[0])
            self._warn(
                f"the memory at {self.link.name} is gone. Your copy is {describe_age(last.checked_at)}; save it "
                "before anything is written there, with: gpupool memory snapshot --cached FILE"
                if last
                else None
            )
            return []
        self._warn(None)
        # A name from the host becomes a local file's.
        names = [name for name in reply.get("names", names) if name in held or memory_snapshot.LOG_NAME.fullmatch(name)]
        for name in names:
            copy = held.get(name)
            if name in reply["files"]:
                self._copies.update(name, reply["files"][name], copy.data if copy else b"")
            elif copy:
                self._copies.confirm(name, copy)
        return names

    def _fall_back(self, name: str, error: Unreachable) -> None:
        copies = {each: self._copies.newest(each) for each in {*DOCUMENT_FILES, name}}
        if copies[name] is None:
            what = "it" if name in DOCUMENT_FILES else f"its {name}"
            raise Unreachable(f"cannot reach the memory, and this account has no copy of {what}. {error}") from error
        self._failure, self._exists = error, True
        checked_at = min(copy.checked_at for copy in copies.values() if copy)
        self._warn(f"cannot reach the memory, so this is from a local copy that is {describe_age(checked_at)}. {error}")

    def _warn(self, text: str | None) -> None:
        """Replaces the warning before it, so that a long-lived reader has one at most."""
        self._warnings[:] = [each for each in self._warnings if each != self._warning] + ([text] if text else [])
        self._warning = text


class _ThreadState(threading.local):
    # Inside `one_look`, the files that need no further look.
    looked_at: set[str] | None = None
    changing = False


def describe_age(moment: float) -> str:
    seconds = max(0, int(time.time() - moment))
    age = f"{seconds} s" if seconds < 60 else spell_minutes(seconds // 60)
    return f"{age} old (from {datetime.fromtimestamp(moment).astimezone():%Y-%m-%d %H:%M:%S %Z})"


def _base(copy: Copy | None, content: dict[str, Any]) -> dict[str, Any]:
    """What the host needs to know of the document that a change builds on."""
    if copy is None:
        return {"version": memory_folder.ABSENT, "pieces": [], "revision": 0, "operation": None}
    meta = memory_folder.header(content)
    return {**copy.description, "revision": meta["revision"], "operation": next(reversed(meta["operations"]), None)}


def _not_written(error: Unreachable) -> Unreachable:
    return Unreachable(f"cannot reach the memory, so this change was not made. {error}")
