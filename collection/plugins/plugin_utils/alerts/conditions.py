"""What one look at a server says about each condition. Nothing here has effects."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from ..memory.records import Server
from ..quantities import spell_minutes
from ..status.usage import is_idle, is_working, unclaimed_on
from ..status.views import ClaimView, GpuView, ServerStatus
from .records import Watch
from .watches import spell_gb, spell_threshold

_MARGIN_CELSIUS = 3
_MARGIN_OF_DISK = 1.1

# `near` is inside the margin: it starts nothing, and clears nothing that fires.
Verdict = Literal["bad", "near", "good", "unknown"]


class Reading(NamedTuple):
    subject: str
    verdict: Verdict
    summary: str = ""
    # Where something other than the ticks knows when it began.
    since: datetime | None = None
    # What to search the pitfalls for.
    error: str | None = None


class Readings(NamedTuple):
    each: list[Reading]
    # Whether a subject that is not among them is known to be gone.
    complete: bool


@dataclass
class Look:
    server: Server
    status: ServerStatus
    time: datetime
    idle_since: dict[str, datetime] = field(default_factory=dict)
    # Why the list of GPUs may be incomplete.
    gpu_error: str | None = None
    is_down: bool = False
    # It has been told to reboot or shut down.
    is_excused: bool = False

    @property
    def has_all_gpus(self) -> bool:
        return self.status.online and not self.status.error and all(gpu.uuid for gpu in self.status.gpus)

    def name_of(self, gpu: GpuView) -> str:
        return f"GPU {gpu.uuid if gpu.index is None else gpu.label} of {self.server.name}"

    def card_of(self, gpu: GpuView) -> str:
        """The same for all the slices of a card."""
        card = (gpu.parent_uuid or gpu.uuid or "?") if gpu.index is None else gpu.index
        return f"GPU {card} of {self.server.name}"

    def cards(self) -> Iterator[tuple[str, GpuView]]:
        return ((gpu.uuid, gpu) for gpu in self.status.gpus if gpu.uuid)


def gpu_temperature(watch: Watch, look: Look) -> Readings:
    limit = watch.threshold or 0

    def read(uuid: str, gpu: GpuView) -> Reading:
        if (degrees := gpu.temperature_c) is None:
            return Reading(uuid, "unknown")
        said = f"{look.card_of(gpu)} is at {degrees} C"
        if degrees > limit:
            return Reading(uuid, "bad", f"{said}, above {spell_threshold(watch)}")
        return Reading(uuid, "near" if degrees > limit - _MARGIN_CELSIUS else "good", said)

    cards = {gpu.parent_uuid or uuid: gpu for uuid, gpu in look.cards()}  # MIG slices have their card's temperature.
    return Readings([read(*card) for card in cards.items()], look.has_all_gpus)


def gpu_fault(watch: Watch, look: Look) -> Readings:
    """By index, since a card that is off the bus has no UUID. An excluded card is one that its owner knows of."""
    if look.is_excused:  # sshd is often up before the driver.
        return Readings([], False)
    faults = {look.card_of(gpu): gpu.fault for gpu in look.status.gpus if gpu.fault and not gpu.excluded}
    found = [Reading(card, "bad", f"{card} is faulty: {fault}", error=fault) for card, fault in faults.items()]
    found += [
        Reading(card, "good") for card in dict.fromkeys(map(look.card_of, look.status.gpus)) if card not in faults
    ]
    if look.gpu_error and not any(gpu.fault for gpu in look.status.gpus):
        said = f"The GPUs of {look.server.name} cannot be read: {look.gpu_error}"
        found.append(Reading("driver", "bad", said, error=look.gpu_error))
    return Readings(found, look.status.online and not look.status.error)


def low_disk(watch: Watch, look: Look) -> Readings:
    """Each login has a data root of its own, and sees only that."""
    status, roots = look.status, {login.data_root for login in look.server.logins}
    found = {root: Reading(root, "unknown") for root in roots}
    total = status.disk_total_gib if watch.unit == "percent" else 1
    if status.online and status.data_root and status.disk_free_gib is not None and total:
        free = status.disk_free_gib * (100 / total if watch.unit == "percent" else 1024)
        limit, root = watch.threshold or 0, status.data_root
        said = f"{status.name} has {spell_gb(status.disk_free_gib * 1024)} free in {root}"
        if free < limit:
            found[root] = Reading(root, "bad", f"{said}, below {spell_threshold(watch)}")
        else:
            found[root] = Reading(root, "near" if free < limit * _MARGIN_OF_DISK else "good", said)
    return Readings(list(found.values()), True)


def host_down(watch: Watch, look: Look) -> Readings:
    status = look.status
    if status.online:
        return Readings([Reading("", "good", f"{status.name} answers again")], True)
    down = Reading("", "bad", f"{status.name} is down: {status.error}", error=status.error)
    return Readings([down] if look.is_down else [], False)


def server_expiring(watch: Watch, look: Look) -> Readings:
    name, left = look.server.name, look.status.server_remaining_minutes
    if left is None:
        return Readings([Reading("", "good", f"{name} does not expire")], True)
    said = f"{name} expires in {spell_minutes(left)}"
    if left > (watch.threshold or 0):
        return Readings([Reading("", "good", said)], True)
    unprotected = ", and will not save its work by itself" if look.status.protection == "unprotected" else ""
    return Readings([Reading("", "bad", said + unprotected)], True)


def overdue_claim(watch: Watch, look: Look) -> Readings:
    found = [
        Reading(claim.id, "bad", f"{_claim(claim)} is overdue", claim.expires_at)
        if claim.is_task_expired
        else Reading(claim.id, "good", f"{_claim(claim)} was extended")
        for claim in look.status.claims
    ]
    return Readings(found, look.status.online)


def idle_claim(watch: Watch, look: Look) -> Readings:
    def read(claim: ClaimView) -> Reading:
        if is_idle(claim, look.status):
            since = look.idle_since.get(claim.id, look.time)
            return Reading(claim.id, "bad", f"{_claim(claim)} is idle{_lasting(since, look)}", since)
        works = any(is_working(gpu) for uuid, gpu in look.cards() if uuid in claim.gpus)
        return Reading(claim.id, "good" if works else "unknown", f"{_claim(claim)} is at work")

    return Readings(list(map(read, look.status.claims)), look.status.online)


def idle_server(watch: Watch, look: Look) -> Readings:
    server = look.server
    is_paid = server.profile == "rented" if server.hourly_price is None else server.hourly_price > 0
    if not is_paid:
        return Readings([], True)
    if since := look.idle_since.get(server.id):
        price = f" at {server.hourly_price:g} an hour" if server.hourly_price else ""
        said = f"{server.name} is paid for{price}, and is idle{_lasting(since, look)}"
        return Readings([Reading("", "bad", said, since)], True)
    works = any(map(is_working, look.status.gpus))
    return Readings([Reading("", "good" if works else "unknown", f"{server.name} is at work")], True)


def unclaimed_use(watch: Watch, look: Look) -> Readings:
    unclaimed = {gpu.uuid for gpu in unclaimed_on(look.status)}

    def read(uuid: str, gpu: GpuView) -> Reading:
        if look.status.error and not gpu.claim_id and gpu.busy:  # The leases may be what could not be read.
            return Reading(uuid, "unknown")
        if uuid in unclaimed:
            users = sorted({each.name + (f" of {each.owner}" if each.owner else "") for each in gpu.processes})
            by = f", by {', '.join(users[:3])}" if users else ""
            return Reading(uuid, "bad", f"{look.name_of(gpu)} is in use without a claim{by}")
        return Reading(uuid, "good" if gpu.claim_id or gpu.excluded or not gpu.busy else "unknown")

    return Readings([read(*card) for card in look.cards()], look.has_all_gpus)


def _claim(claim: ClaimView) -> str:
    return f"The claim {claim.id} ({claim.task!r} of {claim.agent}) on {claim.server}"


def _lasting(since: datetime, look: Look) -> str:
    minutes = math.floor((look.time - since).total_seconds() / 60)
    return f" for {spell_minutes(minutes)}" if minutes > 0 else ""


READERS: dict[str, Callable[[Watch, Look], Readings]] = {
    reader.__name__: reader
    for reader in (
        *(gpu_temperature, gpu_fault, low_disk, host_down, server_expiring),
        *(overdue_claim, idle_claim, idle_server, unclaimed_use),
    )
}
