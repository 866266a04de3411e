"""The state of a job on Slurm. Every poll carries this to the host, and few of them reach slurmctld."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from typing import Any

from .errors import PoolError
from .job_state import STAGED, folder_of, handle_of, log_of, read_hint, recorded, write
from .slurm_commands import NoAnswer
from .slurm_handle import locked, save
from .slurm_order import reorder
from .slurm_records import ENDED, WAITING, forgotten, look_up
from .slurm_verdict import has_ended, needs_no_explanation, verdict

_SEEN = "slurm.json"
_FRESH_SECONDS = 5
# How long a busy slurmctld may take to act on a request whose sender has given up.
_DOUBT_SECONDS = 60


class Unconfirmed(NoAnswer):
    """Slurm does not have the job, but a request for it may still be on its way."""


def status(workspace: str, job_id: str, handle: dict[str, Any]) -> dict[str, Any] | None:
    try:
        found = with_id(workspace, job_id, handle)
    except Unconfirmed:
        if handle.get("interactive"):
            return {"state": "pending", "reason": "it waits for its terminal"}
        raise
    return status_of(workspace, job_id, found) if found else None


def with_id(workspace: str, job_id: str, handle: dict[str, Any]) -> dict[str, Any] | None:
    if "id" in handle:
        return handle
    with locked(workspace, job_id):
        return confirmed(workspace, job_id)


def confirmed(workspace: str, job_id: str) -> dict[str, Any] | None:
    """The handle with Slurm's id, or None if Slurm never got the job. Needs the lock."""
    handle = handle_of(workspace, job_id)
    if handle is None or "id" in handle:
        return handle
    record = look_up(handle)
    if record is None and not recorded(workspace, job_id):
        if time.time() < handle["asked_at"] + _DOUBT_SECONDS:
            raise Unconfirmed("Slurm has not confirmed the job; within a minute it will be clear whether it took it")
        return None
    # No id is left of a job that ran and was forgotten before anyone looked.
    handle["id"] = record["id"] if record else ""
    save(workspace, job_id, handle)
    return handle


def status_of(workspace: str, job_id: str, handle: dict[str, Any], fresh: float = _FRESH_SECONDS) -> dict[str, Any]:
    found = _status_of(workspace, job_id, handle, fresh)
    if handle["priority"] > 0 and found["state"] != "pending":
        _restore_order(workspace, job_id, handle)
    return found


def _status_of(workspace: str, job_id: str, handle: dict[str, Any], fresh: float) -> dict[str, Any]:
    supervised = recorded(workspace, job_id) or {}
    if needs_no_explanation(supervised):
        return {**supervised, "engine_id": handle["id"]}
    seen = read_hint(folder_of(workspace, job_id), _SEEN)
    # Once the supervisor has ended, Slurm's last word is a moment away.
    is_fresh = 0 <= time.time() - seen.get("at", 0) < (min(fresh, 0.5) if has_ended(supervised) else fresh)
    if not is_fresh and seen.get("state") not in ENDED:
        seen = _ask_about(workspace, job_id, handle, "started_at" in supervised)
        supervised = recorded(workspace, job_id) or {}
    if "error" not in seen:
        return verdict(seen, supervised)
    if has_ended(supervised):
        return {**supervised, "engine_id": handle["id"]}
    raise NoAnswer(seen["error"])


def _ask_about(workspace: str, job_id: str, handle: dict[str, Any], had_started: bool) -> dict[str, Any]:
    try:
        record = (handle["id"] and look_up(handle)) or forgotten(handle["id"], log_of(workspace, job_id, "stderr"))
    except PoolError as error:
        record = {"error": str(error)}
    if had_started and record.get("was_requeued") and record["state"] in WAITING:
        record.update(state="RESTARTED", ended_at=time.time())
    if record.get("state") in ENDED:
        # The variables of a job that never ran.
        with suppress(KeyError, FileNotFoundError):
            os.unlink(read_hint(folder_of(workspace, job_id), STAGED)["path"])
    with suppress(OSError):  # A full disk must not hide the state.
        write(folder_of(workspace, job_id), _SEEN, {**record, "at": time.time()})
    return record


def _restore_order(workspace: str, job_id: str, handle: dict[str, Any]) -> None:
    """The jobs that were put back for this one come forward again, once."""
    with suppress(PoolError, OSError):
        reorder(handle["where"])
        save(workspace, job_id, {**handle, "priority": 0})
