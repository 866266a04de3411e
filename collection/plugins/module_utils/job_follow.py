"""Waiting for a job, and reading its logs."""

from __future__ import annotations

import base64
import os
import time
from contextlib import suppress
from typing import Any

from .job_control import status
from .job_state import STREAMS, UNENDED, handle_of, log_of

CHUNK_BYTES = 1 << 20


def wait(workspace: str, job_id: str, seconds: float, offsets: dict[str, int] | None = None) -> dict[str, Any]:
    """Returns when the job ends or time is up; with `offsets`, also when its logs have grown past them."""
    deadline = time.monotonic() + seconds
    pause = 0.5 if handle_of(workspace, job_id) else 0.05  # Asking an engine costs more than testing a lock.
    while True:
        # The state is read first, so an ended job with no new bytes has none left.
        job = status(workspace, job_id)
        grown = {name: chunk_of(log_of(workspace, job_id, name), offset) for name, offset in (offsets or {}).items()}
        if not job or job["state"] not in UNENDED or any(grown.values()) or time.monotonic() >= deadline:
            return {"job": job, "logs": {name: base64.b64encode(data).decode() for name, data in grown.items()}}
        time.sleep(pause)


def tails(workspace: str, job_id: str, size: int) -> dict[str, str]:
    return {name: chunk_of(log_of(workspace, job_id, name), -size).decode(errors="replace") for name in STREAMS}


def last_lines(workspace: str, job_id: str, count: int) -> dict[str, int]:
    """Where the last `count` lines of each log start, at most one chunk from its end."""
    offsets = dict.fromkeys(STREAMS, 0)
    for name in STREAMS:
        with suppress(FileNotFoundError), open(log_of(workspace, job_id, name), "rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - CHUNK_BYTES))
            lines = file.readlines()
            offsets[name] = file.tell() - sum(map(len, lines[max(0, len(lines) - count) :]))
    return offsets


def chunk_of(path: str, offset: int) -> bytes:
    """A negative offset counts from the end."""
    with suppress(FileNotFoundError), open(path, "rb") as file:
        file.seek(offset if offset >= 0 else max(0, os.fstat(file.fileno()).st_size + offset))
        return file.read(CHUNK_BYTES)
    return b""
