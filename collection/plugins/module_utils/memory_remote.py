"""The host's end of an `ssh://` memory. Each call takes the lock, if at all, only while it works on the disk."""

from __future__ import annotations

import json
import os
import time
from contextlib import suppress
from typing import Any

from . import memory_delta, memory_files, memory_folder, memory_journal, memory_snapshot, memory_turn


def answer() -> None:
    """Shows that the host can be reached."""


def look(folder: str, known: dict[str, Any], limit: int | None = None, everything: bool = False) -> dict[str, Any]:
    """How each file differs from the client's copy, which `known` describes by its version and pieces.

    A file is left out if the copy is current. More than `limit` bytes are only announced.
    `everything` adds all logs, as of one moment.
    """
    folder = os.path.expanduser(folder)
    with memory_folder.explained(folder):
        if not memory_folder.exists(folder):
            return {"exists": False}
        memory_folder.settle(folder)
        if any(map(memory_snapshot.LOG_NAME.fullmatch, known)):
            memory_folder.settle_logs(folder)
        if not everything:
            return _differences(_changed(folder, known), known, limit)
        with memory_journal.locked(folder):
            known = {name: known.get(name) for name in memory_snapshot.names(folder)}
            changed = _changed(folder, known)
    return {**_differences(changed, known, limit), "names": list(known)}


def commit(
    folder: str,
    document: str,
    base: dict[str, Any],
    operation: str,
    proposed: dict[str, Any],
    lines: dict[str, list[str]],
    turn_seconds: float,
) -> dict[str, Any]:
    """Store `proposed`, a delta, if the document is still `base`. Safe to repeat.

    The outcome is `written`, `refused` or `unknown`. The reply brings the client's copy up to date: from what it
    proposed if this very call applied that, and else from `base`.
    """
    folder, name = os.path.expanduser(folder), f"{document}.json"
    started = time.monotonic()
    with memory_folder.explained(folder):
        os.makedirs(folder, mode=0o700, exist_ok=True)
        with memory_journal.locked(folder, operation):
            waited = time.monotonic() - started
            version, data = memory_folder.read_file(folder, name)
            pieces = base["pieces"]
            if applied_now := version == base["version"]:
                text = memory_delta.unpack(name, proposed, data or b"")
                pieces = [memory_delta.digest(piece) for piece in memory_delta.cut(name, text)]
                done = memory_folder.commit_locked(
                    folder, document, base["revision"], operation, json.loads(text), lines
                )
                outcome = "written" if done else "unknown"
                version, data = memory_folder.read_file(folder, name)
            else:
                outcome = _earlier_outcome(folder, document, base, operation)
            if outcome == "refused" and turn_seconds:
                memory_files.write_cache(folder, memory_turn.FILE, memory_turn.note(operation, turn_seconds))
    reply = _differences({name: (version, data)}, {name: {"pieces": pieces}}, None)
    return {**reply, "outcome": outcome, "applied_now": applied_now, "waited": waited}


def give_up_turn(folder: str, operation: str) -> None:
    folder = os.path.expanduser(folder)
    with memory_journal.locked(folder):
        memory_turn.clear(folder, operation)


def restore(folder: str, packed: dict[str, Any], operation: str, line: str, keep_as: str | None) -> dict[str, Any]:
    files = {name: memory_delta.unpack(name, delta) for name, delta in packed.items()}
    return memory_snapshot.restore(folder, files, operation, line, keep_as)


def _earlier_outcome(folder: str, document: str, base: dict[str, Any], operation: str) -> str:
    """Whether the change since `base` includes this very commit, whose answer was then lost."""
    content = memory_folder.read(folder, document)
    if content is None:
        return "refused"
    meta = memory_folder.header(content)
    if operation in meta["operations"]:
        return "written"
    if meta["revision"] - base["revision"] <= len(meta["operations"]):
        return "refused"
    # More commits have passed than the document remembers. The audit log names every one, unless it was cut.
    audit = b""
    with suppress(FileNotFoundError), open(os.path.join(folder, memory_folder.AUDIT_LOG), "rb") as file:
        audit = file.read()
    if f'"operation": "{operation}"'.encode() in audit:
        return "written"
    reaches_back = f'"operation": "{base["operation"]}"'.encode() in audit if base["operation"] else bool(audit)
    return "refused" if reaches_back else "unknown"


def _changed(folder: str, known: dict[str, Any]) -> dict[str, tuple[str, bytes | None]]:
    return {
        name: memory_folder.read_file(folder, name)
        for name, copy in known.items()
        if not copy or copy["version"] != memory_folder.file_version(folder, name)
    }


def _differences(
    files: dict[str, tuple[str, bytes | None]], known: dict[str, Any], limit: int | None
) -> dict[str, Any]:
    deltas = {
        name: memory_delta.missing(name, data or b"", known[name]["pieces"] if known[name] else [])
        for name, (__, data) in files.items()
    }
    size = sum(len(new) for __, new in deltas.values())
    if limit is not None and size > limit:
        return {"exists": True, "size": size}
    return {
        "exists": True,
        "files": {name: {"version": files[name][0], **memory_delta.pack(*delta)} for name, delta in deltas.items()},
    }
