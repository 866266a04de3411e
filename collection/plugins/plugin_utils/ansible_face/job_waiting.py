"""Waiting, in a task, for a submitted job to start or to finish."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import cache

from ...module_utils.errors import PoolError
from ...module_utils.job_state import STREAMS
from ..context import Context
from ..jobs.logs import DEFAULT_LINES, copy_logs
from ..jobs.views import show_job, view_of
from ..jobs.waiting import PAUSE_SECONDS, save_output, time_is_up, wait_for_job, wait_for_start
from ..memory.records import Run
from ..runs.follow import OnLog
from ..runs.registry import is_closed
from .action import Arguments, Result, failed
from .job_options import TAIL_BYTES
from .job_states import described

_NO_SUCCESS = ("failed", "cancelled", "lost")


def awaited(context: Context, job: Run, args: Arguments, show: OnLog | None, is_orphan: Callable[[], bool]) -> Result:
    is_late = time_is_up(args["wait_for"])

    def give_up() -> bool:
        return is_orphan() or is_late()

    @cache
    def on_wait(reason: str) -> None:
        if show:
            show("stderr", f"{job.id} waits: {reason}".encode())

    if args["state"] == "started":
        return _started(context, job, on_wait, give_up)
    was_closed = is_closed(context, job)
    if context.dry_run:
        view = show_job(context, job.id)
        view.changed = not was_closed and job.agent == context.agent
    else:
        job = job if was_closed else save_output(context, wait_for_job(context, job.id, on_wait, show, give_up))
        view = view_of(context, job, changed=not was_closed and is_closed(context, job))
    tails = dict.fromkeys(STREAMS, b"")

    def keep_tail(stream: str, data: bytes) -> None:
        tails[stream] = (tails[stream] + data)[-TAIL_BYTES:]

    try:
        copy_logs(context, job, keep_tail, DEFAULT_LINES)
    except PoolError as error:
        view.warnings = [*view.warnings, f"its log cannot be read: {error}"]
    result = described(view) | {stream: data.decode(errors="replace") for stream, data in tails.items()}
    if view.state in _NO_SUCCESS and not args["allow_failure"]:
        advice = [hit.advice() for hit in view.suggestions]
        result |= failed("\n".join([view.headline(), *advice]))
    return result


def _started(context: Context, job: Run, on_wait: Callable[[str], None], give_up: Callable[[], bool]) -> Result:
    if not context.dry_run:
        wait_for_start(context, job.id, on_wait, give_up)
    # Ray and Slurm have queues of their own.
    while (view := show_job(context, job.id)).state == "pending" and not context.dry_run:
        if give_up():
            raise PoolError(f"stopped waiting. {view.headline()}")
        on_wait(view.reason or f"{view.engine} has yet to start it")
        time.sleep(PAUSE_SECONDS)
    result = described(view) | {"changed": job.is_queued}
    if view.state in _NO_SUCCESS and view.started_at is None:
        result |= failed(view.headline())
    return result
