"""The collection's documentation, as ansible-doc gives it."""

import json
import tempfile
from dataclasses import dataclass
from functools import cache

from tests.user import User

PREFIX = "gpupool.core."


@dataclass
class Document:
    parts: list[dict]  # A plugin has one, and a role one for each entry point.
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
        parts = list(entry["entry_points"].values())
        return Document(parts, "".join(part.get("examples", "") for part in parts), {})
    return Document([entry["doc"]], entry["examples"] or "", entry["return"] or {})
