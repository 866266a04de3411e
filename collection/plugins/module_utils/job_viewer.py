"""A viewer's end of a job's samples. It measures nothing, so any number of viewers cost the job what one does."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from typing import Any

from .errors import PoolError
from .job_control import status
from .job_samples import SAMPLE, SAMPLE_SECONDS, WATCHED, summary_of
from .job_state import folder_of, read_hint, recorded

STALE_SECONDS = 3 * SAMPLE_SECONDS


def latest(workspace: str, job_id: str, seconds: float, after: float = 0) -> dict[str, Any]:
    """The job's status, sample and summary. Waits up to `seconds` for a fresh sample later than `after`."""
    folder = folder_of(workspace, job_id)
    deadline = time.monotonic() + seconds
    job, ask_at = None, 0.0
    while True:
        if time.monotonic() >= ask_at:
            job, ask_at = _status(workspace, job_id), time.monotonic() + 1
            running = bool(job and job["state"] == "running")
            if running:
                _show_interest(os.path.join(folder, WATCHED))
        sample = read_hint(folder, SAMPLE)
        if sample:
            age = max(0, time.time() - sample["time"])
            sample.update(age_seconds=round(age, 1), stale=not running or age > STALE_SECONDS)
        is_news = sample and not sample["stale"] and sample["time"] > after
        if is_news or not running or time.monotonic() >= deadline:
            summary = read_hint(*os.path.split(summary_of(workspace, job_id)))
            return {"job": job, "sample": sample or None, "summary": None if running else summary or None}
        time.sleep(0.1)


def _status(workspace: str, job_id: str) -> dict[str, Any] | None:
    """Samples go on while Ray or Slurm does not answer."""
    try:
        return status(workspace, job_id)
    except PoolError as error:
        return recorded(workspace, job_id) or {"state": "unknown", "reason": str(error)}


def _show_interest(path: str) -> None:
    # On a full or read-only disk the sample goes stale, and is marked so.
    with suppress(OSError), open(path, "ab") as file:
        os.utime(file.fileno())
