"""The host as referee: who holds which GPU, by the host's own clock."""

from __future__ import annotations

import os
import time
from typing import Any

from .errors import Held, PoolError, certain
from .lease_ledger import blocked, find_lease, holder_of, lease_in_force, ledger_of, summarize
from .lease_shares import clear, empty_seat, has_sat, leave, mark, sit
from .lease_slots import MOST_SHARES, SEAT, Slots, locked
from .lockdown_hold import refuse_new_work
from .power_closing import refuse_if_closed

# A run's lease lapses when neither a job nor its set-up has shown life for this long.
START_WITHIN_SECONDS = 180


def look(folder: str) -> dict[str, Any]:
    """`leases` in force or overdue, and what else the slots say: `ended`, `problems` and which were ever `used`."""
    if not os.path.lexists(folder):
        return summarize({})
    with locked(folder) as slots:
        return ledger_of(slots)


def take(
    folder: str,
    terms: dict[str, Any],
    candidates: list[str],
    count: int,
    present: list[str],
    busy: list[str],
    not_after: float,
    memory: dict[str, list[int]] | None = None,
) -> dict[str, Any]:
    """Lease the first `count` free candidates, or none. Returns the folder as it then stands.

    A share goes to the first with room for it; `memory` has each card's total and used MiB.
    """
    with locked(folder) as slots:
        found = ledger_of(slots)
        if find_lease(found, terms["id"]) or terms.get("intent", "").encode() in slots.withdrawn():
            return found
        refuse_new_work()
        refuse_if_closed()
        if time.time() > not_after:  # Its controller has given up on this request.
            raise PoolError("the claim reached the host too late and was not taken")
        rivals = [lease for lease in found["leases"] if not (terms.get("share_mib") and "seat" in lease)]
        taken = {slot for lease in rivals for slot in blocked(lease, present, busy)}
        free = [slot for slot in candidates if slot not in taken and slot not in found["problems"]]
        if terms.get("share_mib"):
            any(_take_share(slots, found, terms, card, busy, *certain(memory)[card]) for card in free)
        elif len(free) >= count:
            for card in free[:count]:
                clear(slots, card, "it expired and its GPU was taken")
            _grant(slots, terms, free[:count])
        return ledger_of(slots)


def withdraw(folder: str, intent: str) -> dict[str, Any]:
    """Refuse a `take` that may still be on its way. Returns the folder, which shows whether it has come already."""
    with locked(folder) as slots:
        slots.withdraw(intent.encode())
        return ledger_of(slots)


def restore(folder: str, terms: dict[str, Any], wanted: list[str]) -> dict[str, Any]:
    """Put a lease back after the folder was wiped, unless one of its slots has been used since."""
    with locked(folder) as slots:
        contents = [slots.read(slot) for slot in wanted]
        if terms.get("share_mib"):
            restore_share(slots, _granted(terms, wanted))
        elif not all(contents) and all(not content or holder_of(content) == terms["id"] for content in contents):
            _grant(slots, terms, wanted)
        return ledger_of(slots)


def extend(folder: str, lease_id: str, seconds: float | None) -> None:
    with locked(folder) as slots:
        amend(slots, lease_in_force(slots, lease_id), expires_at=_in(seconds))


def keep_alive(folder: str, lease_id: str) -> None:
    with locked(folder) as slots:
        lease = lease_in_force(slots, lease_id)
        if lease["start_by"] and not lease["job_running"]:
            amend(slots, lease, start_by=_in(START_WITHIN_SECONDS))


def release(folder: str, lease_id: str, known_slots: list[str], reason: str, force: bool, share: bool = False) -> None:
    with locked(folder) as slots:
        lease = find_lease(ledger_of(slots), lease_id)
        if lease and lease["job_running"] and not force:
            raise Held(f"a job is still running under {lease_id}; wait for it, or force the release (the job goes on)")
        end(slots, lease_id, reason, known_slots, share)


def files_of(slots: Slots, lease_id: str, held: list[str]) -> list[str]:
    """The slots in which to read the lease of a claim that holds `held`: for a share, its seat."""
    return [slot for slot in slots.names() if SEAT in slot and holder_of(slots.read(slot)) == lease_id] or held


def end(slots: Slots, lease_id: str, reason: str, known_slots: list[str], share: bool = False) -> None:
    """Blank slots among the known ones are marked too, which stops a restore that is under way."""
    held = [slot for slot in slots.names() if holder_of(slots.read(slot)) == lease_id]
    seats = [slot for slot in held if SEAT in slot]
    if share and not seats:
        seats = [
            seat for card in known_slots if not has_sat(slots, card, lease_id) and (seat := empty_seat(slots, card))
        ]
    for seat in seats:
        leave(slots, seat, lease_id, reason)
    if not (share or seats):
        blank = [slot for slot in known_slots if not slots.read(slot)]
        slots.write(held + blank, {"ended": {"id": lease_id, "reason": reason}})


def _grant(slots: Slots, terms: dict[str, Any], granted: list[str]) -> None:
    amend(slots, _granted(terms, granted))


def _granted(terms: dict[str, Any], granted: list[str]) -> dict[str, Any]:
    start_by = _in(START_WITHIN_SECONDS) if terms["for_run"] else None
    return {**terms, "slots": granted, "expires_at": _in(terms["seconds"]), "start_by": start_by}


def _shares_of(found: dict[str, Any], card: str) -> list[dict[str, Any]]:
    return [lease for lease in found["leases"] if "seat" in lease and lease["slots"] == [card]]


def _has_room(shares: list[dict[str, Any]], lease: dict[str, Any]) -> bool:
    return len(shares) < MOST_SHARES and sum(each["share_mib"] for each in [*shares, lease]) <= lease["card_mib"]


def _take_share(
    slots: Slots, found: dict[str, Any], terms: dict[str, Any], card: str, busy: list[str], total: int, used: int
) -> bool:
    lease = {**_granted(terms, [card]), "card_mib": total}
    shares = _shares_of(found, card)
    kept = [each for each in shares if blocked(each, [card], busy, used)]
    if (card in busy and not kept) or used + lease["share_mib"] > total or not _has_room(kept, lease):
        return False
    # An overdue share gives way only where its memory is needed.
    for idle in sorted((each for each in shares if each not in kept), key=lambda each: not each["lapsed"]):
        if idle["lapsed"] or not _has_room(shares, lease):
            reason = "its job never started or is gone" if idle["lapsed"] else "it expired and its GPU was taken"
            leave(slots, idle["seat"], idle["id"], reason)
            shares.remove(idle)
    _seat(slots, lease)
    return True


def restore_share(slots: Slots, lease: dict[str, Any]) -> None:
    found, card = ledger_of(slots), lease["slots"][0]
    if find_lease(found, lease["id"]):
        mark(slots, card)
        return
    rivals = [each for each in found["leases"] if "seat" not in each and (each["whole"] or card in each["slots"])]
    is_open = not (rivals or card in found["problems"] or has_sat(slots, card, lease["id"]))
    if is_open and _has_room(_shares_of(found, card), lease):
        _seat(slots, lease)


def _seat(slots: Slots, lease: dict[str, Any]) -> None:
    card = lease["slots"][0]
    mark(slots, card)  # First, so that a writer that dies half-way leaves no share that an older gpupool misses.
    amend(slots, {**lease, "seat": empty_seat(slots, card)})


def amend(slots: Slots, lease: dict[str, Any], **changes: float | None) -> None:
    merged = {**lease, **changes}
    stored = {key: merged[key] for key in ("id", "agent", "task", "slots", "whole", "expires_at", "start_by")}
    if "seat" in lease:
        sit(slots, lease["seat"], {**stored, "share_mib": lease["share_mib"], "card_mib": lease["card_mib"]})
    else:
        slots.write(lease["slots"], {"lease": stored})


def _in(seconds: float | None) -> float | None:
    return None if seconds is None else time.time() + seconds
