"""Setting, listing and removing quotas. No host is contacted."""

from __future__ import annotations

from datetime import timedelta
from typing import Any

from pydantic import BaseModel, Field

from ...module_utils.errors import BadInput
from ..context import Context
from ..memory.records import Server, new_id
from ..memory.store import Transaction
from ..memory.tables import Tables
from ..names import check_text
from ..planning.survey import describe_all
from ..quantities import parse_duration
from ..status.observe import last_observed
from .records import EACH_AGENT, LIMITS, Limit, Quota, limits_of
from .usage import agents_in, gpus_in, holdings_of

_MOST_GPUS = 1_000_000


class QuotaView(BaseModel):
    id: str
    agent: str
    server: str | None
    max_gpus: int | None = Field(description="The limit in force, which may be the default's")
    max_duration_seconds: float | None
    gpus_held: dict[str, int] = Field(description="By each agent that it binds and that holds any")


class QuotaChange(BaseModel):
    changed: bool
    agent: str
    server: str | None
    quota: QuotaView | None = None
    warnings: list[str] = Field(default_factory=list)
    before: dict[str, Any] = Field(exclude=True)
    after: dict[str, Any] = Field(exclude=True)


def set_quota(
    context: Context,
    for_agent: str | None = None,
    server: str | None = None,
    max_gpus: int | str | None = None,
    max_duration: str | float | timedelta | None = None,
) -> QuotaChange:
    """A limit left at None stays as it is, and "none" lifts it. What is already held is never taken away."""
    agent = _agent(for_agent)
    given: dict[Limit, float | None] = {}
    if max_gpus is not None:
        given["max_gpus"] = _parse_gpus(max_gpus)
    if max_duration is not None:
        longest = parse_duration(max_duration)
        given["max_duration_seconds"] = longest.total_seconds() if longest else None
    if not given:
        raise BadInput("give a limit: --max-gpus, --max-duration or both")

    def edit(transaction: Transaction) -> tuple[Quota | None, Quota, Tables]:
        on = context.server(server, transaction) if server is not None else None
        before = transaction.first(Quota, agent=agent, server_id=on and on.id)
        quota = before or Quota(
            id=new_id("quota"), agent=agent, server_id=on.id if on else None, server=on.name if on else None
        )
        lifted = [limit for limit in LIMITS if (given[limit] is None if limit in given else limit in quota.lifted)]
        quota = quota.model_copy(update={"lifted": lifted, **{str(limit): value for limit, value in given.items()}})
        transaction.save(quota, "quota.set", holder=agent, **_settings(quota))
        return before, quota, transaction

    before, quota, state = context.change(edit)
    (view,) = _views(context, state, [quota])
    warnings = [
        f"{holder} holds {held} GPUs, which is over this quota; those claims stay"
        for holder, held in view.gpus_held.items()
        if view.max_gpus is not None and held > view.max_gpus
    ]
    if quota.server_id and state.first(Server, id=quota.server_id, engine="slurm"):
        warnings.append(f"Slurm places the jobs of {quota.server}, and quotas do not count those")
    return QuotaChange(
        changed=quota != before,
        agent=agent,
        server=quota.server,
        quota=view,
        warnings=warnings,
        before=_settings(before),
        after=_settings(quota),
    )


def remove_quota(context: Context, for_agent: str | None = None, server: str | None = None) -> QuotaChange:
    """A server that has left the pool took its quotas along, so naming one changes nothing."""
    agent = _agent(for_agent)

    def edit(transaction: Transaction) -> QuotaChange:
        quota = transaction.first(Quota, agent=agent, server=server)
        if quota is None and server is not None:
            quota = transaction.first(Quota, agent=agent, server_id=server)
        if quota:
            transaction.delete(quota, "quota.remove", holder=agent)
        return QuotaChange(changed=quota is not None, agent=agent, server=server, before=_settings(quota), after={})

    return context.change(edit)


def list_quotas(context: Context, for_agent: str | None = None, server: str | None = None) -> list[QuotaView]:
    """All, or those that can bind an agent or a claim on a server."""
    state = context.state()
    scopes = (None, context.server(server, state).id) if server is not None else None
    quotas = [
        quota
        for quota in state.all(Quota)
        if (for_agent is None or quota.agent in (for_agent, EACH_AGENT)) and (not scopes or quota.server_id in scopes)
    ]
    return _views(context, state, sorted(quotas, key=lambda quota: (quota.server or "", quota.agent)))


def _views(context: Context, state: Tables, quotas: list[Quota]) -> list[QuotaView]:
    """Whether an overdue claim is idle goes by what was last seen."""
    now, servers = context.now(), state.all(Server)
    observed = {server.id: last_observed(context, server) for server in servers}
    seen = {status.id: status for status in describe_all(context, servers, state, observed)}
    held = {
        agent: [each for each in holdings_of(state, agent, seen, now) if each.lasts_at(now)]
        for agent in agents_in(state)
    }

    def view(quota: Quota) -> QuotaView:
        limits = limits_of(state, quota.agent)[quota.server_id]
        named = state.all(Quota, server_id=quota.server_id)
        apart = {each.agent for each in named if each.max_gpus is not None or "max_gpus" in each.lifted}
        agents = sorted(held.keys() - apart) if quota.agent == EACH_AGENT else [quota.agent]
        counts = {
            agent: gpus_in(each for each in held.get(agent, []) if quota.server_id in (None, each.server_id))
            for agent in agents
        }
        return QuotaView(
            **quota.model_dump(include={"id", "agent", "server"}),
            max_gpus=limits.gpus,
            max_duration_seconds=limits.duration.total_seconds() if limits.duration else None,
            gpus_held={agent: count for agent, count in counts.items() if count},
        )

    return list(map(view, quotas))


def _settings(quota: Quota | None) -> dict[str, Any]:
    return quota.model_dump(include={*LIMITS, "lifted"}) if quota else {}


def _agent(name: str | None) -> str:
    return EACH_AGENT if name is None else check_text("agent", name, 200)


def _parse_gpus(value: int | str) -> int | None:
    text = str(value).strip().lower()
    if text in ("none", "unlimited"):
        return None
    if not (text.isdecimal() and len(text) < 10 and int(text) <= _MOST_GPUS):
        raise BadInput(f"{text[:64]!r} is not a number of GPUs; give a whole number up to {_MOST_GPUS:,}, or none")
    return int(text)
