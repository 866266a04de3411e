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
from .needs import spec_of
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
        job = routed(context, job, server or _place_again(context, old))
        _save_before_reuse(context, spec_of(job))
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
    return spec


def _place_again(context: Context, old: Run) -> str | None:
    spec = spec_of(old)
    name = spec.cluster or old.server or spec.server
    server = context.state().first(Server, name=name)
    is_open = server and server.enabled and not server.draining
    return name if is_open or old.engine != "plain" else None


def _save_before_reuse(context: Context, spec: JobSpec) -> None:
    """The new job may overwrite what earlier ones left in the workspace. One that is still in use is not saved."""
    place = spec.workspace_owner, spec.claim
    earlier = [
        refresh(context, run)
        for run in context.state().all(Run, server=spec.server)
        if run.workspace and run.spec and (run.spec.workspace_owner, run.spec.claim) == place
    ]
    for run in earlier if all(run.has_ended for run in earlier) else []:
        backup_run(context, run.id, scope="outputs")
