"""Waiting for a job through its queue and its run. Whoever waits also dispatches, so no timer is needed."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from contextlib import suppress

from ...module_utils.errors import PoolError, Unreachable
from ..context import Context
from ..memory.records import Run
from ..memory.store import Transaction
from ..quantities import When, parse_duration
from ..queues.dispatch import dispatch
from ..queues.outlook import ATTENDED_FOR
from ..queues.schedule import Decision
from ..runs.follow import RECONNECT_SECONDS, OnLog, record_job, watch, with_suggestions
from .finding import get_job
from .logs import copy_logs, starting_point
from .start import release_unused_claims

PAUSE_SECONDS = 2.0
_LONGEST_PAUSE_SECONDS = 15


def time_is_up(wait_for: When) -> Callable[[], bool]:
    """A `give_up` for a duration as it was typed, counted from now. Without one it never gives up."""
    patience = parse_duration(wait_for)
    deadline = time.monotonic() + (patience.total_seconds() if patience else math.inf)
    return lambda: time.monotonic() > deadline


def wait_for_job(
    context: Context,
    job_id: str,
    on_wait: Callable[[str], None] = lambda reason: None,
    on_log: OnLog | None = None,
    give_up: Callable[[], bool] = lambda: False,
    lines: int | None = None,
    since: str | None = None,
) -> Run:
    """Until it has ended. `on_wait` hears why it has not started, and `lines` or `since` where `on_log` begins."""
    job = wait_for_start(context, job_id, on_wait, give_up)
    if job.has_ended and on_log:
        copy_logs(context, job, on_log, lines, since)
    elif not job.has_ended:
        from ..backups.interval import Follower  # Late, since a submission needs none of it.

        if job.state == "pending" and job.reason:
            on_wait(job.reason)
        saving = Follower(context, job) if job.agent == context.agent else lambda: None
        offsets = starting_point(context, job, lines, since) if on_log else None
        job = record_job(context, job, watch(context, job, on_log, give_up, saving, offsets, PAUSE_SECONDS))
        release_unused_claims(context, job.id)
    if not job.has_ended:
        raise PoolError(f"{job.server} has no trace of {job.id} in {job.workspace}; is that disk mounted?")
    with suppress(PoolError):  # How it ended is known, even if its log cannot be read now.
        job = with_suggestions(context, job) if context.state().first(Run, id=job.id) else job
    return job


def wait_for_start(context: Context, job_id: str, on_wait: Callable[[str], None], give_up: Callable[[], bool]) -> Run:
    began = answered = time.monotonic()
    job = get_job(context, job_id)
    while job.may_need_starting or not job.launched:
        if give_up():
            raise PoolError(f"stopped waiting; {job.id} has not started. Go on with: {job.follow_command}")
        try:
            attend(context, job.id)
            reason = dispatch(context).reasons.get(job.id)
            job = get_job(context, job_id)
            answered = time.monotonic()
        except Unreachable as error:  # The memory's own link.
            if time.monotonic() - answered > RECONNECT_SECONDS:
                raise
            reason = str(error)
        if job.may_need_starting or not job.launched:
            on_wait(reason or job.reason or "it is being set up, or its own login has yet to dispatch it")
            pause_until = time.monotonic() + min(_LONGEST_PAUSE_SECONDS, 1 + (time.monotonic() - began) / 20)
            while time.monotonic() < pause_until and not give_up():
                time.sleep(0.2)
    return job


def attend(context: Context, job_id: str) -> None:
    """Tells other logins' dispatchers that someone is there to start the job, so that it keeps its place."""
    now = context.now()

    def edit(transaction: Transaction) -> None:
        job = transaction.first(Run, id=job_id, agent=context.agent)
        if job and job.is_queued and now - (job.attended_at or job.created_at) > ATTENDED_FOR / 2:
            transaction.save(job.model_copy(update={"attended_at": now}), "job.attend")

    context.change(edit)


def ready_reason(decision: Decision) -> str:
    return f"it fits on {decision.server}, and starts when it is dispatched"


def save_output(context: Context, job: Run) -> Run:
    """Closes an ended job of the caller's. A failure is only a warning, since `tick` tries again."""
    from ..backups.create import backup_run

    if job.agent != context.agent or not (job.has_ended and context.state().first(Run, id=job.id)):
        return job
    try:
        warnings = backup_run(context, job.id).warnings
    except PoolError as error:
        warnings = [f"its output is not saved yet: {error}"]
    job = get_job(context, job.id)
    return job.model_copy(update={"warnings": [*job.warnings, *warnings]})
