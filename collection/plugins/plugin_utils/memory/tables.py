"""Typed tables over one TinyDB document that was read from the memory."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from pydantic import ValidationError
from tinydb import Query, TinyDB
from tinydb.storages import Storage

from ...module_utils.errors import PoolError
from .records import Record

T = TypeVar("T", bound=Record)
Row = dict[str, Any]


class _Snapshot(Storage):
    """TinyDB works on a copy in RAM; only a commit touches the files."""

    def __init__(self, content: dict[str, Any]) -> None:
        self.content = content

    def read(self) -> dict[str, Any]:
        return self.content

    def write(self, data: dict[str, Any]) -> None:
        self.content = data


def copy_of(content: dict[str, Any]) -> dict[str, Any]:
    """Rows are shared, since a change replaces a row and never alters it."""
    return {name: dict(table) for name, table in content.items()}


class Tables:
    def __init__(self, content: dict[str, Any], damaged: Callable[[str], PoolError], stale: bool = False) -> None:
        self.content = content
        # From the local copy of a memory that could not be reached: good for showing, not for acting on.
        self.stale = stale
        self._database = TinyDB(content, storage=_Snapshot)
        self._damaged = damaged
        self._numbers: dict[str, dict[object, str]] = {}
        self._last_number: dict[str, int] = {}

    def copy(self) -> Tables:
        return Tables(copy_of(self.content), self._damaged, self.stale)

    def rows(self, kind: type[Record]) -> list[Row]:
        """As stored and unchecked, for choosing a few of many; `checked` makes a record of one. Do not change them."""
        return list(self.content.get(kind.table, {}).values())

    def checked(self, kind: type[T], row: Row) -> T:
        try:
            return kind.model_validate(row)
        except ValidationError as error:
            field = ".".join(map(str, error.errors()[0]["loc"]))
            raise self._damaged(f"a record in {kind.table} has a bad {field}") from error

    def all(self, kind: type[T], **equal: object) -> list[T]:
        rows = self._database.table(kind.table, cache_size=0).search(Query().fragment(equal))
        return [self.checked(kind, row) for row in rows]

    def first(self, kind: type[T], **equal: object) -> T | None:
        if equal.keys() == {"id"}:
            number = self._numbered(kind.table).get(equal["id"])
            return self.checked(kind, self.content[kind.table][number]) if number else None
        return next(iter(self.all(kind, **equal)), None)

    def put(self, record: Record) -> None:
        numbers = self._numbered(record.table)
        if record.id not in numbers:
            self._last_number[record.table] += 1
            numbers[record.id] = str(self._last_number[record.table])
        rows = self.content.setdefault(record.table, {})
        rows[numbers[record.id]] = rows.get(numbers[record.id], {}) | record.model_dump(mode="json")

    def remove(self, record: Record) -> None:
        if number := self._numbered(record.table).pop(record.id, None):
            del self.content[record.table][number]

    def _numbered(self, table: str) -> dict[object, str]:
        """Each record's row number. TinyDB's own writes copy the table, too slow for thousands in one change."""
        if table not in self._numbers:
            rows = self.content.get(table, {})
            self._numbers[table] = {row.get("id"): number for number, row in rows.items()}
            self._last_number[table] = max(map(int, rows), default=0)
        return self._numbers[table]
