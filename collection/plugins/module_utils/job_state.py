"""A job's files in its workspace, and what they say about it."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from typing import Any

from .kernel import BOOT_ID, kernel_text, oom_kills, stat_fields
from .locks import try_lock

ENDED = ("succeeded", "failed", "cancelled", "lost")
UNENDED = ("pending", "running", "unknown")
STREAMS = ("stdout", "stderr")
HANDLE = "engine.json"
STATE = "state.json"
# Locked by the supervisor and the job's processes.
ALIVE = "alive"
# Locked by the supervisor alone, or by whoever cancels the job in its place.
IN_CHARGE = "in-charge"
STOP = "stop.json"
# What the supervisor knew, for whoever has to go on without it.
NOTES = "notes.json"
# Says where a staged job's private file is.
STAGED = "staged.json"


def folder_of(workspace: str, job_id: str) -> str:
    return os.path.join(workspace, ".gpupool", "jobs", job_id)


def log_of(workspace: str, job_id: str, stream: str) -> str:
    return os.path.join(workspace, "logs", f"{job_id}.{stream}.log")


def read(folder: str, name: str) -> dict[str, Any] | None:
    try:
        with open(os.path.join(folder, name), "rb") as file:
            return dict(json.load(file))
    except FileNotFoundError:
        return None


def read_hint(folder: str, name: str) -> dict[str, Any]:
    """A file that was not flushed to disk, so that a crash may have left it empty."""
    with suppress(OSError, ValueError, TypeError, RecursionError):
        return read(folder, name) or {}
    return {}


def write(folder: str, name: str, content: dict[str, Any], durable: bool = False) -> None:
    staged = os.path.join(folder, f".{name}.{os.getpid()}")
    with open(staged, "w", encoding="utf-8") as file:
        file.write(json.dumps(content))
        if durable:
            file.flush()
            os.fsync(file.fileno())
    os.replace(staged, os.path.join(folder, name))


def record(folder: str, state: dict[str, Any]) -> None:
    write(folder, STATE, state, durable=True)


def recorded(workspace: str, job_id: str) -> dict[str, Any] | None:
    """What the supervisor last wrote, on whichever node it runs. `running` does not prove that it still does."""
    state = read(folder_of(workspace, job_id), STATE)
    return state and {key: value for key, value in state.items() if key != "boot"}


def status(workspace: str, job_id: str) -> dict[str, Any] | None:
    """None for a job that was never started here."""
    folder = folder_of(workspace, job_id)
    try:
        with open(os.path.join(folder, ALIVE), "rb") as alive:
            # A lock and not a PID: it cannot be reused, and it ends with a reboot.
            dead = try_lock(alive.fileno(), shared=True)
            state = read(folder, STATE)
    except FileNotFoundError:
        return None
    if state is None:
        return None
    began_in = state.pop("boot", None)
    if not dead or state["state"] != "running":
        return state
    if was_asked_to_stop(folder):
        return state if is_in_charge(folder) else {**state, "state": "cancelled"}
    return {**state, "state": "lost", "reason": _why_lost(folder, began_in)}


def streams_of_ended_jobs(workspace: str) -> set[str]:
    """As paths inside the workspace. An engine's job is left out, since it may have run on another node."""
    streams: set[str] = set()
    with suppress(OSError):
        for job_id in os.listdir(folder_of(workspace, "")):
            folder = folder_of(workspace, job_id)
            if read_hint(folder, STATE).get("state") in ENDED and not os.path.exists(os.path.join(folder, HANDLE)):
                streams.update(log_of("", job_id, stream) for stream in STREAMS)
    return streams


def is_in_charge(folder: str) -> bool:
    with suppress(FileNotFoundError), open(os.path.join(folder, IN_CHARGE), "rb") as file:
        return not try_lock(file.fileno(), shared=True)
    return False


def ask_to_stop(workspace: str, job_id: str, grace: float) -> None:
    """The supervisor sees this within a second, on any node. However the job then ends, it is `cancelled`."""
    folder = folder_of(workspace, job_id)
    try:
        write(folder, STOP, {"grace": grace})
    except OSError:  # A full disk still takes an empty file, which leaves the grace at its default.
        open(os.path.join(folder, STOP), "ab").close()


def was_asked_to_stop(folder: str) -> bool:
    return os.path.exists(os.path.join(folder, STOP))


def handle_of(workspace: str, job_id: str) -> dict[str, Any] | None:
    """How Ray or Slurm knows the job; None for a plain one."""
    return read(folder_of(workspace, job_id), HANDLE)


def boot() -> list[str]:
    """Names this boot of the kernel, and this start of the container: when its first process began."""
    return [kernel_text(BOOT_ID).strip(), *stat_fields(1)[19:20]]


def _why_lost(folder: str, began_in: list[str] | None) -> str:
    now = boot()
    if not began_in or not now[0]:
        return "it ended without an exit code, as after a reboot"
    for what, before, after in zip(("host was rebooted", "container was restarted"), began_in, now):
        if before != after:
            return f"its {what} while it ran"
    reason = "its supervisor was killed, so its exit code is not known; the host was not rebooted"
    seen = read_hint(folder, NOTES).get("oom")
    if seen and oom_kills(seen["counter"]) > seen["kills"]:
        return f"{reason}. The kernel has since killed for lack of memory {seen['where']}, which may be the cause"
    return reason
