"""Jobs on Slurm."""

from __future__ import annotations

from typing import Any

from .errors import PoolError
from .slurm_commands import ask, locate


def version() -> str:
    """Such as 23.11.4."""
    worked, said = ask(locate(), "sbatch", "--version")
    if not worked:
        raise PoolError(f"sbatch does not work here: {said}")
    return said.split()[-1]


def status(workspace: str, job_id: str, handle: dict[str, Any]) -> dict[str, Any] | None:
    raise NotImplementedError
