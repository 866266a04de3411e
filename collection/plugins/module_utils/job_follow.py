"""Waiting for a job, and reading its logs."""

from __future__ import annotations

import base64
import os
import time
from contextlib import suppress
from typing import Any

from .job_control import status
from .job_state import STREAMS, log_of

CHUNK_BYTES = 1 << 20


def wait(workspace: str, job_id: str, seconds: float, offsets: dict[str, int] | None = None) -> dict[str, Any]:
    """Returns when the job ends or time is up; with `offsets`, also when its logs have grown past them."""
    deadline = time.monotonic() + seconds
    while True:
        # The state is read first, so an ended job with no new bytes has none left.
        job = status(workspace, job_id)
        grown = {name: _read(log_of(workspace, job_id, name), offset) for name, offset in (offsets or {}).items()}
        if not job or job["state"] != "running" or any(grown.values()) or time.monotonic() >= deadline:
            return {"job": job, "logs": {name: base64.b64encode(data).decode() for name, data in grown.items()}}
        time.sleep(0.1)


def tails(workspace: str, job_id: str, size: int) -> dict[str, str]:
    return {name: _read(log_of(workspace, job_id, name), -size).decode(errors="replace") for name in STREAMS}


def _read(path: str, offset: int) -> bytes:
    """A negative offset counts from the end."""
    with suppress(FileNotFoundError), open(path, "rb") as file:
        file.seek(offset if offset >= 0 else max(0, os.fstat(file.fileno()).st_size + offset))
        return file.read(CHUNK_BYTES)
    return b""
