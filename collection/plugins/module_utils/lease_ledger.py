"""What the slots of a lease folder add up to: the leases that stand, and what each keeps from others."""

from __future__ import annotations

import time
from typing import Any

from .errors import Held
from .gpu_variables import SLICE
from .lease_shares import counts
from .lease_slots import HOST_SLOT, SEAT, Slots


def ledger_of(slots: Slots) -> dict[str, Any]:
    return summarize({slot: slots.read(slot) for slot in slots.names()})


def summarize(contents: dict[str, dict[str, Any]]) -> dict[str, Any]:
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
            stands = all(
                slot in problems or holder_of(contents.get(slot, {})) == lease["id"] for slot in lease["slots"]
            )
        if stands:
            leases[lease["id"]] = {
                **lease,
                "lapsed": lease["start_by"] is not None and now > lease["start_by"] and not lease["job_running"],
                "remaining_seconds": None if lease["expires_at"] is None else lease["expires_at"] - now,
            }
    shares = [lease for lease in leases.values() if "seat" in lease]
    live = [each for each in shares if each["job_running"] or not (each["lapsed"] or is_overdue(each))]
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
    if lease["lapsed"] or elsewhere or (is_overdue(lease) and not working):
        return []
    return slots + present if lease["whole"] else slots


def is_overdue(lease: dict[str, Any]) -> bool:
    return lease["remaining_seconds"] is not None and lease["remaining_seconds"] <= 0


def holder_of(content: dict[str, Any]) -> str | None:
    return content["lease"]["id"] if "lease" in content else None


def find_lease(found: dict[str, Any], lease_id: str) -> dict[str, Any] | None:
    return next((lease for lease in found["leases"] if lease["id"] == lease_id), None)


def lease_in_force(slots: Slots, lease_id: str) -> dict[str, Any]:
    lease = find_lease(ledger_of(slots), lease_id)
    if lease is None:
        raise Held(f"the claim {lease_id} no longer holds its GPUs; claim again")
    return lease
