"""Looking at servers."""

from __future__ import annotations

from datetime import datetime
from typing import Annotated

from pydantic import Field

from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import Server
from ansible_collections.gpupool.core.plugins.plugin_utils.proxies.check import check_proxies
from ansible_collections.gpupool.core.plugins.plugin_utils.status.filters import Filter
from ansible_collections.gpupool.core.plugins.plugin_utils.status.jumps import Jumps
from ansible_collections.gpupool.core.plugins.plugin_utils.status.report import pool_status
from ansible_collections.gpupool.core.plugins.plugin_utils.status.views import GpuView
from ansible_collections.gpupool.core.plugins.plugin_utils.wording import first_of

from ..replies import Page, Reply, View, page_of
from ..tool import tool
from .arguments import Gigabytes, GpuModel, Offset, ServerId, size
from .server_views import Caution, ServerEntry, entry_of, headline

_MOST_HEADLINES = 40
_MOST_NAMES = 100
_MOST_SHARED_PITFALLS = 8
_MOST_REMARKS = 5


class Servers(Page):
    servers: list[ServerEntry]
    further: list[str] = Field(default=[], description="Those of later pages, most free GPUs first")
    offline: list[str] = Field(
        default=[], description="Down or disabled, so left out; `include_offline` with no filter shows them"
    )
    shared_pitfalls: list[Caution] = Field(default=[], description="The most pressing of the pool and of providers")


class GpuLoad(View):
    index: int | None
    name: str | None
    memory_total_mib: int | None
    memory_used_mib: int | None
    utilization_percent: int | None
    temperature_c: int | None
    free: bool
    claim_id: str | None = None
    fault: str | None = None
    processes: list[str] = Field(default=[])


class ServerLoad(View):
    name: str
    online: bool
    error: str | None = None
    observed_at: datetime | None
    driver_version: str | None
    cpu_cores: float | None
    load_1m: float | None
    ram_total_mib: int | None
    ram_available_mib: int | None
    disk_free_gib: float | None
    free_gpus: int
    gpus: list[GpuLoad]


class Loads(Page):
    servers: list[ServerLoad]


class Connectivity(Reply):
    name: str
    online: bool
    error: str | None
    ssh_command: str | None
    jump_command: str | None
    ways: list[str] = Field(default=[], description="Directly and through each proxy, where the pool has any")


@tool(read_only=True)
def get_servers(
    context: Context,
    gpu_model: GpuModel | None = None,
    min_gpu_memory_gb: Gigabytes | None = None,
    include_offline: Annotated[bool, Field(description="Also those that are down or disabled")] = False,
    server_id: Annotated[str | None, Field(description="Only this one, in full")] = None,
    cached: Annotated[bool, Field(description="Use the last probe and contact no server, as for later pages")] = False,
    offset: Offset = 0,
) -> Servers:
    """Start here. The servers as they are now: free GPUs, both timers, the current task and agent, datasets,
    pitfalls, notes, and ready ssh commands."""
    names = [server_id] if server_id else []
    wanted = Filter.of(gpu_model, size(min_gpu_memory_gb))
    status = pool_status(context, names, None, include_offline, cached)
    shown = [each for each in status.servers if wanted.admits(each) and (each.online or include_offline or server_id)]
    enrolled = context.state().all(Server)
    # Nothing says which GPUs a silent server has, so it is named whatever the filter.
    absent = {each.name for each in status.servers if not each.online}
    absent |= {each.name for each in enrolled if not (each.enabled or include_offline or server_id)}
    if not enrolled:
        status.warnings.append(f"the memory at {context.memory.location} has no server; add one with upsert_server")
    jumps = Jumps(context)
    entries, end = page_of([entry_of(each, jumps.command(each), bool(server_id)) for each in shown], offset)
    further = sorted(shown[end:] if end else [], key=lambda server: -server.free_gpus)
    shared = {each.key: each for server in shown[offset:end] for each in server.pitfalls if not each.server}
    return Servers(
        servers=entries,
        total=len(shown),
        next_offset=end,
        further=first_of(map(headline, further), _MOST_HEADLINES),
        offline=first_of(sorted(absent - {each.name for each in shown}), _MOST_NAMES),
        shared_pitfalls=[Caution.brief(each) for each in shared.values()][:_MOST_SHARED_PITFALLS],
        shortened=["shared_pitfalls; list_pitfalls has all"] * (len(shared) > _MOST_SHARED_PITFALLS),
        warnings=first_of(status.warnings, _MOST_REMARKS),
    )


@tool(read_only=True)
def refresh_load(context: Context, server_id: ServerId | None = None, offset: Offset = 0) -> Loads:
    """Probe one server, or all, now: each GPU's memory, utilisation and processes, and CPU, RAM and disk."""
    status = pool_status(context, [server_id] if server_id else [])
    loads = [ServerLoad.of(each, gpus=list(map(_load_of, each.gpus))) for each in status.servers]
    entries, end = page_of(loads, offset)
    return Loads(servers=entries, total=len(loads), next_offset=end, warnings=first_of(status.warnings, _MOST_REMARKS))


@tool(read_only=True)
def verify_server_connectivity(context: Context, server_id: ServerId) -> Connectivity:
    """Log in to a server now. If that fails, `online` is false and `error` says why."""
    (reach,) = check_proxies(context, [server_id])
    (server,) = pool_status(context, [server_id]).servers
    ways = (f"{way.name}: {way.error or f'{way.milliseconds} ms'}" for way in reach.ways)
    return Connectivity.of(server, jump_command=Jumps(context).command(server), ways=first_of(ways, _MOST_REMARKS))


def _load_of(gpu: GpuView) -> GpuLoad:
    processes = (
        f"{each.name} (pid {each.pid}, {each.owner or 'owner unknown'}, {each.memory_mib} MiB)"
        for each in gpu.processes
    )
    return GpuLoad.of(gpu, processes=first_of(processes, _MOST_REMARKS))
