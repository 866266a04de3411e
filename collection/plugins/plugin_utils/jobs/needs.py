"""What a submitted job needs, in the terms of claims and of the planner."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import timedelta

from ..claims.request import ClaimRequest
from ..memory.records import JobSpec, Run
from ..planning.task import Task
from ..status.filters import Filter
from ..status.views import ServerStatus


def spec_of(job: Run) -> JobSpec:
    return job.spec or JobSpec()


def claim_request(job: Run, servers: Sequence[ServerStatus]) -> ClaimRequest | None:
    """None for a job that uses no GPU. `servers` are those that it may use."""
    spec = spec_of(job)
    asks_for_gpus = spec.gpus or spec.whole or spec.share_mib or spec.gpu_model or spec.min_gpu_memory_mib
    has_none = all(server.online and not server.error and not server.gpus for server in servers)
    if not asks_for_gpus and (spec.gpus == 0 or has_none):
        return None
    return ClaimRequest(
        task=job.name,
        server=spec.server,
        gpus=spec.gpus,
        whole=spec.whole,
        duration=_duration(spec),
        wanted=_wanted(spec) if spec.server else _wanted(spec).among(servers),
        datasets=(*spec.datasets, *spec.models),
        run_id=job.id,
        share_mib=spec.share_mib,
    )


def task_without_gpus(job: Run) -> Task:
    spec = spec_of(job)
    return Task(
        name=job.name,
        gpus=0,
        duration=None if spec.server else _duration(spec),
        wanted=_wanted(spec),
        datasets=(*spec.datasets, *spec.models),
        must_hold=not spec.server,
    )


def _duration(spec: JobSpec) -> timedelta | None:
    seconds = spec.duration_seconds or spec.time_limit_seconds
    return timedelta(seconds=seconds) if seconds else None


def _wanted(spec: JobSpec) -> Filter:
    limits = spec.model_dump(include={"gpu_model", "min_gpu_memory_mib", "min_ram_mib", "min_cores", "min_disk_mib"})
    return Filter(**limits, tags=tuple(spec.tags))
