"""gpupool ssh."""

from __future__ import annotations

import sys
from typing import Annotated

import typer
from typer import Argument, Option

from gpupool import BadInput

from . import known
from .base import Call, Finished, command, tell, warn
from .main import words_after_dashes

top = typer.Typer()


@command(top, "ssh", changes=True)
def ssh(
    call: Call,
    target: Annotated[
        str,
        Argument(
            metavar="CLAIM|JOB|SERVER",
            help="A claim also goes by its task or server.",
            autocompletion=known.places_to_work,
        ),
    ],
    words: Annotated[list[str] | None, Argument(metavar="[-- COMMAND]", help="Else your shell.")] = None,
    forward: Annotated[
        list[str] | None, Option("--forward", "-L", help="A port of the host, as 6006 or HERE:THERE. Repeatable.")
    ] = None,
    only_ports: Annotated[bool, Option("--only-ports", "-N", help="Open no shell; forward until Ctrl-C.")] = False,
    environment: Annotated[str | None, Option(help="A named environment, or the folder of your own.")] = None,
) -> None:
    """Open a shell in a claim's workspace, with its GPUs set. With --json it is only described."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.access.shell import open_shell, prepare_shell

    words = words or []
    if words != words_after_dashes():
        raise BadInput("the command goes after --, as in: gpupool ssh CLAIM -- nvidia-smi")
    if only_ports and (words or not forward):
        raise BadInput("--only-ports needs --forward, and runs no command")
    if call.as_json and (words or only_ports):
        raise BadInput("--json only describes the shell, so it takes no command and forwards nothing")
    shell = prepare_shell(call.context, target, forward or (), environment)
    warn(shell.warnings)
    lines = [f"{shell.server}:{shell.folder}, with {len(shell.gpus)} GPU(s)"]
    lines += [f"http://127.0.0.1:{each.local_port} leads to its port {each.remote_port}" for each in shell.forwards]
    if call.as_json or call.dry_run:
        return call.show(shell, "\n".join(lines))
    tell("\n".join(lines))
    terminal = not only_ports and sys.stdin.isatty() and sys.stdout.isatty()
    raise Finished(open_shell(call.context, shell, words, terminal, only_ports))
