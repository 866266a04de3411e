"""How a job on Ray stands. Once its runner has started, the runner's files say so and Ray is not asked."""

from __future__ import annotations

import os
import time
from contextlib import ExitStack, suppress
from typing import Any

from . import job_state, ray_api
from .job_setup import first_turn


def status(workspace: str, job_id: str, handle: dict[str, Any]) -> dict[str, Any] | None:
    """None if Ray never got the job."""
    found = job_state.status(workspace, job_id) or _before_start(workspace, job_id, handle)
    return found and {**found, "engine_id": handle["id"]}


def details(handle: dict[str, Any]) -> dict[str, Any] | None:
    """Ray's own record of the job."""
    try:
        return dict(ray_api.ask(handle, "GET", f"/api/jobs/{handle['id']}"))
    except ray_api.Refused as error:
        if error.code != 404:
            raise
        return None


def _before_start(workspace: str, job_id: str, handle: dict[str, Any]) -> dict[str, Any] | None:
    try:
        known = details(handle)
        if known is None and ray_api.version(handle).get("session_name") == handle["session"]:
            return None
    except ray_api.Gone:
        known = None
    if known is None:
        reason = f"the Ray cluster {handle['cluster']} went away before the job started"
        return _end_unstarted(workspace, job_id, state="lost", reason=reason)
    if known["status"] == "STOPPED":
        return _end_unstarted(workspace, job_id, state="cancelled", reason="it was stopped in Ray before it started")
    if known["status"] in ("FAILED", "SUCCEEDED"):
        reason = f"Ray could not start it: {ray_api.last_line(known['message'] or '')}"
        return _end_unstarted(workspace, job_id, state="failed", reason=reason, cause="set_up")
    if known["status"] == "PENDING" and handle["gpus"]:
        return {"state": "pending", "reason": f"waiting for Ray to give its driver {handle['gpus']} GPU(s) of the head"}
    return {"state": "pending", "reason": "Ray is starting it"}


def _end_unstarted(workspace: str, job_id: str, **outcome: str) -> dict[str, Any] | None:
    """Takes the runner's turn, so that it can never start. If the runner was first, its word stands."""
    folder = job_state.folder_of(workspace, job_id)
    with ExitStack() as opened:
        if first_turn(folder, opened) is not None:
            job_state.record(folder, {**outcome, "ended_at": time.time()})
            with suppress(KeyError, FileNotFoundError):
                os.unlink(job_state.read_hint(folder, job_state.STAGED)["path"])
    return job_state.status(workspace, job_id)
