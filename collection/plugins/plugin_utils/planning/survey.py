"""Gathering what the planner needs from the memory and the hosts, and running it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import Any

from ...module_utils.errors import BadInput, Held
from ..claims.reservations import Reservation
from ..context import Context
from ..knowledge.views import Knowledge
from ..memory.records import Claim, Dataset, Run, Server
from ..memory.tables import Tables
from ..names import did_you_mean
from ..status.describe import describe_server
from ..status.observe import Observation, last_observed
from ..status.reconcile import observe_and_reconcile
from ..status.views import ServerStatus
from ..status.wording import spell_mib
from ..wording import counted
from .layout import Layout
from .planner import plan
from .task import Task


def lay_out(
    context: Context, tasks: Sequence[Task], cached: bool, max_age: timedelta | None
) -> tuple[Layout, dict[str, Claim]]:
    """The plan, and by task the claims that the agent already has."""
    state = context.state()
    servers = sorted(state.all(Server), key=lambda server: server.name)
    sizes = dataset_sizes(state)
    _check_names(tasks, {server.name for server in servers}, sizes)
    if not servers:
        raise Held("there is no server to choose from; add one with: gpupool server add")
    named = {task.server for task in tasks}
    wanted = [server for server in servers if server.enabled and (None in named or server.name in named)]
    if cached:
        seen = {server.id: _remembered(context, server) for server in wanted}
    else:
        context.report(f"looking at {counted(len(wanted), 'server')}")
        state, seen = observe_and_reconcile(context, state, wanted)
    held = _held(context, tasks, state, {server.id for server in servers})
    statuses = describe_all(context, [each for each in servers if None in named or each.name in named], state, seen)
    if len({each.gpu_maker for each in statuses} - {None}) > 1:
        tasks = [task if task.server else replace(task, wanted=task.wanted.among(statuses)) for task in tasks]
    return plan(tasks, statuses, context.now(), sizes, max_age if cached else None, held), held


def dataset_sizes(state: Tables) -> dict[str, int]:
    """Where copies differ, the biggest."""
    return {each.name: each.size_bytes for each in sorted(state.all(Dataset), key=lambda each: each.size_bytes)}


def _check_names(tasks: Sequence[Task], servers: set[str], sizes: dict[str, int]) -> None:
    for task in tasks:
        if task.server and task.server not in servers:
            hint = did_you_mean(task.server, servers)
            raise BadInput(f"{task.name}: there is no server named {task.server!r}{hint}")
        for name in task.datasets:
            if name not in sizes:
                raise BadInput(f"{task.name}: no server has a dataset named {name!r}{did_you_mean(name, sizes)}")


def _remembered(context: Context, server: Server) -> Observation:
    try:
        context.login(server)
    except BadInput as error:
        return Observation(error=str(error))
    return last_observed(context, server)


def _held(context: Context, tasks: Sequence[Task], state: Tables, server_ids: set[str]) -> dict[str, Claim]:
    own = state.all(Claim, agent=context.agent, run_id=None, state="active")
    claims = {claim.task: claim for claim in own if claim.server_id in server_ids}
    held = {}
    for task in tasks:
        if claim := claims.get(task.name):
            same_size = claim.whole == task.whole and (claim.whole or len(claim.gpus) == task.gpus)
            same_size &= not claim.share_mib
            if not same_size or task.server not in (None, claim.server):
                raise other_claim(claim)
            held[task.name] = claim
    return held


def other_claim(held: Claim) -> BadInput:
    what = "all of" if held.whole else f"{len(held.gpus)} GPU(s) on"
    if held.share_mib:
        what = f"{spell_mib(held.share_mib)} of a GPU on"
    return BadInput(
        f"{held.agent} already holds {what} {held.server} for {held.task!r} [{held.id}]. "
        "Release that claim first, or name another task"
    )


def describe_all(
    context: Context, servers: list[Server], state: Tables, seen: dict[str, Observation]
) -> list[ServerStatus]:
    """Each is described from its own rows, since a search of all rows for each of 500 servers takes seconds."""
    rows: dict[object, dict[str, dict[str, Any]]] = defaultdict(lambda: defaultdict(dict))
    for kind in (Claim, Dataset, Reservation, Run):
        for number, row in enumerate(state.rows(kind), 1):
            rows[row.get("server_id")][kind.table][str(number)] = row
    damaged = partial(context.memory.storage.damaged, "state")
    no_knowledge = Knowledge(Tables({}, damaged))
    return [
        describe_server(
            context,
            server.model_copy(update={"logins": []}),  # No ssh command is shown, so no files are written for one.
            Tables(dict(rows[server.id]), damaged),
            no_knowledge,
            seen.get(server.id) or Observation(),
        )
        for server in servers
    ]
