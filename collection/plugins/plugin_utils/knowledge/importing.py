"""Importing pitfalls: all rows in one commit, or none."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel, Field

from ...module_utils.errors import BadInput
from ..context import Context
from ..memory.expiry import expiry_warnings
from ..memory.records import Pitfall, Server, new_id
from ..memory.store import AUDIT_LOG, Transaction
from ..names import did_you_mean
from ..reading.text import Source, name_of, read_text
from ..wording import first_of, name_some
from . import files
from .draft import REQUIRED, Fields, created, identity, revised, scope_fields, the_one_meant
from .formats.entries import MOST_BYTES
from .rows import ImportedRow, check_row
from .secrets import mask_secrets
from .texts import Intake, masking_warnings, shown

STARTER = Path(__file__).with_name("starter.yml")
_STARTER_AUTHOR = "gpupool starter set"
_MOST_NAMED = 10

# A row under the words that say where it is in its file.
Rows = dict[str, ImportedRow]


class ImportResult(BaseModel):
    changed: bool = False
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    skipped: int = Field(default=0, description="Starter pitfalls that were edited or removed on this pool")
    masked: list[str] = Field(default_factory=list, description="The rows in which a secret was masked")
    ignored_fields: list[str] = Field(default_factory=list)
    warnings: list[str] = Field(default_factory=list)
    # The pitfalls that change, as they were and as they will be.
    changes: list[tuple[Pitfall | None, Pitfall]] = Field(default_factory=list, exclude=True, repr=False)


def import_pitfalls(
    context: Context, source: Source, file_format: str | None = None, unverified: bool = False
) -> ImportResult:
    """`unverified` is for another pool's file: its pitfalls have yet to work here, and its votes do not count."""
    rows = _read(source, file_format)
    if unverified:
        rows = {at: replace(row, history=row.history | {"verified": False, "votes": {}}) for at, row in rows.items()}
    planned = _Import(context, rows)
    with _within(name_of(source), "; nothing was imported"):
        return planned.commit()


def import_starter(context: Context, restore: bool = False) -> ImportResult:
    """What was edited here is left alone, and what was removed stays away unless it is to be restored."""
    history = {"verified": False, "author": _STARTER_AUTHOR}
    rows = {place: replace(row, history=history) for place, row in _read(STARTER, None).items()}
    removals = [] if restore else context.memory.log(AUDIT_LOG, '"pitfall.remove"')
    removed = frozenset(entry["id"] for entry in removals if entry["action"] == "pitfall.remove")
    return _Import(context, rows, is_starter=True, removed=removed).commit()


def _read(source: Source, file_format: str | None) -> Rows:
    file_format = files.format_of(source if isinstance(source, Path) else None, file_format)
    text = read_text(source, MOST_BYTES, "one import; split it")
    rows: Rows = {}
    size = 0
    with _within(name_of(source), "; nothing was imported"):
        for number, entry in enumerate(files.parse(text, file_format), 1):
            place = f"line {entry.line} (row {number})"
            with _within(place, joint=": "):
                rows[place] = row = check_row(entry.content)
                # YAML's aliases can make a small file say far more than its size.
                if (size := size + sum(len(row.fields[name]) for name in REQUIRED)) > MOST_BYTES:
                    raise BadInput(f"the texts so far are over the limit of {MOST_BYTES >> 20} MiB for one import")
    return rows


@contextmanager
def _within(place: str, outcome: str = "", joint: str = ", ") -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        raise BadInput(f"{place}{joint}{error}{outcome}") from None


@dataclass
class _Import:
    context: Context
    rows: Rows
    is_starter: bool = False
    removed: frozenset[str] = frozenset()

    def __post_init__(self) -> None:
        self._servers = {server.name: server for server in self.context.state().all(Server)}
        self._absent: set[str] = set()

    def commit(self) -> ImportResult:
        result = self.context.change(self._edit, "knowledge")
        result.masked = [place for place, row in self.rows.items() if row.masked]
        ignored = dict.fromkeys(name for row in self.rows.values() for name in row.ignored)
        result.ignored_fields = [mask_secrets(name)[:80] for name in list(ignored)[:100]]
        result.warnings = masking_warnings(first_of(result.masked, _MOST_NAMED))
        result.warnings += expiry_warnings(self.context, self._servers.values())
        if not self.rows:
            result.warnings.append("the file holds no pitfalls")
        if ignored:
            result.warnings.append(f"these fields were ignored: {name_some(result.ignored_fields, _MOST_NAMED)}")
        if self._absent:
            absent = name_some(sorted(self._absent), _MOST_NAMED)
            result.warnings.append(
                f"some pitfalls concern servers that are not in this pool: {absent}. "
                "Search finds them; for status to show them, add the server and import again"
            )
        return result

    def _edit(self, transaction: Transaction) -> ImportResult:
        result, now = ImportResult(), self.context.now()
        for key, before, row, fields in self._matched(transaction):
            if self.is_starter and (before.updated_at if before else key in self.removed):
                result.skipped += 1
            elif before is None:
                result.added += 1
                result.changes.append((None, created(key, fields | row.history, self.context.agent, now)))
            elif (pitfall := self._updated(before, row, fields, now)) != before:
                result.updated += 1
                result.changes.append((before, pitfall))
            else:
                result.unchanged += 1
        for before, pitfall in result.changes:
            transaction.put(pitfall)
            transaction.audit(
                pitfall, "pitfall.change" if before else "pitfall.add", title=pitfall.title, imported=True
            )
        result.changed = bool(result.changes)
        return result

    def _matched(self, transaction: Transaction) -> Iterator[tuple[str, Pitfall | None, ImportedRow, Fields]]:
        """Each row once, with its key, the pitfall on record that it means, and the fields to store."""
        stored = {row.get("id"): row for row in transaction.rows(Pitfall)}
        keys = {row.key for row in self.rows.values()}
        # A pitfall that a row names by its key is not also meant by a row with only its title.
        by_title = defaultdict(list)
        for key, record in stored.items():
            if key not in keys:
                by_title[identity(record)].append(record)
        earlier: dict[object, tuple[str, Fields]] = {}
        for place, row in self.rows.items():
            with _within(place, joint=": "):
                before = transaction.checked(Pitfall, stored[row.key]) if row.key and row.key in stored else None
                fields = row.fields | self._scope(row, before)
                first_place, first_fields = earlier.setdefault(row.key or identity(fields), (place, fields))
                if first_fields != fields:
                    shared = f"key {shown(row.key)}" if row.key else "title and no key"
                    raise BadInput(f"{first_place} has the same {shared}, but other content; give each its own key")
                if not row.key:
                    namesakes = [transaction.checked(Pitfall, each) for each in by_title[identity(fields)]]
                    before = the_one_meant(namesakes, fields)
            if first_place == place:
                yield row.key or new_id("pit"), before, row, fields

    def _scope(self, row: ImportedRow, before: Pitfall | None) -> Fields:
        if row.server is None:
            return scope_fields(None, row.provider, Intake()) if row.provider else {}
        if row.provider:
            raise BadInput("it names both a server and a provider; keep one")
        if server := self._servers.get(row.server):
            return scope_fields(server, None, Intake())
        # Pitfalls outlive their servers. An export says so with the server's id; without one it is a slip of the pen.
        if server_id := row.server_id or (before and before.server == row.server and before.server_id):
            self._absent.add(row.server)
            return {"server_id": server_id, "server": row.server, "provider": None}
        hint = did_you_mean(row.server, self._servers)
        raise BadInput(f"there is no server named {shown(row.server)} in this pool{hint}")

    def _updated(self, before: Pitfall, row: ImportedRow, fields: Fields, now: datetime) -> Pitfall:
        # For the starter set, `updated_at` is what tells a user's edit from a newer release's text.
        pitfall = revised(before, fields, None if self.is_starter else now)
        votes = row.history.get("votes", {}) | before.votes
        verified = before.verified or row.history.get("verified", False)
        return pitfall.model_copy(update={"votes": votes, "verified": verified})
