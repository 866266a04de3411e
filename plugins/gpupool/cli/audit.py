"""gpupool audit."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from gpupool import BadInput

from . import options
from .base import Call, Finished, command, group, write

if TYPE_CHECKING:
    from ansible_collections.gpupool.core.plugins.plugin_utils.audit.host_events import ServerEvents

app = group("Who did what, where and when.")

Since = Annotated[str | None, Option(help="From this date, or this long ago: 2030-01-31 or 7d.")]
Until = Annotated[str | None, Option(help="Before this date, or this long ago.")]
Actor = Annotated[str | None, Option(help="Only what this agent did; * and ? match.")]
Action = Annotated[str | None, Option(help="Such as claim, host.login or '*.remove'.")]
Id = Annotated[str | None, Option("--id", help="Only lines that name this claim, job, operation or other id.")]
Last = Annotated[int | None, Option(min=1, help="Only the newest N lines.")]


@command(app, "list")
def list_lines(
    call: Call,
    server: options.OnlyServer = None,
    last: Last = None,
    since: Since = None,
    until: Until = None,
    actor: Actor = None,
    action: Action = None,
    record_id: Id = None,
) -> None:
    """List the audit lines, oldest first. To choose by who acted, use --actor."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.audit import listing

    entries = listing.list_audit(call.context, listing.Selection(since, until, actor, action, server, record_id, last))
    rows = (
        [
            str(entry.get("time"))[:19],
            *map(entry.get, listing.MAIN_FIELDS[1:]),
            ", ".join(
                f"{key}={' '.join(map(str, value)) if isinstance(value, list) else value}"
                for key, value in listing.details_of(entry).items()
            ),
        ]
        for entry in entries
    )
    call.show_table(entries, ["TIME (UTC)", "AGENT", "ACTION", "SERVER", "ID", "DETAILS"], rows)


@command(app, "export", changes=True)
def export(
    call: Call,
    file: Annotated[Path, Argument(help="A .csv or .jsonl file, or - for stdout.")],
    form: Annotated[Literal["csv", "jsonl"] | None, Option("--format", help="Else by the file's name.")] = None,
    force: Annotated[bool, Option("--force", help="Replace a file that holds something else.")] = False,
    server: options.OnlyServer = None,
    last: Last = None,
    since: Since = None,
    until: Until = None,
    actor: Actor = None,
    action: Action = None,
    record_id: Id = None,
) -> None:
    """Write audit lines as CSV or JSON lines."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.audit import exporting, listing

    wanted = listing.Selection(since, until, actor, action, server, record_id, last)
    if str(file) != "-":
        result = exporting.export_audit(call.context, wanted, file, form, force)
        call.show(result, f"Lines in {result.file}: {result.lines}")
    elif call.as_json:
        raise BadInput("stdout cannot hold both the export and --json; use `gpupool audit list --json`")
    else:
        write(sys.stdout, exporting.render(listing.list_audit(call.context, wanted), form or "jsonl"))


@command(app, "verify")
def verify(
    call: Call,
    head: Annotated[str | None, Option(help="A head that was printed earlier, which the log must still hold.")] = None,
) -> None:
    """Find edited, inserted, reordered and missing lines. Exits with 1 if there are any."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.audit.verifying import verify_audit

    result = verify_audit(call.context, head)
    call.show(result, result.summary())
    if not result.ok:
        raise Finished(1)


@command(app, "collect", changes=True)
def collect(
    call: Call,
    servers: options.Servers = None,
    tags: options.Tags = None,
) -> None:
    """Add the hosts' new logins and reboots to the log. Exits with 4 if a server could not be asked."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.audit.host_events import collect_events

    result = collect_events(call.context, servers or (), tags or ())
    call.show(result, "\n".join(map(_describe, result.servers)) or "There is no server to ask; name one.")
    if any(each.error for each in result.servers):
        raise Finished(4)


def _describe(found: ServerEvents) -> str:
    if found.error:
        return f"{found.server}: not asked: {found.error.removeprefix(f'{found.server}: ')}"
    news = f"{len(found.events)} new" if found.events else "nothing new"
    said = [f"{found.server}: {'first look; collecting starts now' if found.baseline else news}"]
    for each in found.events:
        origin = f" from {each['from']}" if "from" in each else ""
        said.append(f"{each['time'][:19]} UTC  {each['action']}  {each['agent']}{origin}")
    said.append(f"read: {', '.join(found.read) or 'nothing'}")
    return "\n  ".join([*said, *(f"unreadable: {source} ({why})" for source, why in found.unreadable.items())])
