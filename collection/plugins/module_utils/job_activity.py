"""When a job last wrote anything, by the host's clock."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from typing import Any, Iterator

from .job_state import STREAMS, log_of

_LOOKING_SECONDS = 5
# A file server's clock may be a little ahead; a date beyond that came out of an archive.
_CLOCKS_DIFFER_SECONDS = 300


def quiet(workspace: str, job_id: str, started_at: float, enough: float) -> dict[str, Any]:
    """Stops looking at the first write that is less than `enough` seconds old."""
    now, deadline = time.time(), time.monotonic() + _LOOKING_SECONDS
    latest, name, is_complete = started_at, None, True
    for path in _written(workspace, job_id):
        with suppress(OSError):
            written = os.lstat(path).st_mtime
            if latest < written < now + _CLOCKS_DIFFER_SECONDS:
                latest, name = written, os.path.relpath(path, workspace)
        if now - latest < enough or time.monotonic() > deadline:
            is_complete = now - latest < enough
            break
    name = name and name.encode(errors="replace").decode()
    return {"seconds": max(0, now - latest), "last_written": name, "is_complete": is_complete}


def _written(workspace: str, job_id: str) -> Iterator[str]:
    yield from (log_of(workspace, job_id, stream) for stream in STREAMS)
    for top in ("output", "logs", "src"):
        for folder, __, names in os.walk(os.path.join(workspace, top)):
            # The supervisor's record of resources grows however stuck the job is.
            yield from (os.path.join(folder, name) for name in names if not name.startswith(job_id + ".resources"))
