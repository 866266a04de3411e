"""One pass over the pool's timers."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ...module_utils.errors import BadInput
from ..context import Context
from ..memory.expiry import expiry_warnings
from ..memory.records import Server
from ..parallel import side_by_side
from ..queues.dispatch import dispatch
from ..status.reconcile import observe_and_reconcile
from .heartbeat import record_tick
from .oversight import oversee
from .result import Dispatch, TickResult
from .visit import Visit

DEFAULT_GRACE_SECONDS = 30
_LONGEST_GRACE_SECONDS = 3600
_MOST_AT_ONCE = 128


def tick(context: Context, names: Sequence[str] = (), grace: float = DEFAULT_GRACE_SECONDS) -> TickResult:
    """Dispatch, warn, stop, evacuate, back up, release and retire, on the named servers or all.

    Raises only if the memory cannot be used. What fails on a server is in the result's `failures`.
    """
    if not 0 <= grace <= _LONGEST_GRACE_SECONDS:
        raise BadInput(f"the grace period is from 0 to {_LONGEST_GRACE_SECONDS} seconds")
    result = TickResult(time=context.now())
    state = context.state()
    context.memory.require_current()
    servers = [context.server(name, state) for name in dict.fromkeys(names)] or state.all(Server)
    if not servers:
        result.warnings.append(f"the memory at {context.memory.location} has no servers")
        return result
    if not names:
        with result.attempt("the memory", "recording this tick"):
            record_tick(context)
            observe_and_reconcile(context, state, [])  # For runs that never got a server.
    servers.sort(key=lambda server: server.expires_at.timestamp() if server.expires_at else math.inf)
    visits = [Visit(context, server, state, grace) for server in servers]
    only_on = [server.name for server in servers] if names else []
    # Side by side: a long copy must not keep GPUs idle, nor a long install put off an evacuation.
    steps = [lambda: _dispatch(context, only_on), *(visit.carry_out for visit in visits)]
    dispatched, *visited = side_by_side(lambda step: step(), steps, _MOST_AT_ONCE + 1)
    for outcome in (*visited, dispatched):
        result.add(outcome)
    if (result.stopped or result.released) and not context.dry_run:
        result.add(_dispatch(context, only_on))
    oversee(context, visits, result)
    result.warnings = list(dict.fromkeys(result.warnings + expiry_warnings(context, servers)))
    return result


def _dispatch(context: Context, only_on: list[str]) -> TickResult:
    result = TickResult(time=context.now())
    with result.attempt("the queues", "dispatching"):
        done = dispatch(context, only_on)
        result.started = [Dispatch.model_validate(job, from_attributes=True) for job in done.started]
        result.given_up = [Dispatch.model_validate(job, from_attributes=True) for job in done.given_up]
    return result
