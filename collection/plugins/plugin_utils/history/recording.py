"""Turning a tick's look at the servers into samples."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ...module_utils import history_store
from ...module_utils.history_rows import Sums
from ..context import Context
from ..memory.records import Claim, Server
from ..status.usage import is_working
from ..status.views import GpuView, ServerStatus
from ..timers.result import TickResult
from .claims import fraction_held
from .idle import idle_now, unclaimed_now
from .servers import listing_of


def record_samples(context: Context, servers: Sequence[ServerStatus], result: TickResult) -> None:
    if context.dry_run:
        return
    state = context.state()
    since = {claim.id: claim.created_at.timestamp() for claim in state.all(Claim)}
    listed = [listing_of(server) for server in state.all(Server)]
    looks = [{**_look_at(server, since), "by": f"{context.agent} on {context.controller}"} for server in servers]
    context.memory.storage.call(history_store.record, int(context.now().timestamp()), listed, looks)


def pooled(server: ServerStatus) -> list[GpuView]:
    return [gpu for gpu in server.gpus if not gpu.excluded]


def memory_by_gpu(gpus: Sequence[GpuView]) -> dict[str, int | None]:
    return {gpu.uuid or f"#{place}": gpu.memory_total_mib for place, gpu in enumerate(gpus)}


def _look_at(server: ServerStatus, since: Mapping[str, float]) -> dict[str, Any]:
    """`since` has the start of each claim that the memory knows."""
    look: dict[str, Any] = {"id": server.id, "watched": idle_now(server) + unclaimed_now(server), "sums": None}
    # An error and no GPU is a driver that did not answer, and not a server without GPUs.
    if not server.online or (server.error and not server.gpus):
        return look
    gpus = pooled(server)
    memory = memory_by_gpu(gpus)
    works = dict(zip(memory, map(is_working, gpus), strict=False))
    claimed, claims = 0.0, []
    accounted = {uuid for claim in server.claims if claim.id in since for uuid in claim.gpus}
    for claim in server.claims:
        held = {uuid: fraction_held(claim.share_mib, memory[uuid]) for uuid in claim.gpus if uuid in memory}
        claimed += sum(held.values())
        if held and claim.id in since:
            observed = sum(part for uuid, part in held.items() if works[uuid] is not None)
            used = sum(part for uuid, part in held.items() if works[uuid])
            claims.append([claim.agent, since[claim.id], observed, used])
    percents = [gpu.utilization_percent for gpu in gpus if gpu.utilization_percent is not None]
    measured = [gpu for gpu in gpus if gpu.memory_used_mib is not None]
    sums = Sums(
        seen=1,
        gpus=len(gpus),
        claimed=min(claimed, len(gpus)),
        known=sum(each is not None for each in works.values()),
        working=sum(each is True for each in works.values()),
        utilization=sum(percents),
        utilization_gpus=len(percents),
        memory_used_mib=sum(gpu.memory_used_mib or 0 for gpu in measured),
        memory_total_mib=sum(gpu.memory_total_mib or 0 for gpu in measured),
        memory_seen=int(bool(measured)),
        working_unclaimed=sum(each is True for uuid, each in works.items() if uuid not in accounted),
    )
    hottest = max((gpu.temperature_c for gpu in gpus if gpu.temperature_c is not None), default=None)
    return {**look, "sums": list(sums), "hottest": hottest, "gpus": memory, "claims": claims}
