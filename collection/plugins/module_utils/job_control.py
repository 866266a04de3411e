"""A job on whichever engine has it. An engine leaves a handle in the job's folder; a plain job has none."""

from __future__ import annotations

from typing import Any

from . import job_state
from .errors import PoolError


def status(workspace: str, job_id: str) -> dict[str, Any] | None:
    """None for a job that was never started here."""
    handle = job_state.handle_of(workspace, job_id)
    if handle is None:
        return job_state.status(workspace, job_id)
    from . import ray_status, slurm_status

    try:
        return (ray_status.status if handle["engine"] == "ray" else slurm_status.status)(workspace, job_id, handle)
    except PoolError as error:
        return {"state": "unknown", "reason": str(error)}
