"""Bringing the memory into line with what hosts say, after a crash, an ended job or a wiped lease folder."""

from __future__ import annotations

from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from ...module_utils import leases
from ...module_utils.errors import PoolError, certain
from ...module_utils.lease_slots import HOST_SLOT
from ..claims.reservations import reservation_of
from ..context import Context
from ..memory.records import Claim, Run, Server
from ..memory.store import Transaction
from ..memory.tables import Tables
from .observe import JobStatus, Lease, Ledger, Observation, observe

# A host refuses a claim that takes longer than this to arrive.
TAKE_WITHIN = timedelta(minutes=5)
_ABANDONED_AFTER = 2 * TAKE_WITHIN
_CLOCK_TOLERANCE = timedelta(minutes=1)
_DISPLACED = ("it expired and its GPUs were taken", "it expired and its GPU was taken")


def observe_and_reconcile(
    context: Context, state: Tables, servers: list[Server]
) -> tuple[Tables, dict[str, Observation]]:
    """`state` must have been read before this call: only then is a lease that it confirms sure to be seen."""
    context.memory.require_current()
    claims = state.all(Claim)
    # No host knows of a job in a queue, and there may be thousands.
    rows = (row for row in state.rows(Run) if row.get("workspace") or not row.get("spec"))
    runs = [state.checked(Run, row) for row in rows]
    observations = observe(context, servers, runs)
    now = context.now()
    by_id = {server.id: server for server in servers}
    settled_claims = []
    for claim in claims:
        observation = observations.get(claim.server_id)
        if observation and observation.ledger:
            with suppress(PoolError):  # The claim stays as it is until the host answers again.
                ledger = observation.ledger = _repair_lease(context, by_id[claim.server_id], claim, observation, now)
                settled = _backdated(settle_claim(claim, ledger, now), claims, runs, observation)
                settled_claims.append((claim, settled))

    def edit(transaction: Transaction) -> Tables:
        for before, after in settled_claims:
            # One that has changed since it was read is newer than the observation.
            if transaction.first(Claim, id=before.id) != before:
                continue
            if after.state == "ended":
                archive_claim(transaction, after)
            else:
                record_claim(transaction, after, "claim.confirm" if before.state == "pending" else "claim.reconcile")
        for run in runs:
            if transaction.first(Run, id=run.id) == run:
                _settle_run(transaction, run, observations.get(run.server_id or ""), now)
        return transaction

    return context.change(edit), observations


def settle_claim(claim: Claim, ledger: Ledger, now: datetime) -> Claim:
    lease = ledger.find(claim.id)
    if claim.state == "ended":
        return claim
    if lease and not lease.lapsed:
        return confirmed(claim, lease, now)
    if lease:
        return ended(claim, "its job never started or is gone", now)
    if claim.id in ledger.ended:
        return ended(claim, ledger.ended[claim.id], now)
    if claim.state == "pending":
        return ended(claim, "it was never taken", now) if now - claim.updated_at > _ABANDONED_AFTER else claim
    if not ledger.problems.keys().isdisjoint(claim.gpus):
        return claim
    overdue = claim.expires_at is not None and claim.expires_at < now
    return ended(claim, "it expired and its GPUs were taken" if overdue else "its GPUs went to another claim", now)


def _backdated(claim: Claim, claims: list[Claim], runs: list[Run], seen: Observation) -> Claim:
    """A lease ends with its job, or gives way once it is overdue, which may be long before anyone looks."""
    if claim.ended_at and claim.expires_at and claim.end_reason in _DISPLACED:
        rivals = (each for each in claims if each.server_id == claim.server_id and set(each.gpus) & set(claim.gpus))
        # Where the claim that took its GPUs is unknown or over, its own time is the last that is sure.
        taken = min((each.created_at for each in rivals if each.created_at > claim.expires_at), default=None)
        return claim.model_copy(update={"ended_at": min(claim.ended_at, taken or claim.expires_at)})
    if claim.ended_at is None or claim.end_reason != "its job ended":
        return claim
    job = seen.jobs.get(claim.run_id or "") or next((run for run in runs if run.id == claim.run_id), None)
    # An end before the claim's start is the word of a host whose clock is wrong.
    if job and job.ended_at and claim.created_at <= job.ended_at < claim.ended_at:
        return claim.model_copy(update={"ended_at": job.ended_at})
    return claim


def confirmed(claim: Claim, lease: Lease, now: datetime) -> Claim:
    expires_at = None if lease.remaining_seconds is None else now + timedelta(seconds=lease.remaining_seconds)
    if expires_at and claim.expires_at and abs(expires_at - claim.expires_at) < _CLOCK_TOLERANCE:
        expires_at = claim.expires_at
    held = {"gpus": gpus_of(lease), "whole": lease.whole, "share_mib": lease.share_mib}
    return claim.model_copy(update={"state": "active", **held, "expires_at": expires_at})


def ended(claim: Claim, reason: str, now: datetime) -> Claim:
    return claim.model_copy(update={"state": "ended", "ended_at": now, "end_reason": reason})


def record_claim(transaction: Transaction, claim: Claim, action: str) -> None:
    transaction.save(claim, action, holder=claim.agent, task=claim.task, gpus=claim.gpus)
    if claim.state == "active" and (reservation := reservation_of(transaction, claim)):
        transaction.delete(reservation, "reservation.start", holder=claim.agent, claim=claim.id)


def archive_claim(transaction: Transaction, claim: Claim) -> None:
    transaction.archive(claim, "claim.end", holder=claim.agent, reason=claim.end_reason)


def with_job(run: Run, job: JobStatus | None) -> Run:
    if job is not None and job.state == "unknown":  # Its engine did not answer, which undoes nothing that was known.
        return run.model_copy(update={"state": job.state, "reason": job.reason})
    if job is not None:
        return run.model_copy(update=dict(job))
    # Not lost: its files may be on a disk that is unmounted just now.
    return run.model_copy(update={"state": "unknown"})


def gpus_of(lease: Lease) -> list[str]:
    return [slot for slot in lease.slots if slot != HOST_SLOT]


def slots_of(claim: Claim) -> list[str]:
    return claim.gpus or ([] if claim.state == "pending" else [HOST_SLOT])


def lease_terms(claim: Claim, now: datetime) -> dict[str, Any]:
    seconds = None if claim.expires_at is None else (claim.expires_at - now).total_seconds()
    return {
        **claim.model_dump(include={"id", "agent", "task", "whole", "share_mib"}),
        "intent": _intent_of(claim),
        "seconds": seconds,
        "for_run": bool(claim.run_id),
    }


def withdraw_intent(context: Context, server: Server, claim: Claim) -> Ledger:
    """Before an unconfirmed claim is forgotten: if its request arrived afterwards, nobody would release the lease."""
    return Ledger(**context.host(server).call(leases.withdraw, server.lease_dir, _intent_of(claim)))


def _intent_of(claim: Claim) -> str:
    """A reservation's claim has the same id at every try."""
    return f"{claim.id}@{claim.created_at.timestamp()}"


def _repair_lease(context: Context, server: Server, claim: Claim, seen: Observation, now: datetime) -> Ledger:
    """Finish a release that the host missed, or write back a lease that a wipe took."""
    ledger = certain(seen.ledger)
    is_unanswered = not (claim.state == "active" or claim.gpus or ledger.find(claim.id) or claim.id in ledger.ended)
    if is_unanswered and settle_claim(claim, ledger, now).state == "ended" and not context.dry_run:
        ledger = withdraw_intent(context, server, claim)
    lease = ledger.find(claim.id)
    slots = slots_of(claim)
    host = context.host(server)
    if claim.state == "ended" and lease:
        if not context.dry_run:
            host.call(leases.release, server.lease_dir, claim.id, slots, str(claim.end_reason), force=True)
        return ledger.model_copy(update={"leases": [each for each in ledger.leases if each != lease]})
    blank = not set(slots) <= set(ledger.used)
    # Another share may have been restored to the card already, so only the host can tell whether this one was wiped.
    wiped = (blank or not (lease or claim.id in ledger.ended)) if claim.share_mib else (blank and not lease)
    if claim.state != "active" or not wiped:
        return ledger
    if context.dry_run:
        raise PoolError("a dry run restores nothing")
    terms = lease_terms(claim, context.now())
    if claim.share_mib:
        if slots[0] not in seen.memory:
            raise PoolError("the memory of its GPU is unknown")
        terms["card_mib"] = seen.memory[slots[0]][0]
    return Ledger(**host.call(leases.restore, server.lease_dir, terms, slots))


def _settle_run(transaction: Transaction, run: Run, observation: Observation | None, now: datetime) -> None:
    never_started = not run.launched
    if observation and run.id in observation.jobs:
        run = with_job(run, observation.jobs[run.id])
        never_started = run.started_at is None
        transaction.save(run, "job.update", state=run.state, exit_code=run.exit_code)
    if run.spec:  # A submitted job stays queued however long it waits.
        return
    if never_started and now - run.created_at > _ABANDONED_AFTER and not transaction.all(Claim, run_id=run.id):
        transaction.delete(run, "run.abandon")
