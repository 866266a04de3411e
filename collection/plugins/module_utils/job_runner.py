"""The supervisor as a program in the foreground, for Ray, Slurm and a terminal to run."""

from __future__ import annotations

import json
import os
import signal
import sys
import time
from contextlib import ExitStack, suppress
from typing import Any, NoReturn

from .errors import PoolError
from .job_launch import complain
from .job_setup import begin, first_turn, working_folder
from .job_state import STAGED, STATE, folder_of, read, record, write
from .job_supervisor import NOT_STARTED, Supervisor


def stage(job: dict[str, Any]) -> list[str]:
    """The command that runs the job, at most once. No variable's value is in it or in the workspace."""
    folder, private = folder_of(job["workspace"], job["id"]), _private_file(job["data_root"], job["id"])
    program = os.path.join(folder, "runner.py")
    if not read(folder, STATE):
        working_folder(job)
    with ExitStack() as opened:
        is_new = first_turn(folder, opened) is not None
        _place(program, job["runner"], 0o644)
        if is_new:
            write(folder, STAGED, {"path": private})
            os.makedirs(os.path.dirname(private), 0o700, exist_ok=True)
            _place(private, json.dumps({**job, "runner": None}), 0o600)
    return [sys.executable, "-I", "-S", program, folder, private]


def unstage(data_root: str, job_id: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(_private_file(data_root, job_id))


def run(folder: str, private: str) -> NoReturn:
    """Exits with the job's code, or with 125 where this call did not start it."""
    stop_signals: list[int] = []
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, lambda caught, _: stop_signals.append(caught))
    opened = ExitStack()
    alive = first_turn(folder, opened)
    job = read(*os.path.split(private))
    if alive is None or job is None or folder_of(job["workspace"], job["id"]) != folder:
        print("gpupool: this job has already been started or cancelled", file=sys.stderr)
        sys.exit(NOT_STARTED)
    try:
        os.unlink(private)
        begun = begin(job, alive, opened)
    except (PoolError, OSError) as error:
        _refuse(job, folder, str(error))
    sys.exit(Supervisor(begun, stop_signals).run())


def _refuse(job: dict[str, Any], folder: str, reason: str) -> NoReturn:
    complain(job, reason)
    times = dict.fromkeys(("started_at", "ended_at"), time.time())
    record(folder, {"state": "failed", "exit_code": NOT_STARTED, "cause": "set_up", "reason": reason, **times})
    sys.exit(NOT_STARTED)


def _private_file(data_root: str, job_id: str) -> str:
    return os.path.join(data_root, ".gpupool", "staged", f"{job_id}.json")


def _place(path: str, text: str, mode: int) -> None:
    staged = f"{path}.{os.getpid()}"
    try:
        with open(os.open(staged, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "wb") as file:
            file.write(text.encode())
        os.replace(staged, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(staged)
