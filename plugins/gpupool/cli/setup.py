"""gpupool doctor and demo."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from .base import Call, Finished, command

top = typer.Typer()


@command(top, "doctor")
def doctor(call: Call) -> None:
    """Check this machine, the memory and every server, and say how to fix what is broken."""
    from gpupool.doctor import check_up

    checkup = check_up(call.context)
    call.show(checkup, "\n".join(f"{each.status:8}{each.name}: {each.detail}" for each in checkup.checks))
    if not checkup.ok:
        raise Finished(1)


@command(top, "demo")
def demo(
    call: Call, keep: Annotated[Path | None, Option(help="Work in this new folder and keep it, to look around.")] = None
) -> None:
    """Run the whole loop on a scratch pool with simulated GPUs. Needs no root, sshd or network."""
    from gpupool.demo.tour import run_demo

    call.show(
        run_demo(keep, quiet_stdout=call.as_json),
        "\nThat is the loop. Enrol a real machine with: gpupool server add NAME --ssh 'ssh user@host'",
    )
