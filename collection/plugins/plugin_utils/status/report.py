"""The status of the pool."""

from __future__ import annotations

from collections.abc import Sequence

from ..context import Context
from ..knowledge.excerpt import shown_knowledge
from ..memory.expiry import expiry_warnings
from ..memory.records import Run, Server
from ..timers.heartbeat import tick_warnings
from .describe import describe_server
from .filters import Filter
from .observe import last_observed, observe
from .reconcile import observe_and_reconcile
from .views import PoolStatus


def pool_status(
    context: Context,
    names: Sequence[str] = (),
    wanted: Filter | None = None,
    include_disabled: bool = False,
    cached: bool = False,
) -> PoolStatus:
    wanted = wanted or Filter()
    with context.memory.one_look():
        state, knowledge = context.state(), shown_knowledge(context.memory)
    if names:
        servers = [context.server(name, state) for name in dict.fromkeys(names)]
    else:
        servers = [server for server in state.all(Server) if server.enabled or include_disabled]
    servers = sorted(filter(wanted.admits_record, servers), key=lambda server: server.name)
    if cached:
        observations = {server.id: last_observed(context, server) for server in servers}
    elif state.stale:  # A copy may lack claims and releases, so no lease is repaired on its word.
        observations = observe(context, servers, state.all(Run))
    else:
        state, observations = observe_and_reconcile(context, state, servers)
    described = (describe_server(context, server, state, knowledge, observations[server.id]) for server in servers)
    warnings = [*context.memory.warnings, *expiry_warnings(context, state.all(Server)), *tick_warnings(context, state)]
    for server in servers:
        if guard := observations[server.id].guard:
            warnings += [f"{server.name} could not save its work by itself: {each}" for each in guard.failures[:3]]
    return PoolStatus(time=context.now(), servers=list(filter(wanted.admits, described)), warnings=warnings)
