"""Jobs on Slurm, from a login node whose workspaces the compute nodes see too."""

from __future__ import annotations

import os
import re
import shlex
import time
from contextlib import suppress
from typing import Any

from .errors import BadInput, PoolError
from .job_runner import stage, unstage
from .job_state import HANDLE, ask_to_stop, folder_of, handle_of, log_of, recorded
from .job_stop import seal
from .slurm_commands import CLUSTER, NoAnswer, ask, locate
from .slurm_handle import locked, new_handle, save
from .slurm_order import NICE_STEP, reorder
from .slurm_status import Unconfirmed, confirmed, status, status_of, with_id
from .slurm_verdict import has_ended

__all__ = ["amend", "cancel", "interactive_argv", "start", "status", "version"]

# Slurm's default KillWait, and time to clean up.
_KILL_SECONDS = 45
_NEVER_SENT = "connect failure"
_UNANSWERED = "Unable to contact|Socket timed out|Zero Bytes|Unexpected message|Communication .*failure|standby"


def version() -> str:
    """Such as 23.11.4."""
    worked, said = ask(locate(), "sbatch", "--version")
    if not worked:
        raise PoolError(f"sbatch does not work here: {said}")
    return said.split()[-1]


def start(job: dict[str, Any]) -> dict[str, Any]:
    workspace, job_id = job["workspace"], job["id"]
    with locked(workspace, job_id) as lock:
        handle = confirmed(workspace, job_id)
        if handle is None and (cancelled := recorded(workspace, job_id)):
            return cancelled
        handle = handle or _submit(job, lock)
    with suppress(PoolError):  # The job is submitted, whatever becomes of its place.
        reorder(handle["where"])
    return status_of(workspace, job_id, handle)


def interactive_argv(job: dict[str, Any]) -> list[str]:
    """What to run on a terminal of the login node."""
    workspace, job_id = job["workspace"], job["id"]
    with locked(workspace, job_id):
        handle = handle_of(workspace, job_id) or {**new_handle(job), "interactive": True}
        save(workspace, job_id, handle)
        variables = [f"{name}={value}" for name, value in handle["where"].items()]
        return ["env", "-u", CLUSTER, *variables, "srun", "--pty", "--ntasks=1", *_options(job, handle), *stage(job)]


def cancel(workspace: str, job_id: str, handle: dict[str, Any], grace: float) -> dict[str, Any]:
    found = None
    with suppress(Unconfirmed):
        found = with_id(workspace, job_id, handle)
    # Once sealed it never runs, should Slurm get it after all or a dispatcher submit it again.
    if found is None and not seal(workspace, job_id):
        found = with_id(workspace, job_id, handle)
    if found is None:
        return recorded(workspace, job_id) or {}
    current = status_of(workspace, job_id, found, fresh=0)
    if has_ended(current):
        return current
    if current["state"] == "running":
        ask_to_stop(workspace, job_id, grace)
    worked, said = ask(found["where"], "scancel", f"--name={found['name']}", found["id"])
    deadline, pause = time.monotonic() + grace + _KILL_SECONDS, 0.2
    while not has_ended(current := status_of(workspace, job_id, found, fresh=0)):
        if not worked and "already complet" not in said:
            raise PoolError(f"Slurm did not cancel its job {found['id']}: {said}")
        if time.monotonic() > deadline:
            raise PoolError(f"Slurm is still ending its job {found['id']}; look again later")
        time.sleep(pause)
        pause = min(pause * 1.5, 3)
    return current


def amend(
    workspace: str, job_id: str, handle: dict[str, Any], priority: int | None, held: bool | None, partition: str | None
) -> dict[str, Any]:
    """Changes a job that waits; None leaves a setting alone."""
    with locked(workspace, job_id):
        found = confirmed(workspace, job_id)
        if found is None:
            raise PoolError("Slurm does not have the job")
        current = status_of(workspace, job_id, found, fresh=0)
        if current["state"] != "pending":
            raise BadInput(f"only a job that waits can be changed, and this one's state is {current['state']}")
        changes = [] if partition is None else [["update", f"JobId={found['id']}", f"Partition={partition}"]]
        if held is not None:
            # Plain hold, from an operator's account, would be an administrator's.
            changes.append(["uhold" if held else "release", found["id"]])
        for change in changes:
            worked, said = ask(found["where"], "scontrol", *change)
            if not worked:
                raise (NoAnswer if re.search(_UNANSWERED, said) else BadInput)(f"Slurm refuses the change: {said}")
        if priority is not None:
            save(workspace, job_id, {**found, "priority": priority})
        reorder(found["where"])
    return status_of(workspace, job_id, found, fresh=0)


def _options(job: dict[str, Any], handle: dict[str, Any]) -> list[str]:
    nice = [f"--nice={NICE_STEP}"] if handle["priority"] < 0 else []
    return [f"--job-name={handle['name']}", f"--chdir={job['workspace']}", *nice, *job["engine"]["options"]]


def _submit(job: dict[str, Any], lock: int) -> dict[str, Any]:
    workspace, job_id = job["workspace"], job["id"]
    handle = new_handle(job)
    log = log_of(workspace, job_id, "stderr")
    os.makedirs(os.path.dirname(log), exist_ok=True)
    # The supervisor writes the job's own output. This is for what Slurm, a prolog or a missing Python has to say.
    pattern = log.replace("\\", "\\\\") if "\\" in log else log.replace("%", "%%")
    argv = ["sbatch", "--parsable", "--no-requeue", "--open-mode=append", f"--output={pattern}", f"--error={pattern}"]
    argv += [*(["--hold"] if job["engine"]["held"] else []), *_options(job, handle)]
    script = f"#!/bin/sh\nexec {shlex.join(stage(job))}\n"
    save(workspace, job_id, handle)
    worked, said = ask(handle["where"], *argv, script=script, lock=lock)
    # A site's wrapper may print more, or choose one of several clusters, whose name then follows the id.
    taken = re.findall(r"^(\d+)(?:;(\S+))?$", said, re.MULTILINE)
    if worked and taken:
        handle["id"], cluster = taken[-1]
        handle["where"].update({CLUSTER: cluster} if cluster else {})
        save(workspace, job_id, handle)
        return handle
    if worked or (re.search(_UNANSWERED, said) and _NEVER_SENT not in said):
        raise NoAnswer(f"Slurm may or may not have taken the job: {said}")
    os.unlink(os.path.join(folder_of(workspace, job_id), HANDLE))
    unstage(job["data_root"], job_id)
    if _NEVER_SENT in said:
        raise NoAnswer(f"Slurm does not answer: {said}")
    raise BadInput(f"Slurm refuses the job: {said}")
