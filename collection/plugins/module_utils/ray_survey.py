"""What a Ray cluster's head says about it."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import Any

from . import job_state, ray_api
from .errors import BadInput
from .ray_network import is_own

_USUAL_TOKEN_FILE = "~/.ray/auth_token"


def look(api: dict[str, Any]) -> dict[str, Any] | None:
    """The live nodes, and anyone's unfinished jobs. None if nothing listens at the dashboard's address."""
    try:
        return {"nodes": ray_api.nodes(api), "jobs": _unfinished_jobs(api)}
    except ray_api.Gone:
        return None


def _unfinished_jobs(api: dict[str, Any]) -> list[str]:
    found = []
    for job in ray_api.ask(api, "GET", "/api/jobs/"):
        marks = job.get("metadata") or {}
        name = marks.get("gpupool_job") or job["submission_id"] or f"driver {job['job_id']}"
        workspace = marks.get("gpupool_workspace")
        if job["status"] in ("PENDING", "RUNNING") and not (workspace and _has_ended(workspace, name)):
            found.append(name)
    return found


def examine(api: dict[str, Any]) -> dict[str, Any]:
    """The version and token file of a cluster that is to be attached, whose head this host must be."""
    if api["token_file"] and not os.path.isfile(api["token_file"]):
        raise BadInput("the token file does not exist there; give the path of a file on that server, not the token")
    try:
        found = ray_api.version(api)
    except ray_api.Refused as error:
        usual = os.path.expanduser(_USUAL_TOKEN_FILE)
        if error.code not in (401, 403):
            raise
        if api["token_file"] or not os.path.isfile(usual):
            raise BadInput(f"{error}; name the file that has its token with --token-file") from None
        return examine({**api, "token_file": usual})
    for node in ray_api.nodes(api):
        if node["is_head"] and not is_own(node["address"]):
            raise BadInput(f"that cluster's head is {node['address']}; attach it through the server that runs its head")
    return {"ray_version": found["ray_version"], "token_file": api["token_file"]}


def _has_ended(workspace: str, job_id: str) -> bool:
    """Ray learns of an end a moment later, and keeps a cancelled job pending until there is room for it."""
    with suppress(OSError):  # It may be another account's.
        found = job_state.status(workspace, job_id)
        return found is not None and found["state"] != "running"
    return False
