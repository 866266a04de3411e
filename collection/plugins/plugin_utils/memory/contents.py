"""A whole memory held in RAM, read from a snapshot file or from a memory."""

from __future__ import annotations

import gzip
import io
import json
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from ...module_utils import memory_folder, memory_snapshot
from ...module_utils.errors import BadInput, PoolError, too_new
from ..reading.text import read_bytes
from .records import Backup, Claim, Dataset, Note, Pitfall, Record, Run, Server
from .store import Memory
from .tables import Tables

_LARGEST_SNAPSHOT = 2 << 30

KINDS: tuple[type[Record], ...] = (Server, Claim, Run, Dataset, Pitfall, Note, Backup)


@dataclass
class Contents:
    source: str
    files: dict[str, bytes]
    damaged: Callable[[str, str], PoolError]
    taken_at: str | None = None
    _tables: dict[str, Tables] = field(default_factory=dict)

    def tables(self, document: str) -> Tables:
        if document not in self._tables:
            name, failure = f"{document}.json", partial(self.damaged, document)
            content = memory_folder.parse(self.files.get(name), f"{name} in {self.source}", failure)
            self._tables[document] = Tables(content, failure)
        return self._tables[document]

    def log(self, name: str) -> list[dict[str, Any]]:
        return memory_folder.parse_log(io.BytesIO(self.files.get(name, b"")), f"{name} in {self.source}")

    def counts(self) -> dict[str, int]:
        """Reads every record, so it also proves them sound."""
        counts = {kind.table: len(self.tables(kind.document).all(kind)) for kind in KINDS}
        return counts | {"audit_lines": self.files.get(memory_folder.AUDIT_LOG, b"").count(b"\n")}


def of_memory(memory: Memory) -> Contents:
    files = memory.storage.collect()
    if files is None:
        raise BadInput(f"there is no memory at {memory.location}")
    return Contents(memory.location, files, memory.storage.damaged)


def of_snapshot(path: Path) -> Contents:
    data = read_bytes(path, _LARGEST_SNAPSHOT, "a snapshot")
    unusable = BadInput(f"{path} is not a whole snapshot of a gpupool memory")
    try:
        snapshot = json.loads(_unpacked(path, data) if data.startswith(b"\x1f\x8b") else data)
        if snapshot["kind"] != memory_snapshot.KIND:
            raise unusable
        if snapshot["format"] > memory_snapshot.FORMAT:
            raise BadInput(too_new(path, snapshot["format"], memory_snapshot.FORMAT))
        files = {
            name: text.encode(errors="surrogateescape")
            for name, text in snapshot["files"].items()
            if name in memory_snapshot.DOCUMENT_FILES or memory_snapshot.LOG_NAME.fullmatch(name)
        }
        taken_at = str(snapshot["taken_at"])
    except (OSError, EOFError, zlib.error, ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise unusable from error
    return Contents(str(path), files, lambda name, why: BadInput(f"the {name} in {path} is damaged ({why})"), taken_at)


def _unpacked(path: Path, packed: bytes) -> bytearray:
    data = bytearray()
    with gzip.open(io.BytesIO(packed)) as file:
        while block := file.read(1 << 20):
            data += block
            if len(data) > _LARGEST_SNAPSHOT:
                raise BadInput(f"{path} unpacks to over the limit of {_LARGEST_SNAPSHOT >> 20:,} MiB for a snapshot")
    return data
