"""gpupool job metrics."""

from __future__ import annotations

from contextlib import suppress
from typing import Annotated

import typer
from typer import Option

from ansible_collections.gpupool.core.plugins.plugin_utils.names import printable

from . import options
from .base import Call, command

part = typer.Typer()


@command(part, "metrics")
def metrics(
    call: Call,
    job: options.JobId,
    follow: Annotated[
        bool, Option("--follow", "-f", help="Print each sample until the job ends; with --json, one a line.")
    ] = False,
) -> None:
    """Show the CPU, memory, processes and GPU use of a job's whole process tree."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.jobs import metrics as core

    if not follow:
        found = core.metrics(call.context, job)
        call.show(found, found.describe())
        return
    with suppress(BrokenPipeError):  # As after `| head`.
        for found in core.follow_metrics(call.context, job):
            line = found.model_dump_json() if call.as_json else printable(found.describe(peaks=found.has_ended))
            with open(1, "wb", closefd=False) as output:
                output.write(f"{line}\n".encode(errors="replace"))
