"""Cancelling a reservation or releasing a claim, whichever is meant."""

from __future__ import annotations

from typing import Self

from pydantic import Field

from ...module_utils.errors import BadInput, Held
from ..context import Context
from ..memory.records import Claim
from ..memory.store import Transaction
from ..status.views import ReservationView
from ..status.wording import who_reserved
from .holding import ClaimChange, release
from .reservations import Reservation, claim_id_of, standing


class ReservationChange(ReservationView):
    changed: bool
    reason: str = Field(default="", description="Why this server")
    rejections: dict[str, str] = Field(default_factory=dict, description="Why not each other one")
    warnings: list[str] = Field(default_factory=list)

    @classmethod
    def of(cls, reservation: Reservation, changed: bool) -> Self:
        return cls(**dict(reservation.view()), changed=changed)


def give_up(context: Context, reference: str, force: bool = False) -> ClaimChange | ReservationChange:
    if reservation := find_reservation(context, reference):
        return cancel(context, reservation, force)
    return release(context, reference, force)


def find_reservation(context: Context, reference: str, on_server: str | None = None) -> Reservation | None:
    """By id, or the agent's for that task. A claim for the same task comes first."""
    state = context.state()
    wanted = {"agent": context.agent, "task": reference} | ({"server": on_server} if on_server else {})
    if any(each.state != "ended" for each in state.all(Claim, **wanted)):
        return None
    found = state.all(Reservation, id=reference) or standing(state, context.now(), **wanted)
    if len(found) > 1:
        listed = ", ".join(f"{each.id} (on {each.server})" for each in found)
        raise BadInput(f"{reference!r} could mean {listed}; give the id")
    return found[0] if found else None


def cancel(context: Context, reservation: Reservation, force: bool = False) -> ReservationChange:
    if reservation.agent != context.agent and not force:
        holding = who_reserved(reservation.view(), [])
        raise Held(f"on {reservation.server}, {holding}. You are {context.agent}; forcing it is possible, and audited")
    changed = remove_reservation(context, reservation, f"reservation.{'force_' * force}cancel")
    return ReservationChange.of(reservation, changed)


def remove_reservation(context: Context, reservation: Reservation, action: str) -> bool:
    def edit(transaction: Transaction) -> bool:
        if current := transaction.first(Reservation, id=reservation.id):
            transaction.delete(current, action, holder=current.agent, task=current.task)
        elif action != "reservation.lapse" and transaction.first(Claim, id=claim_id_of(reservation.id)):
            raise Held(f"{reservation.id} has just become a claim; repeat the command to release that")
        return current is not None

    return context.change(edit)
