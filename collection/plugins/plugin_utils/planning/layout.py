"""Which task sits where, and the choice of the best server for one more."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from ...module_utils.errors import certain
from ..probe.observation import Gpu
from ..status.views import GpuView, ServerStatus
from .room import Offer, Room
from .task import Need, Task

# The datasets that a server lacks and the MiB that it would fetch, then its `Preference`. Less is better.
Rank = tuple[object, ...]


@dataclass
class Seat:
    room: Room
    cards: list[GpuView]
    rank: Rank = ()
    runner_up: Rank | None = None
    # The claim that the task already has.
    claim_id: str | None = None
    # The better server that it left, and the task that needed it.
    gave_way: tuple[str, str] | None = None
    # Other tasks were moved for it.
    made_room: bool = False


class Layout:
    def __init__(
        self,
        tasks: Sequence[Task],
        servers: Sequence[ServerStatus],
        now: datetime,
        sizes: Mapping[str, int],
        max_age: timedelta | None,
    ) -> None:
        self.now = now
        kinds = _Kinds(tasks)
        self.rooms = [Room(server, now, max_age, kinds.of_card) for server in servers]
        self.needs = [Need(task, kinds.for_task(task), sizes) for task in tasks]
        self.seats: dict[Need, Seat] = {}
        # Where each task would fit if it were the only new one.
        self.candidates: dict[Need, list[Room]] = {}

    def seat(self, need: Need, seat: Seat) -> None:
        self.seats[need] = seat
        seat.room.add(need, seat.cards)

    def lift(self, need: Need) -> Seat:
        seat = self.seats.pop(need)
        seat.room.remove(need)
        return seat

    def missing(self, need: Need) -> int:
        """How many of its datasets a seated task's server lacks."""
        return len(need.datasets - self.seats[need].room.holds)

    def best_seat(self, need: Need, rooms: list[Room] | None = None) -> Seat | None:
        """`rooms` are some of its candidates, so only what tasks use up is left to check."""
        rooms = self.candidates[need] if rooms is None else rooms
        if need.datasets:
            near = [room for room in rooms if not need.datasets.isdisjoint(room.datasets) and not room.lacks(need)]
            if near:
                return _first(need, sorted(near, key=lambda room: rank(need, room)))
        # No data speaks for any of the rest, and only a server that would lead is worth the full check.
        leaders: list[tuple[Offer, Room]] = []
        to_beat = None
        for room in rooms:
            offer = room.offer(need)
            if offer and (to_beat is None or offer.preference < to_beat) and not room.runs_short(need):
                leaders = sorted([*leaders, (offer, room)], key=lambda leader: leader[0].preference)[:2]
                to_beat = leaders[1][0].preference if len(leaders) == 2 else None
        return _first(need, [room for __, room in leaders]) if leaders else None


def rank(need: Need, room: Room) -> Rank:
    """Of a room in which the task fits."""
    return len(need.datasets - room.holds), room.fetch_mib(need), *offer_of(need, room).preference


def offer_of(need: Need, room: Room) -> Offer:
    return certain(room.offer(need))


def _first(need: Need, ranked: list[Room]) -> Seat:
    offer = offer_of(need, ranked[0])
    runner_up = rank(need, ranked[1]) if len(ranked) > 1 else None
    return Seat(ranked[0], offer.cards[: offer.taken], rank(need, ranked[0]), runner_up)


class _Kinds:
    """Cards that no task can tell apart share a bit, so a model's name is matched once and not for every card."""

    def __init__(self, tasks: Sequence[Task]) -> None:
        self._singled_out = {uuid for task in tasks for uuid in task.cards}
        self._bits: dict[object, tuple[int, Gpu]] = {}
        self._suiting: dict[object, int] = {}

    def of_card(self, gpu: Gpu) -> int:
        key = gpu.name, gpu.memory_total_mib, gpu.uuid in self._singled_out and gpu.uuid
        return self._bits.setdefault(key, (1 << len(self._bits), gpu))[0]

    def for_task(self, task: Task) -> int:
        """Call it once every card has been seen."""
        key = task.wanted.gpu_model, task.wanted.min_gpu_memory_mib, task.cards
        if key not in self._suiting:
            self._suiting[key] = sum(
                bit
                for bit, gpu in self._bits.values()
                if task.wanted.admits_gpu(gpu) and (not task.cards or gpu.uuid in task.cards)
            )
        return self._suiting[key]
