"""Claiming, extending and releasing, and placing a batch."""

from __future__ import annotations

from datetime import datetime
from typing import Annotated

from pydantic import Field

from ansible_collections.gpupool.core.plugins.plugin_utils.claims import holding, take
from ansible_collections.gpupool.core.plugins.plugin_utils.claims.own import claim_on
from ansible_collections.gpupool.core.plugins.plugin_utils.claims.request import ClaimRequest
from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import Run
from ansible_collections.gpupool.core.plugins.plugin_utils.planning.batch import plan_batch
from ansible_collections.gpupool.core.plugins.plugin_utils.planning.task_fields import tasks_from
from ansible_collections.gpupool.core.plugins.plugin_utils.quantities import parse_duration
from gpupool import Held

from ..replies import Changed, View
from ..tool import Arguments, tool
from .arguments import Datasets, Gigabytes, GpuModel, Gpus, Minutes, ServerId, size
from .server_views import Caution


class Claimed(Changed):
    id: str
    server: str
    agent: str
    task: str
    gpus: list[str]
    whole: bool
    task_remaining_minutes: int | None
    server_remaining_minutes: int | None
    is_task_expired: bool
    variables: dict[str, str] = Field(default={}, description="Set these for what you start by hand over ssh")
    ssh_command: str | None = None
    pitfalls: list[Caution] = Field(default=[])


class Released(Changed):
    server: str
    id: str | None = None
    task: str | None = None
    task_done: bool | None = None


class Task(Arguments):
    name: str = Field(default="task", description="Its claim's task")
    count: Annotated[int, Field(description="So many copies, named NAME-1 and on")] | None = None
    gpus: Annotated[int, Field(description="One unless given")] | None = None
    gpu_model: GpuModel | None = None
    min_gpu_memory_gb: Gigabytes | None = None
    ram_gb: Gigabytes | None = None
    disk_gb: Gigabytes | None = None
    cores: float | None = None
    duration_minutes: Minutes | None = None
    datasets: Datasets = ()
    server_id: ServerId | None = None

    def for_planner(self) -> dict[str, object]:
        return self.model_dump(mode="json", include={"name", "count", "gpus", "gpu_model", "cores", "datasets"}) | {
            "gpu_memory": size(self.min_gpu_memory_gb),
            "ram": size(self.ram_gb),
            "disk": size(self.disk_gb),
            "duration": self.duration_minutes,
            "server": self.server_id,
        }


class Placement(View):
    name: str
    state: str
    server: str | None
    gpu_indexes: list[int | None] = Field(default=[])
    claim_id: str | None = None
    fetch: list[str] = Field(default=[], description="Its datasets that the server lacks")
    reason: str
    fits_at: datetime | None = None


class Allocation(Changed):
    fits: bool
    summary: str
    tasks: list[Placement] = Field(description="Those that do not fit come first")


@tool()
def claim_server(
    context: Context,
    server_id: ServerId,
    task: Annotated[str, Field(description="What it is for. Asking again for the same task returns the same claim")],
    duration_minutes: Minutes | None = None,
    gpus: Gpus | None = None,
) -> Claimed:
    """Hold a server for a task, so that nobody else takes it: all of it, unless `gpus` is given."""
    request = ClaimRequest(task, server_id, gpus=gpus, whole=gpus is None, duration=parse_duration(duration_minutes))
    claim = take.claim(context, request)
    return Claimed.of(claim, pitfalls=list(map(Caution.brief, claim.pitfalls)))


@tool()
def extend_claim(context: Context, claim_id: str, duration_minutes: Minutes) -> Claimed:
    """Leave your claim at least this long from now. It is never shortened."""
    return Claimed.of(holding.extend(context, claim_id, parse_duration(duration_minutes)))


@tool(destructive=True)
def release_server(
    context: Context,
    server_id: ServerId,
    task_done: Annotated[bool | None, Field(description="Whether the work was finished; it is recorded")] = None,
    claim_id: Annotated[str | None, Field(description="Needed where you have several claims there")] = None,
) -> Released:
    """End your own claim on a server. Back up first. No process is stopped, and nobody else's claim is touched."""
    server = context.server(server_id)
    if (claim := claim_on(context, server, claim_id)) is None:
        return Released(server=server.name, changed=False, warnings=[f"nobody has a claim on {server.name}"])
    change = holding.release(context, claim.id, task_done=task_done)
    unsaved = [run.id for run in context.state().all(Run, claim_id=claim.id)]
    change.warnings += [f"the output of {each} is not backed up; use plan_server_backup" for each in unsaved]
    return Released.of(change, task_done=task_done if change.changed else None)


@tool(applies=False)
def plan_task_allocation(
    context: Context,
    tasks: Annotated[tuple[Task, ...], Field(description="One task of one GPU unless given")] = (),
) -> Allocation:
    """Choose servers and GPUs for a batch of tasks, near their data. `apply` claims all of them, or none."""
    applies = not context.dry_run
    plan = plan_batch(context, tasks_from([each.for_planner() for each in tasks or [Task()]]), claim=applies)
    placements = sorted(map(Placement.of, plan.tasks), key=lambda each: each.server is not None)
    if applies and not plan.fits:
        reasons = (f"{each.name}: {each.reason}" for each in placements if each.server is None)
        raise Held("\n".join(["nothing was claimed, since not every task fits", *reasons]))
    return Allocation.of(plan, tasks=placements)
