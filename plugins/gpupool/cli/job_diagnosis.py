"""gpupool job diagnose."""

from __future__ import annotations

from typing import Annotated

import typer

from . import options
from .base import Call, command, warn

part = typer.Typer()


@command(part, "diagnose")
def diagnose_job(
    call: Call,
    job_id: options.JobId,
    stall_after: Annotated[str, typer.Option(help="How long a running job may write nothing.")] = "10m",
) -> None:
    """Find a job's first real error, or a stall, and ask the memory about it."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.diagnose import diagnose

    diagnosis = diagnose(call.context, job_id, stall_after)
    warn(diagnosis.warnings)
    call.show(diagnosis, diagnosis.summary())
