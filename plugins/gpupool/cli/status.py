"""gpupool status."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from ansible_collections.gpupool.core.plugins.plugin_utils.names import printable
from ansible_collections.gpupool.core.plugins.plugin_utils.quantities import spell_minutes
from ansible_collections.gpupool.core.plugins.plugin_utils.wording import counted

from . import known, options
from .base import Call, command, print_table, tell, warn

if TYPE_CHECKING:
    from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.views import PitfallView
    from ansible_collections.gpupool.core.plugins.plugin_utils.status.views import (
        ClaimView,
        GpuView,
        ReservationView,
        ServerStatus,
    )

top = typer.Typer()

_PROTECTION = {
    "protected": "protected: it will save its work by itself",
    "saved": "protection done: it has saved its work; for new work by hand, repeat: gpupool server protect {}",
    "unprotected": "unprotected: have it save its work by itself with: gpupool server protect {}",
}


@command(top, "status")
def status(
    call: Call,
    servers: Annotated[list[str] | None, Argument(help="Only these servers.", autocompletion=known.servers)] = None,
    include_disabled: Annotated[bool, Option("--all", help="Disabled servers too.")] = False,
    gpu_model: options.GpuModel = None,
    min_gpu_memory: options.MinGpuMemory = None,
    min_ram: options.MinRam = None,
    min_cores: options.MinCores = None,
    tags: options.Tags = None,
    where: Annotated[str | None, Option(help="A JMESPath condition that a server must meet.")] = None,
    query: Annotated[str | None, Option(help="Print this JMESPath expression of the JSON document.")] = None,
    cached: Annotated[bool, Option("--cached", help="What was last seen; contacts no host.")] = False,
) -> None:
    """Show every server, probed in parallel."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.status.filters import Filter
    from ansible_collections.gpupool.core.plugins.plugin_utils.status.report import pool_status

    wanted = Filter.of(gpu_model, min_gpu_memory, min_ram, min_cores, tags, where)
    with call.context.memory.one_look():
        pool = pool_status(call.context, servers or (), wanted, include_disabled, cached)
        if not call.context.memory.exists():
            tell(f"There is no memory at {call.context.memory.location} yet. Start one with: gpupool server add")
    warn(pool.warnings)
    if query:
        print(json.dumps(pool.query(query), indent=2))
    else:
        call.show(pool, lambda: _print(pool.servers, cached))


def _print(servers: list[ServerStatus], cached: bool) -> None:
    if not servers:
        print("No servers to show.")
        return
    print_table(
        ["SERVER", "STATE", "FREE GPUS", "CORES", "RAM FREE", "DISK FREE", "EXPIRES IN"], map(_server_row, servers)
    )
    if gpu_rows := [_gpu_row(server, gpu) for server in servers for gpu in server.gpus]:
        print()
        print_table(["GPU", "MODEL", "MEMORY", "UTIL", "TEMP", "USE"], gpu_rows)
    for server in servers:
        if details := list(_details(server, cached)):
            print(printable("\n  ".join([f"\n{server.name}", *details])))
    if pool_wide := [_pitfall(each) for each in servers[0].pitfalls if not (each.server or each.provider)]:
        print(printable("\n  ".join(["\nThe whole pool", *pool_wide])))


def _pitfall(pitfall: PitfallView) -> str:
    marks = [pitfall.severity, pitfall.provider, None if pitfall.verified else "unverified"]
    return f"pitfall ({', '.join(filter(None, marks))}): {pitfall.title}"


def _server_row(server: ServerStatus) -> list[object]:
    state = ("offline", "red") if not server.online else ("degraded", "yellow") if server.error else ("online", "green")
    state = ("locked down", "red") if server.lockdown else state
    remaining = server.server_remaining_minutes
    return [
        (server.name, "bold"),
        state if server.enabled else ("retired" if server.retired_at else "disabled", "dim"),
        f"{server.free_gpus} of {len(server.gpus)}" if server.gpus else "CPU only" if state[0] == "online" else "?",
        f"{server.cpu_cores:g}" if server.cpu_cores else "?",
        _gib_pair(server.ram_available_mib, server.ram_total_mib, 0),
        "?" if server.disk_free_gib is None else f"{server.disk_free_gib:.0f} GiB",
        ("expired" if remaining == 0 else spell_minutes(remaining), "red" if server.is_server_expiring_soon else ""),
    ]


def _gpu_row(server: ServerStatus, gpu: GpuView) -> list[object]:
    claim = next((claim for claim in server.claims if claim.id == gpu.claim_id), None)
    users = ", ".join(
        dict.fromkeys(f"{each.owner or 'unknown'} ({each.name.rpartition('/')[2][:20]})" for each in gpu.processes)
    )
    if gpu.fault:
        use = (gpu.fault, "red")
    elif gpu.excluded:
        use = ("kept out of the pool", "dim")
    elif gpu.shares:
        sharers = ", ".join(f"{each.agent}: {each.task}" for each in server.claims if each.id in gpu.shares)
        use = (f"shared, {_gb(gpu.shareable_mib)} left; {sharers}" + (f"; {users}" if users else ""), "cyan")
    elif claim:
        use = (f"{claim.agent}: {claim.task}" + (f"; {users}" if users else ""), "cyan")
    elif gpu.busy:
        use = (f"busy: {users or 'owner unknown'}", "yellow")
    elif server.lockdown:
        use = ("locked down", "red")
    elif reserved := next((each for each in server.reservations if each.whole or gpu.uuid in each.gpus), None):
        until = f"free until {reserved.starts_at.astimezone():%Y-%m-%d %H:%M}, then " if gpu.free else ""
        use = (f"{until}reserved by {reserved.agent}: {reserved.task}", "green" if gpu.free else "cyan")
    else:
        use = ("free", "green") if gpu.free else ("unavailable", "yellow")
    return [
        f"{server.name}:{gpu.label}",
        (gpu.name or "?").removeprefix("NVIDIA "),
        _gib_pair(gpu.memory_used_mib, gpu.memory_total_mib, 1),
        "?" if gpu.utilization_percent is None else f"{gpu.utilization_percent}%",
        "?" if gpu.temperature_c is None else f"{gpu.temperature_c}°C",
        use,
    ]


def _details(server: ServerStatus, cached: bool) -> Iterator[str]:
    if cached and server.observed_at:
        yield f"seen: {server.observed_at.astimezone():%Y-%m-%d %H:%M:%S}"
    if server.lockdown:
        yield server.lockdown.summary()
    if server.error:
        yield f"error: {server.error}"
    if server.ssh:
        yield server.ssh
    if server.protection in _PROTECTION:
        yield _PROTECTION[server.protection].format(server.name)
    for claim in server.claims:
        yield f"claim {claim.id}: {describe_claim(claim)}"
        if claim.missing_gpus:
            yield f"  {claim.loss()}"
    for reservation in server.reservations:
        yield f"reservation {reservation.id}: {describe_reservation(reservation)}"
    for run in server.runs:
        advice = "output not saved; collect it" if run.state not in ("running", "unknown") else "follow it"
        yield f"run {run.id} ({run.name}): {run.state}; {advice} with:\n    {run.collect_command}"
    for dataset in server.datasets:
        yield f"{dataset.kind} {dataset.name}: {dataset.path}"
    for pitfall in server.pitfalls:
        if pitfall.server or pitfall.provider:
            yield _pitfall(pitfall)
    for note in server.notes:
        yield f"note ({note.topic}): {note.text}"


def describe_claim(claim: ClaimView) -> str:
    what = f"{_gb(claim.share_mib)} of a GPU" if claim.share_mib else spell_holding(claim)
    minutes = claim.task_remaining_minutes
    left = (
        "overdue" if claim.is_task_expired else "no time limit" if minutes is None else f"{spell_minutes(minutes)} left"
    )
    return f"{what} for {claim.task!r} by {claim.agent}, {left}"


def describe_reservation(reservation: ReservationView) -> str:
    from ansible_collections.gpupool.core.plugins.plugin_utils.status.wording import spell_window

    return f"{spell_holding(reservation)} for {reservation.task!r} by {reservation.agent}, {spell_window(reservation)}"


def spell_holding(held: ClaimView | ReservationView) -> str:
    return "the whole server" if held.whole else counted(len(held.gpus), "GPU")


def _gb(mib: int) -> str:
    from ansible_collections.gpupool.core.plugins.plugin_utils.status.wording import spell_mib

    return spell_mib(mib)


def _gib_pair(part_mib: int | None, whole_mib: int | None, decimals: int) -> str:
    part = "?" if part_mib is None else f"{part_mib / 1024:.{decimals}f}"
    return f"{part}/{whole_mib / 1024:.0f} GiB" if whole_mib else "?"
