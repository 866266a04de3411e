"""Changing a job that still waits: its priority, its hold, its queue or its server."""

from __future__ import annotations

from ...module_utils import job_orders
from ...module_utils.errors import BadInput, Held
from ..context import Context
from ..jobs.cancel import check_owner
from ..jobs.finding import get_job
from ..jobs.needs import spec_of
from ..jobs.routing import routed
from ..jobs.start import release_unused_claims
from ..memory.records import Run
from ..memory.store import Transaction
from ..runs.follow import host_of, record_job, refresh
from .records import check_priority, get_queue


def amend_job(
    context: Context,
    job_id: str,
    priority: int | None = None,
    held: bool | None = None,
    queue: str | None = None,
    server: str | None = None,
    partition: str | None = None,
    force: bool = False,
) -> tuple[Run, bool]:
    """The job, and whether it changed. What is None stays as it is."""
    job = get_job(context, job_id)
    check_owner(context, job, force)
    job = refresh(context, job) if job.launched and not job.has_ended else job
    changes = {"priority": priority and check_priority(priority), "held": held, "queue": queue}
    wanted = job.model_copy(update={key: value for key, value in changes.items() if value is not None})
    if partition is not None:
        wanted.spec = spec_of(job).model_copy(update={"partition": partition})
    if server is not None or partition is not None:
        spec = spec_of(job)
        target = server or spec.cluster or spec.server
        wanted = routed(context.acting_as(job.agent, job.controller), wanted, target)
    if wanted == job:
        return job, False
    if job.spec is None or job.state != "pending":
        raise Held(f"{job.id} is {job.state if job.launched else 'being set up'}; only a job that waits can be changed")
    if job.handed_over:
        _amend_on_engine(context, job, wanted)
    fields = wanted.model_dump(include={"priority", "held", "queue", "engine"}) | {"spec": wanted.spec}
    update = {key: value for key, value in fields.items() if value != getattr(job, key)}

    def edit(transaction: Transaction) -> Run:
        current = transaction.first(Run, id=job.id)
        if current is None or (current.launched and not job.handed_over):
            raise Held(f"{job.id} has just left its queue")
        get_queue(transaction, wanted.queue)
        amended = current.model_copy(update=update)
        details = amended.model_dump(include={"priority", "held", "queue"}) | {"to": spec_of(amended).server}
        transaction.save(amended, "job.amend", holder=job.agent, forced=job.agent != context.agent, **details)
        return amended

    amended = context.change(edit)
    if update.keys() != {"priority"}:
        release_unused_claims(context, job.id)
    return amended, True


def _amend_on_engine(context: Context, job: Run, wanted: Run) -> None:
    before, after = spec_of(job), spec_of(wanted)
    if job.engine != "slurm":
        raise BadInput(f"Ray has {job.id}, and has no priorities or holds; cancel it and submit it again")
    if (before.server, job.queue) != (after.server, wanted.queue):
        raise BadInput(f"Slurm has {job.id}, so it can move only to another --partition")
    if not context.dry_run:
        priority = None if wanted.priority == job.priority else wanted.priority
        held = None if wanted.held == job.held else wanted.held
        partition = None if before.partition == after.partition else after.partition
        host = host_of(context, job)
        record_job(
            context, job, host.call(job_orders.amend_on_slurm, str(job.workspace), job.id, priority, held, partition)
        )
