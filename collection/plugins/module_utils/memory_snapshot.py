"""A whole memory at once: collecting its files, and replacing them in one commit."""

from __future__ import annotations

import gzip
import json
import os
import re
import stat
import time
from contextlib import suppress
from typing import Any

from . import memory_chain, memory_files, memory_folder, memory_journal
from .errors import BadInput, PoolError

KIND = "gpupool memory snapshot"
FORMAT = 1
DOCUMENT_FILES = [f"{document}.json" for document in memory_folder.DOCUMENTS]
LOG_NAME = re.compile(r"\w[\w-]*\.jsonl")


def names(folder: str) -> list[str]:
    return [*DOCUMENT_FILES, *sorted(filter(LOG_NAME.fullmatch, os.listdir(folder)))]


def collect(folder: str) -> dict[str, bytes] | None:
    """The documents and logs as of one moment, or None where there is no memory."""
    if not memory_folder.exists(folder):
        return None
    with memory_journal.locked(folder):
        return _read(folder, names(folder))


def encode(files: dict[str, bytes], source: str, taken_at: float) -> bytes:
    snapshot = {
        "kind": KIND,
        "format": FORMAT,
        "source": source,
        "taken_at": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(taken_at)),
        "files": {name: data.decode(errors="surrogateescape") for name, data in files.items()},
    }
    return gzip.compress(json.dumps(snapshot).encode(), 6)


def holds(current: dict[str, bytes], files: dict[str, bytes]) -> bool:
    """Whether restoring `files` would bring nothing: the records are the same, and the logs have all their lines."""
    try:
        same = all(_tables(current[name]) == _tables(files[name]) for name in DOCUMENT_FILES)
    except (PoolError, KeyError):
        return False
    return same and continues(current, files)


def continues(later: dict[str, bytes], earlier: dict[str, bytes]) -> bool:
    return all(later.get(name, b"").startswith(data) for name, data in earlier.items() if name not in DOCUMENT_FILES)


def occupied() -> BadInput:
    return BadInput(
        "the memory is not empty, so nothing was restored. Merge the snapshot into it, or force the restore, "
        "which keeps what it replaces as a snapshot in the memory's folder"
    )


def restore(folder: str, files: dict[str, bytes], operation: str, line: str, keep_as: str | None) -> dict[str, Any]:
    """Make the memory what `files` say. What it held is saved as `keep_as`; without that it is not replaced."""
    folder = os.path.expanduser(folder)
    kept = os.path.join(folder, keep_as) if keep_as else None
    with memory_folder.explained(folder):
        os.makedirs(folder, mode=0o700, exist_ok=True)
        with memory_journal.locked(folder, operation):
            spares = [memory_folder.copies(document)[1] for document in memory_folder.DOCUMENTS]
            current = _read(folder, names(folder) + spares)
            headers = {each: _next_header(folder, each, current, operation) for each in memory_folder.DOCUMENTS}
            if operation.encode() not in current.get(memory_folder.AUDIT_LOG, b""):  # Else this is a repeat.
                if holds({name: data for name, data in current.items() if name not in spares}, files):
                    return {"changed": False, "kept": None}
                if current and not keep_as:
                    raise occupied()
                if current and keep_as:
                    memory_files.write_new(folder, keep_as + ".new", encode(_best(current), folder, time.time()))
                    os.replace(f"{kept}.new", str(kept))
                _replace(folder, current, files, headers, line)
    return {"changed": True, "kept": kept if kept and os.path.exists(kept) else None}


def describe(folder: str) -> dict[str, Any]:
    """Who may use the folder, and how large the memory is."""
    folder = os.path.expanduser(folder)
    with memory_folder.explained(folder):
        paths = [os.path.join(folder, name) for name in names(folder)]
        return {
            "folder": folder,
            "mode": stat.S_IMODE(os.stat(folder).st_mode),
            "writable": os.access(folder, os.W_OK),
            "size_bytes": sum(map(os.path.getsize, filter(os.path.exists, paths))),
        }


def _replace(
    folder: str, current: dict[str, bytes], files: dict[str, bytes], headers: dict[str, Any], line: str
) -> None:
    logs = {name: files.get(name, b"") for name in filter(LOG_NAME.fullmatch, [*current, *files])}
    audit = logs.pop(memory_folder.AUDIT_LOG, b"")
    whole_lines = audit[: audit.rfind(b"\n") + 1]
    # The chain goes on from the snapshot's own head, so whatever was wrong with its log still shows.
    documents = [files[name] for name in DOCUMENT_FILES]
    head = max(memory_chain.anchors(documents), default=memory_chain.origin(len(whole_lines)))
    (line,), head = memory_chain.extend(head, [line], memory_chain.unchained_commit(whole_lines, documents))
    staged = {}
    for document, meta in headers.items():
        content = {**_tables(files[f"{document}.json"]), "_meta": {"1": memory_chain.anchored(meta, head)}}
        staged.update(dict.fromkeys(memory_folder.copies(document), json.dumps(content).encode()))
    # The audit log comes last: `settle` knows an unfinished restore by it.
    memory_journal.replace_files(
        folder, {**staged, **logs, memory_folder.AUDIT_LOG: whole_lines + f"{line}\n".encode()}
    )


def _best(current: dict[str, bytes]) -> dict[str, bytes]:
    """A damaged document is kept too, but its last good copy takes its place, so that the snapshot can be used."""
    files = dict(current)
    for name, spare in map(memory_folder.copies, memory_folder.DOCUMENTS):
        good = files.pop(spare, b"")
        try:
            _tables(files.get(name, b""))
        except PoolError:
            files[name + ".damaged"], files[name] = files.get(name, b""), good
    return files


def _tables(data: bytes) -> dict[str, Any]:
    content = memory_folder.parse(data, "a document", PoolError)
    return {table: rows for table, rows in content.items() if rows and table != "_meta"}


def _next_header(folder: str, document: str, current: dict[str, bytes], operation: str) -> dict[str, Any]:
    """Revisions go on counting, so that a writer who read before the restore cannot commit after it."""
    meta = memory_folder.first_header()
    for name in reversed(memory_folder.copies(document)):
        with suppress(ValueError):  # Damage is passed over, but a newer format is refused.
            meta = memory_folder.header(memory_folder.parse(current.get(name), os.path.join(folder, name), ValueError))
    return memory_folder.advanced(meta, operation)


def _read(folder: str, wanted: list[str]) -> dict[str, bytes]:
    found = {name: memory_folder.read_file(folder, name)[1] for name in wanted}
    return {name: data for name, data in found.items() if data is not None}
