"""Keeping the index in step with a memory: in this process, else in the account's cache folder, else by reading it."""

from __future__ import annotations

import threading
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import Stemmer

from ..memory.copies import keep
from ..memory.records import Dataset, Record
from ..memory.store import Memory
from ..memory.tables import Row, Tables
from .entries import SEARCHED, Entry, entry_of
from .glossary import adopt_glossary
from .index import DAMAGE, Index, digest_of

# What decides an entry's terms. An index that other code wrote is not used, so no version number can be forgotten.
_SOURCES = ("entries.py", "glossary.py", "glossary.txt", "incidental.py", "index.py", "logs.py", "terms.py")


class _Last(threading.local):
    """Per thread, since a connection is; and without a lock, which Ansible's forks could inherit held."""

    location: str | None = None
    index: Index


_last = _Last()


def current_index(memory: Memory, state: Tables, afresh: bool = False) -> Index:
    if not memory.exists():
        return Index.empty()
    # The version is read before the content, so a write in between only causes another update.
    stamp = _code() + digest_of([memory.version("knowledge"), state.rows(Dataset)]).hex()
    held = _last.index if _last.location == memory.location else None
    if held and held.stamp == stamp and not afresh:
        return held
    path = memory.cache_folder / "search.sqlite"
    index = Index.empty() if afresh else _stored(path) or held or Index.empty()
    if index.stamp != stamp:
        documents = {"state": state, "knowledge": memory.read("knowledge")}
        sources = {
            digest_of(row): partial(_entry, documents[kind.document], kind, row)
            for kind in SEARCHED
            for row in documents[kind.document].rows(kind)
        }
        index = index.updated(stamp, sources)
        keep(path, index.as_bytes())
    _last.location, _last.index = memory.location, index
    return index


def _stored(path: Path) -> Index | None:
    with suppress(*DAMAGE):
        index = Index.open(path)
        if index.stamp.startswith(_code()):
            adopt_glossary(index.parsed_glossary())
            return index
    return None


def _entry(tables: Tables, kind: type[Record], row: Row) -> Entry:
    return entry_of(tables.checked(kind, row))


@cache
def _code() -> str:
    return digest_of([Stemmer.version(), *(Path(__file__).with_name(name).read_bytes() for name in _SOURCES)]).hex()
