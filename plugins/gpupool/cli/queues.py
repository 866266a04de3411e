"""gpupool queue."""

from __future__ import annotations

from typing import Annotated

from typer import Argument, Option

from gpupool import BadInput

from . import known
from .base import Call, command, group

app = group("Named queues of waiting jobs.")

Name = Annotated[str, Argument(help="The queue's name.")]


@command(app, "list")
def list_(call: Call) -> None:
    """List the queues. `gpupool job list --queue NAME` lists one's jobs."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.queues.manage import list_queues

    queues = list_queues(call.context)
    rows = (
        [
            *(each.name, each.priority, "held" if each.held else "open", each.pending, each.running),
            ", ".join([*each.servers, *(f"tag {tag}" for tag in each.tags)]) or "any",
        ]
        for each in queues
    )
    call.show_table(queues, ["Queue", "Priority", "State", "Pending", "Running", "Servers"], rows)


@command(app, "set", changes=True)
def set_(
    call: Call,
    name: Name,
    priority: Annotated[int | None, Option(help="From -1000 to 1000; a higher queue is served first.")] = None,
    servers: Annotated[
        list[str] | None, Option("--server", help="Its jobs go only here. Repeatable.", autocompletion=known.servers)
    ] = None,
    tags: Annotated[list[str] | None, Option("--tag", help="Only to servers with this tag. Repeatable.")] = None,
    anywhere: Annotated[bool, Option("--any-server", help="Drop its servers and tags.")] = False,
    held: Annotated[bool | None, Option("--hold/--release", help="A held queue takes jobs and starts none.")] = None,
) -> None:
    """Make a queue, or change one."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.queues.manage import set_queue

    if anywhere and (servers or tags):
        raise BadInput("give --any-server, or servers and tags, not both")
    places = ([], []) if anywhere else (servers or None, tags or None)
    change = set_queue(call.context, name, priority, held, *places)
    verb = "Made" if change.before is None else "Changed" if change.changed else "No change to"
    call.show(change, f"{verb} the queue {name}")


@command(app, "remove", changes=True)
def remove(call: Call, name: Name) -> None:
    """Remove a queue in which nothing waits."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.queues.manage import remove_queue

    change = remove_queue(call.context, name)
    call.show(change, f"Removed the queue {name}" if change.changed else f"There is no queue {name} to remove")
