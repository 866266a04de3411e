"""Pitfalls and notes as they are shown."""

from __future__ import annotations

import heapq
from collections import defaultdict
from datetime import datetime
from functools import cached_property
from typing import Any, Self, get_args

from pydantic import BaseModel, Field

from ..memory.records import Note, Pitfall, SeenOn, Server, Severity
from ..memory.tables import Row, Tables
from ..names import provider_key

_POOL = "pool"
# All of a server's own are shown.
_VERIFIED_SHOWN = {"provider": 10, _POOL: 5}
_UNVERIFIED_SHOWN = 3
_URGENCY = {severity: place for place, severity in enumerate(get_args(Severity))}


class PitfallView(BaseModel):
    key: str
    title: str
    description: str
    workaround: str
    severity: Severity
    server: str | None
    provider: str | None = None
    tags: list[str] = Field(default_factory=list)
    seen_on: SeenOn | None = None
    source: str | None = None
    verified: bool = True
    votes: dict[str, bool] = Field(default_factory=dict)
    worked: int = 0
    did_not_work: int = 0
    author: str
    created_at: datetime
    updated_at: datetime | None = None

    @classmethod
    def of(cls, pitfall: Pitfall) -> Self:
        stored = {name: value for name, value in vars(pitfall).items() if name not in ("id", "server_id")}
        worked = sum(pitfall.votes.values())
        return cls(key=pitfall.id, worked=worked, did_not_work=len(pitfall.votes) - worked, **stored)

    @property
    def scope(self) -> str:
        return self.server or (f"provider {self.provider}" if self.provider else "pool")

    def caution(self) -> str:
        """What whoever claims a server is told."""
        standing = self.severity if self.verified else f"{self.severity}, not verified on this pool"
        return f"Known pitfall ({standing}): {self.title}\n    {self.workaround}"


class NoteView(BaseModel):
    server: str
    topic: str
    text: str
    author: str
    updated_at: datetime

    @classmethod
    def of(cls, note: Note) -> Self:
        return cls(**note.model_dump(include=set(NoteView.model_fields)))


class Knowledge:
    """What status and claim show. It chooses among stored rows, and checks only those that it shows."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._chosen: dict[tuple[str, bool], list[PitfallView]] = {}

    def pitfalls_for(self, server: Server) -> list[PitfallView]:
        """The server's own, the most pressing of its provider and of the pool, and last a few unverified ones.

        Unverified ones of the whole pool, such as the starter set, are left to search.
        """
        own = [_scope(server.id, None), *([_scope(None, server.provider)] if server.provider else [])]
        shown = [view for scope in (*own, _POOL) for view in self._views(scope, True)]
        return shown + [view for scope in own for view in self._views(scope, False)][:_UNVERIFIED_SHOWN]

    def notes_for(self, server: Server) -> list[NoteView]:
        return [NoteView.of(note) for note in self._tables.all(Note, server_id=server.id)]

    def excerpt(self) -> dict[str, Any]:
        """A document with only the rows that can be shown, which gives the same answers."""
        wanted = {id(row) for group in self._newest_first for row in self._most_pressing(*group)}
        content = self._tables.content
        pitfalls = {number: row for number, row in content.get(Pitfall.table, {}).items() if id(row) in wanted}
        return {Pitfall.table: pitfalls, Note.table: content.get(Note.table, {})}

    def _views(self, scope: str, verified: bool) -> list[PitfallView]:
        if (scope, verified) not in self._chosen:
            rows = self._most_pressing(scope, verified)
            self._chosen[scope, verified] = [PitfallView.of(self._tables.checked(Pitfall, row)) for row in rows]
        return self._chosen[scope, verified]

    def _most_pressing(self, scope: str, verified: bool) -> list[Row]:
        rows = self._newest_first.get((scope, verified), [])
        most = _VERIFIED_SHOWN.get(scope.partition(" ")[0], len(rows)) if verified else _UNVERIFIED_SHOWN
        return heapq.nsmallest(most, rows, key=_pressing_first)

    @cached_property
    def _newest_first(self) -> dict[tuple[str, bool], list[Row]]:
        groups = defaultdict(list)
        for row in reversed(self._tables.rows(Pitfall)):
            groups[_scope(row.get("server_id"), row.get("provider")), bool(row.get("verified", True))].append(row)
        return groups


def _scope(server_id: object, provider: object) -> str:
    return f"server {server_id}" if server_id else f"provider {provider_key(provider)}" if provider else _POOL


def _pressing_first(row: Row) -> tuple[int, int]:
    votes = row.get("votes")
    doubt = sum(-1 if worked else 1 for worked in votes.values()) if votes and isinstance(votes, dict) else 0
    return _URGENCY.get(str(row.get("severity")), 0), doubt
