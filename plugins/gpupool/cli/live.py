"""gpupool top."""

from __future__ import annotations

import sys
from functools import partial
from typing import Annotated

import typer
from typer import Option

from . import options
from .base import Call, command, warn

top = typer.Typer()


@command(top, "top")
def show_top(
    call: Call,
    servers: options.Servers = None,
    once: Annotated[bool, Option("--once", help="Print it once, as with --json or without a terminal.")] = False,
    every: Annotated[str, Option("--every", "--interval", help="The time between probes.")] = "5s",
    tags: options.Tags = None,
    user: Annotated[str | None, Option(help="Only the GPUs of this agent or account.")] = None,
    marked: Annotated[bool, Option("--marked", help="Only idle claims and use without a claim.")] = False,
) -> None:
    """Watch every GPU by process, user and task. Idle claims and use without a claim are marked."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.live.marks import Marks
    from ansible_collections.gpupool.core.plugins.plugin_utils.live.polling import Poller, parse_interval
    from ansible_collections.gpupool.core.plugins.plugin_utils.live.usage import pool_usage

    from .live_screen import print_once, watch

    seconds = parse_interval(every)
    look = partial(pool_usage, call.context, servers or (), tags or (), user or None, marked, Marks())
    usage = look()
    if once or call.as_json or not (sys.stdin.isatty() and sys.stdout.isatty()):
        warn(usage.warnings)
        call.show(usage, lambda: print_once(usage))
    else:
        with Poller(look, seconds, usage) as poller:
            watch(poller)
