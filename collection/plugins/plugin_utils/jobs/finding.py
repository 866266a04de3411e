"""Finding a job by its id."""

from __future__ import annotations

from ...module_utils.errors import BadInput
from ..context import Context
from ..memory.records import Run
from ..names import did_you_mean
from ..runs.registry import find_run


def get_job(context: Context, job_id: str) -> Run:
    """A run is a job too."""
    state = context.state()
    if job := find_run(context, job_id, state):
        return job
    live = state.all(Run)
    named = [run.id for run in live if run.name == job_id]
    hint = f"; that is the name of {named[-1]}" if named else did_you_mean(job_id, (run.id for run in live))
    raise BadInput(f"there is no job {job_id[:80]!r} in the memory at {context.memory.location}{hint}")
