"""Running a job again, with its source as it is now."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from ...module_utils.errors import BadInput, Held
from ..backups.create import backup_run
from ..context import Context
from ..memory.records import DEFAULT_QUEUE, JobSpec, Run, Server, new_id
from ..names import check_name, local_path
from ..queues.records import all_queues
from ..runs.follow import refresh
from ..runs.launch import job_variables
from .cancel import check_owner
from .finding import get_job
from .request import command_of
from .routing import routed
from .submit import enqueue
from .terminal import require_terminal

_CARRIED_OVER = {"name", "priority", "backup_to", "backup_every_seconds", "backup_keep"}


def resubmit(
    context: Context,
    job_id: str,
    command: Sequence[str] = (),
    wrap: str | None = None,
    server: str | None = None,
    src: str | Path | None = None,
    env: Sequence[str] = (),
    variables: Mapping[str, str] | None = None,
    request_id: str | None = None,
    on_wait: Callable[[str], None] = lambda reason: None,
) -> tuple[Run, bool]:
    """A new job in the old one's workspace, so that only changed files are sent and its checkpoints are there."""
    old = get_job(context, job_id)
    check_owner(context, old, force=False)
    new = check_name("request id", request_id) if request_id else new_id("job")
    words = command_of(command, wrap) or old.command

    def describe() -> tuple[Run, Mapping[str, str]]:
        ended = old if old.has_ended else refresh(context, old)
        if not ended.has_ended:
            raise Held(f"{old.id} is {ended.state}; wait for it, or end it with: gpupool job cancel {old.id}")
        spec = _spec_again(context, old, src, env, variables or {})
        if spec.interactive:
            require_terminal()
        values = job_variables(spec.forwarded, variables or {})
        target = server or spec.cluster or (old.server if _can_go_back(context, old) else spec.server)
        job = Run(
            **old.model_dump(include=_CARRIED_OVER),
            id=new,
            agent=context.agent,
            controller=context.controller,
            command=words,
            created_at=context.now(),
            spec=spec,
            queue=old.queue if old.queue in all_queues(context.state()) else DEFAULT_QUEUE,
        )
        job = routed(context, job, target)
        if job.spec and job.spec.server == old.server:
            _save_before_reuse(context, job.spec)
        return job, values

    return enqueue(context, new, words, describe, bool(request_id), on_wait)


def _spec_again(
    context: Context, old: Run, src: str | Path | None, env: Sequence[str], variables: Mapping[str, str]
) -> JobSpec:
    if old.spec is None:
        raise BadInput(
            f"{old.id} was not submitted as a job, so its options are not on record; "
            f"repeat its command, or go on from it with: gpupool run --resume-from {old.id}"
        )
    spec = old.spec.model_copy()
    if missing := [name for name in spec.given if name not in variables and name not in env]:
        raise BadInput(f"values are never stored, so give this again: --env {'=VALUE --env '.join(missing)}=VALUE")
    spec.forwarded = [name for name in dict.fromkeys([*spec.forwarded, *env]) if name not in variables]
    spec.given = list(variables)
    if src:
        moved = local_path(src)
        inside = [path for path in spec.requirements if spec.src and Path(path).is_relative_to(spec.src)]
        spec.requirements = [
            str(moved / Path(path).relative_to(str(spec.src))) if path in inside else path for path in spec.requirements
        ]
        spec.src = str(moved)
    sharing = (run for run in context.state().all(Run) if run.spec and run.id != old.id and not run.has_ended)
    if any(run.spec and run.spec.workspace_owner == spec.workspace_owner for run in sharing):
        spec.workspace_owner = None  # Another copy is at work there, so this one gets a workspace of its own.
    return spec


def _can_go_back(context: Context, old: Run) -> bool:
    server = context.state().first(Server, id=old.server_id)
    return bool(old.workspace and server and server.enabled and not server.draining)


def _save_before_reuse(context: Context, spec: JobSpec) -> None:
    """The new job may overwrite what earlier ones left in the workspace."""
    for run in context.state().all(Run, server=spec.server):
        if run.has_ended and run.spec and spec.workspace_owner and run.spec.workspace_owner == spec.workspace_owner:
            backup_run(context, run.id, scope="outputs")
