"""One try for a claim: record the intent, take the lease on the host, confirm."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import timedelta

from ...module_utils import leases
from ...module_utils.errors import Held, PoolError, Unreachable, certain
from ..context import Context
from ..memory.records import Claim, Server, new_id
from ..memory.store import Transaction
from ..memory.tables import Tables
from ..planning.survey import other_claim
from ..quotas import admission
from ..status.observe import Ledger, Observation, observe
from ..status.reconcile import TAKE_WITHIN, confirmed, ended, lease_terms, record_claim, withdraw_intent
from .holding import set_countdown
from .placement import Option
from .request import ClaimRequest
from .reservations import Reservation, claim_id_of, in_the_way

_MINUTE = timedelta(minutes=1)


@dataclass
class Attempt:
    context: Context
    request: ClaimRequest
    servers: dict[str, Server]
    observations: dict[str, Observation]
    on_intent: Callable[[str], None] | None
    # The reservation that is being taken up, in its holder's name.
    redeemed: Reservation | None = None

    def already_held(self, state: Tables) -> tuple[Claim | None, bool]:
        held = next((claim for claim in self._same_task(state) if claim.state == "active"), None)
        if held is None:
            return None, False
        request = self.request
        if self.redeemed:
            return held, False
        if not request.has_size_of(held.whole, held.gpus) or held.share_mib != request.share_mib:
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
        if intent is None or intent.state == "active":
            return intent, False
        if context.dry_run:
            return intent.model_copy(update={"gpus": option.gpus}), True
        server, seen = self.servers[intent.server_id], self.observations[intent.server_id]
        if self.on_intent:
            self.on_intent(intent.id)
        terms = lease_terms(intent, intent.updated_at)
        not_after = certain(seen.ledger).time + TAKE_WITHIN.total_seconds()
        try:
            wanted = terms, option.slots, option.count
            found = context.host(server).call(
                leases.take, server.lease_dir, *wanted, seen.uuids, seen.busy, not_after, seen.memory
            )
            seen.ledger = Ledger(**found)
            is_repeat = intent.created_at != intent.updated_at
            if is_repeat and not seen.ledger.find(intent.id):
                seen.ledger = withdraw_intent(context, server, intent)
        except Unreachable as error:
            raise Unreachable(
                f"{error}. The claim {intent.id} may have been taken: repeat the command or run `gpupool status`"
            ) from error
        except Held:  # It has been locked down since the look.
            seen.lockdown = observe(context, [server], [])[server.id].lockdown
        except PoolError as error:
            seen.ledger, seen.error = None, str(error).removeprefix(f"{server.name}: ")
        lease = seen.ledger and seen.ledger.find(intent.id)
        if not lease:
            context.change(lambda transaction: _withdraw(transaction, intent))
            return None, False
        taken = confirmed(intent, lease, context.now())
        context.change(lambda transaction: _confirm(transaction, taken))
        return taken, True

    def _intend(self, transaction: Transaction, options: list[Option]) -> tuple[Claim | None, Option]:
        """A second copy of the request shares the first one's id, so the two cannot hold twice."""
        now = self.context.now()
        if self.request.planned_cards is not None and self.request.run_id is None and not self.redeemed:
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
            share_mib=self.request.share_mib,
            wanted_gpus=len(option.gpus),
        )
        if redeemed := self.redeemed:
            if not transaction.first(Reservation, id=redeemed.id):
                raise Held(f"the reservation {redeemed.id} was cancelled")
            intent.id, intent.agent, intent.expires_at = claim_id_of(redeemed.id), redeemed.agent, redeemed.ends_at
        else:
            option = replace(option, slots=self._allowed_slots(transaction, intent, option))
            if len(option.slots) < option.count:
                return None, option
        transaction.save(intent, "claim.intend", task=intent.task)
        return intent, option

    def _allowed_slots(self, state: Tables, intent: Claim, option: Option) -> list[str]:
        """Asked again under the lock, since another claim or a reservation may have come since the look."""
        agent, server, now = intent.agent, option.server, intent.updated_at
        if refused := admission.refusals(state, agent, self.request, [server], now):
            raise Held(f"cannot claim on {server.name}: {refused[server.name]}")
        met = in_the_way(state, intent.model_copy(update={"gpus": option.slots}), now)
        if any(each.whole or intent.whole for each in met):
            return []
        reserved = {uuid for each in met for uuid in each.gpus}
        only = admission.cards_within_quota(state, agent, self.request, server, now)
        return [slot for slot in option.slots if slot not in reserved and (only is None or slot in only)]

    def _refuse_twin_elsewhere(self, state: Tables) -> None:
        """Two copies of one batch can see different pools, and so plan a task on different servers."""
        for twin in state.all(Claim, agent=self.context.agent, task=self.request.task, run_id=None):
            under_way = twin.state == "pending" and self.context.now() - twin.updated_at < _MINUTE
            if twin.server_id not in self.servers and (twin.state == "active" or under_way):
                raise Held(f"another copy of this request has gone to {twin.server} [{twin.id}]")

    def _same_task(self, state: Tables) -> list[Claim]:
        if self.redeemed:
            claims = state.all(Claim, id=claim_id_of(self.redeemed.id))
        else:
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
