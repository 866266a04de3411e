"""A look at the pool, and what it means for each waiting job."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cache

from ..context import Context
from ..jobs.needs import spec_of
from ..jobs.spool import Spool
from ..memory.records import Run, Server
from ..memory.tables import Tables
from ..planning.survey import describe_all
from ..runs.registry import find_run
from ..status.observe import Observation
from ..status.reconcile import observe_and_reconcile
from ..status.views import ServerStatus
from ..timers.heartbeat import recent_ticks
from .records import Queue, all_queues, waiting_jobs
from .schedule import Decision, schedule

# For this long after it was submitted or waited for, a job keeps its place even if no tick is known to dispatch it.
ATTENDED_FOR = timedelta(minutes=10)


@dataclass
class Outlook:
    state: Tables
    seen: dict[str, Observation]
    # The waiting jobs, in their order.
    jobs: list[Run]
    decisions: dict[str, Decision] = field(default_factory=dict)
    # Job id -> why it never will be ready.
    doomed: dict[str, str] = field(default_factory=dict)


def look_ahead(context: Context, also: Collection[str | None] = (), new: Run | None = None) -> Outlook:
    """Contacts only the servers that waiting jobs may use or wait for, and those whose ids are in `also`.

    `new` is a job that a dry run has not recorded.
    """
    state = context.state()
    jobs = [*waiting_jobs(state), *filter(None, [new])]
    awaited = filter(None, (state.first(Run, id=each) for job in jobs for each in job.after))
    also = {*also, *(run.server_id for run in awaited if not run.has_ended)}
    named = {spec_of(job).server for job in jobs if not job.held}
    servers = state.all(Server)
    wanted = [each for each in servers if each.id in also or each.name in named or (None in named and each.enabled)]
    __, seen = observe_and_reconcile(context, state, wanted)
    state = context.state()
    if new:
        state.put(new)
    return outlook_from(context, state, seen)


def outlook_from(context: Context, state: Tables, seen: dict[str, Observation]) -> Outlook:
    """Contacts no server."""
    outlook = Outlook(state, seen, waiting_jobs(state))
    if outlook.jobs:
        _decide(context, outlook, state.all(Server))
    return outlook


def can_dispatch(context: Context, job: Run, server: Server) -> bool:
    """Only the job's own login starts it: its agent's, from any machine, or the very one that it was submitted with."""
    mine = context.find_login(server)
    if mine is None or (theirs := context.acting_as(job.agent, job.controller).find_login(server)) is None:
        return False
    if job.agent == context.agent:
        return mine.account == theirs.account
    return job.controller == context.controller and mine == theirs


def _decide(context: Context, outlook: Outlook, servers: list[Server]) -> None:
    now, state = context.now(), outlook.state
    queues, by_id, ticks = all_queues(state), {each.id: each for each in servers}, recent_ticks(state, now)
    earlier = cache(lambda job_id: find_run(context, job_id, state))
    logins = cache(lambda agent, controller, key: context.acting_as(agent, controller).find_login(by_id[key]))

    def may_use(job: Run, server: ServerStatus) -> bool:
        named = spec_of(job).server
        if named not in (None, server.name) or not (named or server.enabled):
            return False
        return queues.get(job.queue, Queue(id=job.queue)).serves(server) and bool(
            logins(job.agent, job.controller, server.id)
        )

    def is_attended(job: Run) -> bool:
        if now - (job.attended_at or job.created_at) < ATTENDED_FOR:
            return True
        is_here = Spool(context, job.id).serves(spec_of(job))
        if is_here and any(can_dispatch(context, job, server) for server in servers):
            return True
        return any(tick.controller == job.controller or (tick.agent == job.agent and is_here) for tick in ticks)

    ready = []
    for job in outlook.jobs:
        before = {each: earlier(each) for each in job.after}
        awaited = [each for each, run in before.items() if not (run and run.state == "succeeded")]
        if failed := next((each for each in awaited if not (run := before[each]) or run.has_ended), None):
            outcome = run.state if (run := before[failed]) else "removed"
            reason = outlook.doomed[job.id] = f"it was to run after {failed}, which ended as {outcome}"
        elif job.held:
            reason = f"it is held; let it go with: gpupool job release {job.id}"
        elif job.queue in queues and queues[job.queue].held:
            reason = f"its queue is held; let it go with: gpupool queue set {job.queue} --release"
        elif awaited:
            reason = f"it runs after {', '.join(awaited)}"
        elif not is_attended(job):
            reason = f"nothing dispatches it; run `gpupool tick` or `gpupool watch` on {job.controller}"
        else:
            ready.append(job)
            continue
        outlook.decisions[job.id] = Decision(reason=reason)
    statuses = describe_all(context, servers, state, outlook.seen)
    outlook.decisions |= schedule(ready, statuses, state.copy(), now, may_use)
