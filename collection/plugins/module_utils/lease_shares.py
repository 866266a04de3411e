"""Sharing a GPU by memory size. Each share sits in a slot of its own, a seat, and so has its own job lock.

The card's own slot holds a mark meanwhile, which a gpupool without sharing reads as a lease with no time limit.
"""

from __future__ import annotations

from typing import Any

from .lease_slots import MOST_SHARES, SEAT, SHARE_FORMAT, Slots

# A seat names those who have left it, or a claim whose end its memory missed would be restored as if wiped.
_MOST_REMEMBERED = 200


def seats_of(slots: Slots, card: str) -> dict[str, dict[str, Any]]:
    return {name: slots.read(name) for name in slots.names() if name.startswith(card + SEAT)}


def counts(card_content: dict[str, Any]) -> bool:
    """Whether the shares of a card whose slot says this are in force. Replacing the mark ends them all."""
    return "lease" not in card_content and "ended" not in card_content


def has_sat(slots: Slots, card: str, lease_id: str) -> bool:
    return any(lease_id in _sitters(content) for content in seats_of(slots, card).values())


def empty_seat(slots: Slots, card: str) -> str | None:
    seats = seats_of(slots, card)
    names = (f"{card}{SEAT}{number}" for number in range(MOST_SHARES))
    return next((name for name in names if not seats.get(name) or "ended" in seats[name]), None)


def mark(slots: Slots, card: str) -> None:
    content = slots.read(card)
    if not counts(content):
        clear(slots, card, "its GPU went to another claim")
    if "shared" not in content and "problem" not in content:
        holder = {"id": "clm-shared-" + card, "agent": "a newer gpupool", "task": "claims that share this GPU"}
        lease = {**holder, "slots": [card], "whole": False, "expires_at": None, "start_by": None}
        slots.write([card], {"lease": lease, "shared": True})


def sit(slots: Slots, seat: str, lease: dict[str, Any]) -> None:
    past = [each for each in _sitters(slots.read(seat)) if each != lease["id"]]
    slots.write([seat], {"format": SHARE_FORMAT, "lease": lease, "past": past[-_MOST_REMEMBERED:]})


def leave(slots: Slots, seat: str, lease_id: str, reason: str) -> None:
    """The last to leave takes the mark away."""
    ended = {"ended": {"id": lease_id, "reason": reason}}
    past = [each for each in _sitters(slots.read(seat)) if each != lease_id]
    slots.write([seat], {"format": SHARE_FORMAT, **ended, "past": past[-_MOST_REMEMBERED:]})
    card = seat.partition(SEAT)[0]
    if "shared" in slots.read(card) and all(not each or "ended" in each for each in seats_of(slots, card).values()):
        slots.write([card], ended)


def clear(slots: Slots, card: str, reason: str) -> None:
    for seat, content in seats_of(slots, card).items():
        if "lease" in content:
            leave(slots, seat, content["lease"]["id"], reason)


def _sitters(content: dict[str, Any]) -> list[str]:
    latest = content.get("lease") or content.get("ended")
    return [*content["past"], latest["id"]] if latest else []
