"""A step of `timers/oversight.py`: keep the enforced limits up, and report who is over one. It kills nothing."""

from __future__ import annotations

from collections.abc import Sequence

from ...module_utils.limit_policy import EACH_USER
from ..context import Context
from ..memory.records import Run
from ..memory.store import Transaction
from ..status.views import ServerStatus
from ..timers.result import TickResult
from .listing import look, with_limits
from .records import EACH_JOB, limits_on
from .survey import UNASKED
from .views import LimitView


def watch_limits(context: Context, servers: Sequence[ServerStatus], result: TickResult) -> None:
    state = context.state()
    limited = with_limits(state)
    if not (watched := [status for status in servers if status.id in limited and status.online]):
        return
    found = look(context, state, watched, keep_up=not context.dry_run)
    result.warnings += found.warnings
    result.warnings += [f"{each.excess()}; it is {each.how()}" for each in found.limits if each.over]

    def edit(transaction: Transaction) -> None:
        for status in watched:
            rows = [each for each in found.limits if each.server == status.name]
            _note_users(transaction, status, [each for each in rows if each.job is None])
            for each in rows:
                run = transaction.first(Run, id=each.job) if each.job and each.over else None
                warning = f"it went over its limit of {each.amount()}, which is advisory"
                if run and warning not in run.warnings:
                    noted = run.model_copy(update={"warnings": [*run.warnings, warning]})
                    transaction.save(noted, "limit.exceeded", resource=each.resource, used=each.used)

    context.change(edit)


def _note_users(transaction: Transaction, status: ServerStatus, rows: list[LimitView]) -> None:
    """One line in the audit when a user goes over, and one when they are back. Unknown use is neither."""
    for subject, limit in limits_on(transaction, status.id).items():
        if subject == EACH_JOB:
            continue
        own = [each for each in rows if (each.user if each.scope == "user" else EACH_USER) == subject]
        is_silent = any(each.why == UNASKED for each in rows)
        unknown = {f"{each.user}: {each.resource}" for each in own if each.used is None}
        kept = {each for each in limit.exceeded if is_silent or each in unknown}
        exceeded = sorted(kept | {f"{each.user}: {each.resource}" for each in own if each.over})
        action = "limit.exceeded" if set(exceeded) - set(limit.exceeded) else "limit.respected"
        transaction.save(limit.model_copy(update={"exceeded": exceeded}), action, subject=subject, over=exceeded)
