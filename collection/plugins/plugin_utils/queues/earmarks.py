"""Cards kept for a waiting job, so that smaller jobs behind it cannot pass it for ever."""

from __future__ import annotations

import math
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from ..claims.request import ClaimRequest
from ..status.views import GpuView, ServerStatus


class _Mark(NamedTuple):
    job_id: str
    # Until the last of the job's cards is due to be free; infinite if one has no limit.
    seconds: float


class Earmarks:
    def __init__(self, now: datetime) -> None:
        self._now = now
        self._marks: dict[tuple[str, str | None], _Mark] = {}

    def keep(self, job_id: str, request: ClaimRequest, servers: Sequence[ServerStatus]) -> None:
        """On the server where it lacks the fewest cards. That number only falls, so the job's turn comes."""
        choices = []
        for server in servers:
            waits = self._waits(request, server)
            if waits:
                lacking, seconds, cards = zip(*waits, strict=True)
                if any(lacking):  # Else it waits for something other than cards.
                    choices.append((sum(lacking), max(seconds), server.name, cards))
        if choices:
            __, longest, name, cards = min(choices)
            self._marks |= {(name, uuid): _Mark(job_id, longest) for uuid in cards}

    def hide(self, server: ServerStatus, seconds: float | None) -> tuple[ServerStatus, str | None]:
        """The server as a job sees it that is sure to end within `seconds`, and the job for which cards are hidden."""
        gpus, ahead = [], None
        for gpu in server.gpus:
            mark = self._marks.get((server.name, gpu.uuid))
            is_back_in_time = mark and seconds and seconds <= mark.seconds < math.inf
            if mark and not is_back_in_time and (gpu.free or gpu.shareable_mib):
                gpu, ahead = gpu.model_copy(update={"free": False, "shareable_mib": 0}), ahead or mark.job_id
            gpus.append(gpu)
        return (server.model_copy(update={"gpus": gpus}), ahead) if ahead else (server, None)

    def may_come_free(self, request: ClaimRequest, server: ServerStatus) -> bool:
        return bool(self._waits(request, server))

    def _waits(self, request: ClaimRequest, server: ServerStatus) -> list[tuple[bool, float, str]]:
        """Of the cards that it would get: whether each is taken, for how long, and its UUID. Empty if too few."""
        reserved = self._reserved(request, server)
        suitable = [
            gpu
            for gpu in server.gpus
            if not (gpu.excluded or gpu.fault)
            and (request.whole or request.wanted.admits_gpu(gpu))
            and (request.whole or request.count == 1 or not gpu.parent_uuid)
        ]
        waits = sorted(
            (not gpu.free, wait, str(gpu.uuid))
            for gpu in suitable
            if gpu.uuid not in reserved
            and (server.name, gpu.uuid) not in self._marks
            and (wait := self._wait_for(gpu, server)) is not None
        )
        count = len(suitable) if request.whole else request.count
        return waits[:count] if count <= len(waits) else []

    def _reserved(self, request: ClaimRequest, server: ServerStatus) -> set[str]:
        end = self._now + request.duration if request.duration else None
        return {uuid for each in server.reservations if end is None or each.starts_at < end for uuid in each.gpus}

    def _wait_for(self, gpu: GpuView, server: ServerStatus) -> float | None:
        """None for a card that may never come free: no others are kept idle for its sake."""
        if gpu.free:
            return 0
        holders = [claim for claim in server.claims if gpu.uuid in claim.gpus or claim.id == gpu.claim_id]
        if not holders or any(claim.expires_at is None and claim.run_id is None for claim in holders):
            return None
        return max(
            (claim.expires_at - self._now).total_seconds() if claim.expires_at else math.inf for claim in holders
        )
