"""Who has ticked lately, kept in the memory so that teammates see it too."""

from __future__ import annotations

from datetime import datetime, timedelta

from ..context import Context
from ..memory.records import Claim, Record, Run, Server
from ..memory.store import Transaction
from ..memory.tables import Tables
from ..quantities import minutes_until, spell_minutes
from ..wording import name_some
from .ownership import can_handle

LONGEST_PAUSE = timedelta(minutes=15)
# Every write is an audit line, so most ticks leave the record as it is.
_WRITE_AFTER = LONGEST_PAUSE - timedelta(minutes=1)
_LATELY = 2 * LONGEST_PAUSE
_FORGET_AFTER = timedelta(days=30)
_MOST_NAMED = 5


class Heartbeat(Record):
    document = "state"
    table = "heartbeats"

    agent: str
    controller: str
    time: datetime


def record_tick(context: Context) -> None:
    now = context.now()
    own = Heartbeat(
        id=f"{context.agent} on {context.controller}", agent=context.agent, controller=context.controller, time=now
    )

    def edit(transaction: Transaction) -> None:
        last = transaction.first(Heartbeat, id=own.id)
        if last and abs(now - last.time) < _WRITE_AFTER:
            return
        transaction.save(own, "tick.alive")
        for beat in transaction.all(Heartbeat):
            if now - beat.time > _FORGET_AFTER:
                transaction.delete(beat, "tick.forget")

    context.change(edit)


def recent_ticks(state: Tables, now: datetime) -> list[Heartbeat]:
    return [beat for beat in state.all(Heartbeat) if now - beat.time <= _LATELY]


def timed_servers(state: Tables) -> list[Server]:
    claimed = {claim.server_id for claim in _timed_claims(state)}
    return [each for each in state.all(Server) if not each.retired_at and (each.expires_at or each.id in claimed)]


def tick_warnings(context: Context, state: Tables) -> list[str]:
    """A tick counts only for the servers and claims that its login can handle."""
    now, beats, claims, runs = context.now(), state.all(Heartbeat), _timed_claims(state), state.all(Run)
    recent = recent_ticks(state, now)

    def is_tended(server: Server) -> bool:
        logins = list(
            filter(None, (context.acting_as(beat.agent, beat.controller).find_login(server) for beat in recent))
        )
        return bool(logins) and all(
            any(can_handle(login, server, claim, runs) for login in logins)
            for claim in claims
            if claim.server_id == server.id
        )

    names = sorted(server.name for server in timed_servers(state) if not is_tended(server))
    if not names:
        return []
    if recent:
        cause = "no recent tick has the login that they need"
    elif beats:
        cause = f"nothing has ticked for about {spell_minutes(minutes_until(now, max(beat.time for beat in beats)))}"
    else:
        cause = "nothing has ticked yet"
    return [
        f"timers are running on {name_some(names, _MOST_NAMED)}, and {cause}. "
        "Run `gpupool tick` now, and `gpupool timer install` or `gpupool watch` on a machine that stays on"
    ]


def _timed_claims(state: Tables) -> list[Claim]:
    return [claim for claim in state.all(Claim, state="active") if claim.expires_at]
