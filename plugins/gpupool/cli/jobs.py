"""gpupool job: showing, following, changing and cancelling."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from typer import Argument, Option

from gpupool import BadInput, PoolError

from . import known, options
from .base import Call, command, group, tell, warn
from .job_following import Reasons, log_printer, next_steps, wait_and_report, watch_reader

app = group("Submit, follow, diagnose and cancel jobs.")

_LONGEST_CELL = 100


@command(app, "list")
def list_(
    call: Call,
    states: Annotated[list[str] | None, Option("--state", help="Only jobs in this state. Repeatable.")] = None,
    queue: Annotated[str | None, Option(help="Only this queue's.")] = None,
    server: options.OnlyServer = None,
    mine: Annotated[bool, Option("--mine", help="Only your own.")] = False,
    last: Annotated[int | None, Option(min=0, help="Of the closed jobs, only so many; 20 in the table.")] = None,
    everything: Annotated[bool, Option("--all", help="Every closed job in the table too.")] = False,
    cached: Annotated[bool, Option("--cached", help="As last seen, without contacting a host.")] = False,
) -> None:
    """List jobs: the ended, those at work, and the waiting in their order."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.views import RECENT, list_jobs

    finished = RECENT if last is None and not (everything or call.as_json) else last
    jobs = list_jobs(call.context, states or (), queue, server, call.context.agent if mine else None, finished, cached)
    rows = (
        [
            *(job.id, job.name, job.agent, "held" if job.held and job.state == "pending" else job.state),
            *(job.exit_code, job.cluster or job.server, job.queue, job.priority, (job.reason or "")[:_LONGEST_CELL]),
        ]
        for job in jobs
    )
    call.show_table(jobs, ["Job", "Name", "Agent", "State", "Exit", "Server", "Queue", "Priority", "Reason"], rows)


@command(app, "show")
def show(call: Call, job_id: options.JobId) -> None:
    """A job's state, why it waits, and how it ended."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.views import show_job

    job = show_job(call.context, job_id)
    warn(job.warnings)
    times = {"Submitted": job.submitted_at, "Started": job.started_at, "Ended": job.ended_at}
    facts = {
        "Name": f"{job.name}, of {job.agent}",
        "Command": job.command_line(),
        "Queue": f"{job.queue}, priority {job.priority}" + (f", place {job.position}" if job.position else ""),
        "Engine": job.engine_id and f"{job.engine}, as {job.engine_id}",
        "GPUs": ", ".join(job.gpus),
        "Workspace": job.workspace
        and job.workspace + (f" (here: {job.local_workspace})" if job.local_workspace else ""),
        "Limits": "\n          ".join(each.describe() for each in job.limits),
        "Starts in": job.cwd,
        "Variables": ", ".join(job.variables),
        **{label: moment and f"{moment.astimezone():%Y-%m-%d %H:%M:%S %Z}" for label, moment in times.items()},
    }
    lines = [job.headline(), *(f"  {label}: {fact}" for label, fact in facts.items() if fact), *next_steps(job)]
    call.show(job, "\n".join(lines))


@command(app, "wait")
def wait(
    call: Call,
    job_id: options.JobId,
    limit: Annotated[str | None, Option("--wait-for", help="Stop waiting after this long; the job goes on.")] = None,
    backup: Annotated[bool, Option(help="Save its output once it has ended.")] = True,
) -> None:
    """Wait for a job's end. Exits with its code, or 125 for a failure of its own."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.waiting import time_is_up

    wait_and_report(call, job_id, backup=backup, give_up=time_is_up(limit))


@command(app, "logs")
def logs(
    call: Call,
    job_id: options.JobId,
    follow: Annotated[bool, Option("--follow", "-f", help="Go on until the job ends.")] = False,
    lines: Annotated[int | None, Option("--tail", "-n", min=0, help="Only the last lines of each stream.")] = None,
    stream: Annotated[Literal["both", "stdout", "stderr"], Option(help="One stream alone goes to stdout.")] = "both",
    since: Annotated[str | None, Option(help="Only what follows the `cursor` of an earlier --json answer.")] = None,
) -> None:
    """A job's stdout and stderr, on yours."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.jobs import logs as core
    from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.finding import get_job
    from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.views import view_of
    from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.waiting import wait_for_job

    context = call.context
    job = get_job(context, job_id)
    show_log = log_printer(call, stream)
    if follow and not job.has_ended:
        on_log = None if call.as_json else show_log
        has_left = watch_reader()
        try:
            job = wait_for_job(context, job_id, Reasons(), on_log, has_left, lines, since)
        except PoolError:
            if has_left():
                return
            raise
        if not call.as_json and job.state != "succeeded":
            tell(view_of(context, job).headline())
    elif not call.as_json:
        core.copy_logs(context, job, show_log, lines, since)
        if job.workspace is None:
            tell(f"It has no log. {view_of(context, job).headline()}")
    if call.as_json:
        call.show(core.read_logs(context, job_id, lines, since), "")


@command(app, "cancel", changes=True)
def cancel(
    call: Call,
    job_ids: Annotated[
        list[str], Argument(metavar="ID...", help="Several give a list in JSON.", autocompletion=known.jobs)
    ],
    grace: Annotated[float, Option(min=0, max=3600, help="Seconds between TERM and KILL.")] = 10,
    force: options.Force = False,
) -> None:
    """End a job and every process that it started, or take it out of its queue."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.cancel import cancel_jobs
    from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.views import view_of

    jobs = [view_of(call.context, *each) for each in cancel_jobs(call.context, job_ids, grace, force)]
    warn(warning for job in jobs for warning in job.warnings)
    said = (job.headline() if job.changed else f"Job {job.id} had already ended as {job.state}" for job in jobs)
    call.show(jobs if len(job_ids) > 1 else jobs[0], "\n".join(said))


@command(app, "hold", changes=True)
def hold(call: Call, job_id: options.JobId, force: options.Force = False) -> None:
    """Keep a waiting job from starting."""
    _amend(call, job_id, held=True, force=force)


@command(app, "release", changes=True)
def release(call: Call, job_id: options.JobId, force: options.Force = False) -> None:
    """Let a held job start."""
    _amend(call, job_id, held=False, force=force)


@command(app, "priority", changes=True, context_settings={"ignore_unknown_options": True})
def priority(
    call: Call,
    job_id: options.JobId,
    priority: Annotated[int, Argument(help="From -1000 to 1000; higher goes first.")],
    force: options.Force = False,
) -> None:
    """Change a waiting job's priority."""
    _amend(call, job_id, priority=priority, force=force)


@command(app, "move", changes=True)
def move(
    call: Call,
    job_id: options.JobId,
    queue: Annotated[str | None, Option(help="Another queue.")] = None,
    server: Annotated[
        str | None, Option(help="Another server or Ray cluster, or `any`.", autocompletion=known.servers)
    ] = None,
    partition: Annotated[str | None, Option(help="Another partition of Slurm's.")] = None,
    force: options.Force = False,
) -> None:
    """Move a waiting job to another queue or server."""
    if not (queue or server or partition):
        raise BadInput("say where to: --queue, --server or --partition")
    _amend(call, job_id, queue=queue, server=server, partition=partition, force=force)


def _amend(call: Call, job_id: str, **changes: Any) -> None:
    from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.views import view_of
    from ansible_collections.gpupool.core.plugins.plugin_utils.queues.amend import amend_job

    job = view_of(call.context, *amend_job(call.context, job_id, **changes))
    where = f"in {job.queue} for {job.cluster or job.server or 'any server'}, with priority {job.priority}"
    call.show(job, f"Job {job.id} is {'held' if job.held else job.state} {where}")
