"""The host as referee: who holds which GPU, by the host's own clock."""

from __future__ import annotations

import os
import time
from typing import Any

from .errors import Held, PoolError, certain
from .gpu_variables import SLICE
from .lease_shares import clear, counts, empty_seat, has_sat, leave, mark, sit
from .lease_slots import MOST_SHARES, SEAT, Slots, locked
from .lockdown_hold import refuse_new_work
from .locks import try_lock, unlock
from .power_closing import refuse_if_closed

# A run's lease lapses when neither a job nor its set-up has shown life for this long.
START_WITHIN_SECONDS = 180
# The slot that stands for a server with no GPUs.
HOST_SLOT = "host"


def look(folder: str) -> dict[str, Any]:
    """`leases` in force or overdue, and what else the slots say: `ended`, `problems` and which were ever `used`."""
    if not os.path.lexists(folder):
        return _summary({})
    with locked(folder) as slots:
        return _look(slots)


def in_use(lease: dict[str, Any], busy: list[str], used_mib: int | None = None) -> bool:
    """Whether its GPUs show work. On a shared one, use within what the other shares were promised is theirs."""
    theirs = used_mib is not None and 0 < lease.get("neighbours_mib", 0) >= used_mib
    return not theirs and not set(busy).isdisjoint(lease["slots"])


def blocked(lease: dict[str, Any], present: list[str], busy: list[str], used_mib: int | None = None) -> list[str]:
    """The slots that a lease keeps from others, on a server that has the GPUs `present`."""
    slots: list[str] = lease["slots"]
    # Expiry frees nothing while the holder's work goes on.
    working = lease["job_running"] or in_use(lease, busy, used_mib)
    # Containers on one machine can share a lease folder without sharing its GPUs.
    elsewhere = set(present or [HOST_SLOT]).isdisjoint(slots)
    if elsewhere and lease["whole"]:  # Recutting gives every slice a new name.
        elsewhere = not all(any(name.startswith(SLICE) for name in names) for names in (slots, present))
    if lease["lapsed"] or elsewhere or (_is_overdue(lease) and not working):
        return []
    return slots + present if lease["whole"] else slots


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
        found = _look(slots)
        if _find(found, terms["id"]):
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
        return _look(slots)


def restore(folder: str, terms: dict[str, Any], wanted: list[str]) -> dict[str, Any]:
    """Put a lease back after the folder was wiped, unless one of its slots has been used since."""
    with locked(folder) as slots:
        contents = [slots.read(slot) for slot in wanted]
        if terms.get("share_mib"):
            _restore_share(slots, _granted(terms, wanted))
        elif not all(contents) and all(not content or _holder(content) == terms["id"] for content in contents):
            _grant(slots, terms, wanted)
        return _look(slots)


def extend(folder: str, lease_id: str, seconds: float | None) -> None:
    with locked(folder) as slots:
        _amend(slots, _own(slots, lease_id), expires_at=_in(seconds))


def keep_alive(folder: str, lease_id: str) -> None:
    with locked(folder) as slots:
        lease = _own(slots, lease_id)
        if lease["start_by"] and not lease["job_running"]:
            _amend(slots, lease, start_by=_in(START_WITHIN_SECONDS))


def release(folder: str, lease_id: str, known_slots: list[str], reason: str, force: bool, share: bool = False) -> None:
    with locked(folder) as slots:
        lease = _find(_look(slots), lease_id)
        if lease and lease["job_running"] and not force:
            raise Held(f"a job is still running under {lease_id}; wait for it, or force the release (the job goes on)")
        end(slots, lease_id, reason, known_slots, share)


def files_of(slots: Slots, lease_id: str, held: list[str]) -> list[str]:
    """The slots in which to read the lease of a claim that holds `held`: for a share, its seat."""
    return [slot for slot in slots.names() if SEAT in slot and _holder(slots.read(slot)) == lease_id] or held


def end(slots: Slots, lease_id: str, reason: str, known_slots: list[str], share: bool = False) -> None:
    """Blank slots among the known ones are marked too, which stops a restore that is under way."""
    held = [slot for slot in slots.names() if _holder(slots.read(slot)) == lease_id]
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


class JobHold:
    """A job's shared lock on its slots. Every account can see it, and it goes when the job's processes do."""

    def __init__(self, folder: str, lease_id: str) -> None:
        self.folder = folder
        self.descriptors: list[int] = []
        with locked(folder) as slots:
            self.lease = _own(slots, lease_id)
            self._attach(slots)

    def check(self) -> None:
        """Follow the lease: write it again after a wipe, and let go after a forced release."""
        with locked(self.folder) as slots:
            if "seat" in self.lease:
                self._follow_share(slots)
                return
            contents = [slots.read(slot) for slot in self.lease["slots"]]
            if any(content and _holder(content) != self.lease["id"] for content in contents):
                if not any("problem" in content for content in contents):
                    self._detach()
                return
            self.lease = next((content["lease"] for content in contents if content), self.lease)
            if self._was_wiped():
                self._detach()
                self._attach(slots)

    def finish(self) -> None:
        with locked(self.folder) as slots:
            self._detach()
            if self.lease["start_by"] is not None:
                end(slots, self.lease["id"], "its job ended", self.lease["slots"], "seat" in self.lease)

    def _was_wiped(self) -> bool:
        return any(os.fstat(each).st_nlink == 0 for each in self.descriptors)

    def _follow_share(self, slots: Slots) -> None:
        if not self.descriptors:
            return
        wiped = self._was_wiped()
        card = self.lease["slots"][0]
        if wiped or not slots.read(card):
            _restore_share(slots, self.lease)
        found = _look(slots)
        lease = _find(found, self.lease["id"])
        if lease:
            self.lease = lease
            if wiped:
                self._detach()
                self._attach(slots)
        elif card not in found["problems"]:
            self._detach()

    def _attach(self, slots: Slots) -> None:
        # From here on only the lock keeps a run's lease alive.
        _amend(slots, self.lease, start_by=None if self.lease["start_by"] is None else 0)
        self.descriptors = [slots.open(slot) for slot in files_of(slots, self.lease["id"], self.lease["slots"])]
        for descriptor in self.descriptors:
            try_lock(descriptor, shared=True)

    def _detach(self) -> None:
        while self.descriptors:
            descriptor = self.descriptors.pop()
            unlock(descriptor)
            os.close(descriptor)


def _look(slots: Slots) -> dict[str, Any]:
    return _summary({slot: slots.read(slot) for slot in slots.names()})


def _summary(contents: dict[str, dict[str, Any]]) -> dict[str, Any]:
    now = time.time()
    problems = {slot: content["problem"] for slot, content in contents.items() if "problem" in content}
    # Nobody knows what a share whose seat cannot be read was promised.
    problems = {**{slot.partition(SEAT)[0]: problem for slot, problem in problems.items()}, **problems}
    leases = {}
    for lease in (content["lease"] for content in contents.values() if "lease" in content):
        if "seat" in lease:
            stands = counts(contents.get(lease["slots"][0], {}))
        else:
            # A lease counts only when all its slots name it, so a writer that died half-way holds nothing.
            stands = all(slot in problems or _holder(contents.get(slot, {})) == lease["id"] for slot in lease["slots"])
        if stands:
            leases[lease["id"]] = {
                **lease,
                "lapsed": lease["start_by"] is not None and now > lease["start_by"] and not lease["job_running"],
                "remaining_seconds": None if lease["expires_at"] is None else lease["expires_at"] - now,
            }
    shares = [lease for lease in leases.values() if "seat" in lease]
    live = [each for each in shares if each["job_running"] or not (each["lapsed"] or _is_overdue(each))]
    for share in shares:
        others = (each for each in live if each["slots"] == share["slots"] and each is not share)
        share["neighbours_mib"] = sum(each["share_mib"] for each in others)
    return {
        "time": now,
        "leases": list(leases.values()),
        "ended": {each["ended"]["id"]: each["ended"]["reason"] for each in contents.values() if "ended" in each},
        "problems": problems,
        "used": [slot for slot, content in contents.items() if content],
    }


def _is_overdue(lease: dict[str, Any]) -> bool:
    return lease["remaining_seconds"] is not None and lease["remaining_seconds"] <= 0


def _holder(content: dict[str, Any]) -> str | None:
    return content["lease"]["id"] if "lease" in content else None


def _find(found: dict[str, Any], lease_id: str) -> dict[str, Any] | None:
    return next((lease for lease in found["leases"] if lease["id"] == lease_id), None)


def _own(slots: Slots, lease_id: str) -> dict[str, Any]:
    lease = _find(_look(slots), lease_id)
    if lease is None:
        raise Held(f"the claim {lease_id} no longer holds its GPUs; claim again")
    return lease


def _grant(slots: Slots, terms: dict[str, Any], granted: list[str]) -> None:
    _amend(slots, _granted(terms, granted))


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


def _restore_share(slots: Slots, lease: dict[str, Any]) -> None:
    found, card = _look(slots), lease["slots"][0]
    if _find(found, lease["id"]):
        mark(slots, card)
        return
    rivals = [each for each in found["leases"] if "seat" not in each and (each["whole"] or card in each["slots"])]
    is_open = not (rivals or card in found["problems"] or has_sat(slots, card, lease["id"]))
    if is_open and _has_room(_shares_of(found, card), lease):
        _seat(slots, lease)


def _seat(slots: Slots, lease: dict[str, Any]) -> None:
    card = lease["slots"][0]
    mark(slots, card)  # First, so that a writer that dies half-way leaves no share that an older gpupool misses.
    _amend(slots, {**lease, "seat": empty_seat(slots, card)})


def _amend(slots: Slots, lease: dict[str, Any], **changes: float | None) -> None:
    merged = {**lease, **changes}
    stored = {key: merged[key] for key in ("id", "agent", "task", "slots", "whole", "expires_at", "start_by")}
    if "seat" in lease:
        sit(slots, lease["seat"], {**stored, "share_mib": lease["share_mib"], "card_mib": lease["card_mib"]})
    else:
        slots.write(lease["slots"], {"lease": stored})


def _in(seconds: float | None) -> float | None:
    return None if seconds is None else time.time() + seconds
