"""gpupool tick, watch and timer."""

from __future__ import annotations

import os
import signal
import sys
import threading
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from ansible_collections.gpupool.core.plugins.plugin_utils.names import printable

from . import known
from .base import Call, Finished, command, group, tell, warn, write

if TYPE_CHECKING:
    from ansible_collections.gpupool.core.plugins.plugin_utils.timers.result import TickResult
    from ansible_collections.gpupool.core.plugins.plugin_utils.timers.schedule import Timer

top = typer.Typer()
app = group("Have a machine that stays on run tick.")

Grace = Annotated[
    float, Option(min=0, max=3600, help="Seconds between TERM and KILL, for a job whose claim asked to be stopped.")
]
Where = Annotated[
    str | None,
    Argument(help="A server that has gpupool installed; this machine unless given.", autocompletion=known.servers),
]


@command(top, "tick", changes=True)
def tick(
    call: Call,
    servers: Annotated[list[str] | None, Argument(help="Only these servers.", autocompletion=known.servers)] = None,
    grace: Grace = 30,
) -> None:
    """Act on the timers once: start waiting jobs, warn, back up, release, evacuate and retire."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.timers import tick as core

    signal.signal(signal.SIGINT, _leave_now)
    result = core.tick(call.context, servers or (), grace)
    _tell_trouble(result)
    call.show(result, _describe_tick(result))
    if result.failures:
        raise Finished(1)


@command(top, "watch", changes=True)
def watch(
    call: Call,
    every: Annotated[str, Option(help="The time from one tick to the next: 30s, 5m.")] = "1m",
    grace: Grace = 30,
) -> None:
    """Tick until interrupted. With --json, each tick is one line."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.timers import watch as core

    pause = core.parse_pause(every)
    stop = threading.Event()
    signals = [
        each for each in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP) if signal.getsignal(each) != signal.SIG_IGN
    ]

    def finish(*_: object) -> None:
        for number in signals:
            signal.signal(number, _leave_now)
        # A handler can run inside any lock that this thread holds.
        threading.Thread(target=stop.set).start()
        os.write(2, b"Stopping after the work under way. Another signal stops at once.\n")

    def show(result: TickResult) -> None:
        _tell_trouble(result)
        text = result.model_dump_json() if call.as_json else printable(_describe_tick(result))
        write(sys.stdout, f"{text}\n".encode(errors="replace"))

    for number in signals:
        signal.signal(number, finish)
    tell(f"Ticking {call.context.memory.location} every {every}{' as a dry run' if call.dry_run else ''}.")
    core.watch(lambda: replace(call).context, pause, show, stop, grace)


@command(app, "install", changes=True)
def install(
    call: Call,
    server: Where = None,
    every: Annotated[str, Option(help="Minutes between ticks: 1 to 6, 10, 12 or 15.")] = "5m",
    scheduler: Annotated[Literal["auto", "cron", "systemd"], Option(help="What starts it.")] = "auto",
    program: Annotated[str | None, Option(help="The path of gpupool on that machine.")] = None,
    memory_there: Annotated[str | None, Option(help="This memory's folder or URL as that machine reaches it.")] = None,
    force: Annotated[bool, Option("--force", help="Install although servers refuse its login.")] = False,
) -> None:
    """Install tick as a cron entry or a systemd user timer."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.timers.schedule import Machine, install_timer

    machine = Machine.of(call.context, server)
    change = install_timer(call.context, machine, every, scheduler, program, memory_there, force)
    warn(change.warnings)
    call.show(change, _describe_timer(change, "installed" if change.changed else "already installed"))


@command(app, "remove", changes=True)
def remove(call: Call, server: Where = None) -> None:
    """Remove this memory's timer. Other entries and the log stay."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.timers.schedule import Machine, remove_timer

    change = remove_timer(call.context, Machine.of(call.context, server))
    warn(change.warnings)
    call.show(change, _describe_timer(change, "removed" if change.changed else "not installed"))


@command(app, "status")
def status(call: Call, server: Where = None) -> None:
    """Show this memory's timer and the end of its log."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.timers.schedule import Machine, timer_status

    timer = timer_status(call.context, Machine.of(call.context, server))
    warn(timer.warnings)
    state = "installed" if timer.active else "installed, but not active" if timer.installed else "not installed"
    ran = f"{timer.last_run.astimezone():%Y-%m-%d %H:%M %Z}" if timer.last_run else "never"
    said = [_describe_timer(timer, state), f"  last run: {ran}", *(f"  | {line}" for line in timer.log_tail)]
    call.show(timer, "\n".join(said if timer.installed else said[:1]))


@command(app, "check")
def check(call: Call) -> None:
    """Log in anew to the memory and to every server, as a tick from this shell would."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.timers.reach import check_reach

    reach = check_reach(call.context)
    rows = ([each.name, "yes" if each.has_timers else "no", each.error or "works"] for each in reach.servers)
    call.show_table(reach, ["SERVER", "TIMERS", "LOGIN"], rows)


def _leave_now(number: int, _: object) -> None:
    """Python would wait for the threads that are copying. The next tick takes their work up."""
    os._exit(128 + number)


def _tell_trouble(result: TickResult) -> None:
    for warning in result.warnings:
        tell(f"warning: {warning}")
    for failure in result.failures:
        tell(f"error: {failure.summary()}")


def _describe_tick(result: TickResult) -> str:
    said = [*result.actions(), *(f"{name}: another tick is at work there" for name in result.deferred)]
    said += [f"work is at risk: {len(result.failures)} failed"] if result.failures else []
    return "\n".join(f"{result.time.astimezone():%Y-%m-%d %H:%M:%S} {line}" for line in said or ["nothing to do"])


def _describe_timer(timer: Timer, state: str) -> str:
    said = [f"The timer of {timer.memory} on {timer.machine}: {state}"]
    if timer.installed:
        said += [
            f"  {place}" + (f": {text.strip()}" if place == "crontab" else "") for place, text in timer.files.items()
        ]
        said.append(f"  log: {timer.log}")
    return "\n".join(said)
