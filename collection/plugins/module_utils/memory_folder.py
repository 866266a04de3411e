"""Reading and committing the memory's documents and logs. It needs only the standard library, so it can run wherever
the folder is.
"""

from __future__ import annotations

import json
import os
import shlex
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO, Callable, Iterable, Iterator

from . import memory_chain, memory_turn
from .errors import PoolError, too_new
from .memory_journal import locked, log_tail, replace_files

FORMAT = 1
DOCUMENTS = ("state", "knowledge")
AUDIT_LOG = "audit.jsonl"
ABSENT = "absent"
_OPERATIONS_REMEMBERED = 64


def exists(folder: str) -> bool:
    names = [name for document in DOCUMENTS for name in copies(document)] + [AUDIT_LOG]
    try:
        return not set(names).isdisjoint(os.listdir(folder))
    except FileNotFoundError:
        return False


def read(folder: str, document: str) -> dict[str, Any] | None:
    """The document's tables with its header in `_meta`, or None where there is no memory yet."""
    if not exists(folder):
        return None
    settle(folder)
    return _load(folder, document)


def settle(folder: str) -> None:
    """Wait for, or finish, a commit of several documents: the first one, or a restore. Others never delay a reader."""

    def has(name: str) -> bool:
        return os.path.exists(os.path.join(folder, name))

    if has("journal") and (has(AUDIT_LOG + ".new") or not all(has(copies(each)[0]) for each in DOCUMENTS)):
        with locked(folder):
            pass


def version(folder: str, document: str) -> str:
    """Differs after every change of the document, and costs the same whatever its size."""
    settle(folder)
    return file_version(folder, copies(document)[0])


def file_version(folder: str, name: str) -> str:
    try:
        with open(os.path.join(folder, name), "rb") as file:
            return _version_of(file)[0]
    except FileNotFoundError:
        return ABSENT


def read_file(folder: str, name: str) -> tuple[str, bytes | None]:
    """A file's version, and the bytes that go with it."""
    try:
        with open(os.path.join(folder, name), "rb") as file:
            token, size = _version_of(file)
            file.seek(0)
            return token, file.read(size)
    except FileNotFoundError:
        return ABSENT, None


def _version_of(file: BinaryIO) -> tuple[str, int]:
    status = os.fstat(file.fileno())
    # File times can be coarse, but a document ends with the id of its last operation.
    file.seek(max(0, status.st_size - 32))
    return f"{status.st_size}-{status.st_mtime_ns}-{file.read(32).hex()}", status.st_size


def header(content: dict[str, Any]) -> dict[str, Any]:
    meta: dict[str, Any] = content["_meta"]["1"]
    return meta


def first_header() -> dict[str, Any]:
    return {"format": FORMAT, "revision": 0, "operations": []}


def advanced(meta: dict[str, Any], operation: str) -> dict[str, Any]:
    operations = [*meta["operations"], operation][-_OPERATIONS_REMEMBERED:]
    return {**meta, "revision": meta["revision"] + 1, "operations": operations}


def commit(
    folder: str, document: str, revision: int, operation: str, tables: dict[str, Any], lines: dict[str, list[str]]
) -> bool:
    """Replace the document if it is still at `revision`, and append `lines` to their logs. Safe to repeat."""
    os.makedirs(folder, mode=0o700, exist_ok=True)
    with locked(folder, operation):
        return commit_locked(folder, document, revision, operation, tables, lines)


def commit_locked(
    folder: str, document: str, revision: int, operation: str, tables: dict[str, Any], lines: dict[str, list[str]]
) -> bool:
    """`commit`, for a caller that is inside `locked`."""
    contents = {}
    meta = first_header()
    if exists(folder):
        meta = header(_load(folder, document))
    else:
        contents = {name: {"_meta": {"1": meta}} for name in DOCUMENTS}
    if operation in meta["operations"]:
        return True
    if meta["revision"] != revision:
        return False
    tables = {name: rows for name, rows in tables.items() if name != "_meta"}  # `version` needs it last.
    meta = advanced(meta, operation)
    if lines.get(AUDIT_LOG):
        size, ending = log_tail(folder, AUDIT_LOG, [])
        ends = document_ends(folder)
        head = max(memory_chain.anchors(ends), default=memory_chain.origin(size + len(ending)))
        after = memory_chain.unchained_commit(_end_of(folder, AUDIT_LOG, memory_chain.LONGEST_LINE), ends)
        chained, head = memory_chain.extend(head, lines[AUDIT_LOG], after)
        meta, lines = memory_chain.anchored(meta, head), {**lines, AUDIT_LOG: chained}
    contents[document] = {**tables, "_meta": {"1": meta}}
    files = {}
    for each, content in contents.items():
        files.update(dict.fromkeys(copies(each), json.dumps(content).encode()))
    replace_files(folder, files, lines)
    memory_turn.clear(folder, operation)
    return True


def document_ends(folder: str) -> list[bytes]:
    """The last good copies count too, so that a damaged document does not set the chain back."""
    return [_end_of(folder, name, memory_chain.HEADER_BYTES) for document in DOCUMENTS for name in copies(document)]


def _end_of(folder: str, name: str, size: int) -> bytes:
    with suppress(FileNotFoundError), open(os.path.join(folder, name), "rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - size))
        return file.read()
    return b""


def read_log(folder: str, log: str) -> list[dict[str, Any]]:
    """A log's entries, oldest first."""
    if not exists(folder):
        return []
    settle_logs(folder)
    path = os.path.join(folder, log)
    with suppress(FileNotFoundError), open(path, "rb") as file:
        return parse_log(file, path)
    return []


def settle_logs(folder: str) -> None:
    if os.path.exists(os.path.join(folder, "journal")):
        with locked(folder):
            pass


def parse_log(lines: Iterable[bytes], path: str) -> list[dict[str, Any]]:
    entries = []
    for number, line in enumerate(lines, 1):
        # A line without its end is still being written.
        if line.endswith(b"\n") and line.strip():
            entry = entry_of(line, path)
            if entry is None:
                raise damaged_line(path, number)
            entries.append(entry)
    return entries


def entry_of(line: bytes, path: str) -> dict[str, Any] | None:
    """None if the line is damaged."""
    try:
        entry: dict[str, Any] = json.loads(line.decode(errors="replace"))
        _refuse_newer(path, entry.pop("format"))
        entry.pop(memory_chain.FIELD, None)
        entry.pop(memory_chain.AFTER, None)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return None
    return entry


def damaged_line(path: str, number: int) -> PoolError:
    return PoolError(f"line {number} of {path} is damaged; repair or delete that line")


def damaged(folder: str, document: str, cause: str) -> PoolError:
    path, copy = (shlex.quote(os.path.join(folder, name)) for name in copies(document))
    return PoolError(f"the memory file {path} is damaged ({cause}). Restore its last good copy with: cp {copy} {path}")


def copies(document: str) -> tuple[str, str]:
    return f"{document}.json", f"{document}.last-good.json"


@contextmanager
def explained(folder: str) -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        raise PoolError(
            f"this account may not use the memory in {folder} ({error}). To share it, its owner runs "
            "`chgrp -R GROUP` and `chmod -R g+rwX,-t` on the folder"
        ) from error
    except OSError as error:
        raise PoolError(f"cannot use the memory in {folder}: {error}") from error


def _load(folder: str, document: str) -> dict[str, Any]:
    name = copies(document)[0]
    return parse(read_file(folder, name)[1], os.path.join(folder, name), lambda why: damaged(folder, document, why))


def parse(data: bytes | None, path: str, failure: Callable[[str], Exception]) -> dict[str, Any]:
    """A document from its bytes. `failure` makes the error from the cause of the damage."""
    if data is None:
        raise failure("it is missing")
    try:
        content: dict[str, Any] = json.loads(data)
        meta = header(content)
        _refuse_newer(path, meta["format"])
        sound = isinstance(meta["revision"], int) and isinstance(meta["operations"], list)
        sound = sound and all(isinstance(row, dict) for table in content.values() for row in table.values())
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        sound = False
    if not sound:
        raise failure("it is not a whole memory file" if data.strip() else "it is empty")
    return content


def _refuse_newer(path: str, version: int) -> None:
    if version > FORMAT:
        raise PoolError(too_new(path, version, FORMAT))
