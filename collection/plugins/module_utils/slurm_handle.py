"""The file by which a job is found again in Slurm, and the lock under which it is written."""

from __future__ import annotations

import os
import re
import time
from contextlib import contextmanager
from typing import Any, Iterator

from .errors import PoolError
from .job_state import HANDLE, folder_of, write
from .locks import wait_for_lock
from .slurm_commands import NoAnswer, locate

_LOCK_SECONDS = 30


def new_handle(job: dict[str, Any]) -> dict[str, Any]:
    label = re.sub(r"[^\w.-]+", "-", job["engine"]["name"], flags=re.ASCII)[:40]
    return {
        "engine": "slurm",
        "name": f"{label}:{job['id']}:{os.urandom(3).hex()}",
        "priority": job["engine"]["priority"],
        "where": locate(),
        "asked_at": time.time(),
    }


def save(workspace: str, job_id: str, handle: dict[str, Any]) -> None:
    write(folder_of(workspace, job_id), HANDLE, handle, durable=True)


@contextmanager
def locked(workspace: str, job_id: str) -> Iterator[int]:
    """sbatch inherits it, so that it also holds while an sbatch outlives a killed call."""
    if not os.path.isdir(workspace):
        raise PoolError(f"{workspace} is not a workspace")
    os.makedirs(folder_of(workspace, job_id), exist_ok=True)
    with open(os.path.join(folder_of(workspace, job_id), "slurm.lock"), "ab") as lock:
        if not wait_for_lock(lock.fileno(), _LOCK_SECONDS):
            raise NoAnswer("Slurm has not yet answered an earlier request about this job")
        yield lock.fileno()
