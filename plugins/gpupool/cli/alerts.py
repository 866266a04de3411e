"""gpupool alert."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from . import known, options
from .base import Call, Finished, command, group, warn

if TYPE_CHECKING:
    from ansible_collections.gpupool.core.plugins.plugin_utils.alerts.views import RuleView

app = group("Who is told when something goes wrong.")

Name = Annotated[str, Argument(help="The rule's name.")]
_WHEN = (
    "gpu_temperature, gpu_fault, low_disk, failed_job, host_down, server_expiring, overdue_claim, idle_claim, "
    "idle_server, unclaimed_use, failed_backup, or all. Repeatable."
)


@command(app, "add", changes=True)
def add(
    call: Call,
    name: Name,
    when: Annotated[list[str], Option(help=_WHEN)],
    notify: Annotated[
        list[str] | None, Option(help="An Apprise URL, which is kept in a private file of yours. Repeatable.")
    ] = None,
    notify_env: Annotated[list[str] | None, Option(help="A variable that holds the URL. Repeatable.")] = None,
    notify_file: Annotated[list[str] | None, Option(help="A file that holds the URL. Repeatable.")] = None,
    above: Annotated[str | None, Option(help="For gpu_temperature, degrees Celsius; 85 unless given.")] = None,
    below: Annotated[
        str | None, Option(help="For low_disk, a size or percentage (10GB). For server_expiring, a duration (1h).")
    ] = None,
    hold: Annotated[str | None, Option("--for", help="How long it must last before it fires, such as 10m.")] = None,
    servers: Annotated[
        list[str] | None, Option("--server", help="Only this server. Repeatable.", autocompletion=known.servers)
    ] = None,
    tags: options.Tags = None,
) -> None:
    """Add a rule, or replace the one of that name. Each tick checks it."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.alerts.manage import add_rule

    urls = notify or (), notify_env or (), notify_file or ()
    result = add_rule(call.context, name, when, *urls, above, below, hold, servers or (), tags or ())
    warn(result.warnings)
    assert result.rule
    verb = "Unchanged" if not result.changed else "Changed" if result.before else "Added"
    told = ", ".join(each.to for each in result.rule.notify)
    lines = [f"{verb}: {name} tells {told} of this on {result.rule.scope}", *(f"  {each}" for each in result.rule.when)]
    call.show(result, "\n".join(lines))


@command(app, "list")
def list_alerts(call: Call) -> None:
    """List the rules, with what fires and what is undelivered as of the last tick."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.alerts.manage import list_rules, tick_advice

    rules = list_rules(call.context)
    warn(tick_advice(call.context, call.context.state()))
    call.show(rules, "\n".join(map(_described, rules)) or "There is no alert; add one with: gpupool alert add")


@command(app, "remove", changes=True)
def remove(call: Call, name: Name) -> None:
    """Remove a rule, with its saved URLs and undelivered messages."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.alerts.manage import remove_rule

    result = remove_rule(call.context, name)
    call.show(result, f"Removed {name}" if result.changed else f"There is no alert named {name}")


@command(app, "test", changes=True)
def test(call: Call, name: Name) -> None:
    """Send a test message to each URL of a rule. Exits 1 if one does not take it."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.alerts.manage import send_test

    deliveries = send_test(call.context, name)
    said = (f"Not sent to {each.to}: {each.error}" if each.error else f"Sent to {each.to}" for each in deliveries)
    call.show(deliveries, "\n".join(said))
    if any(each.error for each in deliveries):
        raise Finished(1)


@command(app, "check", changes=True)
def check(call: Call, servers: options.Servers = None) -> None:
    """Check the rules now and send what is due, without the rest of a tick."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.alerts.check import check_now

    result = check_now(call.context, servers or ())
    warn(result.warnings)
    known = {each.id for each in [*result.fired, *result.cleared]}
    still = [f"alert {each.rule} still fires: {each.summary}" for each in result.firing if each.id not in known]
    call.show(result, "\n".join([*result.news(), *still]) or "Nothing fires")


def _described(rule: RuleView) -> str:
    lines = [
        f"when: {', '.join(rule.when)}",
        *(f"tells: {each.to}{'' if each.usable_here else ' (its URL is not at hand here)'}" for each in rule.notify),
        *(f"FIRING since {each.since.astimezone():%Y-%m-%d %H:%M}: {each.summary}" for each in rule.firing),
        *(f"pending since {each.since.astimezone():%Y-%m-%d %H:%M}: {each.summary}" for each in rule.pending),
        *(f"UNDELIVERED to {each.to} ({each.error or 'waiting'}): {each.title}" for each in rule.undelivered),
    ]
    return "\n  ".join([f"{rule.name}, on {rule.scope}", *lines])
