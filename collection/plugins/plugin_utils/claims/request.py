"""What a claim asks for."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import timedelta

from ...module_utils.errors import BadInput
from ..names import check_text
from ..quantities import parse_mib
from ..status.filters import Filter
from ..status.observe import Observation


@dataclass(frozen=True)
class ClaimRequest:
    task: str
    server: str | None = None
    among: tuple[str, ...] | None = None
    gpus: int | None = None
    whole: bool = False
    duration: timedelta | None = None
    wanted: Filter = field(default_factory=Filter)
    datasets: tuple[str, ...] = ()
    run_id: str | None = None
    stop_when_overdue: bool = False
    # The GPUs that a batch's plan chose on `server`; others there may be meant for its other tasks.
    planned_cards: tuple[str, ...] | None = None
    # This much of one GPU's memory, beside other such claims.
    share_mib: int | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "task", check_text("task", self.task))
        if self.whole and self.gpus is not None:
            raise BadInput("ask for a number of GPUs or for the whole server, not both")
        if self.gpus is not None and self.gpus < 1:
            raise BadInput("ask for at least one GPU; a server without GPUs is claimed whole")
        if self.share_mib is not None and (self.whole or self.count != 1):
            raise BadInput("a share is part of one GPU, so it goes with neither several GPUs nor the whole server")
        if self.share_mib is not None and self.share_mib < 1:
            raise BadInput("a share is at least 1 MiB")
        if self.stop_when_overdue and self.duration is None:
            raise BadInput("stopping when overdue needs a duration: a claim with no time limit is never overdue")

    @property
    def count(self) -> int:
        return self.gpus or 1

    def may_go_to(self, name: str, server_id: str) -> bool:
        if self.server:
            return self.server in (name, server_id)
        return self.among is None or name in self.among

    def has_size_of(self, whole: bool, gpus: list[str]) -> bool:
        if whole and not gpus and not self._asks_for_gpus:
            return True
        return whole == self.whole and (whole or len(gpus) == self.count)

    def fitted_to(self, seen: Iterable[Observation]) -> ClaimRequest:
        """Where every server to choose from is known to have no GPU, a request that names none is for a server."""
        seen = list(seen)
        has_none = all(each.online and not each.error and not each.hardware.gpus for each in seen)
        if has_none and not self._asks_for_gpus:
            return replace(self, whole=True)
        return replace(self, wanted=self.wanted.with_one_maker(each.gpu_maker for each in seen))

    @property
    def _asks_for_gpus(self) -> bool:
        return bool(self.gpus or self.share_mib or self.wanted.gpu_model or self.wanted.min_gpu_memory_mib)


def parse_share(size: str | float | None) -> int | None:
    """Rounded down, so that sizes which add up to a card's memory fit on it."""
    mib = parse_mib(size)
    return None if mib is None else int(mib)
