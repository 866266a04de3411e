"""Overdue claims: stopping the jobs of those that asked for it, and releasing those whose work has ended."""

from __future__ import annotations

from ...module_utils import overdue
from ..context import Context
from ..memory.records import Claim, Run, Server
from ..memory.store import Transaction
from ..status.observe import JobStatus, Observation, forget_lease
from ..status.reconcile import ended, slots_of, with_job
from .result import Stopped


def is_overdue(claim: Claim, seen: Observation) -> bool:
    """By the host's clock, which is the referee's."""
    lease = seen.ledger.find(claim.id) if seen.ledger and claim.state == "active" else None
    return lease is not None and lease.remaining_seconds is not None and lease.remaining_seconds <= 0


def why_kept(claim: Claim, seen: Observation, runs: list[Run]) -> str | None:
    """Why the claim's work may not have ended. Unknown is not free."""
    lease = seen.ledger.find(claim.id) if seen.ledger else None
    if lease is None:
        return seen.error or "its lease cannot be read"
    unended = [run for run in runs if run.claim_id == claim.id and run.launched and not run.has_ended]
    if lease.job_running or unended:
        return "its job is still running" if lease.job_running else f"the state of {unended[0].id} is unknown"
    if any(run.id == claim.run_id and not run.launched for run in runs):
        return "its run is still being set up"
    if seen.hardware.gpu_error or not set(claim.gpus) <= set(seen.uuids):
        return "the state of its GPUs is unknown"
    busy = [gpu.label for gpu in seen.hardware.gpus if gpu.busy and gpu.uuid in claim.gpus]
    return f"GPU {','.join(busy)} is busy" if busy and seen.shows_work(lease) else None


def stop_job(context: Context, server: Server, claim: Claim, run: Run, grace: float) -> Stopped | None:
    stopped = Stopped(id=run.id, server=server.name, claim_id=claim.id, agent=run.agent)
    if context.dry_run:
        return stopped
    context.report(f"{server.name}: stopping {run.id}")
    host = context.host(server).within(grace + 60 + context.timeout)
    found = host.call(overdue.stop_job, server.lease_dir, claim.id, slots_of(claim), str(run.workspace), run.id, grace)
    if found is None:
        return None

    def edit(transaction: Transaction) -> None:
        current = transaction.first(Run, id=run.id)
        cancelled = with_job(current or run, JobStatus(**found["job"]))
        cancelled.warnings = [*cancelled.warnings, f"it was stopped because its claim {claim.id} was overdue"]
        write = transaction.save if current else transaction.audit
        write(cancelled, "job.stop", holder=run.agent, claim=claim.id, killed=found["killed"])

    context.change(edit)
    return stopped.model_copy(update={"pids": found["pids"], "killed": found["killed"]})


def release_overdue(context: Context, server: Server, claim: Claim) -> bool:
    """Release anyone's claim, unless the host finds that it has just been extended or given a job."""
    if context.dry_run:
        return True
    reason = f"it was overdue and idle, so the tick of {context.agent} released it"
    if not context.host(server).call(overdue.release, server.lease_dir, claim.id, slots_of(claim), reason):
        return False
    forget_lease(context, server, claim.id)

    def edit(transaction: Transaction) -> None:
        current = transaction.first(Claim, id=claim.id)
        write = transaction.archive if current else transaction.audit
        write(ended(current or claim, reason, context.now()), "claim.release_overdue", holder=claim.agent)

    context.change(edit)
    return True
