"""gpupool path."""

from __future__ import annotations

from typing import Annotated

from typer import Argument, Option

from . import options
from .base import Call, command, group

app = group("Folders that this machine and a server both see.")

Local = Annotated[str, Argument(help="The folder on this machine.")]


@command(app, "add", changes=True)
def add_path(
    call: Call,
    server: options.Server,
    local: Local,
    remote: Annotated[str, Argument(help="The same folder on the server.")],
) -> None:
    """Say that a folder here is a folder there, so that paths under it are translated in your jobs."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.paths import registry

    change = registry.add_path(call.context, server, local, remote)
    call.show(change, f"{change.local} is {change.remote} on {change.server}")


@command(app, "list")
def list_paths(
    call: Call,
    server: options.OnlyServer = None,
    everyone: Annotated[bool, Option("--all", help="Also those of other controllers.")] = False,
) -> None:
    """List this machine's shared paths."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.paths import registry

    found = registry.list_paths(call.context, server, everyone)
    rows = ([each.server, each.controller, each.local, each.remote] for each in found)
    call.show_table(found, ["SERVER", "CONTROLLER", "LOCAL", "REMOTE"], rows)


@command(app, "remove", changes=True)
def remove_path(call: Call, server: options.Server, local: Local) -> None:
    """Stop translating a folder. No file is touched."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.paths import registry

    change = registry.remove_path(call.context, server, local)
    call.show(change, f"{change.local} on {change.server}: {'removed' if change.changed else 'not on record'}")
