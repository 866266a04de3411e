"""When a task that fits nowhere now would fit, if claims and planned tasks end on time."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

from ..status.views import ReservationView
from .layout import Layout
from .room import Room
from .task import Need


class Ending(NamedTuple):
    after_seconds: float
    what: str
    server: str
    cards: frozenset[str | None]
    # The task of the batch, whose RAM and cores come back too. Its files stay.
    tenant: Need | None
    claim_id: str | None


class Waiting:
    def __init__(self, layout: Layout) -> None:
        self._now = layout.now
        self._endings = {room: sorted(_endings(layout, room), key=lambda each: each[:2]) for room in layout.rooms}

    def first_chance(self, need: Need, rooms: Iterable[Room]) -> tuple[datetime, Ending] | None:
        """`rooms` are those that lack nothing but GPUs, RAM or cores."""
        best = None
        for room in rooms:
            latest = min(room.seconds - need.seconds, best.after_seconds if best else room.seconds)
            endings = self._endings[room]
            if endings and endings[0].after_seconds <= latest:
                in_time = [each for each in endings if each.after_seconds <= latest]
                best = _enough(need, room, in_time, self._now) or best
        return (self._now + timedelta(seconds=best.after_seconds), best) if best else None


def _enough(need: Need, room: Room, endings: list[Ending], now: datetime) -> Ending | None:
    if (disk_mib := need.disk_mib + room.fetch_mib(need)) and disk_mib > room.disk_mib:
        return None
    suitable = {gpu.uuid for gpu in room.suitable(need) if not gpu.fault}
    sharers = {gpu.uuid: set(gpu.shares) for gpu in room.pooled if gpu.shares}
    free, ram_mib, millicores = suitable & room.free, room.ram_mib, room.millicores
    blockers = {*room.blocking_tenants(need), *(claim.id for claim in room.blocking_claims(need))}
    for ending in endings:
        for uuid in suitable & ending.cards:
            sharers.get(uuid, set()).discard(str(ending.claim_id))
            if not sharers.get(uuid):
                free.add(uuid)
        blockers -= {ending.tenant, ending.claim_id}
        if ending.tenant:
            ram_mib += ending.tenant.ram_mib
            millicores += ending.tenant.millicores
        has_cards = not blockers and len(free) >= room.cards_needed(need)
        if has_cards and room.status.reservations:
            has_cards = _clear_of_reservations(need, room, free, ending.after_seconds, now)
        if has_cards and need.ram_mib <= max(0, ram_mib) and need.millicores <= max(0, millicores):
            return ending
    return None


def _clear_of_reservations(need: Need, room: Room, free: set[str | None], after: float, now: datetime) -> bool:
    met = [
        each
        for each in room.status.reservations
        if (each.starts_at - now).total_seconds() < after + need.lasts and (each.ends_at - now).total_seconds() > after
    ]
    if any(each.whole or need.task.whole for each in met):
        return False
    return len(free.difference(*(each.gpus for each in met))) >= room.cards_needed(need)


def _endings(layout: Layout, room: Room) -> Iterable[Ending]:
    """An overdue claim that still works has no known end."""
    holders = {layout.seats[need].claim_id: need for need in room.tenants}
    for claim in room.claims:
        if claim.expires_at and not claim.is_task_expired:
            seconds = (claim.expires_at - layout.now).total_seconds()
            what = f"{claim.agent}'s claim {claim.id} for {claim.task!r}"
            yield Ending(seconds, what, room.name, frozenset(claim.gpus), holders.get(claim.id), claim.id)
    for each in room.status.reservations:
        seconds = (each.ends_at - layout.now).total_seconds()
        yield Ending(seconds, f"{each.agent}'s reservation {each.id}", room.name, _idle(room, each), None, None)
    for need, cards in room.tenants.items():
        if need.seconds and not layout.seats[need].claim_id:
            uuids = frozenset(gpu.uuid for gpu in cards)
            yield Ending(need.seconds, f"the task {need.task.name!r}", room.name, uuids, need, None)


def _idle(room: Room, reservation: ReservationView) -> frozenset[str | None]:
    """Its cards that nothing else keeps. One that has started makes them not free."""
    others = {gpu.uuid for cards in room.tenants.values() for gpu in cards}
    idle = {gpu.uuid for gpu in room.pooled if not (gpu.busy or gpu.claim_id)}
    return frozenset(idle.intersection(reservation.gpus) - others)
