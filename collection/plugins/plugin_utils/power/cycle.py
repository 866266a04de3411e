"""One server's way through a reboot or shutdown. Its steps yield while they wait, so that a batch needs no threads."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ...module_utils import power_closing, power_switch
from ...module_utils.errors import Held, PoolError, Unreachable
from ..admin.targets import work_seen
from ..context import Context
from ..hosts.host import Host
from ..memory.records import Claim, Server, new_id
from ..memory.store import Transaction
from ..probe.untrusted import printable
from ..status.observe import observe
from ..status.report import pool_status
from .checks import Machine, gpu_problems, in_pool, look
from .records import PowerOrder, order_id, order_of
from .request import Outcome, Request
from .saving import back_up, evacuate_for_good, require_elsewhere

# sshd is often up before the driver.
_SECONDS_FOR_GPUS = 120
# One missed answer may be the network.
_SILENCES_WHEN_OFF = 3
_PAUSE, _PAUSE_FOR_WORK = 1.0, 5.0

# Each is the number of seconds until it is worth looking again.
Pauses = Iterator[float]


class Cycle:
    order: PowerOrder

    def __init__(self, context: Context, server: Server, request: Request, group: str, members: list[str]) -> None:
        self.context, self.server, self.request = context, server, request
        self.group, self.members = group, members
        self.outcome = Outcome(server=server.name)

    def start(self, root: Host, machine: Machine) -> Pauses:
        with self._failure_recorded():
            self._drain(machine)
            yield from self._wait_for_work()
            self._back_up()
            with self._closed(root) as token:
                self._ask(root, token)
            yield from self._follow()

    def resume(self, order: PowerOrder) -> Pauses:
        """The host has been asked already."""
        self.order = order.model_copy(update={"group": self.group})
        with self._failure_recorded():
            yield from self._follow()

    def _drain(self, machine: Machine) -> None:
        context = self.context

        def edit(transaction: Transaction) -> PowerOrder:
            server = context.server(self.server.id, transaction)
            earlier = order_of(transaction, server)
            unfinished = earlier if earlier and earlier.stage != "done" else None
            order = PowerOrder(
                id=order_id(server),
                server_id=server.id,
                server=server.name,
                action=self.request.action,
                group=self.group,
                members=self.members,
                agent=context.agent,
                updated_at=context.now(),
                was_draining=server.draining and (unfinished is None or unfinished.was_draining),
                boot=machine.boot,
                # A card that an earlier attempt lost is still owed.
                gpus=[uuid for uuid in (unfinished.gpus if unfinished else []) if uuid not in server.excluded_gpus],
            )
            transaction.put(server.model_copy(update={"draining": True}))
            transaction.save(order, "power.drain", purpose=order.action)
            return order

        self.order = context.change(edit)
        self.outcome.changed = True

    def _work(self) -> list[str]:
        (status,) = pool_status(self.context, [self.server.id]).servers
        if not status.online:
            raise Unreachable(f"it stopped answering: {status.error}")
        pending = self.context.state().all(Claim, server_id=self.server.id, state="pending")
        return work_seen(status) + [f"{claim.agent} is taking {claim.id}" for claim in pending]

    def _wait_for_work(self) -> Pauses:
        """Also without a wait: a claim may have come between the first look and the drain."""
        deadline = time.monotonic() + self.request.wait_seconds
        while (work := self._work()) and time.monotonic() < deadline:
            self.context.report(f"{self.server.name} is drained, and waits: {'; '.join(work)}")
            yield max(_PAUSE, min(_PAUSE_FOR_WORK, deadline - time.monotonic()))
        self.outcome.work = work
        if work and not self.request.force:
            raise Held(f"it is still in use: {'; '.join(work)}")

    def _back_up(self) -> None:
        if self.request.backup == "none":
            return
        if self.request.backup == "evacuation":
            saved = evacuate_for_good(self.context, self.server, self.request.series)
        else:
            saved = back_up(self.context, self.server)
        self.outcome.backups = list(dict.fromkeys(each.id for each in saved.backups))
        self.outcome.warnings += saved.warnings
        if self.request.action == "shutdown":
            require_elsewhere(self.context, self.server, saved)

    @contextmanager
    def _closed(self, root: Host) -> Iterator[str]:
        """Draining stops only this memory's claims. Gives the order's token."""
        token = new_id("order")
        root.call(power_closing.close, token)
        try:
            yield token
        except PoolError:
            with suppress(PoolError):
                root.call(power_closing.reopen, token)
            raise

    def _ask(self, root: Host, token: str) -> None:
        if not self.request.force and (work := self._work()):
            raise Held(f"work began since it was drained: {'; '.join(work)}")
        seen = observe(self.context, [self.server], [])[self.server.id]
        if not seen.online:
            raise Unreachable(f"it stopped answering: {seen.error}")
        if seen.ledger is None and not self.request.force:
            raise Held(f"its claims cannot be read: {seen.error}")
        if not self.request.is_wanted():
            raise Held("its shutdown is no longer due")
        gpus = [*self.order.gpus, *(gpu.uuid for gpu in in_pool(self.server, seen.hardware) if gpu.uuid)]
        order = self._moved(stage="asked", token=token, gpus=list(dict.fromkeys(gpus)))
        details = {
            "boot": order.boot,
            "backup": self.request.backup,
            "backups": self.outcome.backups,
            "forced": self.request.force,
            "work": self.outcome.work,
        }
        self.context.change(lambda transaction: transaction.save(order, f"power.{order.action}", **details))
        self.order = order
        with suppress(Unreachable):  # It may have gone down before its reply got out.
            root.call(power_switch.act, order.action, order.boot, order.token)

    def _follow(self) -> Pauses:
        order, name, silences = self.order, self.server.name, 0
        deadline = time.monotonic() + self.request.within_seconds
        self.context.report(f"waiting for {name} to {self.request.verb}")
        while True:
            try:
                machine = look(self.context, self.server, order.token)
            except PoolError as error:
                silences += 1
                late: PoolError = Unreachable(f"it is not back in time: {str(error).removeprefix(name + ': ')}")
                if order.action == "shutdown" and silences >= _SILENCES_WHEN_OFF:
                    break
            else:
                silences, late = 0, PoolError("it has not gone down in time, and may yet")
                if machine.boot != order.boot and order.action == "shutdown":
                    raise PoolError("it has started again instead of staying off")
                if machine.boot != order.boot:
                    yield from self._await_gpus(min(deadline, time.monotonic() + _SECONDS_FOR_GPUS))
                    break
                if machine.outcome != "":
                    raise PoolError(printable(machine.outcome) or "the order did not reach it")
            if time.monotonic() > deadline and not (silences and order.action == "shutdown"):
                raise late
            yield _PAUSE
        self._finish()

    def _await_gpus(self, deadline: float) -> Pauses:
        while True:
            seen = observe(self.context, [self.server], [])[self.server.id]
            problems = gpu_problems(self.server, self.order.gpus, seen.hardware) if seen.online else [str(seen.error)]
            if not problems:
                self.outcome.gpus = seen.uuids
                return
            if time.monotonic() > deadline:
                self.order = self._moved(lost_gpus=seen.online)
                raise PoolError(f"it has rebooted, but {'; '.join(problems)}")
            yield _PAUSE

    def _finish(self) -> None:
        order, is_off = self._moved(stage="done", error=None), self.order.action == "shutdown"
        off = {"enabled": False, "shut_down_at": order.updated_at} if is_off else {}

        def edit(transaction: Transaction) -> None:
            server = self.context.server(self.server.id, transaction)
            transaction.put(server.model_copy(update={"draining": server.draining and order.was_draining, **off}))
            transaction.save(order, "power.off" if is_off else "power.back", gpus=len(self.outcome.gpus))

        self.context.change(edit)
        self.outcome.state, self.outcome.changed = "off" if is_off else "rebooted", True

    @contextmanager
    def _failure_recorded(self) -> Iterator[None]:
        try:
            yield
        except PoolError as error:
            name, cause = self.server.name, str(error).removeprefix(f"{self.server.name}: ").rstrip(".")
            self.outcome.state, self.outcome.error_kind, self.outcome.error = "failed", error.kind, f"{name}: {cause}"
            if hasattr(self, "order"):
                self.outcome.error += (
                    f". It stays drained. Repeat the command once that is settled, "
                    f"or put it back as it is: gpupool server set {name} --no-drain"
                )
                order = self._moved(stage="failed", error=cause)
                with suppress(Unreachable):  # The memory may be on the machine that is down.
                    self.context.change(lambda transaction: transaction.save(order, "power.fail", error=cause))

    def _moved(self, **fields: object) -> PowerOrder:
        return self.order.model_copy(update={"updated_at": self.context.now(), **fields})
