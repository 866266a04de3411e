"""Rebooting or shutting down servers, a batch at a time. Everything that can be refused is refused first."""

from __future__ import annotations

import hashlib
import time
from collections.abc import Sequence
from datetime import timedelta

from ...module_utils.errors import PoolError, Unreachable
from ..admin.root import as_root
from ..admin.targets import confirm, select_servers
from ..context import Context
from ..memory.records import Server
from ..memory.store import Transaction
from ..status.observe import observe
from .checks import Machine, gpu_problems, holds_memory, look, require_possible, side_effects
from .cycle import Cycle, Pauses
from .records import PowerOrder, order_of
from .request import PowerResult, Request
from .saving import require_quiet

# After this, the same command is a new wish and no repeat.
_REMEMBERED = timedelta(days=1)


def switch_power(
    context: Context, request: Request, names: Sequence[str] = (), tags: Sequence[str] = (), among: Sequence[str] = ()
) -> PowerResult:
    """What fails once a server is drained is in the result.

    `among` names all the servers of a playbook that calls this for one at a time.
    """
    servers = select_servers(context, names, tags)
    context.memory.require_current()
    members = sorted({each.id for each in [*servers, *(select_servers(context, among) if among else [])]})
    group = hashlib.sha256(" ".join([request.action, *members]).encode()).hexdigest()[:12]
    # A face's connection serves only to become root: backups are the login's, and it does not outlast a reboot.
    own = context.acting_as(context.agent)
    own.carriers = {}
    cycles = [Cycle(own, server, request, group, members) for server in servers]
    steps: dict[Cycle, Pauses] = {}
    fresh: dict[Cycle, Machine] = {}
    for cycle in cycles:
        found = _progress(own, cycle.server, request, group)
        if isinstance(found, Machine):
            fresh[cycle] = found
        elif found:
            steps[cycle] = cycle.resume(found)
        else:
            cycle.outcome.state = "already_done"
    batches = [list(steps)] if steps else []

    for cycle, machine in fresh.items():
        require_possible(own, cycle.server, machine, request.action, request.force)
    roots = as_root(context, [cycle.server for cycle in fresh], f"a {request.action}")
    warnings = _consent(own, list(fresh), request)
    steps |= {cycle: cycle.start(roots[cycle.server.name], machine) for cycle, machine in fresh.items()}
    last = [cycle for cycle, machine in fresh.items() if holds_memory(own, machine)]
    warnings += [f"{each.server.name} holds the memory, which nobody can change while it reboots" for each in last]
    others = [cycle for cycle in fresh if cycle not in last]
    batches += [others[start : start + request.batch] for start in range(0, len(others), request.batch)]
    batches += [[cycle] for cycle in last]

    for number, batch in enumerate(batches, 1):
        has_failed = any(cycle.outcome.state == "failed" for cycle in cycles)
        for cycle in batch:
            cycle.outcome.batch, cycle.outcome.state = number, "not_started" if has_failed else "planned"
        if not (has_failed or context.dry_run):
            _side_by_side([steps[cycle] for cycle in batch])
    outcomes = [cycle.outcome for cycle in cycles]
    if not any(each.state == "failed" for each in outcomes):
        own.change(lambda transaction: _close(transaction, group, len(members)))
    return PowerResult(
        action=request.action,
        changed=any(each.changed or each.state == "planned" for each in outcomes),
        servers=outcomes,
        warnings=warnings + [warning for each in outcomes for warning in each.warnings],
    )


def _progress(context: Context, server: Server, request: Request, group: str) -> Machine | PowerOrder | None:
    """The machine if it is to start from the beginning, the order if that only needs following, None if it is done."""
    order = order_of(context.state(), server)
    if order and (order.action != request.action or context.now() - order.updated_at > _REMEMBERED):
        order = None
    if order and (order.stage, order.group, order.action) == ("done", group, "reboot"):
        return None
    asked = order if order and order.token and order.stage != "done" else None
    try:
        machine = look(context, server, asked.token if asked else "")
    except Unreachable as error:
        if asked or (server.shut_down_at and request.action == "shutdown"):
            return asked
        raise Unreachable(f"nothing was changed, since not every server answers. {error}") from error
    if asked is None:
        return machine
    if machine.boot == asked.boot:
        return asked if asked.stage == "asked" and machine.outcome == "" else machine
    if request.action == "shutdown":  # Someone has turned it on since.
        return machine
    if (
        asked.stage == "failed" and asked.lost_gpus
    ):  # Whoever was told of a lost card and asks again wants another reboot.
        seen = observe(context, [server], [])[server.id]
        if seen.online and gpu_problems(server, asked.gpus, seen.hardware):
            return machine
    return asked


def _consent(context: Context, cycles: list[Cycle], request: Request) -> list[str]:
    """Returns the warnings."""
    servers = [cycle.server for cycle in cycles]
    if not servers:
        return []
    warnings = [warning for server in servers for warning in side_effects(context, server, request.action)]
    waits = bool(request.wait_seconds)
    doing = f"drain, wait for the work to end and {request.verb}" if waits else request.verb
    try:
        targets = confirm(context, servers, doing, request.yes, request.force or waits)
    except PoolError as error:
        raise type(error)("\n  ".join([str(error), *warnings])) from error
    for cycle, target in zip(cycles, targets, strict=True):
        cycle.outcome.work = target.work
        if request.backup == "evacuation" and not waits:
            try:
                require_quiet(context, cycle.server)
            except PoolError as error:
                raise type(error)(f"{target.server}: {error}. Nothing was changed") from error
    return warnings


def _side_by_side(running: list[Pauses]) -> None:
    while pauses := {steps: pause for steps in running if (pause := next(steps, None))}:
        running = list(pauses)
        time.sleep(min(pauses.values()))


def _close(transaction: Transaction, group: str, size: int) -> None:
    done = transaction.all(PowerOrder, group=group, stage="done")
    for order in done:
        # The server's own record says that it is off.
        if len(done) == size or order.action == "shutdown":
            transaction.delete(order, "power.close")
