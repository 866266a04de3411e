"""Submitting a job: it is recorded once, and started at once if its turn has come."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from contextlib import nullcontext, suppress

from ...module_utils.errors import BadInput, Held, PoolError, Unreachable
from ..context import Context
from ..memory.records import Run, new_id
from ..memory.store import Transaction
from ..names import check_name
from ..queues.dispatch import note_obstacle
from ..queues.outlook import look_ahead
from ..queues.records import check_priority, get_queue
from ..runs.launch import job_variables
from ..runs.registry import check_repeat, find_run
from .cancel import end_unstarted
from .finding import get_job
from .needs import spec_of
from .request import JobRequest, check_files
from .routing import routed
from .spool import Spool, SpoolError
from .start import CannotStart, release_unused_claims, settle_start, start_job
from .terminal import require_terminal
from .waiting import PAUSE_SECONDS, attend, ready_reason

_LOST_RACES = 3


def submit(
    context: Context, request: JobRequest, on_wait: Callable[[str], None] = lambda reason: None
) -> tuple[Run, bool]:
    """The job, and whether it is new. An interactive one returns when it has ended; `on_wait` hears why it waits."""
    job_id = check_name("request id", request.request_id) if request.request_id else new_id("job")
    command = request.words()

    def describe() -> tuple[Run, Mapping[str, str]]:
        if request.interactive and not context.dry_run:
            require_terminal()
        job = Run(
            id=job_id,
            name=request.job_name(),
            agent=context.agent,
            controller=context.controller,
            command=command,
            created_at=context.now(),
            spec=request.spec(),
            queue=request.queue,
            priority=check_priority(request.priority),
            held=request.hold,
            after=[get_job(context, each).id for each in dict.fromkeys(request.after)],
        )
        if request.backup_to or request.backup_every:
            from ..backups.interval import saving_settings  # Late, since few jobs need it.

            job = job.model_copy(
                update=saving_settings(context, request.backup_to, request.backup_every, request.backup_keep)
            )
        return routed(context, job, request.server), job_variables(spec_of(job).forwarded, request.variables)

    return enqueue(context, job_id, command, describe, bool(request.request_id), on_wait)


def enqueue(
    context: Context,
    job_id: str,
    command: list[str],
    describe: Callable[[], tuple[Run, Mapping[str, str]]],
    may_exist: bool,
    on_wait: Callable[[str], None],
) -> tuple[Run, bool]:
    """`describe` gives the job and its variables, and is not called for an id that is known."""
    spool = Spool(context, job_id)
    with nullcontext() if context.dry_run else spool.turn(wait=True):
        job = find_run(context, job_id) if may_exist else None
        is_new = job is None
        if job is None:
            new, variables = describe()
            check_files(spec_of(new))
            if not context.dry_run:
                spool.keep(variables)
            try:
                job, is_new = context.change(lambda transaction: _record(context, transaction, new, may_exist))
            except (BadInput, Held):
                spool.discard()
                raise
        check_repeat(context, job, command)
        if not (job.may_need_starting and (context.dry_run or spool.serves(spec_of(job)))):
            return job, is_new
        try:
            if spec_of(job).interactive and not context.dry_run:
                return _start_when_it_fits(context, job, is_new, on_wait), is_new
            return _start_or_spool(context, job, is_new, spool), is_new
        except CannotStart as refusal:
            _give_up(context, job, is_new, refusal.error)
            raise refusal.error from None


def _record(context: Context, transaction: Transaction, job: Run, may_exist: bool) -> tuple[Run, bool]:
    if may_exist and (known := find_run(context, job.id, transaction)):
        return known, False
    get_queue(transaction, job.queue)
    spec = spec_of(job)
    owner = spec.workspace_owner
    # A job stays on the live record until its output is saved, and until then its workspace is its own.
    if not spec.claim and (owner is None or any(spec_of(run).workspace_owner == owner for run in transaction.all(Run))):
        owner = f"{job.id} {job.created_at.isoformat()}"  # Another memory may have used the id on the same host.
    job = job.model_copy(update={"spec": spec.model_copy(update={"workspace_owner": owner})})
    transaction.save(job, "job.submit", name=job.name, queue=job.queue)
    return job, True


def _start_or_spool(context: Context, job: Run, is_new: bool, spool: Spool) -> Run:
    if context.dry_run:
        return _start_if_it_fits(context, job, is_new)
    try:
        job = _start_if_it_fits(context, job, is_new)
        if job.is_queued:
            spool.keep_source(spec_of(job))
    except KeyboardInterrupt:  # Left in its queue, it would start at some later tick, unknown to its owner.
        if is_new and _forget(context, job, only_waiting=True):
            spool.discard()
        raise
    except SpoolError as error:
        raise CannotStart(error) from None
    except CannotStart:
        raise
    except PoolError:  # Its start may have to be repeated.
        with suppress(PoolError):
            spool.keep_source(spec_of(job))
        raise
    return job


def _start_if_it_fits(context: Context, job: Run, is_new: bool) -> Run:
    """A job that stays in the queue is returned with the reason."""
    if job.is_unconfirmed and not context.dry_run:
        job = settle_start(context, job)
        if job.is_unconfirmed:
            return start_job(context, job, str(job.server), None)
    reason = None
    for __ in range(_LOST_RACES):
        outlook = look_ahead(context, new=job if context.dry_run and is_new else None)
        job = outlook.state.first(Run, id=job.id) or get_job(context, job.id)
        if not job.is_queued:
            return job
        decision = outlook.decisions[job.id]
        if is_new and job.id in outlook.doomed:
            raise CannotStart(BadInput(f"the job could never start: {outlook.doomed[job.id]}"))
        if is_new and decision.is_hopeless:
            raise CannotStart(Held(f"the job could never start, so it is not queued: {decision.reason}"))
        if decision.server is None or context.dry_run:
            return job.model_copy(update={"reason": decision.reason or ready_reason(decision)})
        try:
            return start_job(context, job, decision.server, decision.request, outlook.seen)
        except CannotStart:
            raise
        except PoolError as error:
            note_obstacle(context, job.id, error)
            reason, job = str(error), get_job(context, job.id)
            if job.launched and spec_of(job).interactive:
                raise Unreachable(f"{error}. The link to {job.id} is gone, and it ends with its terminal") from error
            if job.started_at:  # A dispatcher on another machine came first.
                return job
            if job.launched:
                kind = Unreachable if isinstance(error, Unreachable) else PoolError
                raise kind(
                    f"{error}. {job.id} may have started; if not, tick or this does: {job.follow_command}"
                ) from error
            if not isinstance(error, Held):
                break
    return job.model_copy(update={"reason": reason})


def _start_when_it_fits(context: Context, job: Run, is_new: bool, on_wait: Callable[[str], None]) -> Run:
    try:
        while (job := _start_if_it_fits(context, job, is_new)).is_queued:
            on_wait(str(job.reason))
            attend(context, job.id)
            time.sleep(PAUSE_SECONDS)
    except KeyboardInterrupt:
        end_unstarted(context, job, "cancelled", "its terminal stopped waiting", only_waiting=True)
        Spool(context, job.id).discard()
        raise
    return job


def _give_up(context: Context, job: Run, is_new: bool, error: PoolError) -> None:
    if is_new:
        _forget(context, job)
    else:
        end_unstarted(context, job, "failed", str(error), "set_up")
    if not context.dry_run:
        Spool(context, job.id).discard()


def _forget(context: Context, job: Run, only_waiting: bool = False) -> bool:
    """A job that is refused as it is submitted leaves no record, so its request id can be used again."""

    def edit(transaction: Transaction) -> bool:
        current = transaction.first(Run, id=job.id)
        if not (current and (current.is_queued if only_waiting else current.may_need_starting)):
            return False
        transaction.delete(current, "job.refused")
        return True

    is_forgotten = context.change(edit)
    release_unused_claims(context, job.id)
    return is_forgotten
