"""What is left of one server as tasks are put on it: the one place that says whether a task fits."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from ..status.views import ClaimView, GpuView, ReservationView, ServerStatus
from .task import WHOLE, Need

Cause = Literal[
    "disabled", "draining", "slurm", "expired", "unreachable", "stale", "not_named", "tags", "expires", "hardware",
    "locked", "maker", "dataset", "gpus", "ram", "cores", "disk",
]  # fmt: skip


class Preference(NamedTuple):
    """Less is better, and an earlier field outweighs all later ones."""

    is_wrong_sort: bool
    is_slice: bool
    is_expiring: bool
    opens_a_card: bool
    displaces_overdue: bool
    price: float
    # The tightest fit keeps big cards and whole servers for those who need them.
    card_mib: int
    free_cards: int
    name: str


class Offer(NamedTuple):
    """The task would get the first `taken` of `cards`."""

    preference: Preference
    cards: list[GpuView]
    taken: int


class Room:
    def __init__(
        self, status: ServerStatus, now: datetime, max_age: timedelta | None, kind_of: Callable[[GpuView], int]
    ) -> None:
        self.status = status
        self.name = status.name
        self.closed = _why_closed(status, now, max_age)
        self.seconds = (status.expires_at - now).total_seconds() if status.expires_at else math.inf
        self.tags = frozenset(tag.casefold() for tag in status.tags)
        self.holds = frozenset(dataset.name for dataset in status.datasets)
        self.claims = [claim for claim in status.claims if _may_be_working(claim, status)]
        self.tenants: dict[Need, list[GpuView]] = {}
        # Unknown is not free.
        self.ram_mib = status.ram_available_mib or 0
        self.millicores = round((status.cpu_cores or 0) * 1000)
        self.disk_mib = int((status.disk_free_gib or 0) * 1024)
        # What it holds, and what its tenants would fetch.
        self.datasets = self.holds

        self._claimed = {uuid for claim in status.claims for uuid in claim.gpus}
        self.pooled = sorted(
            (gpu for gpu in status.gpus if not gpu.excluded),
            key=lambda gpu: (*self._order(gpu), gpu.name or "", gpu.index or 0),
        )
        self._kind = {gpu.uuid: kind_of(gpu) for gpu in self.pooled}
        self.kinds = sum(set(self._kind.values()))
        # A broken card does not keep anyone from the rest of the server.
        self._healthy = max(1, sum(gpu.fault is None for gpu in self.pooled)) if status.gpus else 0
        kept = {uuid for claim in self.claims for uuid in claim.gpus}
        self._open = {gpu.uuid for gpu in self.pooled if gpu.free} - kept
        self.free = set(self._open)
        self._reservations = sorted(status.reservations, key=lambda each: each.starts_at)
        self._starts = [(each.starts_at - now).total_seconds() for each in self._reservations]
        self._fetchers: Counter[str] = Counter()
        self._offers: dict[tuple[int, ...], Offer | None] = {}

    def lacks(self, need: Need) -> Cause | None:
        if self.closed:
            return self.closed
        if need.server and need.server != self.name:
            return "not_named"
        if need.tags and not need.tags <= self.tags:
            return "tags"
        if need.seconds > self.seconds:
            return "expires"
        if need.maker and self.status.gpu_maker not in (need.maker, None):
            return "maker"
        if need.is_picky and not need.kinds & self.kinds:
            return "hardware"
        if need.is_filtered and not need.task.wanted.admits_machine(self.status):
            return "hardware"
        if need.must_hold and not need.datasets <= self.holds:
            return "dataset"
        if len(self.free) < need.count < WHOLE and not need.share_mib:  # The commonest cause, and cheap to see.
            return "gpus"
        return self.runs_short(need) if self.offer(need) else "gpus"

    def runs_short(self, need: Need) -> Cause | None:
        if need.ram_mib > self.ram_mib and need.ram_mib:
            return "ram"
        if need.millicores > self.millicores and need.millicores:
            return "cores"
        if need.disk_mib + need.all_datasets_mib > self.disk_mib:
            disk_mib = need.disk_mib + self.fetch_mib(need)
            if disk_mib > self.disk_mib and disk_mib:
                return "disk"
        return None

    def fetch_mib(self, need: Need) -> int:
        if need.datasets.isdisjoint(self.datasets):
            return need.all_datasets_mib
        return sum(map(need.dataset_mib.__getitem__, need.datasets - self.datasets))

    def offer(self, need: Need) -> Offer | None:
        """Tasks that differ in nothing that this server's cards can tell share one answer."""
        key: tuple[int, ...] = need.kinds & self.kinds, need.count
        if self._starts or need.share_mib:
            key += bisect_left(self._starts, need.lasts), need.share_mib
        try:
            return self._offers[key]
        except KeyError:
            offer = self._offers[key] = self._offer(need)
            return offer

    def suitable(self, need: Need) -> list[GpuView]:
        cards = [gpu for gpu in self.pooled if need.count == WHOLE or need.kinds & self._kind[gpu.uuid]]
        # A process can use only one MIG slice, so several GPUs are whole cards.
        return [gpu for gpu in cards if not gpu.parent_uuid] if 1 < need.count < WHOLE else cards

    def reservations_met(self, need: Need) -> list[ReservationView]:
        """Those that start before the task would end."""
        return self._reservations[: bisect_left(self._starts, need.lasts)]

    def reserved(self, need: Need) -> set[str | None]:
        met = self.reservations_met(need)
        if any(each.whole for each in met):
            return {gpu.uuid for gpu in self.pooled}
        return {uuid for each in met for uuid in each.gpus}

    def available(self, need: Need) -> list[GpuView]:
        """The cards that the task could have, best first."""
        cards = self.suitable(need)
        if self._starts:
            reserved = self.reserved(need)
            cards = [gpu for gpu in cards if gpu.uuid not in reserved]
            # Whoever is done in time takes a reserved card, and leaves the others to those who are not.
            later = {uuid for each in self._reservations for uuid in each.gpus}
            cards.sort(key=lambda gpu: (*self._order(gpu), gpu.uuid not in later))
        if not need.share_mib:
            return [gpu for gpu in cards if gpu.uuid in self.free]
        roomy = [gpu for gpu in cards if gpu.shareable_mib >= need.share_mib]
        shared = sorted((gpu for gpu in roomy if gpu.shares), key=lambda gpu: gpu.shareable_mib)
        return shared + [gpu for gpu in roomy if gpu.uuid in self.free]

    def cards_needed(self, need: Need) -> int:
        return self._healthy if need.count == WHOLE else need.count

    def blocking_claims(self, need: Need) -> list[ClaimView]:
        """Those that keep the task out however many cards are free."""
        if self.cards_needed(need):
            return []
        return [claim for claim in self.claims if claim.whole or need.count == WHOLE]

    def blocking_reservations(self, need: Need) -> list[ReservationView]:
        return [each for each in self.reservations_met(need) if each.whole or need.count == WHOLE]

    def blocking_tenants(self, need: Need) -> list[Need]:
        if need.count == WHOLE:
            return list(self.tenants)
        return [each for each in self.tenants if each.count == WHOLE] if len(self.tenants) == 1 else []

    def add(self, need: Need, cards: list[GpuView]) -> None:
        self.tenants[need] = cards
        self.free.difference_update(gpu.uuid for gpu in cards)
        self.disk_mib -= self.fetch_mib(need)
        self._account(need, 1)

    def remove(self, need: Need) -> None:
        self.free.update(self._open.intersection(gpu.uuid for gpu in self.tenants.pop(need)))
        self._account(need, -1)
        self.disk_mib += self.fetch_mib(need)

    def _order(self, gpu: GpuView) -> tuple[bool, bool, int]:
        return bool(gpu.parent_uuid), gpu.uuid in self._claimed, gpu.memory_total_mib or 0

    def _account(self, need: Need, sign: int) -> None:
        self.ram_mib -= sign * need.ram_mib
        self.millicores -= sign * need.millicores
        self.disk_mib -= sign * need.disk_mib
        if fetched := need.datasets - self.holds:
            self._fetchers.update(dict.fromkeys(fetched, sign))
            self.datasets = self.holds.union(+self._fetchers)
        self._offers.clear()

    def _offer(self, need: Need) -> Offer | None:
        count = self.cards_needed(need)
        if count > len(self.free) and not need.share_mib:
            return None
        if self.blocking_claims(need) or self.blocking_tenants(need):
            return None
        if self._starts and self.blocking_reservations(need):
            return None
        cards = self.available(need) if count else []
        if len(cards) < count:
            return None
        joins = bool(need.share_mib and cards[0].shares)
        preference = Preference(
            bool(self.status.gpus) != bool(need.count),
            bool(cards and cards[0].parent_uuid),
            self.status.is_server_expiring_soon,
            not joins,
            bool(cards) and not joins and cards[count - 1].uuid in self._claimed,
            self.status.hourly_price or 0,
            cards[0].shareable_mib if joins else (cards[0].memory_total_mib or 0) if cards else 0,
            len(self.free),
            self.name,
        )
        return Offer(preference, cards, count)


def _why_closed(status: ServerStatus, now: datetime, max_age: timedelta | None) -> Cause | None:
    if not status.enabled:
        return "disabled"
    if status.lockdown:
        return "locked"
    if status.engine == "slurm":
        return "slurm"
    if status.draining:
        return "draining"
    if status.server_remaining_minutes == 0:
        return "expired"
    if max_age and (status.observed_at is None or abs(now - status.observed_at) > max_age):
        return "stale"
    if not status.online or (status.error and not status.free_gpus):
        return "unreachable"
    return None


def _may_be_working(claim: ClaimView, status: ServerStatus) -> bool:
    """An overdue claim gives way only if it was seen idle after its time ran out."""
    return (
        not claim.is_task_expired
        or claim.external
        or bool(claim.expires_at and status.observed_at and claim.expires_at > status.observed_at)
        or any(gpu.claim_id == claim.id or claim.id in gpu.shares for gpu in status.gpus)
        or any(run.id == claim.run_id and run.state == "running" for run in status.runs)
    )
