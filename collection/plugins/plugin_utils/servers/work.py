"""The claims, reservations and jobs that are on a server."""

from __future__ import annotations

from datetime import datetime

from ..claims.reservations import standing
from ..memory.records import Claim, Run, Server
from ..memory.store import Transaction
from ..memory.tables import Tables

_UNPLACED = dict.fromkeys(("server_id", "server", "account", "claim_id", "workspace"))


def work_on(state: Tables, server: Server, now: datetime) -> list[str]:
    """A sentence for each live claim and reservation, and each job that has not ended."""
    claims = [claim for claim in state.all(Claim, server_id=server.id) if claim.state != "ended"]
    runs = [run for run in state.all(Run, server_id=server.id) if not run.has_ended]
    return [
        *(f"{claim.agent} holds {claim.id} for {claim.task!r}" for claim in claims),
        *(f"the job {run.id} of {run.agent} is {run.state}" for run in runs),
        *reserved_on(state, server, now),
    ]


def reserved_on(state: Tables, server: Server, now: datetime) -> list[str]:
    booked = standing(state, now, server_id=server.id)
    return [f"{each.agent} has the reservation {each.id} for {each.task!r}" for each in booked]


def waiting_for(state: Tables, server: Server) -> list[Run]:
    """The queued jobs that can go nowhere else."""
    claims = {claim.id for claim in state.all(Claim, server_id=server.id)}
    return [
        run
        for run in state.all(Run, state="pending")
        if run.is_queued and run.spec and (run.spec.server in (server.name, server.id) or run.spec.claim in claims)
    ]


def cancel_waiting(transaction: Transaction, server: Server, reason: str, now: datetime) -> None:
    for run in waiting_for(transaction, server):
        cancelled = run.model_copy(update={"state": "cancelled", "reason": reason, "ended_at": now})
        transaction.archive(cancelled, "job.cancel", holder=run.agent, reason=reason)


def close_runs(transaction: Transaction, server: Server, reason: str, action: str) -> None:
    """A queued job whose start was only under way there waits again."""
    for run in transaction.all(Run, server_id=server.id):
        if run.is_queued:
            transaction.save(run.model_copy(update={**_UNPLACED, "gpus": []}), "job.requeue", reason=reason)
        else:
            lost = run if run.has_ended else run.model_copy(update={"state": "lost", "reason": reason})
            transaction.archive(lost, action)
