"""Choosing lines of the audit log."""

from __future__ import annotations

import sys
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from fnmatch import fnmatchcase
from itertools import islice
from typing import Any

from ...module_utils.errors import BadInput
from ..context import Context
from ..memory.store import AUDIT_LOG
from ..quantities import When, parse_past

Entry = dict[str, Any]

MAIN_FIELDS = ("time", "agent", "action", "server", "id")


@dataclass(frozen=True)
class Selection:
    # Each is a date, or a duration that counts back from now. `until` itself is left out.
    since: When = None
    until: When = None
    # These two are shell patterns. An action also stands for those under it, as `claim` does for `claim.release`.
    actor: str | None = None
    action: str | None = None
    server: str | None = None
    # A record's or an operation's, also where a line's details name it.
    id: str | None = None
    last: int | None = None


def list_audit(context: Context, wanted: Selection) -> list[Entry]:
    """In the order in which they were written."""
    if wanted.last is not None and wanted.last < 1:
        raise BadInput("ask for at least the last 1 line")
    since, until = (parse_past("time", each, context.now()) for each in (wanted.since, wanted.until))
    if since and until and since >= until:
        raise BadInput(f"the range is empty: it starts at {since:%F %T} UTC and ends at {until:%F %T} UTC")

    def admits(entry: Entry) -> bool:
        agent, action = str(entry.get("agent")), str(entry.get("action"))
        return (
            wanted.server in (None, entry.get("server"))
            and (wanted.actor in (None, agent) or fnmatchcase(agent, str(wanted.actor)))
            and (not wanted.action or fnmatchcase(action, wanted.action) or action.startswith(f"{wanted.action}."))
            and (not wanted.id or _names(entry, wanted.id))
            and (not (since or until) or _is_between(entry, since, until))
        )

    if wanted.last:
        return list(islice(filter(admits, context.memory.latest(AUDIT_LOG)), min(wanted.last, sys.maxsize)))[::-1]
    return list(filter(admits, context.memory.log(AUDIT_LOG)))


def details_of(entry: Entry) -> Entry:
    return {name: value for name, value in entry.items() if name not in (*MAIN_FIELDS, "operation", "controller")}


def _names(entry: Entry, wanted: str) -> bool:
    return any(wanted == value or (isinstance(value, list) and wanted in value) for value in entry.values())


def _is_between(entry: Entry, since: datetime | None, until: datetime | None) -> bool:
    """A line whose time cannot be read is shown, not hidden."""
    with suppress(KeyError, TypeError, ValueError):
        moment = datetime.fromisoformat(entry["time"])
        return not (since and moment < since) and not (until and moment >= until)
    return True
