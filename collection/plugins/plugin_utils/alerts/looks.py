"""Adding to the servers' statuses what the rules need to know beyond them."""

from __future__ import annotations

from collections.abc import Sequence

from ...module_utils.errors import PoolError
from ..context import Context
from ..history.idle import idle_since
from ..hosts.openssh import LoginRefused
from ..memory.records import Server
from ..memory.tables import Tables
from ..parallel import side_by_side
from ..power.records import is_down_on_purpose
from ..status.observe import Observation, last_observed, observe
from ..status.views import ServerStatus
from .conditions import Look
from .records import Alert, AlertRule

_MOST_AT_ONCE = 128


def looks_at(context: Context, state: Tables, statuses: Sequence[ServerStatus], warnings: list[str]) -> list[Look]:
    rules, now = state.all(AlertRule), context.now()
    looks = [
        Look(server, status, status.observed_at or now, is_excused=is_down_on_purpose(state, server, now))
        for status in statuses
        if (server := state.first(Server, id=status.id))
    ]

    def watched(*conditions: str) -> list[Look]:
        wanting = [rule for rule in rules if any(map(rule.watch, conditions))]
        return [look for look in looks if any(rule.covers(look.server) for rule in wanting)]

    for look in watched("gpu_fault"):
        if look.status.error and (seen := observation_of(context, look)) and not seen.lockdown:
            look.gpu_error = seen.hardware.gpu_error
    if maybe_idle := watched("idle_claim", "idle_server"):
        try:
            since = idle_since(context, [look.status for look in maybe_idle])
        except PoolError as error:  # The other conditions need no history.
            warnings.append(f"idle times are unknown: {error}")
        else:
            for look in maybe_idle:
                look.idle_since = since
    _confirm_silence(context, state, [look for look in watched("host_down") if not look.status.online], warnings)
    return looks


def observation_of(context: Context, look: Look) -> Observation | None:
    """What the status was made from, unless another process has looked since."""
    seen = last_observed(context, look.server)
    return seen if seen.online and seen.time == look.status.observed_at else None


def _confirm_silence(context: Context, state: Tables, silent: list[Look], warnings: list[str]) -> None:
    """One missed answer is no outage. Nor is a refused login, which a teammate's tick would keep clearing."""
    rules = [rule for rule in state.all(AlertRule) if rule.watch("host_down")]
    firing = {(each.rule_id, each.server_id) for each in state.all(Alert, when="host_down") if each.fired_at}
    doubted = [
        look
        for look in silent
        if any(rule.covers(look.server) and (rule.id, look.server.id) not in firing for rule in rules)
        and not look.is_excused
    ]

    def ask_again(look: Look) -> None:
        try:
            context.host(look.server, own_connection=True).carrier.execute("true", b"", context.timeout)
        except LoginRefused as error:
            warnings.append(f"a refused login is no outage, so no alert was checked on {error}")
        except PoolError:
            look.is_down = True
        else:
            look.is_down = not observe(context, [look.server], [])[look.server.id].online

    side_by_side(ask_again, doubted, _MOST_AT_ONCE)
