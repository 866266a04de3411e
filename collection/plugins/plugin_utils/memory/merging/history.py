"""What a memory's audit log says of each record: which versions it has met, and whether it was removed.

A version is the operation that last touched a record. A merge's lines add `their_id` and the version `seen` there,
and `version` if the record is now a plain copy of that.
"""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from typing import Any

from ...names import provider_key
from ..records import Record

Name = tuple[str, ...]


def name_of(kind: str, title: object, server: object, provider: object = None) -> Name:
    """What makes two records of different memories the same one, short of their ids."""
    return kind, str(title), str(server or ""), provider_key(provider)


class History:
    def __init__(self, audit: Iterable[dict[str, Any]]) -> None:
        self._versions: dict[str, str] = {}
        self._met: set[tuple[str, str]] = set()
        self.removed: set[str] = set()
        self.removed_at: dict[Name, datetime] = {}
        # Ids that a merge found to mean one record, both ways.
        self.twins: dict[str, set[str]] = defaultdict(set)
        for line in audit:
            if isinstance(line.get("id"), str) and line.get("operation"):
                self._read(line["id"], line)

    def version(self, record: Record) -> str:
        return self._versions.get(record.id) or hashlib.sha256(record.model_dump_json().encode()).hexdigest()[:16]

    def has_met(self, ids: Iterable[str], version: str) -> bool:
        return any((each, version) in self._met for each in ids)

    def _read(self, record_id: str, line: dict[str, Any]) -> None:
        self._versions[record_id] = line.get("version") or line["operation"]
        self._met.add((record_id, line["operation"]))
        kind, __, verb = str(line.get("action")).partition(".")
        if verb == "merge":
            self._met.add((record_id, line["seen"]))
            self.twins[record_id].add(line["their_id"])
            self.twins[line["their_id"]].add(record_id)
        if verb != "remove":
            self.removed.discard(record_id)
            return
        self.removed.add(record_id)
        title = line.get("title") or line.get("topic") or line.get("name")
        with suppress(KeyError, TypeError, ValueError):
            name = name_of(kind, title, line.get("server"), line.get("provider"))
            self.removed_at[name] = datetime.fromisoformat(line["time"]).astimezone()
