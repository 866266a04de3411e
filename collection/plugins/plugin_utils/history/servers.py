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

    def terms_within(self, start: float, end: float) -> Iterator[tuple[float, float, float | None]]:
        for since, until, price in self.terms:
            if since < end and start < until:
                yield max(since, start), min(until, end), price

    def prices_within(self, start: float, end: float) -> Iterator[tuple[float, float, float | None]]:
        """All of that time. Outside its terms, as after its expiry, a server that has a price costs nothing."""
        for since, until, price in self.terms_within(start, end):
            if start < since:
                yield start, since, price and 0
            yield since, until, price
            start = until
        if start < end:
            yield start, end, self.terms[-1][2] and 0 if self.terms else None


def listing_of(server: Server) -> dict[str, Any]:
    return {
        "id": server.id,
        "name": server.name,
        "created": int(server.created_at.timestamp()),
        "expires": server.expires_at and int(server.expires_at.timestamp()),
        "price": server.hourly_price,
    }


def keep_past(context: Context, server: Server) -> None:
    """For a server that is removed: no tick may have seen its price."""
    if not context.dry_run:
        listing = {**listing_of(server), "leaving": True, "gpus": _gpus_last_observed(context, server)}
        with suppress(PoolError):  # The history must not stand in the way.
            context.memory.storage.call(history_store.record, math.ceil(context.now().timestamp()), [listing], [])


def past_servers(context: Context, state: Tables, register: dict[str, Any]) -> dict[str, PastServer]:
    """By id. A server that is no longer in the memory was in the pool until it was last listed."""
    now, live = context.now().timestamp(), {server.id: server for server in state.all(Server)}
    for server in live.values():
        history_store.enter(register, listing_of(server), int(now))
    found = {}
    for key, entry in register.items():
        ends = [*(term[0] for term in entry["terms"][1:]), now if key in live else entry["listed"]]
        terms = [(since, end, price) for (since, is_in, price), end in zip(entry["terms"], ends, strict=True) if is_in]
        found[key] = PastServer(key, entry["name"], key not in live, terms, entry.get("gpus"))
    for key, server in live.items():
        if found[key].gpus is None:
            found[key].gpus = _gpus_last_observed(context, server)
    return found


def _gpus_last_observed(context: Context, server: Server) -> dict[str, int | None] | None:
    from ..status.observe import last_observed

    gpus = last_observed(context, server).hardware.gpus
    kept = [gpu for gpu in gpus if gpu.uuid and gpu.references.isdisjoint(server.excluded_gpus)]
    return {str(gpu.uuid): gpu.memory_total_mib for gpu in kept} or None
