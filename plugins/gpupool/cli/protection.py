"""gpupool server protect and unprotect."""

from __future__ import annotations

from typing import Annotated

import typer
from typer import Option

from ansible_collections.gpupool.core.plugins.plugin_utils.quantities import spell_size

from . import options
from .base import Call, command, warn

part = typer.Typer()


@command(part, "protect", changes=True)
def protect(
    call: Call,
    server: options.Server,
    to: Annotated[list[str] | None, Option(help="A target or a server. Repeatable, best first.")] = None,
) -> None:
    """Leave a process on an expiring server that evacuates it on time, with no controller running."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.backups import protection

    result = protection.protect(call.context, server, to or ())
    warn(result.warnings)
    speed = f" (measured: {spell_size(int(result.bytes_per_second))}/s)" if result.bytes_per_second else ""
    call.show(result, f"{result.name} will save its work to {', else '.join(result.targets)}{speed}")


@command(part, "unprotect", changes=True)
def unprotect(call: Call, server: options.Server) -> None:
    """End that process and revoke its keys."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.backups import protection

    result = protection.unprotect(call.context, server)
    warn(result.warnings)
    call.show(result, f"{result.name} {'is no longer' if result.changed else 'was not'} protected")
