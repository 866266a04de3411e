"""A job on whichever engine has it. An engine leaves a handle in the job's folder; a plain job has none."""

from __future__ import annotations

from typing import Any

from . import engine_ray, engine_slurm, job_state

_ENGINES = {"ray": engine_ray, "slurm": engine_slurm}


def status(workspace: str, job_id: str) -> dict[str, Any] | None:
    """None for a job that was never started here. Raises `PoolError` where its engine does not answer."""
    handle = job_state.handle_of(workspace, job_id)
    if handle is None:
        return job_state.status(workspace, job_id)
    found: dict[str, Any] | None = _ENGINES[handle["engine"]].status(workspace, job_id, handle)
    return found
