"""Reading the memory, and changing it in audited transactions."""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import platformdirs

from ...module_utils import memory_files, memory_folder
from ...module_utils.errors import BadInput, PoolError
from .. import service
from .folder import Change, Folder, LocalFolder
from .records import Pitfall, Record, new_id
from .tables import T, Tables

R = TypeVar("R")

AUDIT_LOG = memory_folder.AUDIT_LOG

# Also a URL that a path library has mangled and scp's way to write one, which must not become local folders.
_MEANT_AS_URL = re.compile(r"://|^ssh:|^[^/\s]+@[^/\s]+:", re.IGNORECASE)


def is_url(location: str) -> bool:
    return bool(_MEANT_AS_URL.search(location))


def data_folder() -> Path:
    return service.volume() or platformdirs.user_data_path("gpupool")


class Transaction(Tables):
    """Every change names its audit action, so none goes unrecorded."""

    def __init__(self, content: dict[str, Any], damaged: Callable[[str], PoolError], stamp: dict[str, Any]) -> None:
        super().__init__(content, damaged)
        self._stamp = stamp
        self.lines: dict[str, list[str]] = defaultdict(list)

    def save(self, record: Record, action: str, **details: object) -> None:
        if self.first(type(record), id=record.id) != record:
            self.put(record)
            self.audit(record, action, **details)

    def delete(self, record: Record, action: str, **details: object) -> None:
        self.remove(record)
        if isinstance(record, Pitfall) and record.provider:  # A merge knows a removed pitfall by title and scope.
            details["provider"] = record.provider
        self.audit(record, action, **details)

    def archive(self, record: Record, action: str, **details: object) -> None:
        """Move finished work from the live document to its append-only log."""
        self.delete(record, action, **details)
        self.add_finished(record)

    def add_finished(self, record: Record) -> None:
        self._append(archive_of(type(record)), record.model_dump(mode="json"))

    def audit(self, record: Record, action: str, **details: object) -> None:
        server = getattr(record, "name" if record.table == "servers" else "server", None)
        self._append(AUDIT_LOG, {**self._stamp, "action": action, "id": record.id, "server": server, **details})

    def _append(self, log: str, entry: dict[str, Any]) -> None:
        self.lines[log].append(json.dumps({"format": memory_folder.FORMAT, **entry}, default=str))


class Memory:
    """A folder on this machine, or one behind `ssh://`. `timeout` gives the seconds in which its host must answer."""

    def __init__(
        self, location: str | os.PathLike[str] | None = None, timeout: Callable[[], float] = lambda: 15.0
    ) -> None:
        text = str(location or os.environ.get("GPUPOOL_MEMORY") or "")
        if service.name():
            text = service.check_memory(text.strip(), is_url(text))
        text = text or str(data_folder() / "memory")
        # What a face must pass on to its user, such as the age of a copy that was read.
        self.warnings: list[str] = []
        self.is_remote = is_url(text)
        self.storage: Folder
        if self.is_remote:
            from .address import parse_address
            from .remote import RemoteFolder

            address = parse_address(text)
            self.location, self.folder = address.url, address.path
            self.storage = RemoteFolder(address, self.cache_folder, data_folder(), timeout, self.warnings)
        else:
            self.location = self.folder = os.path.abspath(os.path.expanduser(text))
            self.storage = LocalFolder(self.folder)
        if service.name():
            self._check_for_service()

    def _check_for_service(self) -> None:
        if not self.exists():
            raise BadInput(
                f"there is no gpupool memory at {self.location}, and a service never starts one. Check that it is "
                f"mounted and GPUPOOL_MEMORY is right {service.WHERE_TO_SET}; `gpupool server add` starts a memory"
            )
        if self.is_remote and not (service.setting(service.MEMORY_HOST_KEYS) or service.volume()):
            self.warnings.append(
                f"the memory's host key is forgotten between jobs; set {service.MEMORY_HOST_KEYS} to have it checked"
            )

    @property
    def key(self) -> str:
        """A folder's name for what this machine keeps about this memory."""
        return hashlib.sha256(os.fsencode(self.location)).hexdigest()[:16]

    @property
    def cache_folder(self) -> Path:
        """This account's own place for what can be rebuilt from this memory."""
        root = platformdirs.user_cache_path("gpupool")
        folder = root / self.key
        with suppress(OSError):  # Everything works without a cache.
            root.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder.mkdir(mode=0o700, exist_ok=True)
        return folder

    def version(self, document: str) -> str:
        """A cheap token that differs after any change of the document."""
        return self.storage.version(document)

    def exists(self) -> bool:
        return self.storage.exists()

    def read(self, document: str) -> Tables:
        content, stale = self.storage.load(document)
        return Tables(content, partial(self.storage.damaged, document), stale)

    def one_look(self) -> AbstractContextManager[object]:
        """Reads inside this block share one round trip to a remote memory. A change always looks again."""
        return self.storage.one_look()

    def require_current(self) -> None:
        """Raises `Unreachable` if the last read was answered from a copy. For whoever is about to act on it."""
        self.storage.require_current()

    def change(self, document: str, stamp: dict[str, Any], edit: Callable[[Transaction], R], commit: bool = True) -> R:
        """Run `edit` on the latest document and commit it; it runs again if another writer came first.

        `edit` may run under the lock, so it must not wait for a host.
        """
        operation = new_id("op")
        results: list[R] = []

        def attempt(content: dict[str, Any]) -> Change | None:
            damaged = partial(self.storage.damaged, document)
            transaction = Transaction(content, damaged, {**stamp, "operation": operation})
            results[:] = [edit(transaction)]
            return Change(transaction.content, transaction.lines) if transaction.lines and commit else None

        self.storage.change(document, operation, attempt)
        return results[0]

    def archived(self, kind: type[T], record_id: str | None = None, containing: str = "") -> list[T]:
        """`containing` passes over the records that have no field with exactly that text."""
        marker = f'"id": {json.dumps(record_id)}' if record_id else containing and json.dumps(containing)
        entries = self.log(archive_of(kind), marker)
        return [kind.model_validate(entry) for entry in entries if record_id in (None, entry["id"])]

    def last_archived(self, kind: type[T], record_id: str) -> T | None:
        entries = self.latest(archive_of(kind), f'"id": {json.dumps(record_id)}')
        return next((kind.model_validate(entry) for entry in entries if entry["id"] == record_id), None)

    def latest(self, name: str, containing: str = "") -> Iterator[dict[str, Any]]:
        """A log's entries, newest first. Only as much is read as is taken."""
        return self.storage.latest(name, containing)

    def log(self, name: str, containing: str = "") -> list[dict[str, Any]]:
        # Searching whole blocks is several times quicker than looking at each line.
        return list(self.latest(name, containing))[::-1] if containing else self.storage.log(name)

    def read_cache(self, name: str) -> Any:
        with suppress(OSError, ValueError):
            cached = json.loads(Path(self.storage.scratch, name).read_bytes())
            if isinstance(cached, dict) and cached.get("format") == memory_folder.FORMAT:
                return cached.get("content")
        return None

    def write_cache(self, name: str, content: object) -> None:
        with suppress(OSError):  # A reader of a full or read-only memory still gets an answer.
            text = json.dumps({"format": memory_folder.FORMAT, "content": content})
            memory_files.write_cache(self.storage.scratch, name, text)


def archive_of(kind: type[Record]) -> str:
    return f"finished-{kind.table}.jsonl"
