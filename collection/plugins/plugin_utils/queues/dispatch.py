"""Starting the waiting jobs that fit. Any number of dispatchers may do so at once, and be killed at any point."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field

from ...module_utils.errors import PoolError
from ..context import Context
from ..jobs.cancel import cancel_job, end_unstarted
from ..jobs.needs import spec_of
from ..jobs.spool import Spool, sweep
from ..jobs.start import CannotStart, settle_start, start_job
from ..memory.records import Run, Server
from ..memory.store import Transaction
from .outlook import ATTENDED_FOR, Outlook, can_dispatch, look_ahead
from .schedule import Decision

_MOST_AT_ONCE = 32
_LOOK_LASTS_SECONDS = 20
_LONGEST_REASON = 2000


@dataclass
class Dispatched:
    started: list[Run] = field(default_factory=list)
    # Jobs that will never start, each with its reason.
    given_up: list[Run] = field(default_factory=list)
    # Job id -> why it still waits.
    reasons: dict[str, str] = field(default_factory=dict)


def dispatch(context: Context, only_on: Sequence[str] = ()) -> Dispatched:
    """One pass over the queues, for the jobs of this login. `only_on` has names of servers."""
    result = Dispatched()
    sweep(context)
    unsettled = [job for job in context.state().all(Run) if job.may_need_starting]
    if not unsettled:
        return result
    work: dict[str, list[tuple[Run, Decision]]] = defaultdict(list)
    if not context.dry_run:
        with ThreadPoolExecutor(_MOST_AT_ONCE) as workers:
            for job in filter(None, workers.map(lambda job: _recover(context, job), unsettled)):
                work[str(job.server)].append((job, Decision(job.server)))
    # Whether an agent's other jobs have ended decides what its quota leaves.
    agents = {job.agent for job in unsettled}
    busy = {run.server_id for run in context.state().all(Run) if not run.has_ended and run.agent in agents}
    outlook = look_ahead(context, busy)
    looked_at = time.monotonic()
    for job in outlook.jobs:
        decision = outlook.decisions[job.id]
        if job.id in outlook.doomed:
            result.given_up += end_unstarted(context, job, "cancelled", outlook.doomed[job.id], "dependency")
        elif decision.server is None:
            result.reasons[job.id] = str(decision.reason)
        elif _is_mine(context, job, context.server(decision.server, outlook.state)):
            work[decision.server].append((job, decision))

    def serve(name: str) -> None:
        # In turn, and each claim only then: a lease lapses while it waits behind a slow install.
        for job, decision in work[name]:
            is_fresh = time.monotonic() - looked_at < _LOOK_LASTS_SECONDS
            with Spool(context, job.id).turn() as taken:
                if taken:
                    _start(context.acting_as(job.agent), job, decision, outlook if is_fresh else None, result)

    names = [name for name in work if name in only_on or not only_on]
    if context.dry_run:
        result.started = [job.model_copy(update={"server": name}) for name in names for job, __ in work[name]]
    else:
        with ThreadPoolExecutor(_MOST_AT_ONCE) as workers:
            list(workers.map(serve, names))
    if result.given_up:
        sweep(context)
    return result


def note_obstacle(context: Context, job_id: str, error: PoolError) -> None:
    def edit(transaction: Transaction) -> None:
        if (job := transaction.first(Run, id=job_id)) and job.may_need_starting:
            transaction.save(job.model_copy(update={"reason": str(error)[:_LONGEST_REASON]}), "job.put_off")

    context.change(edit)


def _start(context: Context, job: Run, decision: Decision, outlook: Outlook | None, result: Dispatched) -> None:
    if context.state().first(Run, id=job.id) != job:  # Another dispatcher, or its owner, has been at it.
        return
    try:
        started = start_job(context, job, str(decision.server), decision.request, outlook.seen if outlook else None)
        result.started += [started] if started.workspace else []
    except CannotStart as error:
        result.given_up += end_unstarted(context, job, "failed", str(error)[-_LONGEST_REASON:], "set_up")
        Spool(context, job.id).discard()
    except PoolError as error:
        result.reasons[job.id] = str(error)
        note_obstacle(context, job.id, error)


def _recover(context: Context, job: Run) -> Run | None:
    """Clears up after a killed dispatcher or terminal. Returns a job whose start is to be repeated on its server."""
    is_deserted = spec_of(job).interactive and context.now() - (job.attended_at or job.created_at) > ATTENDED_FOR
    if not (job.launched or is_deserted):
        return None
    with suppress(PoolError), Spool(context, job.id).turn() as taken:
        if not taken or context.state().first(Run, id=job.id) != job:
            return None
        if is_deserted and (job.is_queued or can_dispatch(context, job, context.server(str(job.server_id)))):
            cancel_job(context.acting_as(job.agent), job.id, only_unstarted=True)
        elif job.launched and _is_mine(context, job, context.server(str(job.server_id))):
            job = settle_start(context.acting_as(job.agent), job)
            return job if job.is_unconfirmed and (job.claim_id is None or spec_of(job).claim) else None
    return None


def _is_mine(context: Context, job: Run, server: Server) -> bool:
    spec = spec_of(job)
    return not spec.interactive and can_dispatch(context, job, server) and Spool(context, job.id).serves(spec)
