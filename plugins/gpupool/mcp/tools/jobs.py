"""Environments, runs and jobs."""

from __future__ import annotations

import hashlib
from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import Field

from ansible_collections.gpupool.core.plugins.module_utils.locks import try_lock
from ansible_collections.gpupool.core.plugins.plugin_utils.claims.own import claim_to_run_in
from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context
from ansible_collections.gpupool.core.plugins.plugin_utils.environments.models import EnvironmentRequest, Versions
from ansible_collections.gpupool.core.plugins.plugin_utils.jobs import cancel, views
from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.request import JobRequest, command_of
from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.submit import submit
from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.waiting import wait_for_start
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import JobState, Run, new_id
from ansible_collections.gpupool.core.plugins.plugin_utils.names import local_path
from ansible_collections.gpupool.core.plugins.plugin_utils.runs.registry import RunResult
from ansible_collections.gpupool.core.plugins.plugin_utils.workspaces.environment import prepare_environment
from gpupool import Pool

from ..operations import folder_of
from ..replies import Changed, Page, Reply, View, page_of
from ..tool import tool
from .arguments import Datasets, Gigabytes, GpuModel, Gpus, JobId, Minutes, Offset, ServerId, size
from .knowledge import Advice

Command = Annotated[str | list[str], Field(description="A bash line, or its words. It runs in the workspace's src")]
Source = Annotated[str, Field(description="A folder on this machine, synced to the workspace's src")]
Packages = Annotated[tuple[str, ...], Field(description="As for pip, such as numpy>=2")]
Requirements = Annotated[tuple[str, ...], Field(description="requirements.txt or pyproject.toml files on this machine")]
EnvironmentName = Annotated[str, Field(description="A named, reusable environment; else the server's usual one")]
Forwarded = Annotated[tuple[str, ...], Field(description="Names of this MCP server's variables to pass on: HF_TOKEN")]
_REPEATED = "The job's id. Repeating one returns that job, and starts no other"


class Environment(Changed):
    name: str
    python: str
    versions: Versions
    missing: list[str] = Field(default=[])
    installed: list[str] = Field(default=[])
    replaced: list[str] = Field(default=[])


class JobEntry(View):
    id: str
    name: str
    agent: str
    state: JobState
    exit_code: int | None
    server: str | None
    reason: str | None = Field(default=None, description="Why it waits, or why it ended as it did")


class Job(Reply, JobEntry):
    claim_id: str | None = None
    gpus: list[str] = Field(default=[])
    workspace: str | None
    installed: list[str] = Field(default=[])
    started_at: datetime | None = None
    ended_at: datetime | None = None
    backup_id: str | None = None
    backup_location: str | None = None
    suggestions: list[Advice] = Field(default=[], description="Known fixes for its error")

    @classmethod
    def of_job(cls, job: views.JobView | RunResult) -> Self:
        saved = {"backup_id": job.backup.id, "backup_location": job.backup.address} if job.backup else {}
        return cls.of(job, suggestions=list(map(Advice.of, job.suggestions)), **saved)


class Jobs(Page):
    jobs: list[JobEntry]


@tool(is_long=True, applies=True, destructive=True)
def ensure_environment(
    context: Context,
    server_id: ServerId,
    packages: Packages = (),
    requirements: Requirements = (),
    conda_packages: tuple[str, ...] = (),
    environment: EnvironmentName | None = None,
    on_conflict: Annotated[
        Literal["fail", "isolate", "replace"],
        Field(description="If an installed version is in the way: isolate uses another environment"),
    ] = "fail",
) -> Environment:
    """Install only the Python packages that a server lacks, and report its Python, torch and CUDA versions. Nothing
    is replaced unless `on_conflict` says so."""
    request = EnvironmentRequest(
        packages=list(packages),
        requirements=list(map(local_path, requirements)),
        conda_packages=list(conda_packages),
        name=environment,
        on_conflict=on_conflict,
    )
    return Environment.of(prepare_environment(context, server_id, request))


@tool(is_long=True, destructive=True, idempotent=False)
def start_run(
    context: Context,
    name: str,
    command: Command,
    request_id: Annotated[str, Field(default_factory=lambda: new_id("run"), description=_REPEATED)],
    server_id: Annotated[str | None, Field(description="One is chosen unless given")] = None,
    gpus: Gpus | None = None,
    duration_minutes: Minutes | None = None,
    gpu_model: GpuModel | None = None,
    min_gpu_memory_gb: Gigabytes | None = None,
    src: Source | None = None,
    packages: Packages = (),
    requirements: Requirements = (),
    environment: EnvironmentName | None = None,
    datasets: Datasets = (),
    env: Forwarded = (),
) -> Job:
    """The whole loop for one command: claim (one GPU unless told), set up, run, back up $GPUPOOL_OUTPUT, release.
    It takes its own claim; inside yours, use submit_job. A command that fails is a result with its exit code."""
    pool = Pool(context.memory.location, context.agent, timeout=context.timeout, on_progress=context.on_progress)
    result = pool.run(
        _words(command),
        name=name,
        request_id=request_id,
        server=server_id,
        gpus=gpus,
        duration=duration_minutes,
        gpu_model=gpu_model,
        min_gpu_memory=size(min_gpu_memory_gb),
        src=src,
        packages=packages,
        requirements=requirements,
        environment=environment,
        datasets=datasets,
        env=env,
    )
    return Job.of_job(result)


def _start_waiting_jobs(context: Context) -> None:
    """So that no timer is needed. One process for each agent does it, however many jobs wait."""

    def waiting() -> list[Run]:
        own = context.state().all(Run, agent=context.agent, controller=context.controller)
        return [job for job in own if job.may_need_starting and not job.held]

    turn = folder_of(context) / f"starter-{hashlib.sha256(context.agent.encode()).hexdigest()[:16]}.lock"
    while jobs := waiting():
        with turn.open("ab") as lock:
            if not try_lock(lock.fileno()):
                return
            wait_for_start(context, jobs[0].id, on_wait=lambda reason: None, give_up=lambda: False)


@tool(is_long=True, destructive=True, idempotent=False, needs_agent=True, afterwards=_start_waiting_jobs)
def submit_job(
    context: Context,
    command: Command,
    request_id: Annotated[str, Field(default_factory=lambda: new_id("job"), description=_REPEATED)],
    server_id: Annotated[str | None, Field(description="One is chosen unless given")] = None,
    claim_id: Annotated[str | None, Field(description="Needed where you have several")] = None,
    name: str | None = None,
    gpus: Annotated[int | None, Field(ge=0, description="So many under a claim of the job's own, not in yours")] = None,
    gpu_model: GpuModel | None = None,
    min_gpu_memory_gb: Gigabytes | None = None,
    time_limit_minutes: Annotated[float | None, Field(ge=0, description="It is stopped after this")] = None,
    src: Source | None = None,
    packages: Packages = (),
    requirements: Requirements = (),
    environment: EnvironmentName | None = None,
    datasets: Datasets = (),
    env: Forwarded = (),
) -> Job:
    """Start a command in your claim; without one, it claims GPUs for itself or waits in the queue. This is done once
    the job is started or queued. Follow it with get_job and get_job_logs, and then back it up."""
    server = context.server(server_id).name if server_id else None
    request = JobRequest(
        command=command if isinstance(command, list) else (),
        wrap=None if isinstance(command, list) else command,
        request_id=request_id,
        server=server,
        claim=claim_id or claim_to_run_in(context, server, gpus),
        name=name,
        gpus=gpus,
        gpu_model=gpu_model,
        min_gpu_memory=size(min_gpu_memory_gb),
        time_limit=time_limit_minutes,
        src=src,
        packages=packages,
        requirements=requirements,
        environment=environment,
        datasets=datasets,
        env=env,
    )
    return Job.of_job(views.view_of(context, *submit(context, request)))


@tool(read_only=True)
def get_job(context: Context, job_id: JobId) -> Job:
    """How a job or run stands now. `unknown` means that its server does not answer, not that it has ended."""
    return Job.of_job(views.show_job(context, job_id))


@tool(read_only=True)
def list_jobs(
    context: Context, server_id: ServerId | None = None, states: tuple[JobState, ...] = (), offset: Offset = 0
) -> Jobs:
    """Everyone's waiting and running jobs and runs, then those that ended, with the last 20 that are backed up."""
    known = [JobEntry.of(each) for each in reversed(views.list_jobs(context, states, server=server_id))]
    entries, end = page_of(known, offset)
    return Jobs(jobs=entries, total=len(known), next_offset=end)


@tool(destructive=True)
def cancel_job(context: Context, job_id: JobId) -> Job:
    """Stop a job of your own, or take it out of the queue. Only when the user asked for that."""
    return Job.of_job(views.view_of(context, *cancel.cancel_job(context, job_id, cancel.DEFAULT_GRACE_SECONDS)))


def _words(command: str | list[str]) -> list[str]:
    return command_of(command, None) if isinstance(command, list) else command_of((), command)
