"""Cancelling a job, whether it waits or runs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

from ...module_utils import job_orders
from ...module_utils.errors import BadInput, Held, PoolError
from ..context import Context
from ..memory.records import Cause, Run
from ..memory.store import Transaction
from ..ray.jobs import end_tasks
from ..runs.follow import host_of, record_job, refresh
from .finding import get_job
from .spool import sweep
from .start import release_unused_claims

DEFAULT_GRACE_SECONDS = 10
_LONGEST_GRACE_SECONDS = 3600
# For KILL to take effect, and for an engine to notice.
_ENDING_SECONDS = 120


def cancel_jobs(context: Context, job_ids: Sequence[str], grace: float, force: bool) -> list[tuple[Run, bool]]:
    """None is cancelled if an id is wrong. The waiting go first, or they would start on the GPUs that come free."""
    jobs = [get_job(context, job_id) for job_id in dict.fromkeys(job_ids)]
    for job in jobs:
        check_owner(context, job, force)
    done = {job.id: cancel_job(context, job.id, grace, force) for job in sorted(jobs, key=lambda job: job.launched)}
    return [done[job.id] for job in jobs]


def cancel_job(
    context: Context,
    job_id: str,
    grace: float = DEFAULT_GRACE_SECONDS,
    force: bool = False,
    only_unstarted: bool = False,
) -> tuple[Run, bool]:
    """The job, and whether this ended it. Returns once its processes are gone and its GPUs are free."""
    if not 0 <= grace <= _LONGEST_GRACE_SECONDS:
        raise BadInput(f"the grace period is from 0 to {_LONGEST_GRACE_SECONDS} seconds")
    job = get_job(context, job_id)
    check_owner(context, job, force)
    reason = f"cancelled by {context.agent}"
    if not job.launched and (ended := end_unstarted(context, job, "cancelled", reason, only_waiting=True)):
        sweep(context)
        return ended[0], True
    job = get_job(context, job_id)
    if job.has_ended and not (job.workspace and context.state().first(Run, id=job.id)):
        if job.workspace and job.started_at and job.engine == "plain" and not (context.dry_run or only_unstarted):
            try:  # Processes may have outlived it.
                _stop_on_host(context, job, grace)
            except PoolError as error:
                job.warnings = [*job.warnings, f"any processes that {job.id} left behind were not ended: {error}"]
        return job, False
    if context.dry_run or only_unstarted:
        job = refresh(context, job)
        if job.has_ended or (only_unstarted and not job.is_unconfirmed):
            return job, False
        if context.dry_run:
            return job.model_copy(update={"state": "cancelled"}), True
    context.memory.require_current()
    context.report(f"{job.server}: stopping {job.id}")
    ended_job = record_job(context, job, _stop_on_host(context, job, grace))
    if not ended_job.has_ended:  # A dispatcher has moved it meanwhile.
        raise Held(f"{job.id} changed while it was being cancelled, and is {ended_job.state}; try again")
    changed = ended_job.state == "cancelled" and not job.has_ended
    if changed:
        details = {"holder": job.agent, "forced": job.agent != context.agent}
        context.change(lambda transaction: transaction.audit(ended_job, "job.cancel", **details))
    if job.engine == "ray":
        ended_job.warnings = [*ended_job.warnings, *end_tasks(context, job, grace)]
    release_unused_claims(context, job.id)
    sweep(context)
    return ended_job, changed


def _stop_on_host(context: Context, job: Run, grace: float) -> dict[str, Any] | None:
    host = host_of(context, job).within(grace + _ENDING_SECONDS + context.timeout)
    return host.call(job_orders.cancel, str(job.workspace), job.id, grace)


def end_unstarted(
    context: Context,
    job: Run,
    state: Literal["cancelled", "failed"],
    reason: str,
    cause: Cause | None = None,
    only_waiting: bool = False,
) -> list[Run]:
    """The job as it is closed, or nothing if it has started or ended meanwhile. It has no output to save."""

    def edit(transaction: Transaction) -> list[Run]:
        current = transaction.first(Run, id=job.id)
        if not current or (current.launched and (only_waiting or not current.is_unconfirmed)):
            return []
        update = {"state": state, "reason": reason, "cause": cause, "ended_at": context.now(), "workspace": None}
        ended = current.model_copy(update=update)
        action = "job.cancel" if state == "cancelled" else "job.give_up"
        transaction.archive(ended, action, holder=job.agent, cause=cause)
        return [ended]

    ended = context.change(edit)
    release_unused_claims(context, job.id)
    return ended


def check_owner(context: Context, job: Run, force: bool) -> None:
    if job.agent != context.agent and not force:
        raise Held(f"the job {job.id} belongs to {job.agent}, and you are {context.agent}; forcing it is audited")
