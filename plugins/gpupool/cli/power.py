"""gpupool power."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from ansible_collections.gpupool.core.plugins.plugin_utils.names import printable
from gpupool import BadInput

from . import options
from .base import Call, Finished, command, group, print_table, tell, warn

if TYPE_CHECKING:
    from ansible_collections.gpupool.core.plugins.plugin_utils.power.readings import ServerPower
    from ansible_collections.gpupool.core.plugins.plugin_utils.power.settings import Settings

app = group("Reboot and shut down servers; see and set power caps and fans.")

Batch = Annotated[int, Option(min=1, help="How many servers go down together.")]
Wait = Annotated[str | None, Option(help="Drain, and wait this long for claims and jobs to end, such as 2h.")]
Backup = Annotated[bool, Option("--backup/--no-backup", help="Back up your workspaces first.")]


@command(app, "reboot", changes=True)
def reboot(
    call: Call,
    servers: options.Servers = None,
    tags: options.Tags = None,
    batch: Batch = 1,
    wait: Wait = None,
    backup: Backup = True,
    within: Annotated[str, Option(help="How long a server may take to be back.")] = "15m",
    yes: options.Yes = False,
    force: options.Force = False,
) -> None:
    """Drain, back up, reboot, and check that the GPUs are back. Needs root. Repeat it if it was cut off."""
    saving = "auto" if backup else "none"
    _switch(
        call, servers, tags, action="reboot", batch=batch, wait=wait, backup=saving, within=within, yes=yes, force=force
    )


@command(app, "shutdown", changes=True)
def shutdown(
    call: Call,
    servers: options.Servers = None,
    tags: options.Tags = None,
    batch: Batch = 1,
    wait: Wait = None,
    backup: Backup = True,
    evacuate: Annotated[bool, Option("--evacuate", help="Only after everything on it is saved and verified.")] = False,
    within: Annotated[str, Option(help="How long a server may take to be off.")] = "15m",
    yes: options.Yes = False,
    force: options.Force = False,
) -> None:
    """Drain, back up, shut down, and disable. Needs root. gpupool cannot turn a server on again."""
    if evacuate and not backup:
        raise BadInput("give --evacuate or --no-backup, not both")
    saving = "evacuation" if evacuate else "auto" if backup else "none"
    _switch(
        call,
        servers,
        tags,
        action="shutdown",
        batch=batch,
        wait=wait,
        backup=saving,
        within=within,
        yes=yes,
        force=force,
    )


@command(app, "status")
def status(
    call: Call,
    servers: options.Servers = None,
    tags: options.Tags = None,
    sudo: Annotated[bool, Option("--sudo", help="Read as root, which ipmitool needs.")] = False,
) -> None:
    """Show each GPU's power draw, cap and its range, and the fans."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.power.status import power_status

    found = power_status(call.context, servers or (), tags or (), sudo)
    call.show(found, lambda: _print_status(found))


@command(app, "cap", changes=True)
def cap(
    call: Call,
    servers: options.Servers = None,
    tags: options.Tags = None,
    watts: Annotated[str | None, Option(help="Such as 250, or 70% of the card's default.")] = None,
    reset: Annotated[bool, Option("--reset", help="Back to the card's default.")] = False,
    gpus: Annotated[list[str] | None, Option("--gpu", help="A UUID or index; else all. Repeatable.")] = None,
    yes: options.Yes = False,
    force: options.Force = False,
) -> None:
    """Set or reset the power cap of GPUs, until the next reboot. Needs root."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.power.caps import set_cap

    if reset == (watts is not None):
        raise BadInput("give either --watts or --reset")
    _show(call, set_cap(call.context, watts, servers or (), tags or (), gpus or (), yes, force))


@command(app, "fan", changes=True)
def fan(
    call: Call,
    servers: options.Servers = None,
    tags: options.Tags = None,
    speed: Annotated[int | None, Option(help="A fixed speed, from 60 to 100 percent.")] = None,
    profile: Annotated[str | None, Option(help="One of the firmware's profiles, such as performance.")] = None,
    reset: Annotated[bool, Option("--reset", help="Put back what was there.")] = False,
    fans: Annotated[list[str] | None, Option("--fan", help="A fan or its chip; else all. Repeatable.")] = None,
    yes: options.Yes = False,
    force: options.Force = False,
) -> None:
    """Set or reset a fan policy, where the host offers one. Needs root."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.power.fans import set_fans

    if reset + (speed is not None) + (profile is not None) != 1:
        raise BadInput("give one of --speed, --profile and --reset")
    _show(call, set_fans(call.context, speed, profile, servers or (), tags or (), fans or (), yes, force))


def _switch(call: Call, servers: list[str] | None, tags: list[str] | None, **request: Any) -> None:
    from ansible_collections.gpupool.core.plugins.module_utils.errors import BY_KIND
    from ansible_collections.gpupool.core.plugins.plugin_utils.power.batches import switch_power
    from ansible_collections.gpupool.core.plugins.plugin_utils.power.request import Request

    try:
        result = switch_power(call.context, Request(**request), servers or (), tags or ())
    except KeyboardInterrupt:
        tell("Interrupted. A server that was under way stays drained; repeat the command to go on.")
        raise
    warn(result.warnings)
    call.show(result, "\n".join(result.lines()))
    for failure in result.failures:
        tell(f"error: {failure.error}")
    if result.failures:
        raise Finished(min(BY_KIND[str(each.error_kind)].exit_code for each in result.failures))


def _show(call: Call, result: Settings) -> None:
    warn(result.warnings)
    call.show(result, "\n".join(each.summary() for each in result.settings) or "There is nothing to change.")


def _print_status(found: list[ServerPower]) -> None:
    cards = [
        [
            *(each.server, gpu.index, gpu.name, _figure(gpu.draw_watts, " W"), _figure(gpu.cap_watts, " W")),
            _figure(gpu.default_cap_watts, " W"),
            f"{_figure(gpu.min_cap_watts)} to {_figure(gpu.max_cap_watts, ' W')}" if gpu.max_cap_watts else "?",
            *(_figure(gpu.fan_percent, "%"), gpu.uuid),
        ]
        for each in found
        for gpu in each.gpus
    ]
    fans = [
        [
            *(each.server, fan.name, fan.chip, _figure(fan.rpm), _figure(fan.percent, "%"), fan.mode),
            "set by gpupool" if fan.is_set else "can be set" if fan.settable else "",
        ]
        for each in found
        for fan in each.fans
    ]
    if cards:
        print_table(["SERVER", "GPU", "MODEL", "DRAW", "CAP", "DEFAULT", "RANGE", "FAN", "UUID"], cards)
        print()
    if fans:
        print_table(["SERVER", "FAN", "CHIP", "RPM", "SPEED", "MODE", ""], fans)
        print()
    print("\n".join(printable(f"{each.server}: {'; '.join(_remarks(each))}") for each in found) or "No servers.")


def _remarks(found: ServerPower) -> Iterator[str]:
    if found.error:
        yield found.error
    if found.system_watts:
        yield f"the machine draws {found.system_watts:.0f} W"
    if found.profiles:
        yield f"profile {found.profile}, of {', '.join(found.profiles)}"
    if any(fan.settable for fan in found.fans):
        yield "its fans take a speed"
    elif not found.profiles and (found.gpus or not found.error):
        yield "offers no fan policy"


def _figure(value: float | None, unit: str = "") -> str:
    return "?" if value is None else f"{value:.0f}{unit}"
