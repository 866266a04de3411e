"""gpupool limit."""

from __future__ import annotations

from typing import Annotated

from typer import Option

from . import options
from .base import Call, command, group, warn

app = group("CPU, RAM and GPUs for a user or a job.")

User = Annotated[str | None, Option(help="For this Unix account.")]
EachUser = Annotated[bool, Option("--each-user", help="For each account, apart from root and the system's.")]
EachJob = Annotated[bool, Option("--each-job", help="For each job that starts there from now on.")]
Yes = Annotated[bool, Option("--yes", help="Go ahead although someone now holds more than the new limit.")]


@command(app, "set", changes=True)
def set_limit(
    call: Call,
    servers: options.Servers = None,
    tags: options.Tags = None,
    user: User = None,
    each_user: EachUser = False,
    each_job: EachJob = False,
    ram: Annotated[str | None, Option(help="Such as 100GB, or none.")] = None,
    cores: Annotated[str | None, Option(help="CPU time in cores, such as 8 or 0.5, or none.")] = None,
    gpus: Annotated[str | None, Option(help="How many GPUs at once, or none for no limit.")] = None,
    only_gpus: Annotated[list[str] | None, Option(help="The only cards that a user may open, as 0,1; or all.")] = None,
    yes: Yes = False,
    force: options.Force = False,
) -> None:
    """Limit a user, each user or each job. It is enforced where the host allows, and otherwise watched."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.limits import change
    from ansible_collections.gpupool.core.plugins.plugin_utils.limits.request import Wish, subject_of

    subject, wish = subject_of(user, each_user, each_job), Wish(ram, cores, gpus, only_gpus or ())
    result = change.set_limit(call.context, subject, wish, servers or (), tags or (), yes, force)
    warn(result.warnings)
    call.show(result, "\n".join(each.summary() for each in result.limits) or "Nothing of that limit is left")


@command(app, "list")
def list_limits(call: Call, servers: options.Servers = None, tags: options.Tags = None) -> None:
    """Each limit, what is used of it, and whether the kernel enforces it."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.limits import listing
    from ansible_collections.gpupool.core.plugins.plugin_utils.limits.views import LABELS

    result = listing.list_limits(call.context, servers or (), tags or ())
    warn(result.warnings)
    rows = (
        [each.server, each.who(), LABELS[each.resource], each.amount(), each.use() + " OVER" * each.over, each.how()]
        for each in result.limits
    )
    call.show_table(result.limits, ["SERVER", "FOR", "RESOURCE", "LIMIT", "USED", "STATE"], rows)


@command(app, "remove", changes=True)
def remove(
    call: Call,
    servers: options.Servers = None,
    tags: options.Tags = None,
    user: User = None,
    each_user: EachUser = False,
    each_job: EachJob = False,
    yes: Yes = False,
    force: options.Force = False,
) -> None:
    """Remove a limit, and undo what it set up on the hosts. Running jobs keep theirs."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.limits.change import remove_limit
    from ansible_collections.gpupool.core.plugins.plugin_utils.limits.request import subject_of

    result = remove_limit(call.context, subject_of(user, each_user, each_job), servers or (), tags or (), yes, force)
    warn(result.warnings)
    otherwise = "Removed from the host" if result.changed else "There is no such limit"
    call.show(result, "\n".join(f"Removed on {each}" for each in result.before) or otherwise)
