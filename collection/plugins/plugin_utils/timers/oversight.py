"""The end of a tick: one fresh look at the servers serves the history, the limits, the audit and the alerts."""

from __future__ import annotations

from collections.abc import Sequence

from ...module_utils.errors import PoolError
from ..alerts.check import check_alerts
from ..audit.host_events import collect_on_tick
from ..context import Context
from ..history.recording import record_samples
from ..knowledge.excerpt import shown_knowledge
from ..limits.watch import watch_limits
from ..status.describe import describe_server
from ..status.reconcile import observe_and_reconcile
from ..status.views import ServerStatus
from .result import TickResult, cause_of
from .visit import Visit

# Each is called with the context, the statuses and the tick's result so far.
_STEPS = {
    "recording the history": record_samples,
    "watching the limits": watch_limits,
    "collecting logins and reboots": collect_on_tick,
    "checking the alerts": check_alerts,
}


def oversee(context: Context, visits: Sequence[Visit], result: TickResult) -> None:
    """Of the enabled servers that this login can try. What fails here puts no work at risk, and is a warning."""
    wanted = [each for each in visits if each.server.enabled and each.server.name not in result.shut_down]
    try:
        statuses = _look(context, [each for each in wanted if not each.obstacle])
    except PoolError as error:
        result.warnings.append(f"no history was recorded and no alert checked: {error}")
        return
    for step, carry_out in _STEPS.items():
        try:
            carry_out(context, statuses, result)
        except Exception as error:
            result.warnings.append(f"{step} failed: {cause_of(error)}")


def _look(context: Context, visits: Sequence[Visit]) -> list[ServerStatus]:
    silent = {each.server.id: each.seen for each in visits if each.seen.time and not each.seen.online}
    others = [each.server for each in visits if each.server.id not in silent]
    state, seen = observe_and_reconcile(context, context.state(), others)
    seen |= silent
    knowledge = shown_knowledge(context.memory)
    return [describe_server(context, each.server, state, knowledge, seen[each.server.id]) for each in visits]
