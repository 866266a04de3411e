"""Everything that status needs from a host, in one call."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import Any

from . import guard_state, job_control, leases, lockdown_hold, probe
from .errors import PoolError


def survey(
    data_root: str, gpu_timeout: float, lease_dir: str, workspaces: dict[str, str], guard_folder: str
) -> dict[str, Any]:
    """`workspaces` maps the ids of the jobs to look at to their workspace."""
    found: dict[str, Any] = {"probe": probe.collect(data_root, gpu_timeout), "jobs": {}}
    found["guard"] = guard_state.status(guard_folder)
    found["lockdown"], found["is_root"] = lockdown_hold.read(), os.geteuid() == 0
    try:
        found["leases"] = leases.look(lease_dir)
    except PoolError as error:
        found["lease_error"] = str(error)
    for job_id, workspace in workspaces.items():
        with suppress(OSError, ValueError, PoolError):  # Left out, a job stays as it was last seen.
            found["jobs"][job_id] = job_control.status(workspace, job_id)
    return found
