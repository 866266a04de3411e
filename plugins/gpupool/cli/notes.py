"""gpupool note."""

from __future__ import annotations

from typing import Annotated

from typer import Argument

from . import options
from .base import Call, command, group, warn

app = group("Keep notes on servers.")

Topic = Annotated[str, Argument(help="What the note is about, such as disks.")]


@command(app, "set", changes=True)
def set_note(
    call: Call,
    server: options.Server,
    topic: Topic,
    text: Annotated[str, Argument(help="The note, which replaces the one before.")],
) -> None:
    """Write a server's note on a topic."""
    _change_note(call, server, topic, text)


@command(app, "remove", changes=True)
def remove_note(call: Call, server: options.Server, topic: Topic) -> None:
    """Remove a server's note on a topic."""
    _change_note(call, server, topic, None)


@command(app, "list")
def list_notes(call: Call, server: options.OnlyServer = None) -> None:
    """List the notes."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge import notes

    found = notes.list_notes(call.context, server)
    call.show_table(found, ["SERVER", "TOPIC", "TEXT"], ([each.server, each.topic, each.text] for each in found))


def _change_note(call: Call, server: str, topic: str, text: str | None) -> None:
    from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge import notes

    change = notes.set_note(call.context, server, topic, text)
    warn(change.warnings)
    call.show(change, f"{change.server}, {change.topic}: {'changed' if change.changed else 'unchanged'}")
