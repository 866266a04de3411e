"""Starting and cancelling a job through Ray's Jobs API, on the cluster's head."""

from __future__ import annotations

import hashlib
import json
import os
import shlex
import time
from contextlib import suppress
from typing import Any

from . import job_runner, job_state, job_stop, ray_api, ray_package
from .errors import BadInput, PoolError, Unreachable
from .job_setup import working_folder
from .locks import wait_for_lock
from .ray_status import details, status

__all__ = ["cancel", "start", "status"]

# Every head has this resource. The driver must run there, since its workspace does.
_ON_HEAD = {"node:__internal_head__": 0.001}
# Ray would kill the runner 3 s after a stop, whatever grace the job was given.
_LET_THE_RUNNER_FINISH = {"RAY_JOB_STOP_WAIT_TIME_S": "86400"}
_TURN_WAIT_SECONDS = 40
_RAY_NOTICES_SECONDS = 10


def start(job: dict[str, Any]) -> dict[str, Any] | None:
    """Hands the job to Ray, unless Ray has it or it has ended."""
    workspace, job_id = job["workspace"], job["id"]
    folder = job_state.folder_of(workspace, job_id)
    if ended := job_state.status(workspace, job_id):
        handle = job_state.handle_of(workspace, job_id)
        return status(workspace, job_id, handle) if handle else ended
    working_folder(job)
    os.makedirs(folder, exist_ok=True)
    with open(os.path.join(folder, "submitting"), "ab") as lock:
        if not wait_for_lock(lock.fileno(), _TURN_WAIT_SECONDS):
            raise Unreachable(f"another process is still handing {job_id} to Ray")
        handle = job_state.handle_of(workspace, job_id)
        if handle and (found := status(workspace, job_id, handle)):
            return found
        handle = _submit(job, folder)
    return {"state": "pending", "reason": "Ray is starting it", "engine_id": handle["id"]}


def cancel(workspace: str, job_id: str, handle: dict[str, Any], grace: float) -> dict[str, Any]:
    # Ray only marks a pending job, and runs its entrypoint all the same once there is room.
    job_stop.seal(workspace, job_id)
    is_running = (job_state.status(workspace, job_id) or {}).get("state") == "running"
    if is_running:
        job_state.ask_to_stop(workspace, job_id, grace)
    # The runner is on this host, so it can be stopped even when Ray does not answer.
    with suppress(PoolError):
        ray_api.ask(handle, "POST", f"/api/jobs/{handle['id']}/stop")
    ended = job_stop.cancel(workspace, job_id, grace)
    deadline = time.monotonic() + _RAY_NOTICES_SECONDS
    with suppress(PoolError):
        while is_running and time.monotonic() < deadline and (details(handle) or {}).get("status") == "RUNNING":
            time.sleep(0.2)
    return {**ended, "engine_id": handle["id"]}


def _submit(job: dict[str, Any], folder: str) -> dict[str, Any]:
    engine, workspace = job["engine"], job["workspace"]
    # Another pool may use the same cluster and the same request id.
    digest = hashlib.sha256(os.fsencode(folder)).hexdigest()[:10]
    handle = {
        **{key: engine[key] for key in ("address", "token_file", "cluster", "gpus")},
        "engine": "ray",
        "id": f"gpupool-{job['id'].encode('ascii', 'ignore').decode()}-{digest}",
    }
    runtime_env: dict[str, Any] = {"env_vars": {"GPUPOOL_RUN": job["id"], **_LET_THE_RUNNER_FINISH}}
    try:
        handle["session"] = ray_api.version(engine).get("session_name")
        _check_gpus(engine)
        if package := ray_package.upload(engine, os.path.join(workspace, "src")):
            runtime_env["working_dir"] = package
    except Unreachable as error:  # Not one that leaves the outcome in doubt.
        raise PoolError(f"the Ray cluster {engine['cluster']} takes no jobs: {error}") from None
    job_state.write(folder, job_state.HANDLE, handle, durable=True)
    request = {
        "submission_id": handle["id"],
        "entrypoint": "exec " + shlex.join(job_runner.stage(job)),
        "entrypoint_num_gpus": engine["gpus"],
        "entrypoint_resources": _ON_HEAD,
        "runtime_env": runtime_env,
        "metadata": {"gpupool_job": job["id"], "gpupool_workspace": workspace},
    }
    try:
        ray_api.ask(engine, "POST", "/api/jobs/", json.dumps(request).encode())
    except ray_api.Refused:
        # An earlier request that got no answer may have arrived just now.
        if details(handle) is None:
            job_runner.unstage(job["data_root"], job["id"])
            raise
    return handle


def _check_gpus(engine: dict[str, Any]) -> None:
    """Ray would keep such a job pending."""
    if engine["gpus"]:
        most = sum(node["gpus"] for node in ray_api.nodes(engine) if node["is_head"])
        if engine["gpus"] > most:
            raise BadInput(f"the job's driver cannot reserve {engine['gpus']} GPU(s): Ray's head has {most}")
