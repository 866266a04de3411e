"""One node of a formed Ray cluster: `ray start --block`, supervised as a job is, in a folder of its own."""

from __future__ import annotations

import json
import os
import secrets
import subprocess
import tempfile
from contextlib import suppress
from typing import Any

from . import job_start, job_state, job_stop
from .errors import PoolError
from .files import replace_file
from .gpu_pinning import variables_here
from .gpu_variables import visible
from .job_processes import JobProcesses, end_all
from .locks import wait_for_lock
from .ray_network import check_reach, free_ports

# No request id can be the same.
_JOB = "@node"
_JOB_GRACE_SECONDS = 10
_NODE_GRACE_SECONDS = 3
_PORTS = ("gcs", "dashboard", "client", "agent", "dashboard_metrics", "autoscaler_metrics")
_PRINT_VERSION = "from importlib.metadata import version; print(version('ray'))"


def version(python: str) -> str | None:
    """Of the Ray that this Python has, if any."""
    done = subprocess.run([python, "-c", _PRINT_VERSION], capture_output=True, text=True, cwd="/", check=False)
    return None if done.returncode else done.stdout.split()[-1]


def start(job: dict[str, Any], node: dict[str, Any], head: dict[str, Any] | None) -> dict[str, Any]:
    """Without `head` it is the head. Returns what others need to join it, the SECRET token included."""
    folder = job["workspace"]
    if head:
        check_reach(head["address"], head["gcs"])
    os.makedirs(folder, 0o700, exist_ok=True)
    own = _settle(folder, head["token"] if head else None)
    # The login's own would lead to another cluster, or take the place of the token file.
    for name in ("RAY_ADDRESS", "RAY_API_SERVER_ADDRESS", "RAY_AUTH_TOKEN", "RAY_REDIS_ADDRESS"):
        os.environ.pop(name, None)
    variables = {
        **job["variables"],
        "GPUPOOL_RUN": _JOB,
        "GPUPOOL_WORKSPACE": folder,
        **variables_here(job["gpus"]),
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN_PATH": own["token_file"],
        "RAY_USAGE_STATS_ENABLED": "0",
        # Ray would fail a job that has waited 15 minutes for a GPU.
        "RAY_JOB_START_TIMEOUT_SECONDS": str(365 * 86400),
        "DASHBOARD_METRIC_PORT": str(own["dashboard_metrics"]),
        "AUTOSCALER_METRIC_PORT": str(own["autoscaler_metrics"]),
    }
    command = [job["python"], "-m", "ray.scripts.scripts", "start", *_options(job, node, own, head)]
    unlimited = {"cwd": None, "time_limit": None, "record": False}
    job_start.start({**job, **unlimited, "id": _JOB, "command": command, "variables": variables})
    with open(own["token_file"], encoding="ascii") as file:
        return {**own, "address": node["address"], "token": file.read()}


def has_ended(folder: str) -> bool:
    found = job_state.status(folder, _JOB)
    return found is not None and found["state"] != "running"


def check_running(folder: str) -> None:
    if has_ended(folder):
        raise PoolError(f"Ray ended as it started. {last_words(folder)}")


def last_words(folder: str) -> str:
    said: list[str] = []
    for stream in job_state.STREAMS:
        with suppress(OSError), open(job_state.log_of(folder, _JOB, stream), errors="replace") as log:
            said += [f"  {line.rstrip()[:300]}" for line in log if line.strip()][-6:]
    return "\n".join([f"Its logs are in {folder}/logs, and end:", *said])


def running_among(jobs: list[tuple[str, str]]) -> list[str]:
    """Each job is a workspace and an id. A driver can outlive Ray's dashboard, and Ray's record of it."""
    return [job[1] for job in jobs if (job_state.status(*job) or {}).get("state") == "running"]


def cancel_jobs(jobs: list[tuple[str, str]]) -> None:
    """Gives them their grace, and their runners the time to record the end, before Ray goes."""
    # The waiting ones first, or they would start on the GPUs that come free.
    running = [job for job in jobs if not job_stop.seal(*job) and running_among([job])]
    for workspace, job_id in running:
        job_state.ask_to_stop(workspace, job_id, _JOB_GRACE_SECONDS)
    for workspace, job_id in running:
        job_stop.cancel(workspace, job_id, _JOB_GRACE_SECONDS)


def stop(folder: str) -> None:
    """Ends the processes that are proven to be this node's. Its logs and Ray's folders stay."""
    if os.path.isdir(folder):
        job_stop.cancel(folder, _JOB, _NODE_GRACE_SECONDS)
    with suppress(FileNotFoundError):
        os.unlink(os.path.join(folder, "token"))


def end_tasks(folder: str, job_id: str, grace: float) -> None:
    """Ray ends a job's workers, but not what they started in new sessions. Those have its id and this node's folder."""
    left = JobProcesses(folder, job_id, {})
    end_all(left.alive, lambda: grace)
    if stubborn := left.alive():
        raise PoolError(f"processes of {job_id} outlived SIGKILL: {', '.join(map(str, stubborn))}")


def _settle(folder: str, token: str | None) -> dict[str, Any]:
    """Ports, token and temporary folder are chosen once, however often this is called."""
    path = os.path.join(folder, "node.json")
    with open(path + ".lock", "ab") as lock:
        if not wait_for_lock(lock.fileno(), 30):
            raise PoolError("another process is starting this Ray node")
        if not os.path.exists(path):
            for part in ("src", "logs"):
                os.makedirs(os.path.join(folder, part), exist_ok=True)
            own: dict[str, Any] = dict(zip(_PORTS, free_ports(len(_PORTS))))
            own["token_file"] = os.path.join(folder, "token")
            replace_file(own["token_file"], (token or secrets.token_hex(32)).encode())
            # Not under the data root: Ray's sockets go there, and their paths may have only 107 bytes.
            own["temp"] = tempfile.mkdtemp(prefix="ray-", dir=os.environ.get("RAY_TMPDIR") or "/tmp")
            replace_file(path, json.dumps(own).encode())
    with open(path, "rb") as file:
        return dict(json.load(file))


def _options(job: dict[str, Any], node: dict[str, Any], own: dict[str, Any], head: dict[str, Any] | None) -> list[str]:
    values = {
        "node-ip-address": node["address"],
        "node-name": job["claim_id"],
        "num-gpus": len(visible(job["gpus"])),
        "num-cpus": node["cpus"],
        "object-store-memory": node["object_store_mib"] and node["object_store_mib"] << 20,
        "resources": json.dumps({f"server:{node['server']}": 1}),
        "temp-dir": own["temp"],
        "dashboard-agent-listen-port": own["agent"],
        # Any free port, where Ray's own range would be that of every other Ray on the machine.
        "min-worker-port": 0,
        "max-worker-port": 0,
    }
    if head:
        values["address"] = f"{head['address']}:{head['gcs']}"
    else:
        values["port"] = own["gcs"]
        values["ray-client-server-port"] = own["client"]
        values.update({"include-dashboard": "true", "dashboard-host": "127.0.0.1", "dashboard-port": own["dashboard"]})
    flags = ["--block", "--disable-usage-stats", *([] if head else ["--head"])]
    return flags + [f"--{name}={value}" for name, value in values.items() if value is not None]
