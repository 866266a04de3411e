"""Whether a claim or a job is allowed, apart from whether it fits."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from ...module_utils.errors import Held, certain
from ..claims.request import ClaimRequest
from ..memory.records import Claim, Server
from ..memory.tables import Tables
from ..quantities import spell_minutes
from ..status.views import ServerStatus
from ..wording import counted
from .records import Limits, limits_of
from .turns import turn_refusal
from .usage import Holding, busiest, gpus_in, holding_of, holdings_of, whole_count

_ByScope = dict[str | None, Limits]


def refusals(
    state: Tables, agent: str, request: ClaimRequest, servers: Sequence[ServerStatus], now: datetime
) -> dict[str, str]:
    """By server name, why the agent may not have this claim there from `now` on."""
    limits = limits_of(state, agent)
    held = _other_holdings(state, agent, request, servers, now) if limits else []
    refused = {}
    for server in servers:
        why = _quota_refusal(agent, limits, held, request, server, now) if limits else None
        if not why and request.run_id and server.one_job_at_a_time:
            why = turn_refusal(state, server.id, request.run_id, now)
        if why:
            refused[server.name] = why
    return refused


def cards_within_quota(
    state: Tables, agent: str, request: ClaimRequest, server: ServerStatus, now: datetime
) -> set[str] | None:
    """The only cards that a share may take, for an agent with no GPU to spare. None where any will do."""
    limits = limits_of(state, agent)
    if not (limits and request.share_mib):
        return None
    held = _other_holdings(state, agent, request, [server], now)
    at_limit = _too_many(agent, limits, held, _asked(request, server, 1, now))
    return _shared_cards(held, server, now) if at_limit else None


def never_allowed(state: Tables, agent: str, request: ClaimRequest, server_name: str | None) -> str | None:
    """What no waiting can cure. Without a server's name, that takes a refusal by the pool or by every server."""
    limits = limits_of(state, agent)
    if not limits:
        return None
    ids = [row["id"] for row in state.rows(Server) if server_name in (None, row["name"], row["id"])]
    count = 0 if request.whole else request.count
    reasons = [_past_limits(agent, _binding(limits, each), count, request.duration) for each in ids or [None]]
    return reasons[0] if all(reasons) else None


def server_takes_job(state: Tables, server: Server, run_id: str | None) -> str | None:
    """Why a job that makes no claim may not start there now."""
    if not server.enabled:
        return "it is disabled"
    if server.draining:
        return "it is draining"
    return turn_refusal(state, server.id, run_id) if server.one_job_at_a_time else None


def check_extension(state: Tables, claim: Claim, duration: timedelta | None, now: datetime) -> None:
    """Raises `Held` unless its holder's quotas let the claim last `duration` from now."""
    limits = limits_of(state, claim.agent)
    if not limits or not state.first(Claim, id=claim.id):
        return
    age = max(now - claim.created_at, timedelta())
    timed = [(each.duration, each.where) for each in _binding(limits, claim.server_id) if each.duration]
    if timed and (duration is None or age + duration > min(timed)[0]):
        longest, where = min(timed)
        left = (longest - age) // timedelta(minutes=1)
        remedy = f"give --for {left}m or less" if left > 0 else "it has had that, so release it"
        raise Held(
            f"cannot extend {claim.id}: the quota of {claim.agent} {where} allows claims of {_spell(longest)}, "
            f"counted from when they were made; {remedy}"
        )
    # The time that is added may run into a reservation, and an overdue claim's share of the quota may be spent.
    added = holding_of(state, claim, None, now)._replace(
        start=max(now, claim.expires_at or now), end=now + duration if duration else None
    )
    held = holdings_of(state, claim.agent, {}, now, without=[claim.id])
    if why := _too_many(claim.agent, limits, held, added):
        raise Held(f"cannot extend {claim.id}: {why}")


def _other_holdings(
    state: Tables, agent: str, request: ClaimRequest, servers: Sequence[ServerStatus], now: datetime
) -> list[Holding]:
    """Without the claim that this request would become.

    A task's name alone does not make one that: an agent may hold it on two servers, or hold it and reserve it.
    """
    seen = {server.id: server for server in servers}
    twins = {
        row["id"]
        for row in state.rows(Claim)
        if (row.get("agent"), row.get("task"), row.get("run_id")) == (agent, request.task, request.run_id)
        and row.get("server_id") in seen
        and (request.run_id or row.get("state") == "pending")
    }
    return holdings_of(state, agent, seen, now, twins)


def _quota_refusal(
    agent: str, limits: _ByScope, held: list[Holding], request: ClaimRequest, server: ServerStatus, now: datetime
) -> str | None:
    count = whole_count(server) if request.whole else request.count
    if why := _past_limits(agent, _binding(limits, server.id), count, request.duration):
        return why
    asked = _asked(request, server, count, now)
    if request.share_mib:
        own = _shared_cards(held, server, now)
        roomy = [gpu.uuid for gpu in server.gpus if gpu.uuid and gpu.shareable_mib >= request.share_mib]
        if card := next((card for card in request.planned_cards or roomy if card in own), None):
            asked = asked._replace(alone=0, shared=frozenset([card]))
    return _too_many(agent, limits, held, asked)


def _asked(request: ClaimRequest, server: ServerStatus, count: int, now: datetime) -> Holding:
    end = now + request.duration if request.duration else None
    return Holding("", server.id, count, frozenset(), now, end)


def _shared_cards(held: list[Holding], server: ServerStatus, now: datetime) -> set[str]:
    return {card for each in held if each.server_id == server.id and each.lasts_at(now) for card in each.shared}


def _binding(limits: _ByScope, server_id: str | None) -> list[Limits]:
    return [limits[scope] for scope in (None, server_id) if scope in limits]


def _past_limits(agent: str, binding: Iterable[Limits], count: int, duration: timedelta | None) -> str | None:
    for limit in binding:
        quota = f"the quota of {agent} {limit.where}"
        if limit.gpus is not None and count > limit.gpus:
            return f"{quota} is {counted(limit.gpus, 'GPU')} at once, and this asks for {count}"
        if limit.duration and (duration is None or duration > limit.duration):
            asked = f"asks for {_spell(duration)}" if duration else "has no time limit"
            return f"{quota} allows claims of {_spell(limit.duration)}, and this {asked}; give --for within that"
    return None


def _too_many(agent: str, limits: _ByScope, held: list[Holding], asked: Holding) -> str | None:
    start = certain(asked.start)
    for scope in (None, asked.server_id):
        limit = limits.get(scope)
        if limit is None or limit.gpus is None or not gpus_in([asked]):
            continue
        peak = busiest([*(each for each in held if scope in (None, each.server_id)), asked], start, asked.end)
        if gpus_in(peak) > limit.gpus:
            others = [each for each in peak if each is not asked and gpus_in([each])]
            named = ", ".join(each.id for each in others[:3]) + (", ..." if others[3:] else "")
            taken = f"{gpus_in(others)} held or reserved ({named})" if others else f"this is {gpus_in([asked])}"
            return f"the quota of {agent} {limit.where} is {counted(limit.gpus, 'GPU')} at once, with {taken}"
    return None


def _spell(duration: timedelta) -> str:
    return spell_minutes(-(-duration // timedelta(minutes=1)))
