"""Cancelling a plain job. Its supervisor does the work; without one, the caller does."""

from __future__ import annotations

import os
import signal
import time
from contextlib import ExitStack, suppress
from typing import Any

from . import job_state
from .errors import PoolError
from .job_processes import KILL_WAIT_SECONDS, JobProcesses, end_all, send
from .job_setup import first_turn, open_lock
from .lease_hold import JobHold
from .locks import unlock, wait_for_lock

_RECORD_WAIT_SECONDS = 15


def cancel(workspace: str, job_id: str, grace: float) -> dict[str, Any]:
    """TERM, then KILL after `grace` seconds. Returns the job's status once all its processes are gone.

    A job that has ended keeps its state, and one that has not started never will.
    """
    if not os.path.isdir(workspace):
        raise PoolError(f"the workspace {workspace} is not there; its disk may not be mounted")
    seal(workspace, job_id)
    state = job_state.status(workspace, job_id) or {}
    job = JobProcesses(workspace, job_id, state)
    if state["state"] == "running":
        job_state.ask_to_stop(workspace, job_id, grace)
    return dict(see_stopped(workspace, job_id, job, grace)["job"])


def seal(workspace: str, job_id: str) -> bool:
    """Records a job as cancelled unless it has started. Returns whether it did."""
    folder = job_state.folder_of(workspace, job_id)
    with ExitStack() as opened:
        if first_turn(folder, opened) is None:
            return False
        reason = "it was cancelled before it started"
        job_state.record(folder, {"state": "cancelled", "ended_at": time.time(), "reason": reason})
    with suppress(KeyError, FileNotFoundError):
        os.unlink(job_state.read_hint(folder, job_state.STAGED)["path"])
    return True


def see_stopped(workspace: str, job_id: str, job: JobProcesses, grace: float) -> dict[str, Any]:
    """After `ask_to_stop`. Returns the status as `job`, and whether any process had to be `killed`."""
    folder = job_state.folder_of(workspace, job_id)
    with ExitStack() as opened:
        # A dropped link must not leave this half done.
        with suppress(ValueError):  # Not in the main thread.
            opened.callback(signal.signal, signal.SIGHUP, signal.signal(signal.SIGHUP, signal.SIG_IGN))
        in_charge = open_lock(os.path.join(folder, job_state.IN_CHARGE), opened)
        send([job.supervisor] if job.supervisor else [], signal.SIGCONT)
        if not wait_for_lock(in_charge, grace + KILL_WAIT_SECONDS + _RECORD_WAIT_SECONDS):
            raise _outlived(job_id, job.alive())
        state = job_state.recorded(workspace, job_id) or {}
        notes = job_state.read_hint(folder, job_state.NOTES)
        unsupervised = state["state"] == "running" and job_state.was_asked_to_stop(folder)
        # The processes that inherited the lease's lock may be the first to go.
        hold = _hold(notes.get("lease")) if unsupervised else None
        # Read again, for what the supervisor noted last.
        lookouts = [job, JobProcesses(workspace, job_id, state)]

        def alive() -> list[int]:
            return sorted({pid for each in lookouts for pid in each.alive()})

        def latest_grace() -> float:
            return float(job_state.read_hint(folder, job_state.STOP).get("grace", grace)) if unsupervised else grace

        killed = bool(alive()) and end_all(alive, latest_grace)
        if killed and (left := alive()):
            raise _outlived(job_id, left)
        if hold:
            with suppress(PoolError, OSError):
                hold.finish()
        if unsupervised:
            _record_cancelled(workspace, job_id, opened)
        unlock(in_charge)
    return {"job": job_state.status(workspace, job_id), "killed": killed or bool(notes.get("killed"))}


def _hold(lease: list[str] | None) -> JobHold | None:
    with suppress(PoolError, OSError):
        return JobHold(*lease) if lease else None
    return None


def _record_cancelled(workspace: str, job_id: str, opened: ExitStack) -> None:
    folder = job_state.folder_of(workspace, job_id)
    alive = open_lock(os.path.join(folder, job_state.ALIVE), opened)
    if not wait_for_lock(alive, _RECORD_WAIT_SECONDS, shared=True):
        raise PoolError(f"{job_id} is kept alive by a process that cannot be proven to be its own")
    state = job_state.recorded(workspace, job_id) or {}
    with suppress(OSError):
        job_state.record(folder, {"ended_at": time.time(), **state, "state": "cancelled"})


def _outlived(job_id: str, pids: list[int]) -> PoolError:
    if not pids:
        return PoolError(f"the supervisor of {job_id} has not recorded its end; it stops the job as soon as it can")
    return PoolError(f"processes of {job_id} outlived SIGKILL, and keep its GPUs: {', '.join(map(str, pids))}")
