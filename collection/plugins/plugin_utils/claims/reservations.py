"""Reservations as the memory keeps them. Hosts know nothing of one until it has become a claim."""

from __future__ import annotations

from datetime import datetime

from ..memory.records import Claim, Record, Server
from ..memory.store import Transaction
from ..memory.tables import Tables
from ..status.views import ReservationView

PREFIX = "rsv"


class Reservation(Record):
    """It is removed in the change that confirms its claim, so the two never count twice."""

    document = "state"
    table = "reservations"

    server_id: str
    server: str
    agent: str
    task: str
    gpus: list[str]
    whole: bool = False
    starts_at: datetime
    ends_at: datetime
    stop_when_overdue: bool = False
    created_at: datetime

    def view(self) -> ReservationView:
        return ReservationView(**self.model_dump(include=set(ReservationView.model_fields)))


def claim_id_of(reservation_id: str) -> str:
    """Known beforehand, so that two who take up a reservation at once make one claim."""
    return f"clm-{reservation_id}"


def came_of_reservation(claim: Claim) -> bool:
    return claim.id.startswith(claim_id_of(PREFIX))


def reservation_of(state: Tables, claim: Claim) -> Reservation | None:
    return state.first(Reservation, id=claim.id.removeprefix("clm-"))


def standing(state: Tables, now: datetime, **equal: object) -> list[Reservation]:
    """Those that have not run out, the earliest first."""
    found = state.all(Reservation, **equal) if state.rows(Reservation) else []
    return sorted((each for each in found if each.ends_at > now), key=lambda each: (each.starts_at, each.id))


def in_the_way(state: Tables, claim: Claim, now: datetime) -> list[Reservation]:
    """Those that the claim would last into."""
    return [
        each
        for each in standing(state, now, server_id=claim.server_id)
        if (claim.expires_at is None or claim.expires_at > each.starts_at)
        and (claim.whole or each.whole or not set(claim.gpus).isdisjoint(each.gpus))
        and claim_id_of(each.id) != claim.id
    ]


def forget_server(transaction: Transaction, server: Server) -> None:
    for reservation in transaction.all(Reservation, server_id=server.id):
        transaction.delete(reservation, "reservation.cancel", holder=reservation.agent, reason="its server was removed")
