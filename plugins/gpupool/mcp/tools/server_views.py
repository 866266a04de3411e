"""A server as an agent is shown it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Self

from pydantic import Field

from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.views import PitfallView
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import Dataset
from ansible_collections.gpupool.core.plugins.plugin_utils.quantities import spell_minutes
from ansible_collections.gpupool.core.plugins.plugin_utils.status.views import ServerStatus

from ..replies import View, clipped
from .arguments import in_gigabytes

# In a list of servers; one that is asked for by name gets more.
_MOST_ENTRIES, _MOST_CHARACTERS = 5, 200
_MOST_ENTRIES_ALONE, _MOST_CHARACTERS_ALONE = 50, 2000


class HeldClaim(View):
    id: str
    agent: str
    task: str
    gpu_count: int
    whole: bool = False
    task_remaining_minutes: int | None
    is_task_expired: bool = False


class DatasetEntry(View):
    name: str
    path: str
    size_gb: float
    kind: str = "dataset"

    @classmethod
    def of_dataset(cls, dataset: Dataset) -> Self:
        return cls.of(dataset, size_gb=in_gigabytes(dataset.size_bytes))


class Caution(View):
    key: str
    title: str
    workaround: str
    severity: str
    provider: str | None = None
    verified: bool = True

    @classmethod
    def brief(cls, pitfall: PitfallView, most: int = _MOST_CHARACTERS) -> Caution:
        return cls.of(pitfall, workaround=clipped(pitfall.workaround, most))


class NoteEntry(View):
    topic: str
    text: str


class ServerEntry(View):
    name: str
    id: str
    online: bool
    error: str | None = None
    closed: str | None = Field(default=None, description="Why it takes no new claims")
    profile: str = "shared"
    provider: str | None = None
    tags: list[str] = Field(default=[])
    gpus: str
    free_gpus: int
    disk_free_gib: float | None
    server_remaining_minutes: int | None = Field(description="Until the machine is reclaimed; null is no limit")
    is_server_expiring_soon: bool = False
    current_task: str | None = Field(description="Of the oldest claim with time left, as are the next two")
    current_agent: str | None
    task_remaining_minutes: int | None
    claims: list[HeldClaim] = Field(default=[])
    unsaved_jobs: list[str] = Field(default=[], description="Running, or ended and not backed up")
    datasets: list[DatasetEntry]
    pitfalls: list[Caution]
    notes: list[NoteEntry]
    more: dict[str, int] = Field(default={}, description="How many entries were left out; ask with `server_id`")
    ssh_command: str | None
    jump_command: str | None = Field(description="Through its own jump host, or else through another server")


def entry_of(server: ServerStatus, jump_command: str | None, is_alone: bool) -> ServerEntry:
    most, longest = (_MOST_ENTRIES_ALONE, _MOST_CHARACTERS_ALONE) if is_alone else (_MOST_ENTRIES, _MOST_CHARACTERS)
    lists: dict[str, Sequence[object]] = {
        "claims": [HeldClaim.of(each, gpu_count=len(each.gpus)) for each in server.claims],
        "unsaved_jobs": [f"{run.id} ({run.state}, {run.agent})" for run in server.runs],
        "datasets": list(map(DatasetEntry.of_dataset, server.datasets)),
        "pitfalls": [Caution.brief(each, longest) for each in server.pitfalls if each.server],
        "notes": [NoteEntry(topic=each.topic, text=clipped(each.text, longest)) for each in server.notes],
    }
    current = min(server.claims, key=lambda claim: claim.is_task_expired, default=None)
    return ServerEntry.of(
        server,
        **{name: entries[:most] for name, entries in lists.items()},
        more={name: len(entries) - most for name, entries in lists.items() if len(entries) > most},
        closed=_why_closed(server),
        gpus=_cards(server),
        current_task=current and current.task,
        current_agent=current and current.agent,
        task_remaining_minutes=current and current.task_remaining_minutes,
        jump_command=jump_command,
    )


def headline(server: ServerStatus) -> str:
    if not server.online:
        return f"{server.name}: offline"
    ends = "" if server.expires_at is None else f", {spell_minutes(server.server_remaining_minutes)} left"
    return f"{server.name}: {server.free_gpus} free of {_cards(server)}{ends}"


def _cards(server: ServerStatus) -> str:
    kinds = Counter(
        f"{gpu.name or 'unknown'}" + (f" ({gpu.memory_total_mib / 1024:.0f} GiB)" if gpu.memory_total_mib else "")
        for gpu in server.gpus
    )
    none = "unknown" if server.error else "none"
    return ", ".join(f"{count} x {kind}" for kind, count in kinds.items()) or none


def _why_closed(server: ServerStatus) -> str | None:
    reasons = {
        "expired": server.server_remaining_minutes == 0,
        "disabled": not server.enabled,
        "locked down": server.lockdown,
        "draining": server.draining,
        "run by Slurm, so use submit_job": server.engine == "slurm",
    }
    return next((reason for reason, applies in reasons.items() if applies), None)
