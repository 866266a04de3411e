"""Jobs on Slurm."""

from __future__ import annotations

from typing import Any


def status(workspace: str, job_id: str, handle: dict[str, Any]) -> dict[str, Any] | None:
    raise NotImplementedError
