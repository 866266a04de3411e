"""Reserving GPUs for later, and taking them up once that time has come."""

from __future__ import annotations

import time
from dataclasses import replace
from datetime import datetime, timedelta

from ...module_utils.errors import BadInput, Held, PoolError, certain
from ..context import Context
from ..memory.records import Claim, Server, new_id
from ..memory.store import Transaction
from ..memory.tables import Tables
from ..planning.survey import dataset_sizes, describe_all, other_claim
from ..quotas import admission
from ..status.observe import Observation
from ..status.reconcile import TAKE_WITHIN, observe_and_reconcile
from ..status.views import ReservationView
from . import take
from .giving_up import ReservationChange, remove_reservation
from .placement import during, place
from .request import ClaimRequest
from .reservations import PREFIX, Reservation, came_of_reservation, standing

# A claim that is being made has no cards yet, and gets them within moments.
_TRIES_BESIDE_A_CLAIM = 10
_PAUSE_SECONDS = 0.3


class _ClaimUnderWay(Held):
    pass


def reserve(
    context: Context, request: ClaimRequest, start: datetime | timedelta
) -> ReservationChange | take.ClaimResult:
    """Repeating it changes nothing before the start, and from then on gives the claim."""
    if request.duration is None:
        raise BadInput("a reservation needs an end: give its duration (--for)")
    if request.share_mib or request.run_id:
        raise BadInput("a reservation is of entire GPUs and belongs to no run, so a start goes with no share or run")
    state, now = context.state(), context.now()
    starts_at = now + start if isinstance(start, timedelta) else start
    if own := _repeated(state, context, request, start):
        return take.claim(context, request) if own.starts_at <= now else ReservationChange.of(own, changed=False)
    same_task = state.all(Claim, agent=context.agent, task=request.task, run_id=None, state="active")
    held = [each for each in same_task if request.may_go_to(each.server, each.server_id)]
    if started := next((each for each in held if came_of_reservation(each)), None):
        is_over = started.expires_at is not None and started.expires_at <= now
        if not is_over and (isinstance(start, timedelta) or starts_at <= now):
            return take.claim(context, request)
    if starts_at <= now:
        raise BadInput(f"the start {starts_at.astimezone():%Y-%m-%d %H:%M %Z} has passed; leave it out to claim now")
    if starts_at - now > timedelta(days=3650):
        raise BadInput("a reservation starts within ten years")
    for claim in held:
        if claim.expires_at is None or claim.expires_at > starts_at:
            raise other_claim(claim)
    servers = take.candidates(context, request, state)
    if why := admission.never_allowed(state, context.agent, request, request.server):
        raise Held(why)
    __, seen = observe_and_reconcile(context, state, servers)
    request = request.fitted_to(seen.values())

    def edit(transaction: Transaction) -> ReservationChange:
        if twin := _repeated(transaction, context, request, start):
            return ReservationChange.of(twin, changed=False)
        return _book(transaction, context, request, starts_at, servers, seen)

    for _try in range(_TRIES_BESIDE_A_CLAIM):
        try:
            return context.change(edit)
        except _ClaimUnderWay:
            time.sleep(_PAUSE_SECONDS)
    return context.change(edit)


def activate_due(context: Context, server: Server, warnings: list[str] | None = None) -> list[take.ClaimResult]:
    """Take everyone's claims whose reservations have started. `warnings` learns why one has to wait, or has lapsed."""
    warnings = [] if warnings is None else warnings
    now, claims = context.now(), []
    for reservation in sorted(context.state().all(Reservation, server_id=server.id), key=lambda each: each.starts_at):
        named = f"{reservation.agent}'s reservation {reservation.id}"
        if reservation.ends_at <= now:
            remove_reservation(context, reservation, "reservation.lapse")
            warnings.append(f"{named} ran out before it became a claim")
        elif reservation.starts_at <= now:
            try:
                claims.append(take.redeem(context, reservation))
            except PoolError as error:
                warnings.append(f"{named} has to wait: {error}")
    return claims


def list_reservations(context: Context, server: str | None = None) -> list[ReservationView]:
    state = context.state()
    only = {"server_id": context.server(server, state).id} if server else {}
    return [each.view() for each in standing(state, context.now(), **only)]


def _repeated(
    state: Tables, context: Context, request: ClaimRequest, start: datetime | timedelta
) -> Reservation | None:
    """A start that counts from now is not compared, or no request could be repeated."""
    for own in take.own_reservations(context, state, request):
        same_time = own.ends_at - own.starts_at == request.duration and (
            isinstance(start, timedelta) or start == own.starts_at
        )
        if not (same_time and take.answers(own, request)):
            raise take.other_reservation(own)
        return own
    return None


def _book(
    transaction: Transaction,
    context: Context,
    request: ClaimRequest,
    starts_at: datetime,
    servers: list[Server],
    seen: dict[str, Observation],
) -> ReservationChange:
    """Placed under the memory's lock, so that no two overlap."""
    ends_at, now = starts_at + certain(request.duration), context.now()
    statuses = describe_all(context, servers, transaction, seen)
    unnamed = replace(request, server=None)  # Even a server that is named must outlive a reservation.
    sizes = dataset_sizes(transaction)
    refused = admission.refusals(transaction, context.agent, request, statuses, starts_at)
    under_way = {
        each.server: f"the claim {each.id} is being made there; try again"
        for each in transaction.all(Claim, state="pending")
        if now - each.updated_at < TAKE_WITHIN and (each.expires_at is None or each.expires_at > starts_at)
    }
    # Cards whose work has no known end are the last choice.
    for hopeful in (False, True):
        then = [during(status, starts_at, ends_at, hopeful) for status in statuses]
        options, rejections = place(unnamed, then, starts_at, sizes, under_way | refused)
        if options:
            break
    else:
        error = take.refusal(context, servers, seen, rejections, "reserve")
        raise _ClaimUnderWay(str(error)) if under_way.keys() & {each.name for each in servers} else error
    best = options[0]
    reservation = Reservation(
        id=new_id(PREFIX),
        server_id=best.server.id,
        server=best.server.name,
        agent=context.agent,
        task=request.task,
        gpus=best.gpus,
        whole=request.whole,
        starts_at=starts_at,
        ends_at=ends_at,
        stop_when_overdue=request.stop_when_overdue,
        created_at=now,
    )
    transaction.save(reservation, "reservation.make", task=request.task, gpus=reservation.gpus, starts_at=starts_at)
    change = ReservationChange.of(reservation, changed=True)
    change.reason, change.rejections = "it was asked for" if request.server else best.reason, rejections
    if hopeful:
        change.warnings.append("work with no known end uses its GPUs now; the claim will wait for that to finish")
    return change
