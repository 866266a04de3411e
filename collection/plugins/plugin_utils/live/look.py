"""One look at the pool that changes nothing, so that it can be repeated every few seconds."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import dataclass

from ...module_utils.errors import BadInput
from ..context import Context
from ..memory.records import Run, Server
from ..memory.store import Memory
from ..memory.tables import Tables
from ..planning.survey import describe_all
from ..status.filters import Filter
from ..status.observe import Observation, observe
from ..status.reconcile import observe_and_reconcile
from ..status.views import ServerStatus
from ..timers.heartbeat import tick_warnings


class _UntouchedMemory(Memory):
    def write_cache(self, name: str, content: object) -> None:
        """Even the last probe is not kept."""


@dataclass
class Look:
    context: Context
    state: Tables
    seen: dict[str, Observation]
    servers: list[ServerStatus]
    warnings: list[str]


def only_looking(context: Context) -> Context:
    """A dry run on a new handle of the memory, which knows nothing of an earlier failure to reach it."""
    looking = copy.copy(context)
    looking.memory = _UntouchedMemory(context.memory.location, lambda: context.timeout)
    looking.dry_run, looking.on_progress = True, None
    return looking


def take_look(context: Context, names: Sequence[str] = (), tags: Sequence[str] = ()) -> Look:
    """Claims and jobs are shown as `status` would settle them, and stay in the memory as they are."""
    context = only_looking(context)
    state = context.state()
    chosen = [context.server(name, state) for name in dict.fromkeys(names)] or state.all(Server, enabled=True)
    servers = sorted(filter(Filter.of(tags=tags).admits_record, chosen), key=lambda server: server.name)
    if tags and not servers:
        raise BadInput(f"no {'such' if names else 'enabled'} server has the tag {' and '.join(tags)}")
    if state.stale:
        seen = observe(context, servers, [])
    else:
        state, seen = observe_and_reconcile(context, _without_jobs_of_engines(state), servers)
    warnings = [*context.memory.warnings, *tick_warnings(context, state)]
    if not (servers or warnings or context.memory.exists()):
        warnings.append(f"there is no gpupool memory at {context.memory.location} yet")
    return Look(context, state, seen, describe_all(context, servers, state, seen), warnings)


def _without_jobs_of_engines(state: Tables) -> Tables:
    """A look at a job on Slurm or Ray notes the answer on its host, and may reorder Slurm's queue."""
    rest = state.copy()
    for row in state.rows(Run):
        if row.get("engine", "plain") != "plain":
            rest.remove(state.checked(Run, row))
    return rest
