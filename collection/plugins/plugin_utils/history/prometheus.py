"""The pool as Prometheus metrics. What is unknown is left out, and never zero."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime

from prometheus_client import CollectorRegistry, generate_latest, write_to_textfile
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from ...module_utils import history_store
from ...module_utils.errors import BadInput, PoolError
from ...module_utils.job_state import UNENDED
from ..context import Context
from ..memory.records import DEFAULT_QUEUE, Run
from ..names import local_path
from ..status.report import pool_status
from ..status.usage import is_working, unclaimed_on
from ..status.views import ServerStatus
from .claims import fraction_held
from .idle import idle_since

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_MIB, _GIB = 1 << 20, 1 << 30
_HELP = {
    "server_up": "1 if the server answered.",
    "server_observed_timestamp_seconds": "When the server was looked at.",
    "server_sampled_timestamp_seconds": "When a tick last recorded a sample of the server.",
    "server_expiry_timestamp_seconds": "When the server is reclaimed.",
    "server_hourly_price": "What an hour of the server costs.",
    "server_gpus": "GPUs that the server has.",
    "server_free_gpus": "GPUs that can be claimed now.",
    "server_cpu_cores": "CPU cores that the server may use.",
    "server_load1": "Load average over one minute.",
    "server_memory_size_bytes": "RAM that the server may use.",
    "server_memory_available_bytes": "RAM that is available.",
    "server_disk_size_bytes": "Size of the disk of the data root.",
    "server_disk_free_bytes": "Free space under the data root.",
    "gpu_info": "Always 1, with the GPU's model as a label.",
    "gpu_utilization_ratio": "Utilisation of the GPU, from 0 to 1.",
    "gpu_memory_used_bytes": "Memory in use on the GPU.",
    "gpu_memory_size_bytes": "Memory of the GPU.",
    "gpu_temperature_celsius": "Temperature of the GPU.",
    "gpu_claimed": "1 if a claim holds the GPU or a share of it.",
    "gpu_working": "1 if the GPU is computing.",
    "gpu_unclaimed_use": "1 if the GPU is in use without a claim.",
    "gpu_faulty": "1 if nothing may be placed on the GPU.",
    "agent_claimed_gpus": "GPUs that the agent holds, shares by their fraction.",
    "agent_overdue_claims": "Claims of the agent that are past their time.",
    "agent_longest_idle_since_timestamp_seconds": "Since when the agent's longest idle claim has been idle.",
    "queue_jobs": "Jobs of the queue that wait or run.",
}


class Metrics(Collector):
    def __init__(self) -> None:
        self._families = {name: GaugeMetricFamily(f"gpupool_{name}", text) for name, text in _HELP.items()}

    def add(self, name: str, labels: dict[str, str], value: float | datetime | None, unit: float = 1) -> None:
        if value is not None:
            number = int(value.timestamp()) if isinstance(value, datetime) else round(value * unit, 6)
            self._families[name].add_sample(f"gpupool_{name}", labels, number)

    def collect(self) -> Iterator[GaugeMetricFamily]:
        return (family for family in self._families.values() if family.samples)

    def text(self) -> str:
        return generate_latest(self._registry()).decode()

    def write(self, path: str | os.PathLike[str], dry_run: bool = False) -> str:
        """Replaces the file at once, so that node_exporter never reads half of it."""
        file = local_path(path)
        if file.suffix != ".prom" or not file.parent.is_dir():
            raise BadInput(f"{file} must end in .prom, and be in the textfile collector's folder, which must exist")
        try:
            if not dry_run:
                write_to_textfile(str(file), self._registry())
        except OSError as error:
            raise PoolError(f"cannot write {file}: {error.strerror}") from error
        return str(file)

    def _registry(self) -> CollectorRegistry:
        registry = CollectorRegistry()
        registry.register(self)
        return registry


def pool_metrics(context: Context, cached: bool = False) -> Metrics:
    """Of the enabled servers, which are probed unless `cached`."""
    return metrics_of(context, pool_status(context, cached=cached).servers)


def metrics_of(context: Context, servers: Sequence[ServerStatus]) -> Metrics:
    """For a caller that has looked at the servers already."""
    metrics, register, idle = Metrics(), {}, {}
    state = context.state()
    with suppress(PoolError):  # The rest is still wanted when the memory's host is down.
        context.memory.require_current()
        register, idle = context.memory.storage.call(history_store.read_register), idle_since(context, servers)
    for server in servers:
        metrics.add("server_sampled_timestamp_seconds", _of(server), register.get(server.id, {}).get("sampled"))
        _add_server(metrics, server)
        _add_agents(metrics, server, idle)
        if server.online:
            _add_gpus(metrics, server)
    jobs = Counter((row.get("queue", DEFAULT_QUEUE), row.get("state")) for row in state.rows(Run) if row.get("spec"))
    for queue in sorted({DEFAULT_QUEUE, *(queue for queue, __ in jobs)}):
        for job_state in UNENDED:
            metrics.add("queue_jobs", {"queue": queue, "state": job_state}, jobs[queue, job_state])
    return metrics


def _of(server: ServerStatus) -> dict[str, str]:
    return {"server": server.name}


def _add_server(metrics: Metrics, server: ServerStatus) -> None:
    labels = _of(server)
    metrics.add("server_up", labels, server.online if server.observed_at else None)
    metrics.add("server_observed_timestamp_seconds", labels, server.observed_at)
    metrics.add("server_expiry_timestamp_seconds", labels, server.expires_at)
    metrics.add("server_hourly_price", labels, server.hourly_price)
    if not server.online:
        return
    if server.gpus or not server.error:
        metrics.add("server_gpus", labels, len(server.gpus))
        metrics.add("server_free_gpus", labels, server.free_gpus)
    metrics.add("server_cpu_cores", labels, server.cpu_cores)
    metrics.add("server_load1", labels, server.load_1m)
    metrics.add("server_memory_size_bytes", labels, server.ram_total_mib, _MIB)
    metrics.add("server_memory_available_bytes", labels, server.ram_available_mib, _MIB)
    metrics.add("server_disk_size_bytes", labels, server.disk_total_gib, _GIB)
    metrics.add("server_disk_free_bytes", labels, server.disk_free_gib, _GIB)


def _add_gpus(metrics: Metrics, server: ServerStatus) -> None:
    for place, gpu in enumerate(server.gpus):
        index = str(place) if gpu.index is None else gpu.label
        labels = {**_of(server), "gpu": index, "uuid": gpu.uuid or f"unknown-{place}"}
        metrics.add("gpu_info", {**labels, "model": gpu.name or ""}, 1)
        metrics.add("gpu_utilization_ratio", labels, gpu.utilization_percent, 0.01)
        metrics.add("gpu_memory_used_bytes", labels, gpu.memory_used_mib, _MIB)
        metrics.add("gpu_memory_size_bytes", labels, gpu.memory_total_mib, _MIB)
        metrics.add("gpu_temperature_celsius", labels, gpu.temperature_c)
        metrics.add("gpu_claimed", labels, gpu.claim_id is not None)
        metrics.add("gpu_working", labels, is_working(gpu))
        metrics.add("gpu_unclaimed_use", labels, gpu in unclaimed_on(server))
        metrics.add("gpu_faulty", labels, gpu.fault is not None)


def _add_agents(metrics: Metrics, server: ServerStatus, idle: dict[str, datetime]) -> None:
    """By agent and not by claim, whose ids would make new series without end."""
    memory = {gpu.uuid: gpu.memory_total_mib for gpu in server.gpus}
    by_agent = defaultdict(list)
    for claim in server.claims:
        by_agent[claim.agent].append(claim)
    for agent, claims in by_agent.items():
        labels = {**_of(server), "agent": agent}
        held = (fraction_held(claim.share_mib, memory.get(uuid)) for claim in claims for uuid in claim.gpus)
        is_known = all(memory.get(uuid) for claim in claims if claim.share_mib for uuid in claim.gpus)
        metrics.add("agent_claimed_gpus", labels, sum(held) if is_known else None)
        metrics.add("agent_overdue_claims", labels, sum(claim.is_task_expired for claim in claims))
        since = min((idle[claim.id] for claim in claims if claim.id in idle), default=None)
        metrics.add("agent_longest_idle_since_timestamp_seconds", labels, since)
