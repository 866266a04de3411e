"""Where a job's samples are kept: the latest for viewers, and a bounded log and a summary beside its output."""

from __future__ import annotations

import json
import os
from itertools import islice
from typing import Any

SAMPLE = "sample.json"
# Viewers touch it, and the supervisor samples while that goes on.
WATCHED = "watched"
SAMPLE_SECONDS = 5
MOST_LINES = 2000


def resource_log_of(workspace: str, job_id: str) -> str:
    return os.path.join(workspace, "logs", f"{job_id}.resources.jsonl")


def summary_of(workspace: str, job_id: str) -> str:
    return os.path.join(workspace, "logs", f"{job_id}.resources-summary.json")


class ResourceLog:
    """When it is full, every other line goes and samples are added half as often, so it covers the whole job."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._lines = 0
        self._offered = 0
        self._skipped: dict[str, Any] | None = None
        self.every = 1

    def add(self, sample: dict[str, Any]) -> None:
        self._skipped = sample
        self._offered += 1
        if (self._offered - 1) % self.every == 0:
            self.catch_up()

    def catch_up(self) -> None:
        """Adds the latest sample, if it was skipped."""
        if self._skipped is None:
            return
        if self._lines >= MOST_LINES:
            self._thin()
        with open(self._path, "a", encoding="utf-8") as file:
            file.write(json.dumps(self._skipped) + "\n")
        self._lines += 1
        self._skipped = None

    def _thin(self) -> None:
        with open(self._path, "ab+") as old, open(self._path + ".new", "wb") as new:
            old.seek(0)
            new.writelines(islice(old, 0, None, 2))
        os.replace(new.name, self._path)
        self._lines, self.every = (self._lines + 1) // 2, self.every * 2
