"""A job's files in its workspace, and what they say about it."""

from __future__ import annotations

import json
import os
from typing import Any

from .locks import try_lock

STREAMS = ("stdout", "stderr")
HANDLE = "engine.json"


def folder_of(workspace: str, job_id: str) -> str:
    return os.path.join(workspace, ".gpupool", "jobs", job_id)


def log_of(workspace: str, job_id: str, stream: str) -> str:
    return os.path.join(workspace, "logs", f"{job_id}.{stream}.log")


def record(folder: str, state: dict[str, Any]) -> None:
    path = os.path.join(folder, "state.json")
    with open(path + ".new", "w", encoding="utf-8") as file:
        json.dump(state, file)
        file.flush()
        os.fsync(file.fileno())
    os.replace(path + ".new", path)


def status(workspace: str, job_id: str) -> dict[str, Any] | None:
    """None for a job that was never started here."""
    folder = folder_of(workspace, job_id)
    try:
        with open(os.path.join(folder, "alive"), "rb") as alive:
            # A lock and not a PID: it cannot be reused, and it ends with a reboot.
            dead = try_lock(alive.fileno(), shared=True)
            with open(os.path.join(folder, "state.json"), "rb") as file:
                state: dict[str, Any] = json.load(file)
    except FileNotFoundError:
        return None
    return {**state, "state": "lost"} if dead and state["state"] == "running" else state


def handle_of(workspace: str, job_id: str) -> dict[str, Any] | None:
    """How Ray or Slurm knows the job; None for a plain one."""
    try:
        with open(os.path.join(folder_of(workspace, job_id), HANDLE), "rb") as file:
            return dict(json.load(file))
    except FileNotFoundError:
        return None
