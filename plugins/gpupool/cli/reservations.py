"""gpupool reservation."""

from __future__ import annotations

from . import options
from .base import Call, command, group
from .status import spell_holding

app = group("Claims that start later. Make one with `claim --start`, and cancel it with `release`.")


@command(app, "list")
def list_reservations(call: Call, server: options.OnlyServer = None) -> None:
    """Show the reservations that have not become claims yet, the earliest first."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.claims import reserving

    found = reserving.list_reservations(call.context, server)
    rows = (
        [
            each.id,
            each.server,
            spell_holding(each),
            *(f"{moment.astimezone():%Y-%m-%d %H:%M}" for moment in (each.starts_at, each.ends_at)),
            each.agent,
            each.task,
        ]
        for each in found
    )
    call.show_table(found, ["ID", "SERVER", "GPUS", "FROM", "UNTIL", "AGENT", "TASK"], rows)
