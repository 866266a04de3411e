"""gpupool backup target."""

from __future__ import annotations

from typing import Annotated

from typer import Argument, Option

from . import known
from .base import Call, command, group

app = group("Name the places that backups go to.")

Name = Annotated[str, Argument(help="The target's name.")]


@command(app, "add", changes=True)
def add(
    call: Call,
    name: Name,
    rclone: Annotated[str | None, Option(help="A folder of an rclone remote, such as gdrive:gpupool.")] = None,
    mount: Annotated[str | None, Option(help="A folder on a drive that servers have mounted.")] = None,
    peer: Annotated[str | None, Option(help="A server of the pool.", autocompletion=known.servers)] = None,
    folder: Annotated[str | None, Option(help="A folder on the controller, or on --peer.")] = None,
    is_default: Annotated[bool | None, Option("--default/--no-default", help="Backups of outputs go there.")] = None,
    lend_config: Annotated[
        bool | None, Option(help="Hand hosts this machine's credentials for the remote, to hold in memory.")
    ] = None,
) -> None:
    """Add or change a target."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.backups.targets import add_target

    target = add_target(call.context, name, rclone, mount, peer, folder, is_default, lend_config)
    call.show(
        target, f"{target.name}: {'unchanged' if not target.changed else 'changed' if target.before else 'added'}"
    )


@command(app, "list")
def list_targets(call: Call) -> None:
    """List the targets."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.backups import targets

    found = targets.list_targets(call.context)
    rows = (
        [
            each.name,
            each.storage,
            "yes" if each.is_default else "",
            "yes" if each.lend_config else "",
            ":".join(filter(None, [each.peer, each.location])),
        ]
        for each in found
    )
    call.show_table(found, ["NAME", "STORAGE", "DEFAULT", "LENT", "LOCATION"], rows)


@command(app, "remove", changes=True)
def remove(call: Call, name: Name) -> None:
    """Forget a target. Its backups stay, and stay in the index."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.backups.targets import remove_target

    changed = remove_target(call.context, name) is not None
    call.show({"name": name, "changed": changed}, f"{name}: {'removed' if changed else 'not on record'}")
