"""Planning a batch and claiming the result: all of it or none, unless a part was asked for."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from datetime import timedelta

from ...module_utils.errors import BadInput
from ..context import Context
from ..memory.records import Claim
from ..names import did_you_mean
from .claiming import BatchClaims
from .layout import Layout
from .reasons import spell_cause
from .survey import lay_out
from .task import Task
from .views import PlannedTask, PlanResult, describe_tasks

DEFAULT_MAX_AGE = timedelta(minutes=10)
_ROUNDS = 3


def plan_batch(
    context: Context,
    tasks: Sequence[Task],
    *,
    claim: bool = False,
    partial: bool = False,
    cached: bool = False,
    max_age: timedelta | None = DEFAULT_MAX_AGE,
    explain: Collection[str] = (),
) -> PlanResult:
    """A batch that does not fit is a result, not an error. `explain` names tasks; `all` is every one."""
    if partial and not claim:
        raise BadInput("partial says what to claim, so it goes with claim")
    if claim and cached:
        raise BadInput("claiming needs a fresh look at the servers, so it does not go with cached")
    names = {task.name for task in tasks}
    for name in set(explain) - names - {"all"}:
        raise BadInput(f"there is no task named {name!r} to explain{did_you_mean(name, names)}")
    explain = names if "all" in explain else set(explain)

    claims = BatchClaims(context)
    with claims.given_back_on_error():
        for __ in range(_ROUNDS):
            layout, held = lay_out(context, tasks, cached, max_age)
            views = _describe(layout, held, explain)
            if not claim or not (partial or _all_placed(views)) or claims.take(tasks, views):
                break
        views = [claims.made.get(view.name, view) for view in views]
        fits = _all_placed(views)
        if claim and (fits or partial):
            claims.renew(tasks, held)
    given_back = 0 if fits or partial else claims.give_back()
    changed = bool(claims.made) or claims.renewed
    summary = _summary(views, claim and not partial, given_back, context.dry_run)
    warnings = [*claims.warnings, *_doubts(layout)]
    return PlanResult(time=layout.now, fits=fits, changed=changed, summary=summary, tasks=views, warnings=warnings)


def _describe(layout: Layout, held: dict[str, Claim], explain: Collection[str]) -> list[PlannedTask]:
    views = describe_tasks(layout, explain)
    for view in views:
        if claim := held.get(view.name):  # Its cards are not known from a server that does not answer.
            indexes = dict(zip(view.gpus, view.gpu_indexes, strict=True))
            view.gpus, view.gpu_indexes = claim.gpus, [indexes.get(uuid) for uuid in claim.gpus]
    return views


def _all_placed(views: list[PlannedTask]) -> bool:
    return all(view.server for view in views)


def _doubts(layout: Layout) -> list[str]:
    """A claim is kept even if the task, or its server, is no longer what it was."""
    doubts = []
    for need, seat in layout.seats.items():
        if not seat.claim_id:
            continue
        start = f"{need.task.name!r} keeps {seat.claim_id} on {seat.room.name}, but"
        if seat.room.closed:
            doubts.append(f"{start} {spell_cause(layout, need, seat.room, seat.room.closed)}")
        elif not need.task.whole and not all(map(need.task.wanted.admits_gpu, seat.cards)):
            doubts.append(f"{start} its cards are not what the task now asks for; release it to plan it anew")
    return doubts


def _summary(views: list[PlannedTask], all_or_none: bool, given_back: int, dry_run: bool) -> str:
    placed = [view for view in views if view.server]
    summary = f"{len(placed)} of {len(views)} tasks placed, on {len({view.server for view in placed})} server(s)."
    claimed, held = (sum(view.state == state for view in views) for state in ("claimed", "held"))
    if claimed:
        summary += f" Would claim {claimed}; this is a dry run." if dry_run else f" Claimed {claimed}."
    if held:
        summary += f" {held} already held."
    if given_back:
        summary += f" After a lost race the batch no longer fits, so {given_back} new claim(s) were given back."
    elif all_or_none and len(placed) < len(views):
        summary += " Nothing was claimed, since not all fit; --partial claims those that do."
    return summary
