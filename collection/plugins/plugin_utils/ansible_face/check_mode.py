"""Tasks in check mode that depend on what an earlier task would have made."""

from __future__ import annotations

from ..context import Context
from ..runs.registry import find_run
from .action import Result


def skip_unsubmitted(context: Context, job_id: str | None) -> Result | None:
    if context.dry_run and job_id and not find_run(context, job_id):
        return {"skipped": True, "msg": f"there is no job {job_id} yet; check mode submits none"}
    return None
