"""What Slurm knows of a job: squeue's record while it has one, then sacct's, then the line it left in the log."""

from __future__ import annotations

import os
import re
import time
from contextlib import suppress
from typing import Any

from .slurm_commands import CLUSTER, NoAnswer, ask

ENDED = (
    "COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "OUT_OF_MEMORY", "DEADLINE",
    "NODE_FAIL", "BOOT_FAIL", "PREEMPTED", "REVOKED",
    # These two are not Slurm's own.
    "FORGOTTEN", "RESTARTED",
)  # fmt: skip
WAITING = ("PENDING", "CONFIGURING", "REQUEUED", "REQUEUE_FED", "REQUEUE_HOLD", "RESV_DEL_HOLD", "SPECIAL_EXIT")
_FAREWELLS = {
    "TIME LIMIT": "TIMEOUT",
    "PREEMPTION": "PREEMPTED",
    "NODE FAILURE": "NODE_FAIL",
    "JOB REQUEUE": "RESTARTED",
}
_NUMBER = re.compile(r"[0-9]{1,11}")
# The runner's exit code when Slurm runs it a second time.
_NOT_STARTED = 125


def look_up(handle: dict[str, Any]) -> dict[str, Any] | None:
    """Always by the job's unique name as well, since Slurm uses a job id again."""
    own = ["--federation", f"--name={handle['name']}", f"--user={os.getuid()}"]
    own += [f"--jobs={handle['id']}"] if "id" in handle else []
    return _queued(handle, own) or _accounted(handle, own)


def forgotten(slurm_id: str, log: str) -> dict[str, Any]:
    """Without accounting, Slurm forgets a job five minutes after its end."""
    state = "FORGOTTEN"
    with suppress(FileNotFoundError), open(log, "rb") as file:
        file.seek(max(0, os.fstat(file.fileno()).st_size - 65536))
        farewell = rf"\*\*\* JOB {slurm_id} ON \S+ CANCELLED AT .* DUE TO ({'|'.join(_FAREWELLS)})"
        found = re.search(farewell, file.read().decode(errors="replace"))
        state = _FAREWELLS[found[1]] if found else state
    return _record(slurm_id, state)


def _queued(handle: dict[str, Any], own: list[str]) -> dict[str, Any] | None:
    columns = "JobID:20|,State:30|,exit_code:20|,StartTime:30|,EndTime:30|,RestartCnt:10|,Reason:200"
    worked, said = ask(handle["where"], "squeue", "--noheader", "--all", "--states=all", *own, f"--Format={columns}")
    if not worked and "Invalid job id" not in said:
        raise NoAnswer(f"Slurm does not answer: {said}")
    return next((_record(*row) for row in _rows(said, 7)), None) if worked else None


def _accounted(handle: dict[str, Any], own: list[str]) -> dict[str, Any] | None:
    since = time.strftime("--starttime=%Y-%m-%d", time.localtime(handle["asked_at"] - 86400))
    argv = ["sacct", "--noheader", "--parsable2", "--allocations", "--format=JobIDRaw,State,ExitCode,Start,End"]
    argv += [f"--clusters={handle['where'][CLUSTER]}"] if CLUSTER in handle["where"] else []
    rows = []
    # Many sites have no accounting, or keep users from it. The job is over all the same.
    with suppress(OSError, NoAnswer):
        rows = _rows(ask(handle["where"], *argv, *own, "--duplicates" if "id" in handle else since)[1], 5)
    if not rows:
        return None
    # Each requeue adds a row.
    cells = [*rows[-1], str(len(rows) - 1)]
    record = _record(*cells)
    # Accounting goes on calling a job running that the controller has lost.
    return record if record["state"] in ENDED else _record(record["id"], "FORGOTTEN")


def _rows(said: str, width: int) -> list[list[str]]:
    rows = ([cell.strip() for cell in line.split("|", width - 1)] for line in said.splitlines())
    return [row for row in rows if len(row) == width and _NUMBER.fullmatch(row[0])]


def _record(
    slurm_id: str,
    state: str,
    exit_code: str = "",
    start: str = "",
    end: str = "",
    restarts: str = "0",
    reason: str = "",
) -> dict[str, Any]:
    is_second_run = restarts != "0" and _exit_code(exit_code) == _NOT_STARTED
    return {
        "id": slurm_id,
        # sacct says "CANCELLED by 1000".
        "state": "RESTARTED" if is_second_run else state.partition(" ")[0],
        "was_requeued": restarts != "0",
        "exit_code": _exit_code(exit_code),
        "started_at": int(start) if _NUMBER.fullmatch(start) else None,
        "ended_at": int(end) if _NUMBER.fullmatch(end) else None,
        "reason": "" if reason == "None" else reason,
    }


def _exit_code(text: str) -> int | None:
    """sacct and newer squeues print CODE:SIGNAL, and older squeues the status of wait(2)."""
    found = re.fullmatch(r"(\d{1,5})(?::(\d{1,5}))?", text)
    if not found:
        return None
    code, signal = (int(found[1]), int(found[2])) if found[2] else (int(found[1]) >> 8, int(found[1]) & 0x7F)
    # Slurm's own errors, such as 0:53 and 0:125, only look like signals.
    return code if not signal else 128 + signal if signal < 32 else None
