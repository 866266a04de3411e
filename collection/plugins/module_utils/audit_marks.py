"""Where the looks at each host's logins began and how far they got, in a file beside the memory.

A look that finds nothing changes only this file, and so needs no commit and no audit line.
"""

from __future__ import annotations

import json
import os
from typing import Any

from . import memory_files, memory_folder, memory_journal
from .errors import PoolError

FILE = "seen-logins.json"
FORMAT = 1


def read(folder: str) -> dict[str, Any]:
    """By server id. A damaged file is an empty one."""
    folder = os.path.expanduser(folder)
    with memory_folder.explained(folder):
        data = memory_folder.read_file(folder, FILE)[1]
    try:
        stored = json.loads(data or b"")
        if stored["format"] > FORMAT:
            raise PoolError(f"{FILE} in {folder} has format {stored['format']}; upgrade gpupool")
        return dict(stored["servers"])
    except (ValueError, KeyError, TypeError):
        return {}


def update(folder: str, news: dict[str, Any], existing: list[str]) -> None:
    """The first baseline of a server stays. Servers that are not among `existing` are forgotten."""
    folder = os.path.expanduser(folder)
    with memory_folder.explained(folder), memory_journal.locked(folder):
        marks = {server: mark for server, mark in read(folder).items() if server in existing}
        for server, new in news.items():
            old = marks.get(server, new)
            marks[server] = {**old, **{part: {**old[part], **new[part]} for part in ("read_until", "looked_at")}}
        memory_files.write_cache(folder, FILE, json.dumps({"format": FORMAT, "servers": marks}))
