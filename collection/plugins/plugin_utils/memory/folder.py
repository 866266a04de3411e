"""What the store needs of the place that holds a memory, and that place on this machine."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import lru_cache
from typing import Any, NamedTuple, Protocol, TypeVar

from ...module_utils import memory_folder, memory_journal
from ...module_utils.errors import PoolError
from .backwards import newest_first
from .tables import copy_of

R = TypeVar("R")


class Change(NamedTuple):
    tables: dict[str, Any]
    lines: dict[str, list[str]]


# From a document's content to what should be committed, if anything.
Attempt = Callable[[dict[str, Any]], Change | None]


class Folder(Protocol):
    # A local folder for `Memory.write_cache`.
    scratch: str

    def version(self, document: str) -> str: ...

    def exists(self) -> bool: ...

    def load(self, document: str) -> tuple[dict[str, Any], bool]:
        """The content, and whether it is from a copy that could not be checked."""

    def log(self, name: str) -> list[dict[str, Any]]: ...

    def latest(self, name: str, containing: str) -> Iterator[dict[str, Any]]: ...

    def damaged(self, document: str, cause: str) -> PoolError: ...

    def one_look(self) -> AbstractContextManager[object]: ...

    def require_current(self) -> None: ...

    def change(self, document: str, operation: str, attempt: Attempt) -> None: ...

    def collect(self) -> dict[str, bytes] | None:
        """The documents and logs as of one moment, or None where there is no memory."""

    def restore(self, files: dict[str, bytes], operation: str, line: str, keep_as: str | None) -> dict[str, Any]: ...

    def describe(self) -> dict[str, Any]: ...

    def call(self, operation: Callable[..., R], *args: Any) -> R:
        """Runs a function of `module_utils` beside the folder. Its first argument is the path, which may have a `~`."""


# Threads queue here. At the folder's lock they would poll, and take the interpreter from the thread that holds it.
_changing = threading.RLock()


class LocalFolder:
    def __init__(self, path: str) -> None:
        self._path = self.scratch = path

    def version(self, document: str) -> str:
        with memory_folder.explained(self._path):
            return memory_folder.version(self._path, document)

    def exists(self) -> bool:
        with memory_folder.explained(self._path):
            return memory_folder.exists(self._path)

    def load(self, document: str) -> tuple[dict[str, Any], bool]:
        with memory_folder.explained(self._path):
            version = memory_folder.version(self._path, document)
            if version == memory_folder.ABSENT:
                return memory_folder.read(self._path, document) or {}, False
            return copy_of(_READERS[document](self._path, document, version)), False

    def log(self, name: str) -> list[dict[str, Any]]:
        with memory_folder.explained(self._path):
            return memory_folder.read_log(self._path, name)

    def latest(self, name: str, containing: str) -> Iterator[dict[str, Any]]:
        path = os.path.join(self._path, name)
        with memory_folder.explained(self._path):
            if memory_folder.exists(self._path):
                memory_folder.settle_logs(self._path)
                with suppress(FileNotFoundError), open(path, "rb") as file:
                    yield from newest_first(file, path, containing)

    def damaged(self, document: str, cause: str) -> PoolError:
        return memory_folder.damaged(self._path, document, cause)

    def one_look(self) -> AbstractContextManager[object]:
        return nullcontext()

    def require_current(self) -> None:
        """Every read is of the folder itself."""

    def change(self, document: str, operation: str, attempt: Attempt) -> None:
        def tried(commit: Callable[..., bool]) -> bool:
            content = self.load(document)[0]
            revision = memory_folder.header(content)["revision"] if content else 0
            change = attempt(content)
            return change is None or commit(self._path, document, revision, operation, *change)

        with _changing, memory_folder.explained(self._path):
            if tried(memory_folder.commit):
                return
            # Under the lock this time, so that a slow writer is not starved by quick ones.
            with memory_journal.locked(self._path, operation):
                if not tried(memory_folder.commit_locked):
                    raise PoolError(f"the memory in {self._path} changed while it was locked; nothing was written")

    # Imported late: few commands need the whole memory.
    def collect(self) -> dict[str, bytes] | None:
        from ...module_utils import memory_snapshot

        with memory_folder.explained(self._path):
            return memory_snapshot.collect(self._path)

    def restore(self, files: dict[str, bytes], operation: str, line: str, keep_as: str | None) -> dict[str, Any]:
        from ...module_utils import memory_snapshot

        return memory_snapshot.restore(self._path, files, operation, line, keep_as)

    def describe(self) -> dict[str, Any]:
        from ...module_utils import memory_snapshot

        return memory_snapshot.describe(self._path)

    def call(self, operation: Callable[..., R], *args: Any) -> R:
        with memory_folder.explained(self._path):
            return operation(self._path, *args)


def _read(folder: str, document: str, version: str) -> dict[str, Any]:
    return memory_folder.read(folder, document) or {}


# One operation reads a document many times, and a long queue or many pitfalls make it big.
_READERS = {document: lru_cache(1)(_read) for document in memory_folder.DOCUMENTS}
