"""What a task asks of a server."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta

from ..status.filters import Filter


@dataclass(frozen=True)
class Task:
    """It uses up its GPUs, `ram_mib`, `cores` and `wanted.min_disk_mib`. The rest of `wanted` only selects."""

    name: str
    gpus: int = 1
    whole: bool = False
    duration: timedelta | None = None
    wanted: Filter = field(default_factory=Filter)
    ram_mib: float = 0
    cores: float = 0
    datasets: tuple[str, ...] = ()
    server: str | None = None
    # Only these GPUs, by UUID.
    cards: tuple[str, ...] = ()
    # Its datasets cannot be fetched, so the server must have them.
    must_hold: bool = False
    stop_when_overdue: bool = False
    # This much of one GPU's memory. Only a batch of one asks for a share.
    share_mib: int = 0
    may_outlast_server: bool = False


class Need:
    """A task in whole numbers and sets, since it is compared with every server."""

    def __init__(self, task: Task, kinds: int, sizes: Mapping[str, int]) -> None:
        wanted = task.wanted
        self.task = task
        self.server = task.server
        # A bit for each kind of card that suits it.
        self.kinds = kinds
        self.is_picky = bool(wanted.gpu_model or wanted.min_gpu_memory_mib)
        self.is_filtered = bool(wanted.min_ram_mib or wanted.min_cores or wanted.where)
        self.count = WHOLE if task.whole else task.gpus
        self.maker = wanted.maker if self.count else None
        self.share_mib = task.share_mib
        # How long its server must last, and how long it would keep its cards.
        self.seconds = task.duration.total_seconds() if task.duration and not task.may_outlast_server else 0
        self.lasts = task.duration.total_seconds() if task.duration else math.inf
        self.tags = frozenset(tag.casefold() for tag in wanted.tags)
        self.ram_mib = math.ceil(task.ram_mib)
        self.millicores = round(task.cores * 1000)
        self.disk_mib = math.ceil(wanted.min_disk_mib or 0)
        self.datasets = frozenset(task.datasets)
        self.must_hold = task.must_hold
        self.dataset_mib = {name: math.ceil(sizes.get(name, 0) / 2**20) for name in self.datasets}
        self.all_datasets_mib = sum(self.dataset_mib.values())


# As a number of GPUs, it makes a whole server the biggest need.
WHOLE = 1 << 30
