"""What a job uses: its supervisor's latest sample, and for an ended job its summary."""

from __future__ import annotations

import os
import tempfile
import time
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from ...module_utils import job_viewer
from ...module_utils.errors import PoolError, Unreachable
from ...module_utils.job_samples import SAMPLE_SECONDS, summary_of
from ...module_utils.job_state import UNENDED, read_hint
from ..context import Context
from ..memory.records import JobState, Run
from ..quantities import spell_size
from ..runs.follow import RECONNECT_SECONDS, host_of, pause_after
from ..runs.registry import backup_of
from .finding import get_job

_WAIT_SECONDS = 2 * SAMPLE_SECONDS


class GpuUse(BaseModel):
    uuid: str
    index: int | None
    # Always the whole card's.
    utilization_percent: int | None
    memory_used_mib: int | None
    memory_total_mib: int | None
    # `job`, or `card` where the driver does not show the job's processes and the figure includes others'.
    memory_scope: str

    def describe(self) -> str:
        busy = "" if self.utilization_percent is None else f" {self.utilization_percent}%"
        scope = " (whole card)" if self.memory_scope == "card" else ""
        return f"GPU {self.index}{busy} {_size(self.memory_used_mib)}{scope}"


class Peaks(BaseModel):
    """The highest figures among the samples. What happened between two samples is not in them."""

    sampled_peak_cpu_percent: float | None = None
    sampled_peak_rss_mib: float | None = None
    sampled_peak_processes: int | None = None
    sampled_peak_gpu_memory_mib: int | None = None
    sampled_peak_gpu_utilization_percent: int | None = None

    def describe_peaks(self) -> str:
        rss, gpu_memory = self.sampled_peak_rss_mib, self.sampled_peak_gpu_memory_mib
        peaks = [
            ("CPU {:.0f}%", self.sampled_peak_cpu_percent),
            ("RSS {}", None if rss is None else _size(rss)),
            ("processes {}", self.sampled_peak_processes),
            ("GPU {}%", self.sampled_peak_gpu_utilization_percent),
            ("GPU memory {}", None if gpu_memory is None else _size(gpu_memory)),
        ]
        return "Sampled peaks: " + ", ".join(form.format(value) for form, value in peaks if value is not None)


class Summary(Peaks):
    # False where the job was lost, so that its last minute is missing.
    complete: bool
    samples: int
    logged_every_seconds: float
    elapsed_seconds: float
    cpu_seconds: float
    mean_cpu_percent: float


class Metrics(Peaks):
    """Where there is no sample, `time` and every figure are None, and `note` says why."""

    id: str
    state: JobState
    time: datetime | None = None
    age_seconds: float | None = None
    stale: bool = False
    # 100 is one core. None in a first sample.
    cpu_percent: float | None = None
    cpu_seconds: float | None = None
    rss_mib: float | None = None
    processes: int | None = None
    gpus: list[GpuUse] = Field(default_factory=list)
    gpu_error: str | None = None
    summary: Summary | None = None
    note: str | None = None

    @property
    def has_ended(self) -> bool:
        return self.state not in UNENDED

    def describe(self, peaks: bool = True) -> str:
        lines = [f"{self.id}: {self.note}"] if self.note else []
        if done := self.summary:
            lines.append(
                f"{done.cpu_seconds:g} s of CPU in {done.elapsed_seconds:g} s (mean {done.mean_cpu_percent:.0f}%), "
                f"samples {done.samples}{'' if done.complete else ', not up to its end'}"
            )
            return "\n".join([*lines, done.describe_peaks()])
        if self.time:
            cpu = "-" if self.cpu_percent is None else f"{self.cpu_percent:.0f}%"
            parts = [f"{self.time.astimezone():%X}", f"CPU {cpu}", f"RSS {_size(self.rss_mib)}"]
            parts += [f"processes {self.processes}", *(gpu.describe() for gpu in self.gpus)]
            parts += [f"GPU: {self.gpu_error}"] if self.gpu_error else []
            parts += [f"stale, {self.age_seconds:.0f} s old"] if self.stale else []
            lines += ["  ".join(parts), *([self.describe_peaks()] if peaks else [])]
        return "\n".join(lines)


def metrics(context: Context, job_id: str) -> Metrics:
    """Waits a moment for a first sample where nobody has been watching."""
    return _ask(context, get_job(context, job_id), None)


def follow_metrics(context: Context, job_id: str) -> Iterator[Metrics]:
    """Each new sample, until the job has ended. While none comes, the last one is repeated and marked stale."""
    last: Metrics | None = None
    answered_at = time.monotonic()
    while True:
        run = None
        try:
            found = _ask(context, run := get_job(context, job_id), last)
        except Unreachable as error:
            silence = time.monotonic() - answered_at
            if silence > RECONNECT_SECONDS or (run and run.has_ended):
                raise
            known = last or Metrics(id=job_id, state="unknown")
            age = None if known.age_seconds is None else round(known.age_seconds + silence, 1)
            last = known.model_copy(update={"state": "unknown", "stale": known.time is not None, "note": str(error)})
            yield last.model_copy(update={"age_seconds": age})
            pause_after(silence)
            continue
        answered_at = time.monotonic()
        if last is None or found.stale or (found.time, found.note) != (last.time, last.note):
            yield found
        if found.has_ended:
            return
        last = found
        if found.state != "running":
            time.sleep(2)


def _ask(context: Context, run: Run, last: Metrics | None) -> Metrics:
    if not run.launched or run.workspace is None or (run.has_ended and run.started_at is None):
        return Metrics(id=run.id, state=run.state, note=_without_sample(run.state, run.reason, started=False))
    after = last.time.timestamp() + 0.001 if last and last.time else 0
    try:
        host = host_of(context, run).within(_WAIT_SECONDS + context.timeout + 30)
        found = host.call(job_viewer.latest, run.workspace, run.id, _WAIT_SECONDS, after)
    except PoolError:
        found = {"job": None, "sample": None, "summary": _saved_summary(context, run)}
        if not found["summary"]:
            raise
    if not (found["job"] or found["summary"]):
        found["summary"] = _saved_summary(context, run)
    job, sample = found["job"] or {}, found["sample"] or {}
    state = run.state if run.has_ended else job.get("state", "unknown")
    if sample or found["summary"]:
        note = None if state == "running" else f"its state is {state}"
    elif job:
        note = _without_sample(state, job.get("reason"), started="started_at" in job)
    else:
        note = f"its files are not in {run.workspace} on {run.server}"
    try:
        return Metrics(**sample | {"id": run.id, "state": state, "summary": found["summary"], "note": note})
    except ValidationError as error:
        raise PoolError(f"the samples of {run.id} in {run.workspace} on {run.server} are damaged") from error


def _saved_summary(context: Context, run: Run) -> dict[str, Any] | None:
    backup = backup_of(context, run) if run.has_ended and run.spec and run.spec.record else None
    if backup is None:
        return None
    from ..backups.restore import restore_backup  # Late, since the host usually answers.

    with tempfile.TemporaryDirectory(prefix="gpupool-metrics-") as folder:
        restore_backup(context, backup.id, folder, wanted=summary_of("", run.id).__eq__)
        return read_hint(*os.path.split(summary_of(folder, run.id))) or None


def _without_sample(state: str, reason: str | None, started: bool) -> str:
    if state == "running":
        return "its supervisor has given no sample; it may have been killed, or the disk may be full"
    if state in UNENDED:
        return f"it is {state}, so there is nothing to measure yet" + (f": {reason}" if reason else "")
    if not started:
        return f"it never started; its state is {state}"
    return f"its state is {state}, and nobody watched it while it ran; submit with --record to keep samples"


def _size(mib: float | None) -> str:
    return "memory unknown" if mib is None else spell_size(int(mib * (1 << 20)))
