"""Retiring an expired server. Its backup index is never touched."""

from __future__ import annotations

from datetime import timedelta

from ..context import Context
from ..memory.records import Backup, Claim, Run, Server
from ..memory.store import Transaction
from ..servers.manage import close_work
from ..servers.plan import has_expired
from ..status.describe import describe_claim
from ..status.observe import last_observed
from .notices import has_evacuation
from .result import TickResult

# One missed answer may be the controller's own network.
_KEEP_TRYING = timedelta(hours=1)


def is_given_up(context: Context, server: Server) -> bool:
    """It was silent well after its retirement, and its address may be someone else's by now."""
    if server.retired_at is None:
        return False
    seen = last_observed(context, server)
    return not seen.online and seen.time is not None and seen.time > server.retired_at + _KEEP_TRYING


def retire(context: Context, server: Server, is_gone: bool, result: TickResult) -> None:
    """Its claims and runs stay open until it `is_gone`: providers are often late, and jobs run on."""
    now = context.now()

    def edit(transaction: Transaction) -> tuple[bool, list[Claim], list[Run]]:
        current = transaction.first(Server, id=server.id)
        if current is None or not has_expired(current, now):  # It was renewed or removed meanwhile.
            return False, [], []
        retired = current.model_copy(update={"enabled": False, "retired_at": current.retired_at or now})
        transaction.save(retired, "server.retire")
        if not is_gone:
            return current.retired_at is None, [], []
        claims = transaction.all(Claim, server_id=server.id)
        runs = [run for run in transaction.all(Run, server_id=server.id) if not run.is_queued]
        close_work(transaction, server, "its server expired", "run.lose", now)
        return current.retired_at is None, claims, runs

    is_new, claims, runs = context.change(edit)
    result.retired += [server.name] if is_new else []
    result.released += [describe_claim(claim, server, now) for claim in claims if claim.state == "active"]
    result.closed += [run.id for run in runs]
    if is_new and is_gone and not has_evacuation(context, server):
        result.warnings.append(f"{server.name} is gone, and no evacuation of it is on record")
    for run in runs:
        copies = context.knowledge().all(Backup, server_id=server.id, workspace=run.workspace)
        if newest := max(copies, key=lambda backup: backup.created_at, default=None):
            result.warnings.append(f"{server.name} is gone with the run {run.id}; its last backup is {newest.id}")
        else:
            result.fail(server.name, "retiring", f"it is gone, and the run {run.id} of {run.agent} was never backed up")
