"""gpupool quota."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Annotated

from typer import Option

from . import known, options
from .base import Call, command, group, warn

if TYPE_CHECKING:
    from ansible_collections.gpupool.core.plugins.plugin_utils.quotas.manage import QuotaChange, QuotaView

app = group("Limits on what an agent may hold.")

ForAgent = Annotated[str | None, Option("--for-agent", help="The agent that it binds; each agent ('*') unless given.")]
OnServer = Annotated[
    str | None,
    Option("--server", help="The server that it is for; the whole pool unless given.", autocompletion=known.servers),
]


@command(app, "set", changes=True)
def set_quota(
    call: Call,
    for_agent: ForAgent = None,
    server: OnServer = None,
    max_gpus: Annotated[str | None, Option(help="The most GPUs at once, or none.")] = None,
    max_duration: Annotated[str | None, Option(help="The longest claim, extensions included: 12h, or none.")] = None,
) -> None:
    """Set a quota. A limit that is left out stays as it is, and no claim is taken away."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.quotas import manage

    change = manage.set_quota(call.context, for_agent, server, max_gpus, max_duration)
    assert change.quota is not None
    warn(change.warnings)
    gpus, longest = _limits(change.quota)
    outcome = "set" if change.changed else "unchanged"
    call.show(change, f"{_whose(change)}: {outcome}\n  GPUs at once: {gpus}\n  longest claim: {longest}")


@command(app, "list")
def list_quotas(
    call: Call,
    for_agent: Annotated[str | None, Option("--for-agent", help="Only those that can bind this agent.")] = None,
    server: options.OnlyServer = None,
) -> None:
    """List the quotas, with the GPUs held against each."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.quotas import manage

    quotas = manage.list_quotas(call.context, for_agent, server)
    rows = ([each.agent, each.server or "(pool)", *_limits(each), _held(each)] for each in quotas)
    call.show_table(quotas, ["AGENT", "SERVER", "MAX GPUS", "LONGEST CLAIM", "HELD"], rows)


@command(app, "remove", changes=True)
def remove_quota(call: Call, for_agent: ForAgent = None, server: OnServer = None) -> None:
    """Remove a quota. A named agent is then bound by the one for each agent."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.quotas import manage

    change = manage.remove_quota(call.context, for_agent, server)
    call.show(change, f"{_whose(change)}: {'removed' if change.changed else 'not on record'}")


def _whose(change: QuotaChange) -> str:
    agent = "each agent" if change.agent == "*" else change.agent
    return f"the quota of {agent} {f'on {change.server}' if change.server else 'in the pool'}"


def _limits(quota: QuotaView) -> tuple[str, str]:
    from ansible_collections.gpupool.core.plugins.plugin_utils.quantities import spell_minutes

    minutes = math.ceil(quota.max_duration_seconds / 60) if quota.max_duration_seconds else None
    return "no limit" if quota.max_gpus is None else str(quota.max_gpus), spell_minutes(minutes)


def _held(quota: QuotaView) -> str:
    limit = "" if quota.max_gpus is None else f"/{quota.max_gpus}"
    return ", ".join(f"{agent} {count}{limit}" for agent, count in quota.gpus_held.items())
