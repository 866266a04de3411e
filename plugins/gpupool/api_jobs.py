"""The part of `Pool` that submits and follows jobs. Wherever it takes a job, its id will do."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal

from pydantic import NonNegativeInt

from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context
from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.cancel import DEFAULT_GRACE_SECONDS, cancel_job
from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.diagnose import STALL_AFTER, Diagnosis, diagnose
from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.logs import Logs, read_logs
from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.metrics import Metrics, follow_metrics, metrics
from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.request import Duration, JobRequest, Size
from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.resubmit import resubmit
from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.submit import submit
from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.views import JobView, list_jobs, show_job, view_of
from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.waiting import save_output, wait_for_job
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import DEFAULT_QUEUE
from ansible_collections.gpupool.core.plugins.plugin_utils.quantities import parse_duration
from ansible_collections.gpupool.core.plugins.plugin_utils.queues.amend import amend_job
from ansible_collections.gpupool.core.plugins.plugin_utils.runs.follow import OnLog
from ansible_collections.gpupool.core.plugins.plugin_utils.status.views import ClaimView

from .checking import checked, id_of

Job = JobView | str


class JobMethods:
    _context: Context

    @checked
    def submit(
        self,
        command: Sequence[str] = (),
        *,
        wrap: str | None = None,
        server: str | None = None,
        claim: ClaimView | str | None = None,
        name: str | None = None,
        request_id: str | None = None,
        queue: str = DEFAULT_QUEUE,
        priority: int = 0,
        hold: bool = False,
        after: Sequence[Job] = (),
        gpus: int | None = None,
        whole: bool = False,
        share: Size = None,
        duration: Duration = None,
        time_limit: Duration = None,
        gpu_model: str | None = None,
        min_gpu_memory: Size = None,
        min_ram: Size = None,
        min_cores: float | None = None,
        min_disk: Size = None,
        max_ram: Size = None,
        max_cores: float | None = None,
        confine_gpus: bool = False,
        tags: Sequence[str] = (),
        datasets: Sequence[str] = (),
        models: Sequence[str] = (),
        src: str | Path | None = None,
        exclude: Sequence[str] = (),
        cwd: str | None = None,
        literal: bool = False,
        requirements: Sequence[str | Path] = (),
        packages: Sequence[str] = (),
        extras: Sequence[str] = (),
        conda_packages: Sequence[str] = (),
        environment: str | None = None,
        installer: Literal["auto", "pip", "uv"] = "auto",
        on_conflict: Literal["fail", "replace", "isolate"] = "fail",
        env: Sequence[str] = (),
        variables: Mapping[str, str] | None = None,
        record: bool = False,
        partition: str | None = None,
        sbatch_options: Sequence[str] = (),
        backup_to: str | None = None,
        backup_every: Duration = None,
        backup_keep: int = 3,
    ) -> JobView:
        """It starts now if it fits, and otherwise waits in its queue. `env` names variables to forward."""
        fields = {key: value for key, value in locals().items() if key != "self" and value is not None}
        fields |= {"after": list(map(id_of, after)), "claim": claim and id_of(claim)}
        return view_of(self._context, *submit(self._context, JobRequest(**fields)))

    @checked
    def resubmit(
        self,
        job: Job,
        command: Sequence[str] = (),
        *,
        wrap: str | None = None,
        server: str | None = None,
        src: str | Path | None = None,
        env: Sequence[str] = (),
        variables: Mapping[str, str] | None = None,
        request_id: str | None = None,
    ) -> JobView:
        """Syncs what changed in an ended job's source, and runs it again in the same workspace."""
        again = resubmit(self._context, id_of(job), command, wrap, server, src, env, variables, request_id)
        return view_of(self._context, *again)

    @checked
    def job(self, job: Job) -> JobView:
        """As it stands now."""
        return show_job(self._context, id_of(job))

    @checked
    def jobs(
        self,
        *,
        states: Sequence[str] = (),
        queue: str | None = None,
        server: str | None = None,
        mine: bool = False,
        last: NonNegativeInt | None = None,
        cached: bool = False,
    ) -> list[JobView]:
        """The ended, those at work, and the waiting in their order. Of the closed, the `last` so many, or all."""
        return list_jobs(self._context, states, queue, server, self._context.agent if mine else None, last, cached)

    @checked
    def wait(self, job: Job, *, wait_for: Duration = None, on_log: OnLog | None = None, backup: bool = True) -> JobView:
        """A job that fails is returned like any other. After `wait_for` this raises `PoolError`; the job goes on.

        `on_log` is called with "stdout" or "stderr" and the next bytes of that stream.
        """
        patience = parse_duration(wait_for)
        deadline = time.monotonic() + (patience.total_seconds() if patience else math.inf)
        ended = wait_for_job(self._context, id_of(job), on_log=on_log, give_up=lambda: time.monotonic() > deadline)
        return view_of(self._context, save_output(self._context, ended) if backup else ended)

    @checked
    def logs(self, job: Job, *, tail: int | None = None, since: str | None = None) -> Logs:
        """Up to 1 MiB of each stream: its last lines (200 unless told), or what follows an earlier `cursor`."""
        return read_logs(self._context, id_of(job), tail, since)

    @checked
    def cancel(self, job: Job, *, grace: float = DEFAULT_GRACE_SECONDS, force: bool = False) -> JobView:
        """Returns once its processes are gone. `grace` is the seconds between TERM and KILL."""
        return view_of(self._context, *cancel_job(self._context, id_of(job), grace, force))

    @checked
    def amend(
        self,
        job: Job,
        *,
        priority: int | None = None,
        hold: bool | None = None,
        queue: str | None = None,
        server: str | None = None,
        partition: str | None = None,
        force: bool = False,
    ) -> JobView:
        """Holds, releases, reprioritises or moves a job that waits. What is None stays, and `server` may be "any"."""
        amended = amend_job(self._context, id_of(job), priority, hold, queue, server, partition, force)
        return view_of(self._context, *amended)

    @checked
    def diagnose(self, job: Job, *, stall_after: Duration = None) -> Diagnosis:
        return diagnose(self._context, id_of(job), STALL_AFTER if stall_after is None else stall_after)

    @checked
    def metrics(self, job: Job) -> Metrics:
        return metrics(self._context, id_of(job))

    @checked
    def follow_metrics(self, job: Job) -> Iterator[Metrics]:
        """Each new sample, until the job has ended."""
        return follow_metrics(self._context, id_of(job))
