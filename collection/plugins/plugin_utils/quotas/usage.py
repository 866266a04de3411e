"""How many GPUs an agent holds, now and at the start of its reservations."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping
from datetime import datetime
from typing import NamedTuple

from ..claims.reservations import Reservation, claim_id_of, standing
from ..memory.records import Claim, Run
from ..memory.tables import Tables
from ..status.reconcile import TAKE_WITHIN
from ..status.views import ServerStatus


class Holding(NamedTuple):
    """A claim or a reservation, as a quota sees it."""

    id: str
    server_id: str
    # GPUs that it has alone, and the cards that it shares.
    alone: int
    shared: frozenset[str]
    # A claim has no start, and one that works on past its time has no end.
    start: datetime | None
    end: datetime | None

    def lasts_at(self, moment: datetime) -> bool:
        return (self.start is None or self.start <= moment) and (self.end is None or moment < self.end)


def holdings_of(
    state: Tables, agent: str, seen: Mapping[str, ServerStatus], now: datetime, without: Container[str] = ()
) -> list[Holding]:
    """`seen` has, by id, the servers that were looked at. `without` has the ids of claims to leave out."""
    claims = (
        state.checked(Claim, row)
        for row in state.rows(Claim)
        if row.get("agent") == agent and row.get("id") not in without
    )
    held = [holding_of(state, claim, seen.get(claim.server_id), now) for claim in claims if is_live(claim, now)]
    being_taken_up = {each.id for each in held}
    return held + [
        Holding(each.id, each.server_id, len(each.gpus), frozenset(), each.starts_at, each.ends_at)
        for each in standing(state, now, agent=agent)
        if claim_id_of(each.id) not in being_taken_up
    ]


def agents_in(state: Tables) -> set[str]:
    return {row["agent"] for kind in (Claim, Reservation) for row in state.rows(kind)}


def holding_of(state: Tables, claim: Claim, server: ServerStatus | None, now: datetime) -> Holding:
    shared = frozenset(claim.gpus if claim.share_mib else ())
    count = len(claim.gpus) - len(shared)
    if not claim.gpus:
        count = claim.wanted_gpus or (whole_count(server) if claim.whole else 1)
    overdue = claim.expires_at is not None and claim.expires_at <= now
    end = None if overdue and _works_on(state, claim, server) else claim.expires_at
    return Holding(claim.id, claim.server_id, count, shared, None, end)


def is_live(claim: Claim, now: datetime) -> bool:
    """A host refuses an intent that arrives late, so an old one holds nothing."""
    return claim.state == "active" or (claim.state == "pending" and now - claim.updated_at <= 2 * TAKE_WITHIN)


def whole_count(server: ServerStatus | None) -> int:
    return sum(not gpu.excluded and not gpu.fault for gpu in server.gpus) if server else 0


def gpus_in(holdings: Iterable[Holding]) -> int:
    holdings = list(holdings)
    cards = {(holding.server_id, card) for holding in holdings for card in holding.shared}
    return sum(holding.alone for holding in holdings) + len(cards)


def busiest(holdings: list[Holding], start: datetime, end: datetime | None) -> list[Holding]:
    """Those that last at the moment of that span when the most GPUs are held."""
    later = (each.start for each in holdings if each.start and start < each.start and (end is None or each.start < end))
    return max(([each for each in holdings if each.lasts_at(moment)] for moment in (start, *later)), key=gpus_in)


def _works_on(state: Tables, claim: Claim, server: ServerStatus | None) -> bool:
    """Whether a claim goes on past its time. One that ends before a reservation starts is not overdue yet."""
    view = next((each for each in server.claims if each.id == claim.id), None) if server else None
    if server and view:
        return view.is_task_expired and (not server.online or any(gpu.claim_id == claim.id for gpu in server.gpus))
    return any(
        row.get("claim_id") == claim.id and row.get("state") in ("running", "unknown") for row in state.rows(Run)
    )
