from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from pydantic import NonNegativeInt

from gpupool import types
from gpupool.types import Duration, Installer, OnConflict, OnLog, Size

from .base import Methods, given, id_of
from .checking import checked


class JobMethods(Methods):
    """Jobs."""

    @checked
    def submit(
        self,
        command: Sequence[str] = (),
        *,
        wrap: str | None = None,
        server: str | None = None,
        claim: types.ClaimView | str | None = None,
        name: str | None = None,
        request_id: str | None = None,
        queue: str = "default",
        priority: int = 0,
        hold: bool = False,
        after: Sequence[types.JobView | types.RunResult | str] = (),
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
        installer: Installer = "auto",
        on_conflict: OnConflict = "fail",
        env: Sequence[str] = (),
        variables: Mapping[str, str] | None = None,
        record: bool = False,
        partition: str | None = None,
        sbatch_options: Sequence[str] = (),
        backup_to: str | None = None,
        backup_every: Duration = None,
        backup_keep: int = 3,
    ) -> types.JobView:
        """Submit a job. It starts now if it fits, and otherwise waits in its `queue`.

        It runs the words of `command`, or the line `wrap` in bash, in `cwd` or the workspace's src. With `literal`, no
        shared path among the words is translated. `server` may be a Ray cluster, and `partition` and `sbatch_options`
        are Slurm's. A higher `priority` goes first, `hold` keeps it waiting, and it starts `after` those jobs have
        succeeded. `time_limit` stops it; `max_ram`, `max_cores` and `confine_gpus` keep it to its part of the server.
        `record` keeps a log of its resource use. Repeating a `request_id` returns the same job.

        Raises `Held` if no server is enabled or the request id is someone else's.
        """
        fields = given(locals())
        fields |= {"after": list(map(id_of, after)), "claim": claim and id_of(claim)}

        from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.request import JobRequest
        from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.submit import submit
        from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.views import view_of

        return view_of(self._context, *submit(self._context, JobRequest(**fields)))

    @checked
    def resubmit(
        self,
        job: types.JobView | types.RunResult | str,
        command: Sequence[str] = (),
        *,
        wrap: str | None = None,
        server: str | None = None,
        src: str | Path | None = None,
        env: Sequence[str] = (),
        variables: Mapping[str, str] | None = None,
        request_id: str | None = None,
    ) -> types.JobView:
        """Sync what changed in an ended job's source, and run it again in the same workspace.

        `command` or `wrap` replaces what it ran, and `request_id` is the new job's id.
        Raises `Held` until the old one has ended.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.resubmit import resubmit
        from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.views import view_of

        again = resubmit(self._context, id_of(job), command, wrap, server, src, env, variables, request_id)
        return view_of(self._context, *again)

    @checked
    def job(self, job: types.JobView | types.RunResult | str) -> types.JobView:
        """Show a job as it stands now: its state, why it waits, and how it ended.

        Raises `BadInput` for an unknown job.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.views import show_job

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
    ) -> list[types.JobView]:
        """List jobs: the ended, those at work, and the waiting in their order.

        `states`, `queue` and `mine` narrow the list. Of the closed it has the `last` so many, or all.
        Raises `BadInput` for an unknown state.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.views import list_jobs

        return list_jobs(self._context, states, queue, server, self._context.agent if mine else None, last, cached)

    @checked
    def wait(
        self,
        job: types.JobView | types.RunResult | str,
        *,
        wait_for: Duration = None,
        on_log: OnLog | None = None,
        backup: bool = True,
    ) -> types.JobView:
        """Wait for a job's end, and with `backup` save its output. A job that fails is returned like any other.

        `on_log` is called with "stdout" or "stderr" and that stream's next bytes.
        Raises `PoolError` after `wait_for`, and the job goes on.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.views import view_of
        from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.waiting import (
            save_output,
            time_is_up,
            wait_for_job,
        )

        ended = wait_for_job(self._context, id_of(job), on_log=on_log, give_up=time_is_up(wait_for))
        return view_of(self._context, save_output(self._context, ended) if backup else ended)

    @checked
    def logs(
        self, job: types.JobView | types.RunResult | str, *, tail: int | None = None, since: str | None = None
    ) -> types.Logs:
        """Read up to 1 MiB of each of a job's streams.

        It gives the last `tail` lines (200 unless told), or what has come `since` an earlier result's `cursor`.
        Raises `BadInput` for an unknown job.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.logs import read_logs

        return read_logs(self._context, id_of(job), tail, since)

    @checked
    def cancel(
        self, job: types.JobView | types.RunResult | str, *, grace: float = 10, force: bool = False
    ) -> types.JobView:
        """End a job and every process that it started, or take it out of its queue.

        It returns once they are gone. `grace` is the seconds between TERM and KILL. Raises `Held` for someone else's.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.cancel import cancel_job
        from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.views import view_of

        return view_of(self._context, *cancel_job(self._context, id_of(job), grace, force))

    @checked
    def amend(
        self,
        job: types.JobView | types.RunResult | str,
        *,
        priority: int | None = None,
        hold: bool | None = None,
        queue: str | None = None,
        server: str | None = None,
        partition: str | None = None,
        force: bool = False,
    ) -> types.JobView:
        """Change the `priority`, `hold`, `queue`, `server` or Slurm `partition` of a job that waits.

        What is None stays, and `server` may be "any". Raises `Held` if it has started or is someone else's.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.views import view_of
        from ansible_collections.gpupool.core.plugins.plugin_utils.queues.amend import amend_job

        amended = amend_job(self._context, id_of(job), priority, hold, queue, server, partition, force)
        return view_of(self._context, *amended)

    @checked
    def diagnose(self, job: types.JobView | types.RunResult | str, *, stall_after: Duration = None) -> types.Diagnosis:
        """Find a job's first real error, or a stall, and ask the memory about it.

        `stall_after` is how long a running job may write nothing. Raises `BadInput` for an unknown job.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.diagnose import STALL_AFTER, diagnose

        return diagnose(self._context, id_of(job), STALL_AFTER if stall_after is None else stall_after)

    @checked
    def metrics(self, job: types.JobView | types.RunResult | str) -> types.Metrics:
        """Measure the CPU, memory, processes and GPU use of a job's whole process tree.

        Raises `BadInput` for an unknown job.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.metrics import metrics

        return metrics(self._context, id_of(job))

    @checked
    def follow_metrics(self, job: types.JobView | types.RunResult | str) -> Iterator[types.Metrics]:
        """Yield each new sample of `metrics`, until the job has ended.

        Raises as `metrics` does, once it is iterated.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.metrics import follow_metrics

        return follow_metrics(self._context, id_of(job))
