"""What a claim asks for."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import timedelta

from ...module_utils.errors import BadInput
from ..names import check_text
from ..quantities import parse_mib
from ..status.filters import Filter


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
        return whole == self.whole and (whole or len(gpus) == self.count)


def parse_share(size: str | float | None) -> int | None:
    """Rounded down, so that sizes which add up to a card's memory fit on it."""
    mib = parse_mib(size)
    return None if mib is None else int(mib)
