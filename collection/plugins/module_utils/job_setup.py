"""What comes before a job's first process: the right to start it, its locks and its variables."""

from __future__ import annotations

import os
import shlex
import shutil
import time
from contextlib import ExitStack
from typing import Any, NamedTuple

from .caches import cache_variables
from .errors import BadInput, Held, PoolError
from .gpu_pinning import variables_here
from .gpu_variables import SELECTORS
from .job_state import ALIVE, IN_CHARGE, STATE, boot, folder_of, record
from .lease_hold import JobHold
from .lockdown_hold import refuse_new_work
from .locks import try_lock, wait_for_lock

_OWN_COMMANDS = {"python": "", "python3": "", "pip": "-m pip", "pip3": "-m pip"}
_LOCK_WAIT_SECONDS = 30


class Begun(NamedTuple):
    """A job that is on record as running, with all that its supervisor holds for it."""

    job: dict[str, Any]
    cwd: str
    variables: dict[str, str]
    state: dict[str, Any]
    alive: int
    in_charge: int
    environment: list[int]
    hold: JobHold | None


def working_folder(job: dict[str, Any]) -> str:
    source = os.path.join(job["workspace"], "src")
    if not os.path.isdir(source):
        raise PoolError(f"{job['workspace']} is not a workspace")
    cwd: str = os.path.join(source, job.get("cwd") or source)
    if not (os.path.isdir(cwd) and os.access(cwd, os.X_OK)):
        raise BadInput(f"the working directory {cwd} does not exist on the host, or cannot be entered")
    return cwd


def open_lock(path: str, opened: ExitStack) -> int:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o644)
    opened.callback(os.close, descriptor)
    return descriptor


def first_turn(folder: str, opened: ExitStack) -> int | None:
    """The job's lock, for the one caller that may write its first state. None where that has been written."""
    alive = open_lock(os.path.join(folder, ALIVE), opened)
    state_file = os.path.join(folder, STATE)
    while not os.path.exists(state_file) and not try_lock(alive):
        time.sleep(0.02)
    return None if os.path.exists(state_file) else alive


def begin(job: dict[str, Any], alive: int, opened: ExitStack) -> Begun:
    refuse_new_work()
    folder, cwd = folder_of(job["workspace"], job["id"]), working_folder(job)
    in_charge = open_lock(os.path.join(folder, IN_CHARGE), opened)
    wait_for_lock(in_charge, _LOCK_WAIT_SECONDS)
    environment = [open_lock(job["use_lock"], opened)] if job["use_lock"] else []
    if environment and not wait_for_lock(environment[0], _LOCK_WAIT_SECONDS, shared=True):
        raise Held("packages are being replaced in the job's environment; run it again when that is done")
    variables = {**_variables(job), "PWD": cwd}
    hold = JobHold(job["lease_dir"], job["claim_id"]) if job["claim_id"] else None
    for descriptor in hold.descriptors if hold else []:
        opened.callback(os.close, descriptor)
    state = {"state": "running", "started_at": time.time(), "boot": boot()}
    record(folder, state)
    return Begun(job, cwd, variables, state, alive, in_charge, environment, hold)


def _variables(job: dict[str, Any]) -> dict[str, str]:
    chosen = dict(job["variables"])
    if not job.get("gpus") and job.get("engine") is not None:
        chosen = {name: value for name, value in chosen.items() if name not in SELECTORS}
    elif job.get("gpus") or chosen.get("CUDA_VISIBLE_DEVICES") == "":
        chosen.update(variables_here(job.get("gpus") or []))
    variables = {**os.environ, "PYTHONUNBUFFERED": "1", **cache_variables(job["data_root"]), **chosen}
    path = os.pathsep.join([*job["bin"], variables.get("PATH", os.defpath)])
    # Debian has no `python`, and the `pip` on the PATH may belong to another Python.
    shims = os.path.join(folder_of(job["workspace"], job["id"]), "bin")
    for name, arguments in _OWN_COMMANDS.items():
        found = shutil.which(name, path=path)
        beside = found and os.path.dirname(found) == os.path.dirname(job["python"])
        if not (found and beside and (arguments or os.path.samefile(found, job["python"]))):
            os.makedirs(shims, exist_ok=True)
            with open(os.path.join(shims, name), "w", encoding="utf-8") as shim:
                shim.write(f'#!/bin/sh\nexec {shlex.quote(job["python"])} {arguments} "$@"\n')
            os.chmod(shim.name, 0o755)
    return {**variables, "PATH": shims + os.pathsep + path if os.path.isdir(shims) else path}
