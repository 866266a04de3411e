"""What the pool shows of its jobs. These field names are public."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import get_args

from pydantic import BaseModel, Field

from ...module_utils.errors import BadInput, PoolError, Unreachable
from ..context import Context
from ..limits.of_jobs import standings
from ..limits.views import Standing
from ..memory.records import Backup, Cause, Engine, Hit, JobState, Run, Server
from ..memory.store import archive_of
from ..names import did_you_mean
from ..paths.translate import translator
from ..queues.outlook import Outlook, look_ahead
from ..queues.records import get_queue, waiting_jobs
from ..ray.records import Cluster
from ..runs.follow import refresh
from ..runs.registry import backup_of
from .finding import get_job
from .needs import spec_of
from .waiting import ready_reason

RECENT = 20


class JobView(BaseModel):
    id: str
    request_id: str
    name: str
    agent: str
    command: list[str]
    state: JobState
    exit_code: int | None
    reason: str | None = Field(description="Why it waits, or why it ended as it did")
    cause: Cause | None
    engine: Engine
    engine_id: str | None
    cluster: str | None
    server: str | None
    queue: str
    priority: int
    held: bool
    after: list[str]
    position: int | None = Field(default=None, description="Among all waiting jobs, from 1")
    claim_id: str | None
    gpus: list[str]
    workspace: str | None
    local_workspace: str | None = Field(default=None, description="The same folder here, if it is a shared path")
    cwd: str | None
    pid: int | None
    variables: list[str] = Field(description="Their names alone")
    time_limit_seconds: float | None
    limits: list[Standing] = Field(default_factory=list, description="On RAM, CPU and GPUs, and what enforces each")
    installed: list[str]
    submitted_at: datetime
    started_at: datetime | None
    ended_at: datetime | None
    backup_id: str | None
    backup: Backup | None = None
    suggestions: list[Hit]
    warnings: list[str]
    changed: bool = False

    def headline(self) -> str:
        outcome = {
            "failed": "failed" + (f" with exit code {self.exit_code}" if self.exit_code is not None else ""),
            "lost": "was lost",
            "cancelled": "was cancelled",
            "succeeded": "succeeded",
            "unknown": "is in an unknown state",
        }.get(self.state, f"is {self.state}")
        where = f" on {self.cluster or self.server}" if self.server else ""
        return f"Job {self.id}{where} {outcome}{f': {self.reason}' if self.reason else ''}"

    def command_line(self) -> str:
        return shlex.join(self.command)


def view_of(context: Context, job: Run, changed: bool = False) -> JobView:
    """From its record, without asking a host."""
    view, state = _brief(job), context.state()
    view.changed, view.backup = changed, backup_of(context, job)
    if job.workspace and (server := state.first(Server, id=job.server_id)):
        view.local_workspace = translator(context, server, context.controller).to_local(job.workspace)
    if job.is_queued:
        view.position = next((place for place, each in enumerate(waiting_jobs(state), 1) if each.id == job.id), None)
    return view


def show_job(context: Context, job_id: str) -> JobView:
    """As it stands now. A job whose host does not answer is `unknown`, and its record stays as it is."""
    job = get_job(context, job_id)
    if job.is_queued:
        outlook = look_ahead(context)
        job = _as_seen(outlook.state.first(Run, id=job.id) or get_job(context, job_id), outlook)
    elif context.state().first(Run, id=job.id):
        try:
            job = refresh(context, job)
        except Unreachable as error:
            job = get_job(context, job_id)
            job = job if job.has_ended else job.model_copy(update={"state": "unknown", "reason": str(error)})
        except PoolError as error:
            job = job.model_copy(update={"warnings": [*job.warnings, f"shown as last seen, since {error}"]})
    return view_of(context, job)


def list_jobs(
    context: Context,
    states: Sequence[str] = (),
    queue: str | None = None,
    server: str | None = None,
    agent: str | None = None,
    finished: int | None = RECENT,
    cached: bool = False,
) -> list[JobView]:
    """Ended jobs, then those at work, then the waiting in their order. Of those closed, the last `finished`."""
    for unknown in set(states) - set(get_args(JobState)):
        raise BadInput(f"{unknown!r} is not a job's state{did_you_mean(unknown, get_args(JobState))}")
    state = context.state()
    if known := server and state.first(Server, id=server):
        server = known.name
    outlook = Outlook(state, {}, waiting_jobs(state))
    if not cached:
        with suppress(Unreachable):  # The memory's copy is shown, with its warning.
            outlook = look_ahead(context, {run.server_id for run in state.all(Run) if not run.has_ended})
    positions = {job.id: place for place, job in enumerate(outlook.jobs, 1)}
    live = sorted(outlook.state.all(Run), key=lambda job: (not job.has_ended, positions.get(job.id, 0), job.created_at))

    def is_wanted(job: JobView) -> bool:
        is_there = server is None or server in (job.server, job.cluster)
        return (
            is_there
            and (not states or job.state in states)
            and queue in (None, job.queue)
            and agent in (None, job.agent)
        )

    closed: list[JobView] = []
    for row in context.memory.latest(archive_of(Run)):
        if len(closed) == finished:
            break
        closed += filter(is_wanted, [_brief(Run.model_validate(row))])
    views = [_brief(_as_seen(job, outlook)).model_copy(update={"position": positions.get(job.id)}) for job in live]
    listed = [*reversed(closed), *filter(is_wanted, views)]
    if queue and not listed:
        get_queue(state, queue)
    if server and not listed and not state.first(Cluster, name=server):
        context.server(server, state)
    return listed


def _as_seen(job: Run, outlook: Outlook) -> Run:
    if decision := outlook.decisions.get(job.id):
        put_off = f" (the last try: {job.reason})" if job.reason else ""
        return job.model_copy(update={"reason": decision.reason or ready_reason(decision) + put_off})
    seen = outlook.seen.get(job.server_id or "")
    if seen and seen.time and not seen.online and job.launched and not job.has_ended:
        return job.model_copy(update={"state": "unknown", "reason": f"{job.server}: {seen.error}"})
    return job


def _brief(job: Run) -> JobView:
    spec = spec_of(job)
    shared = {field: getattr(job, field) for field in JobView.model_fields.keys() & Run.model_fields.keys()}
    own = {
        "request_id": job.id,
        "server": job.server or spec.server,
        "cluster": spec.cluster,
        "variables": [*spec.forwarded, *spec.given],
        "time_limit_seconds": spec.time_limit_seconds,
        "limits": standings(job),
        "submitted_at": job.created_at,
        "suggestions": job.suggestions or [],
    }
    return JobView.model_validate(shared | own)
