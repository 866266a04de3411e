"""Whether a running job has stalled: it writes nothing, and its processes are not seen to work."""

from __future__ import annotations

from datetime import timedelta
from itertools import islice
from typing import Literal

from pydantic import BaseModel

from ...module_utils import job_activity
from ..context import Context
from ..memory.records import Run
from ..quantities import spell_minutes
from ..runs.follow import host_of
from .metrics import follow_metrics

# Of one core, and of one GPU. An idle program's timers and heartbeats stay below them.
_BUSY_CPU_PERCENT = 10
_BUSY_GPU_PERCENT = 5
_MOST_SAMPLES = 3


class Activity(BaseModel):
    quiet_seconds: float
    # Within the workspace; None if it has written nothing since it started.
    last_written: str | None
    # Sampled only for a job that has been quiet for too long.
    cpu_percent: float | None = None
    gpu_percent: float | None = None


def judge_activity(
    context: Context, run: Run, stall_after: timedelta, warnings: list[str]
) -> tuple[Literal["running", "busy", "stalled"], str, Activity]:
    """The verdict, the finding in words, and the evidence."""
    started, limit = (run.started_at or context.now()).timestamp(), stall_after.total_seconds()
    seen = host_of(context, run).call(job_activity.quiet, str(run.workspace), run.id, started, limit)
    activity = Activity(quiet_seconds=round(seen["seconds"], 1), last_written=seen["last_written"])
    quiet = f"{seen['seconds']:.0f}s" if seen["seconds"] < 120 else spell_minutes(int(seen["seconds"] // 60))
    if seen["seconds"] < limit:
        did = f"wrote {activity.last_written}" if activity.last_written else "started"
        return "running", f"It is running, and {did} {quiet} ago.", activity
    if not seen["is_complete"]:
        warnings.append("its workspace has too many files to look at them all, so a write may have been missed")
    activity.cpu_percent, activity.gpu_percent = _use(context, run, warnings)
    figures = {"of a core": activity.cpu_percent, "of a GPU": activity.gpu_percent}
    use = " and ".join(f"{percent:.0f}% {what}" for what, percent in figures.items() if percent is not None)
    silence = f"It has written no log or output for {quiet}"
    if (activity.cpu_percent or 0) >= _BUSY_CPU_PERCENT or (activity.gpu_percent or 0) >= _BUSY_GPU_PERCENT:
        spinning = (
            " Ranks that wait for each other in NCCL look busy too."
            if activity.gpu_percent and len(run.gpus) > 1
            else ""
        )
        return "busy", f"{silence}, but it is using {use}.{spinning}", activity
    return "stalled", silence + (f", and is using {use}." if use else "."), activity


def _use(context: Context, run: Run, warnings: list[str]) -> tuple[float | None, float | None]:
    """A first sample has no CPU figure, so this may wait for the second."""
    sample = None
    for sample in islice(follow_metrics(context, run.id), _MOST_SAMPLES):
        if sample.stale or sample.time is None or sample.cpu_percent is not None:
            break
    if sample is None or sample.stale or sample.time is None:
        warnings.append(f"its use of CPU and GPU is not known: {(sample and sample.note) or 'no fresh sample came'}")
        return None, None
    if run.engine != "plain":
        warnings.append(f"the figures leave out tasks that {run.engine.title()} runs for it outside its own processes")
    gpus = (gpu.utilization_percent for gpu in sample.gpus if gpu.utilization_percent is not None)
    return sample.cpu_percent, max(gpus, default=None)
