"""gpupool access."""

from __future__ import annotations

from typing import Annotated

from typer import Argument, Option

from ansible_collections.gpupool.core.plugins.plugin_utils.quantities import spell_minutes

from . import options
from .base import Call, command, group, warn

app = group("Let someone else's key in for a while.")


@command(app, "grant", changes=True)
def grant(
    call: Call,
    key: Annotated[str, Option(help="The guest's .pub file, or its line.")],
    until: Annotated[str, Option("--for", "--until", help="A duration such as 4h, or a date.")],
    servers: options.Servers = None,
    tags: options.Tags = None,
    name: Annotated[str | None, Option(help="What to list and revoke it by; else the key's comment.")] = None,
) -> None:
    """Let a key into your account on these servers, until a time that sshd enforces."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.access.grants import grant_access

    result = grant_access(call.context, key, until, servers or (), tags or (), name, renew=True)
    said = (
        f"{each.summary()} until {each.expires_at.astimezone():%Y-%m-%d %H:%M %Z}"
        + (f"\n  {each.ssh}\n  host key: {', '.join(each.host_keys)}" if each.ssh else "")
        for each in result.grants
    )
    call.show(result, "\n".join(said))


@command(app, "list")
def list_access(call: Call, servers: options.Servers = None, tags: options.Tags = None) -> None:
    """Ask the servers which keys are granted in your account."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.access.grants import list_grants

    result = list_grants(call.context, servers or (), tags or ())
    warn(result.warnings)
    rows = (
        [
            *(each.name, each.server, each.account),
            "expired" if each.is_expired else spell_minutes(each.remaining_minutes),
            *(each.granted_by, each.fingerprint),
        ]
        for each in result.grants
    )
    call.show_table(result.grants, ["NAME", "SERVER", "ACCOUNT", "LEFT", "GRANTED BY", "KEY"], rows)


@command(app, "revoke", changes=True)
def revoke(
    call: Call,
    name: Annotated[str, Argument(help="The grant's name, or its key's fingerprint.")],
    servers: options.Servers = None,
    tags: options.Tags = None,
) -> None:
    """End a grant now, on every server unless told. Sessions that are open stay open."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.access.grants import revoke_access

    result = revoke_access(call.context, name, servers or (), tags or ())
    warn(result.warnings)
    call.show(result, "\n".join(f"Revoked for {each.summary()}" for each in result.before) or f"{name} has no grant")
