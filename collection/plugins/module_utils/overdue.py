"""Ending overdue work. Each step checks the lease again under its lock, so an extension that has just come wins."""

from __future__ import annotations

import os
import time
from typing import Any

from .job_processes import JobProcesses
from .job_state import ask_to_stop, status
from .job_stop import see_stopped
from .lease_slots import Slots, locked
from .leases import end, files_of


def release(folder: str, lease_id: str, held: list[str], reason: str) -> bool:
    with locked(folder) as slots:
        leases = _overdue_leases(slots, lease_id, held)
        if not leases or any(lease["job_running"] for lease in leases):
            return False
        end(slots, lease_id, reason, [])
    return True


def stop_job(
    folder: str, lease_id: str, held: list[str], workspace: str, job_id: str, grace: float
) -> dict[str, Any] | None:
    """TERM, then KILL after `grace` seconds. None if the job is not running or its claim is not overdue."""
    state = status(workspace, job_id)
    if not state or state["state"] != "running":
        return None
    job = JobProcesses(workspace, job_id, state)
    pids = job.alive()
    with locked(folder) as slots:
        if not _overdue_leases(slots, lease_id, held):
            return None
        ask_to_stop(workspace, job_id, grace)
    return {**see_stopped(workspace, job_id, job, grace), "pids": pids}


def was_removed(folder: str) -> bool:
    """Not where its parent is gone too, since a disk may be unmounted."""
    return not os.path.lexists(folder) and os.access(os.path.dirname(folder), os.X_OK)


def _overdue_leases(slots: Slots, lease_id: str, held: list[str]) -> list[dict[str, Any]]:
    """The lease as each of its slots has it, or nothing."""
    leases = [slots.read(slot).get("lease", {}) for slot in files_of(slots, lease_id, held)]
    overdue = all(
        lease.get("id") == lease_id and lease["expires_at"] is not None and lease["expires_at"] <= time.time()
        for lease in leases
    )
    return leases if overdue else []
