"""The collection's documentation, as ansible-doc gives it."""

import json
import tempfile
from dataclasses import dataclass
from functools import cache

from tests.user import User

PREFIX = "gpupool.core."


@dataclass
class Document:
    doc: dict
    examples: str
    returns: dict


@cache
def documents():
    """By `TYPE/NAME`, such as `module/claim` and `role/claim`."""
    with tempfile.TemporaryDirectory() as home:
        dump = json.loads(User(home).execute("ansible-doc", "--metadata-dump", PREFIX.rstrip(".")).stdout)["all"]
    del dump["keyword"]
    return {
        f"{kind}/{name.removeprefix(PREFIX)}": _document(kind, entry)
        for kind, entries in dump.items()
        for name, entry in entries.items()
    }


def _document(kind, entry):
    if kind == "role":
        main = entry.get("entry_points", {}).get("main", {})
        return Document(main, main.get("examples", ""), {})
    return Document(entry["doc"], entry["examples"] or "", entry["return"] or {})
