"""Making a claim: record the intent, take the lease on the host, confirm."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from pydantic import Field

from ...module_utils import leases
from ...module_utils.errors import BadInput, Held, PoolError, Unreachable
from ..context import Context
from ..knowledge.views import Knowledge, PitfallView
from ..memory.expiry import expiry_warnings
from ..memory.records import Claim, Dataset, Server, new_id
from ..memory.store import Transaction
from ..memory.tables import Tables
from ..names import did_you_mean
from ..planning.survey import dataset_sizes, other_claim
from ..quantities import spell_minutes
from ..quotas import admission
from ..status.describe import describe_claim, describe_server
from ..status.observe import Ledger, Observation
from ..status.reconcile import TAKE_WITHIN, confirmed, ended, lease_terms, observe_and_reconcile, record_claim
from ..status.views import ClaimView, ServerStatus
from .holding import set_countdown
from .placement import Option, outlives, place
from .request import ClaimRequest

_LOST_RACES_PER_SERVER = 3
_MINUTE = timedelta(minutes=1)


class ClaimResult(ClaimView):
    changed: bool
    stop_when_overdue: bool = False
    reason: str = Field(default="", description="Why this server")
    rejections: dict[str, str] = Field(default_factory=dict, description="Why not each other one")
    gpu_indexes: list[int | None] = Field(default_factory=list)
    ssh_command: str | None = None
    pitfalls: list[PitfallView] = Field(default_factory=list)
    warnings: list[str] = Field(default_factory=list)


def claim(
    context: Context,
    request: ClaimRequest,
    on_intent: Callable[[str], None] | None = None,
    seen: dict[str, Observation] | None = None,
) -> ClaimResult:
    """`on_intent` learns the claim's id before the host is asked, for a caller that may have to give it back.

    `seen` spares a caller that has just looked at the servers a second look, and is kept up to date.
    """
    state = context.state()
    context.memory.require_current()
    servers = _candidates(context, request, state)
    state, observations = (state, seen) if seen else observe_and_reconcile(context, state, servers)
    attempt = _Attempt(context, request, {server.id: server for server in servers}, observations, on_intent)
    knowledge = Knowledge(context.knowledge())

    def statuses() -> list[ServerStatus]:
        return [describe_server(context, server, state, knowledge, observations[server.id]) for server in servers]

    def refusals() -> dict[str, str]:
        return admission.refusals(state, context.agent, request, statuses(), context.now())

    held, changed = attempt.already_held(state)
    tries = _LOST_RACES_PER_SERVER * len(servers)
    options: list[Option] = []
    rejections: dict[str, str] = {}
    while held is None:
        options, rejections = place(request, statuses(), context.now(), dataset_sizes(state), refusals())
        if not options or not tries:
            fitting = {option.server.name for option in options}
            reasons = {name: reason for name, reason in rejections.items() if name not in fitting}
            raise _refusal(context, servers, observations, reasons)
        tries -= 1
        held, changed = attempt.take(options)
    server = attempt.servers[held.server_id]
    status = describe_server(context, server, state, knowledge, observations[server.id])
    result = _result(context, request, held, server, status, changed)
    result.reason = next((each.reason for each in options if each.server.id == server.id), "it is already held")
    result.rejections = {name: reason for name, reason in rejections.items() if name != server.name}
    result.warnings += expiry_warnings(context, state.all(Server))
    return result


@dataclass
class _Attempt:
    context: Context
    request: ClaimRequest
    servers: dict[str, Server]
    observations: dict[str, Observation]
    on_intent: Callable[[str], None] | None

    def already_held(self, state: Tables) -> tuple[Claim | None, bool]:
        held = next((claim for claim in self._same_task(state) if claim.state == "active"), None)
        if held is None:
            return None, False
        request = self.request
        if held.whole != request.whole or (not held.whole and len(held.gpus) != request.count):
            raise other_claim(held)
        changed = held.stop_when_overdue != request.stop_when_overdue
        overdue = held.expires_at is not None and held.expires_at <= self.context.now()
        # The countdown comes first, so that a tick in between never finds the claim overdue and asking to be stopped.
        if overdue or (request.stop_when_overdue and held.expires_at is None):
            held = set_countdown(self.context, self.servers[held.server_id], held, request.duration)
            changed = True
        self.context.change(lambda transaction: _set_stopping(transaction, held.id, request.stop_when_overdue))
        return held.model_copy(update={"stop_when_overdue": request.stop_when_overdue}), changed

    def take(self, options: list[Option]) -> tuple[Claim | None, bool]:
        """None when another claim came first; the server's observation then shows the winner."""
        context = self.context
        intent, option = context.change(lambda transaction: self._intend(transaction, options))
        if intent.state == "active":
            return intent, False
        if context.dry_run:
            gpus = [slot for slot in option.slots[: option.count] if slot != leases.HOST_SLOT]
            return intent.model_copy(update={"gpus": gpus}), True
        server, seen = self.servers[intent.server_id], self.observations[intent.server_id]
        assert seen.ledger is not None
        if self.on_intent:
            self.on_intent(intent.id)
        terms = lease_terms(intent, intent.updated_at)
        not_after = seen.ledger.time + TAKE_WITHIN.total_seconds()
        try:
            found = context.host(server).call(
                leases.take, server.lease_dir, terms, option.slots, option.count, seen.uuids, seen.busy, not_after
            )
            seen.ledger = Ledger(**found)
        except Unreachable as error:
            raise Unreachable(
                f"{error}. The claim {intent.id} may have been taken: repeat the command or run `gpupool status`"
            ) from error
        except PoolError as error:
            seen.ledger, seen.error = None, str(error).removeprefix(f"{server.name}: ")
        lease = seen.ledger and seen.ledger.find(intent.id)
        if not lease:
            context.change(lambda transaction: _withdraw(transaction, intent))
            return None, False
        taken = confirmed(intent, lease, context.now())
        context.change(lambda transaction: _confirm(transaction, taken))
        return taken, True

    def _intend(self, transaction: Transaction, options: list[Option]) -> tuple[Claim, Option]:
        """A second copy of the request shares the first one's id, so the two cannot hold twice."""
        now = self.context.now()
        if self.request.planned_cards is not None and self.request.run_id is None:
            self._refuse_twin_elsewhere(transaction)
        by_server = {option.server.id: option for option in options}
        twins = sorted(self._same_task(transaction), key=lambda twin: twin.state)
        twin = next((twin for twin in twins if twin.state == "active" or twin.server_id in by_server), None)
        if twin and twin.state == "active":
            return twin, options[0]
        for stranded in (each for each in twins if not self.observations[each.server_id].online):
            # Its lease may exist; as an ended claim, it is cleared when that host next answers.
            transaction.save(ended(stranded, "it was claimed elsewhere instead", now), "claim.abandon")
        option = by_server[twin.server_id] if twin else options[0]
        # Again under the lock, since two claims at once could each be within a limit.
        if refused := admission.refusals(transaction, self.context.agent, self.request, [option.server], now):
            raise Held(f"cannot claim on {option.server.name}: {refused[option.server.name]}")
        intent = Claim(
            id=twin.id if twin else new_id("clm"),
            server_id=option.server.id,
            server=option.server.name,
            agent=self.context.agent,
            task=self.request.task,
            whole=self.request.whole,
            run_id=self.request.run_id,
            created_at=twin.created_at if twin else now,
            updated_at=now,
            expires_at=now + self.request.duration if self.request.duration else None,
            stop_when_overdue=self.request.stop_when_overdue,
        )
        transaction.save(intent, "claim.intend", task=intent.task)
        return intent, option

    def _refuse_twin_elsewhere(self, state: Tables) -> None:
        """Two copies of one batch can see different pools, and so plan a task on different servers."""
        for twin in state.all(Claim, agent=self.context.agent, task=self.request.task, run_id=None):
            under_way = twin.state == "pending" and self.context.now() - twin.updated_at < _MINUTE
            if twin.server_id not in self.servers and (twin.state == "active" or under_way):
                raise Held(f"another copy of this request has gone to {twin.server} [{twin.id}]")

    def _same_task(self, state: Tables) -> list[Claim]:
        claims = state.all(Claim, agent=self.context.agent, task=self.request.task, run_id=self.request.run_id)
        return [claim for claim in claims if claim.server_id in self.servers and claim.state != "ended"]


def _set_stopping(transaction: Transaction, claim_id: str, stop: bool) -> None:
    if held := transaction.first(Claim, id=claim_id, stop_when_overdue=not stop):
        transaction.save(held.model_copy(update={"stop_when_overdue": stop}), "claim.set", stop_when_overdue=stop)


def _withdraw(transaction: Transaction, intent: Claim) -> None:
    if transaction.first(Claim, id=intent.id) == intent:
        transaction.delete(intent, "claim.refused", task=intent.task)


def _confirm(transaction: Transaction, taken: Claim) -> None:
    if not transaction.first(Claim, id=taken.id, state="active"):
        record_claim(transaction, taken, "claim.confirm")


def _candidates(context: Context, request: ClaimRequest, state: Tables) -> list[Server]:
    if request.server:
        servers = [context.server(request.server, state)]
    else:
        servers = [server for server in state.all(Server) if server.enabled]
        if request.among is not None:
            servers = [server for server in servers if server.name in request.among]
        known = {dataset.name for dataset in state.all(Dataset)}
        for name in set(request.datasets) - known:
            raise BadInput(f"no server has a dataset named {name!r}{did_you_mean(name, known)}")
    if not servers:
        raise Held("there is no enabled server to choose from; add one with: gpupool server add")
    if not (tagged := list(filter(request.wanted.admits_record, servers))):
        raise Held(f"no server to choose from has the tags {', '.join(request.wanted.tags)}")
    return tagged


def _refusal(
    context: Context, servers: list[Server], observations: dict[str, Observation], rejections: dict[str, str]
) -> PoolError:
    if len(servers) == 1:
        context.login(servers[0])
    down = all(server.enabled and not observations[server.id].online for server in servers)
    reasons = [f"{server.name}: {rejections.get(server.name, 'other claims kept coming first')}" for server in servers]
    message = f"cannot claim on {reasons[0]}" if len(reasons) == 1 else "\n  ".join(["no server fits:", *reasons])
    broken = all(server.enabled and observations[server.id].ledger is None for server in servers)
    return (Unreachable if down else PoolError if broken else Held)(message)


def _result(
    context: Context, request: ClaimRequest, held: Claim, server: Server, status: ServerStatus, changed: bool
) -> ClaimResult:
    warnings = []
    if not status.online:
        warnings.append(f"{server.name} cannot be reached now: {status.error}")
    if (
        not changed
        and request.duration
        and held.expires_at
        and held.expires_at + _MINUTE < held.updated_at + request.duration
    ):
        warnings.append(f"the countdown is unchanged; for more time: gpupool extend {held.id} --for DURATION")
    if not outlives(status, request) or status.is_server_expiring_soon:
        warnings.append(f"{server.name} expires in {spell_minutes(status.server_remaining_minutes)}")
    indexes = {gpu.uuid: gpu.index for gpu in status.gpus}
    return ClaimResult(
        **dict(describe_claim(held, server, context.now())) | {"stop_when_overdue": held.stop_when_overdue},
        changed=changed,
        gpu_indexes=[indexes.get(uuid) for uuid in held.gpus],
        ssh_command=status.ssh_command,
        pitfalls=status.pitfalls,
        warnings=warnings,
    )
