"""Which entries hold which terms. It is a cache: an SQLite file that is replaced whole and never changed in place,
so it needs no lock, works on NFS, and can be deleted at any time."""

from __future__ import annotations

import hashlib
import json
import sqlite3
import zlib
from array import array
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cached_property, lru_cache
from pathlib import Path

from ..memory.records import Hit
from ..names import provider_key
from .entries import Entry, wording_of
from .glossary import glossary
from .terms import phrase_keys

_SCHEMA = """
CREATE TABLE whole (stamp TEXT, size INTEGER, lengths BLOB);
CREATE TABLE entries (number INTEGER PRIMARY KEY, digest BLOB, kind TEXT, server_id TEXT, provider TEXT, content BLOB);
CREATE INDEX scopes ON entries (kind, server_id, provider);
CREATE TABLE terms (term TEXT PRIMARY KEY, holders BLOB) WITHOUT ROWID;
CREATE TABLE glossary (content BLOB);
INSERT INTO whole VALUES ('', 0, x'');
"""
# Marks a word as it was spelt, among the terms; typos are corrected towards these.
_SPELLING = "~"
DAMAGE = (sqlite3.Error, zlib.error)


class Index:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._holders: dict[str, array[int]] = {}
        self.within = lru_cache(maxsize=8)(self._within)
        self.stamp, self.size, lengths = database.execute("SELECT * FROM whole").fetchone()
        # How many terms each entry has, by its number.
        self.lengths = array("I", lengths)

    @classmethod
    def empty(cls) -> Index:
        database = sqlite3.connect(":memory:", check_same_thread=False)
        database.executescript(_SCHEMA)
        return cls(database)

    @classmethod
    def open(cls, path: Path) -> Index:
        return cls(sqlite3.connect(f"{path.as_uri()}?mode=ro&immutable=1", uri=True, check_same_thread=False))

    def as_bytes(self) -> bytes:
        return self._database.serialize()

    def updated(self, stamp: str, sources: Mapping[bytes, Callable[[], Entry]]) -> Index:
        """A copy that holds just these entries, given by digest. Only the new ones are read."""
        database = sqlite3.connect(":memory:", check_same_thread=False)
        self._database.backup(database)
        known = dict(database.execute("SELECT digest, number FROM entries"))
        lengths = self.lengths[:]
        removed: dict[str, set[int]] = defaultdict(set)
        added: dict[str, array[int]] = defaultdict(lambda: array("I"))
        for digest, source in sources.items():
            if known.pop(digest, None) is None:
                entry = source()
                # Compressed for the checksum: a damaged workaround must not be handed out.
                content = zlib.compress(json.dumps([entry.hit.model_dump(exclude_defaults=True), *entry[1:]]).encode())
                row = (digest, entry.hit.kind, entry.server_id, provider_key(entry.hit.provider), content)
                number = database.execute("INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid or 0
                terms = _terms(entry)
                lengths.extend([0] * (number + 1 - len(lengths)))
                lengths[number] = len(terms)
                for term in terms:
                    added[term].append(number)
        for number in known.values():
            database.execute("DELETE FROM entries WHERE number = ?", (number,))
            for term in _terms(self.entry(number)):
                removed[term].add(number)
        for term in sorted({*removed, *added}):
            holders = array("I", (each for each in self._read(term) if each not in removed[term])) + added[term]
            database.execute("REPLACE INTO terms VALUES (?, ?)", (term, holders.tobytes()))
        database.execute("DELETE FROM terms WHERE length(holders) = 0")
        database.execute("UPDATE whole SET stamp = ?, size = ?, lengths = ?", (stamp, len(sources), lengths.tobytes()))
        database.execute("REPLACE INTO glossary (rowid, content) VALUES (1, ?)", [zlib.compress(glossary().as_bytes())])
        database.commit()
        return Index(database)

    def parsed_glossary(self) -> bytes:
        """The one by which its terms were made."""
        row = self._database.execute("SELECT content FROM glossary").fetchone()
        return zlib.decompress(row[0] if row else b"")

    def entry(self, number: int) -> Entry:
        return self._entries("WHERE number = ?", number)[number]

    def entries(self) -> dict[int, Entry]:
        return self._entries("")

    def holders(self, term: str) -> array[int]:
        if term not in self._holders:
            found = self._read(term)
            if not found:  # Unknown terms are endless, so they are not remembered.
                return found
            self._holders[term] = found
        return self._holders[term]

    def _within(self, kinds: frozenset[str], server_id: str | None, provider: str | None) -> set[int]:
        """The entries of these kinds; with a server, those of them that apply to it."""
        rows = self._database.execute(
            "SELECT number FROM entries WHERE kind IN (SELECT value FROM json_each(:kinds)) AND "
            "(:server IS NULL OR server_id = :server OR (server_id IS NULL AND provider IN ('', :provider)))",
            {"kinds": json.dumps(list(kinds)), "server": server_id, "provider": provider_key(provider)},
        )
        return {number for (number,) in rows}

    @cached_property
    def spellings(self) -> list[str]:
        bounds = (_SPELLING + "a", _SPELLING + "{")
        return [
            term[1:] for (term,) in self._database.execute("SELECT term FROM terms WHERE term BETWEEN ? AND ?", bounds)
        ]

    def _entries(self, condition: str, *values: object) -> dict[int, Entry]:
        rows = self._database.execute(f"SELECT number, content FROM entries {condition}", values)
        contents = ((number, json.loads(zlib.decompress(content))) for number, content in rows)
        return {number: Entry(Hit.model_validate(hit), *rest) for number, (hit, *rest) in contents}

    def _read(self, term: str) -> array[int]:
        row = self._database.execute("SELECT holders FROM terms WHERE term = ?", (term,)).fetchone()
        return array("I", row[0] if row else b"")


def digest_of(content: object) -> bytes:
    return hashlib.blake2b(repr(content).encode(), digest_size=12).digest()


def _terms(entry: Entry) -> set[str]:
    wording = wording_of(entry.title, entry.problem, entry.remedy)
    spellings = {_SPELLING + word.spelling for word in wording.words if word.spelling.isalpha()}
    return wording.keys.union(spellings, *map(phrase_keys, wording.sentences))
