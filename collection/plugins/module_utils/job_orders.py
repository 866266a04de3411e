"""Changing what becomes of a job, on whichever engine has it."""

from __future__ import annotations

import os
from typing import Any

from . import engine_ray, engine_slurm, job_control, job_state, job_stop, leases
from .errors import PoolError


def cancel(workspace: str, job_id: str, grace: float) -> dict[str, Any] | None:
    _require(workspace)
    handle = job_state.handle_of(workspace, job_id)
    if handle is None:
        return job_stop.cancel(workspace, job_id, grace)
    return (engine_ray.cancel if handle["engine"] == "ray" else engine_slurm.cancel)(workspace, job_id, handle, grace)


def amend_on_slurm(
    workspace: str, job_id: str, priority: int | None, held: bool | None, partition: str | None
) -> dict[str, Any] | None:
    handle = job_state.handle_of(workspace, job_id)
    if handle is None:
        raise PoolError(f"Slurm has not been given {job_id} yet; try again after the next tick")
    return engine_slurm.amend(workspace, job_id, handle, priority, held, partition)


def withdraw(workspace: str, job_id: str, lease_dir: str, claim_id: str | None) -> dict[str, Any] | None:
    """The status of a job whose start got no answer. After None, a start under that claim can no longer happen."""
    _require(workspace)
    found = job_control.status(workspace, job_id)
    if found or claim_id is None:
        return found
    # A job takes hold of its lease before it starts, and a lease that is held is not released.
    leases.release(lease_dir, claim_id, [], "its job never started", force=False)
    return job_control.status(workspace, job_id)


def _require(workspace: str) -> None:
    if not os.path.isdir(workspace):
        raise PoolError(f"its workspace {workspace} is not there, so nothing says whether the job ran")
