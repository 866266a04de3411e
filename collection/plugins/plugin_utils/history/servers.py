"""The servers of the history, removed ones too: when each was in the pool, and at what price."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ...module_utils import history_store
from ...module_utils.errors import PoolError
from ..context import Context
from ..memory.records import Server
from ..memory.tables import Tables


@dataclass
class PastServer:
    id: str
    name: str
    removed: bool = True
    # From when to when it was in the pool, and its hourly price then.
    terms: list[tuple[float, float, float | None]] = field(default_factory=list)
    # The memory of each GPU, by UUID, as last seen. None if it never was.
    gpus: dict[str, int | None] | None = None
    former_gpus: dict[str, int | None] = field(default_factory=dict)
    # From when to when it was shut down, for which its provider may or may not charge.
    off: list[tuple[float, float]] = field(default_factory=list)

    def memory_of(self, uuid: str) -> int | None:
        return (self.gpus or {}).get(uuid) or self.former_gpus.get(uuid)

    def terms_within(self, start: float, end: float) -> Iterator[tuple[float, float, float | None]]:
        for since, until, price in self.terms:
            if since < end and start < until:
                yield max(since, start), min(until, end), price

    def prices_within(self, start: float, end: float) -> Iterator[tuple[float, float, float | None]]:
        """The time in which a claim counts: not after an expiry or a shutdown, however late that is noticed."""
        first, __, price = self.terms[0] if self.terms else (end, end, None)
        if start < first:  # A merge can bring claims that are older than the server's record.
            yield start, min(first, end), price and 0
        yield from self.terms_within(start, end)


def listing_of(server: Server) -> dict[str, Any]:
    return {
        "id": server.id,
        "name": server.name,
        "created": int(server.created_at.timestamp()),
        "expires": server.expires_at and int(server.expires_at.timestamp()),
        "price": server.hourly_price,
        "shut_down": server.shut_down_at and int(server.shut_down_at.timestamp()),
    }


def keep_terms(context: Context, before: Server, after: Server) -> None:
    """For a server that is changed: no tick may have seen its old price, its expiry or its shutdown."""
    old, new, now = listing_of(before), listing_of(after), int(context.now().timestamp())
    has_expired = old["expires"] is not None and old["expires"] <= now
    if old != new and (has_expired or old != {**new, "expires": old["expires"]}):
        _record(context, now, old, new)


def keep_past(context: Context, server: Server) -> None:
    """For a server that is removed: no tick may have seen its price."""
    listing = {**listing_of(server), "leaving": True, "gpus": _gpus_last_observed(context, server)}
    _record(context, math.ceil(context.now().timestamp()), listing)


def _record(context: Context, now: int, *listings: dict[str, Any]) -> None:
    if not context.dry_run:
        with suppress(PoolError):  # The history must not stand in the way.
            context.memory.storage.call(history_store.record, now, list(listings), [])


def past_servers(context: Context, state: Tables, register: dict[str, Any]) -> dict[str, PastServer]:
    """By id. A server that is no longer in the memory was in the pool until it was last listed."""
    now, live = context.now().timestamp(), {server.id: server for server in state.all(Server)}
    for server in live.values():
        history_store.enter(register, listing_of(server), int(now))
    found = {}
    for key, entry in register.items():
        ends = [*(term[0] for term in entry["terms"][1:]), now if key in live else entry["listed"]]
        past = found[key] = PastServer(key, entry["name"], key not in live)
        past.gpus, past.former_gpus = entry.get("gpus"), entry.get("former_gpus", {})
        for (since, is_in, price), end in zip(entry["terms"], ends, strict=True):
            if is_in:
                past.terms.append((since, end, price))
            elif is_in is None and price:
                past.off.append((since, end))
    for key, server in live.items():
        if found[key].gpus is None:
            found[key].gpus = _gpus_last_observed(context, server)
    return found


def _gpus_last_observed(context: Context, server: Server) -> dict[str, int | None] | None:
    from ..status.observe import last_observed

    gpus = last_observed(context, server).hardware.gpus
    kept = [gpu for gpu in gpus if gpu.uuid and gpu.references.isdisjoint(server.excluded_gpus)]
    return {str(gpu.uuid): gpu.memory_total_mib for gpu in kept} or None
