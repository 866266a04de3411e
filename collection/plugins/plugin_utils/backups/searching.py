"""Finding backups by what is known of them."""

from __future__ import annotations

from ..context import Context
from ..memory.records import Backup
from ..search.ask import search
from .index import list_backups

_SEARCHED = {
    "id", "server", "server_id", "agent", "run_id", "workspace", "scope", "status", "files", "size_bytes", "created_at",
    "summary", "purpose", "connect",
}  # fmt: skip


def search_backups(context: Context, query: str) -> list[Backup]:
    """The newest that have every word, then similar ones."""
    known = {each.id: each for each in reversed(list_backups(context))}
    words = query.casefold().split()
    ids = [key for key, backup in known.items() if _has_all(backup, words)]
    ids += [hit.key for hit in search(context, query, kinds=["backup"]).hits] if words else []
    return [known[key] for key in dict.fromkeys(ids) if key in known]


def _has_all(backup: Backup, words: list[str]) -> bool:
    facts = backup.model_dump(mode="json", include=_SEARCHED, exclude_none=True)
    text = " ".join(map(str, [backup.address, *facts.values()])).casefold()
    return all(word in text for word in words)
