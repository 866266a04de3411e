"""The little of a big knowledge document that status and claims show, kept so that they need not read the rest."""

from __future__ import annotations

from functools import partial

from ..memory.store import Memory
from ..memory.tables import Tables
from .views import Knowledge

_CACHE = "seen-knowledge.json"
# A smaller document is read in about a millisecond.
FEWEST_ROWS = 200


def shown_knowledge(memory: Memory) -> Knowledge:
    with memory.one_look():
        # The version comes first: an excerpt of a later document, filed under an earlier version, is never used.
        version = memory.version("knowledge")
        match kept := memory.read_cache(_CACHE):
            case {"version": cached, "tables": dict(content)} if cached == version:
                return Knowledge(Tables(content, partial(memory.storage.damaged, "knowledge")))
        tables = memory.read("knowledge")
    knowledge = Knowledge(tables)
    # An earlier excerpt is always replaced, or it would keep the text of what has been removed.
    if kept or sum(map(len, tables.content.values())) >= FEWEST_ROWS:
        memory.write_cache(_CACHE, {"version": version, "tables": knowledge.excerpt()})
    return knowledge
