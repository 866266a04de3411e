"""Priorities on Slurm, where a user cannot put a job forward but can put their other jobs back."""

from __future__ import annotations

import os
from contextlib import suppress

from .errors import PoolError
from .job_state import handle_of
from .slurm_commands import ask

NICE_STEP = 1000


def reorder(where: dict[str, str]) -> None:
    """Makes each of this account's waiting jobs one step nicer for every higher priority in use, 0 included."""
    argv = ["squeue", "--noheader", "--all", "--states=PENDING", f"--user={os.getuid()}", "--format=%A|%Q|%y|%j|%Z"]
    worked, said = ask(where, *argv)
    if not worked:
        raise PoolError(f"Slurm does not answer: {said}")
    waiting = []
    for line in said.splitlines():
        with suppress(ValueError, OSError):  # Not one of gpupool's.
            slurm_id, slurms_priority, nice, name, workspace = line.split("|", 4)
            __, job_id, __ = name.split(":")
            handle = handle_of(workspace, job_id)
            # Under priority/basic, a new nice value would release a held job.
            if handle and handle.get("name") == name and slurms_priority != "0":
                waiting.append((slurm_id, int(nice), handle["priority"]))
    levels = sorted({0, *(priority for *_rest, priority in waiting)}, reverse=True)
    changes: dict[int, list[str]] = {}
    for slurm_id, current, priority in waiting:
        wanted = NICE_STEP * levels.index(priority)
        if wanted != current:
            changes.setdefault(wanted, []).append(slurm_id)
    for wanted, slurm_ids in changes.items():
        worked, said = ask(where, "scontrol", "update", f"JobId={','.join(slurm_ids)}", f"Nice={wanted}")
        if not worked and "already finished" not in said:
            raise PoolError(f"Slurm refuses to reorder jobs: {said}")
