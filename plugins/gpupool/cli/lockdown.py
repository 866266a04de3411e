"""gpupool lockdown and unlock."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from ansible_collections.gpupool.core.plugins.plugin_utils.names import printable
from gpupool import BadInput

from . import options
from .base import Call, command, warn

if TYPE_CHECKING:
    from ansible_collections.gpupool.core.plugins.plugin_utils.lockdown.manage import Lockdown, Lockdowns

top = typer.Typer()


@command(top, "lockdown", changes=True)
def lockdown(
    call: Call,
    servers: options.Servers = None,
    tags: options.Tags = None,
    reason: Annotated[str | None, Option(help="Shown at login, and to whoever is refused a claim.")] = None,
    yes: options.Yes = False,
    force: Annotated[bool, Option("--force", help="Despite claims and jobs, which go on. This is audited.")] = False,
    show: Annotated[bool, Option("--show", help="Only say which servers have consented and are locked.")] = False,
) -> None:
    """Block claims and GPU access, where the host's operator has consented."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.lockdown.manage import lock_down, show_lockdowns

    if not show:
        _say(call, lock_down(call.context, servers or (), tags or (), reason, yes, force))
        return
    if yes or force or reason is not None:
        raise BadInput("--show changes nothing, so it goes with no --yes, --force or --reason")
    result = show_lockdowns(call.context, servers or (), tags or ())
    said = "\n".join("\n  ".join([each.summary(), *_consent(each), *_details(each)]) for each in result.servers)
    call.show(result, lambda: print(printable(said or "No servers to show.")))
    warn(result.warnings)


@command(top, "unlock", changes=True)
def unlock(
    call: Call,
    servers: options.Servers = None,
    tags: options.Tags = None,
    yes: Annotated[bool, Option("--yes", help="Accepted, and not needed.")] = False,
) -> None:
    """Undo a lockdown, whoever made it."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.lockdown import manage

    _say(call, manage.unlock(call.context, servers or (), tags or ()))


def _say(call: Call, result: Lockdowns) -> None:
    said = ([each.summary(), *(each.changes or ["nothing to change"]), *_details(each)] for each in result.servers)
    call.show(result, "\n".join(map("\n  ".join, said)))
    warn(result.warnings)


def _consent(view: Lockdown) -> Iterator[str]:
    if view.has_consented:
        yield f"consent: given, for {view.owner}; contact {view.contact}"
    elif view.consent_problem:
        yield f"consent: {'unknown' if view.has_consented is None else 'none'}, since {view.consent_problem}"


def _details(view: Lockdown) -> Iterator[str]:
    if view.hold:
        yield f"set by {view.hold.agent or 'unknown'}, at {view.hold.since or 'an unknown time'}"
        if view.closed_devices:
            yield f"only root can open: {', '.join(view.closed_devices)}"
        if view.lasts_by:
            yield f"applied again after a reboot by {view.lasts_by}"
        yield f"lift it with: gpupool unlock {view.server}"
