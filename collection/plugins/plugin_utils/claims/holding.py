"""What a holder does with a claim: extend it, keep it alive during set-up, release it."""

from __future__ import annotations

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from pydantic import Field

from ...module_utils import leases
from ...module_utils.errors import BadInput, Held, PoolError, Unreachable
from ..context import Context
from ..memory.records import Claim, Run, Server
from ..memory.store import Transaction
from ..memory.tables import Tables
from ..names import did_you_mean
from ..status.describe import claim_from_lease, describe_claim
from ..status.observe import Ledger, forget_lease, observe
from ..status.reconcile import ended, slots_of, withdraw_intent
from ..status.views import ClaimView
from ..status.wording import who_holds, who_reserved
from .reservations import PREFIX, Reservation, claim_id_of, in_the_way, reservation_of

_KEEP_ALIVE_SECONDS = leases.START_WITHIN_SECONDS / 9


class ClaimChange(ClaimView):
    changed: bool
    warnings: list[str] = Field(default_factory=list)


class NoSuchClaim(BadInput):
    pass


def find_claim(context: Context, reference: str, on_server: str | None = None) -> Claim:
    """By id, or the agent's one claim for that task or on that server. Ended and external claims are found too."""
    state = context.state()
    if reservation := state.first(Reservation, id=reference):
        raise BadInput(f"it is not a claim yet: {who_reserved(reservation.view(), [])}")
    became = claim_id_of(reference)
    if reference.startswith(PREFIX) and (state.first(Claim, id=became) or context.memory.archived(Claim, became)):
        reference = became
    live = [claim for claim in state.all(Claim) if claim.state != "ended" and on_server in (None, claim.server)]
    meant = [claim for claim in live if reference in (claim.task, claim.server, claim.server_id)]
    own = [claim for claim in meant if claim.agent == context.agent]
    found = state.all(Claim, id=reference) or own or context.memory.archived(Claim, reference)[-1:]
    if len(found) > 1:
        listed = ", ".join(f"{claim.id} ({claim.task!r} on {claim.server})" for claim in found)
        raise BadInput(f"{reference!r} could mean {listed}; give the id")
    if found:
        return found[0]
    if reference.startswith("clm-"):
        servers = state.all(Server)
        for server, seen in zip(servers, observe(context, servers, []).values(), strict=True):
            if lease := seen.ledger and seen.ledger.find(reference):
                return claim_from_lease(lease, server, context.now())
    context.memory.require_current()  # A copy may be older than the claim, or than its end.
    theirs = [f"; {claim.agent} holds {claim.id}" for claim in meant]
    hint = "".join(theirs) or did_you_mean(reference, (claim.id for claim in live))
    raise NoSuchClaim(f"{reference!r} is neither a claim's id nor a task or server of {context.agent}'s claims{hint}")


def own_active_claim(context: Context, reference: str) -> Claim:
    claim = find_claim(context, reference)
    _check_holder(context, claim, force=False)
    if claim.state != "active":
        raise Held(
            f"the claim {claim.id} is not in force ({claim.end_reason or 'it was never confirmed'}); claim again"
        )
    return claim


def extend(context: Context, reference: str, duration: timedelta | None, force: bool = False) -> ClaimChange:
    """Leave the claim at least `duration` from now: it is never shortened, and a repeat changes nothing."""
    claim = find_claim(context, reference)
    _check_holder(context, claim, force)
    if claim.state == "ended":
        raise Held(f"the claim {claim.id} has ended ({claim.end_reason}); claim again")
    server = context.server(claim.server_id)
    now = context.now()
    asked = duration.total_seconds() if duration else math.inf
    # The record alone will not do: it goes by the clock of whoever wrote it last.
    recorded = (claim.expires_at - now).total_seconds() if claim.expires_at else math.inf
    on_host = _seconds_left_on_host(context, server, claim)
    changed = min(recorded, on_host) < asked - min(60, asked / 10)
    warnings = []
    if changed:
        seconds = max(asked, on_host)
        claim = set_countdown(context, server, claim, None if seconds == math.inf else timedelta(0, seconds), force)
    elif duration:
        warnings.append(f"{claim.id} already lasts that long; the duration counts from now and never shortens a claim")
    if duration and server.expires_at and server.expires_at < now + duration:
        warnings.append(f"{server.name} expires before this claim does")
    return ClaimChange(**dict(describe_claim(claim, server, context.now())), changed=changed, warnings=warnings)


def _seconds_left_on_host(context: Context, server: Server, claim: Claim) -> float:
    lease = Ledger(**context.host(server).call(leases.look, server.lease_dir)).find(claim.id)
    if lease is None:
        return 0
    return math.inf if lease.remaining_seconds is None else lease.remaining_seconds


def set_countdown(
    context: Context, server: Server, claim: Claim, duration: timedelta | None, force: bool = False
) -> Claim:
    """Only with `force` does it run into a reservation."""
    from ..quotas import admission  # Late: a release needs none of it.

    now, state = context.now(), context.state()
    admission.check_extension(state, claim, duration, now)
    update = {"expires_at": now + duration if duration else None, "updated_at": now}
    longer = claim.model_copy(update=update)

    def overridden(state: Tables) -> list[str]:
        met = in_the_way(state, longer, now)
        if met and not force:
            reserved = who_reserved(met[0].view(), [])
            raise Held(f"cannot extend {claim.id} that far: {reserved}. Forcing it is possible, and audited")
        return [each.id for each in met]

    def tell_host(left: timedelta | None) -> None:
        if not context.dry_run:
            seconds = None if left is None else left.total_seconds()
            context.host(server).call(leases.extend, server.lease_dir, claim.id, seconds)

    def edit(transaction: Transaction) -> None:
        reservations = overridden(transaction)
        forced = claim.agent != context.agent or bool(reservations)
        action = "claim.force_extend" if forced else "claim.extend"
        details: dict[str, object] = {"holder": claim.agent, "forced": forced, "until": update["expires_at"]}
        if reservations:
            details["reservations"] = reservations
        if current := transaction.first(Claim, id=claim.id):
            transaction.save(current.model_copy(update=update), action, **details)
        else:
            transaction.audit(claim, action, **details)

    overridden(state)
    tell_host(duration or None)
    try:
        context.change(edit)
    except Held:  # A reservation came in between.
        tell_host(claim.expires_at - context.now() if claim.expires_at else None)
        raise
    return longer


def release(context: Context, reference: str, force: bool = False, task_done: bool | None = None) -> ClaimChange:
    """Give the GPUs back. No process is ever stopped. `task_done` goes into the claim's record and the audit log."""
    claim = find_claim(context, reference)
    server = context.state().first(Server, id=claim.server_id)
    view = dict(describe_claim(claim, server, context.now()))
    if claim.state == "ended" or server is None:
        return ClaimChange(**view, changed=False)
    _check_holder(context, claim, force)
    reason = f"released by {context.agent}" + (" with force" if force else "")
    outcome = {} if task_done is None else {"task_done": task_done}
    warnings = []
    try:
        if not context.dry_run:
            if claim.state == "pending":
                withdraw_intent(context, server, claim)
            terms = claim.id, slots_of(claim), reason, force, bool(claim.share_mib)
            context.host(server).call(leases.release, server.lease_dir, *terms)
            forget_lease(context, server, claim.id)
    except PoolError as error:
        if isinstance(error, Unreachable) and not force:
            raise Unreachable(f"{error}. The claim is kept; try again, or force the release") from error
        if not force:
            raise
        warnings.append(f"{error}. The lease on the host is cleared when it next answers")

    def edit(transaction: Transaction) -> None:
        current = transaction.first(Claim, id=claim.id)
        write = transaction.audit if not current else transaction.save if warnings else transaction.archive
        released = ended(current or claim, reason, context.now()).model_copy(update=outcome)
        action = "claim.force_release" if force else "claim.release"
        write(released, action, holder=claim.agent, forced=force, **outcome)
        if reservation := reservation_of(transaction, claim):
            transaction.delete(reservation, "reservation.cancel", holder=claim.agent)
        if (run := transaction.first(Run, id=claim.run_id, state="pending")) and not run.spec:
            transaction.delete(run, "run.abandon")

    context.change(edit)
    return ClaimChange(**view, changed=True, warnings=warnings)


@contextmanager
def kept_alive(context: Context, claim: Claim | None) -> Iterator[None]:
    """Renew a run's lease while a slow step of its set-up is under way; a dead controller stops renewing."""
    if claim is None or claim.run_id is None or context.dry_run:
        yield
        return
    server = context.server(claim.server_id)
    host = context.host(server, own_connection=True)
    done = threading.Event()

    def renew() -> None:
        while not done.wait(_KEEP_ALIVE_SECONDS):
            with suppress(PoolError):  # The job's start finds out whether the lease survived.
                host.call(leases.keep_alive, server.lease_dir, claim.id)

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def _check_holder(context: Context, claim: Claim, force: bool) -> None:
    if claim.agent != context.agent and not force:
        holding = who_holds(describe_claim(claim, None, context.now()), [])
        raise Held(f"on {claim.server}, {holding}. You are {context.agent}; forcing it is possible, and audited")
