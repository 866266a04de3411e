"""Staying with a job: why it waits, its log, and how it ended."""

from __future__ import annotations

import os
import select
import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, NoReturn

from .base import Call, Finished, tell, warn, write
from .main import OWN_FAILURE

if TYPE_CHECKING:
    from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.views import JobView


class Reasons:
    """Tells why a job waits, when that changes, and otherwise at most once a minute."""

    def __init__(self) -> None:
        self._last, self._told_at = "", 0.0

    def __call__(self, reason: str) -> None:
        if reason != self._last and (reason[:40] != self._last[:40] or time.monotonic() - self._told_at > 60):
            self._last, self._told_at = reason, time.monotonic()
            tell(f"waiting: {reason}")


def wait_and_report(
    call: Call, job_id: str, show_logs: bool = False, backup: bool = True, give_up: Callable[[], bool] = lambda: False
) -> NoReturn:
    from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.views import view_of
    from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.waiting import save_output, wait_for_job

    on_log = log_printer(call, "both") if show_logs else None
    ended = wait_for_job(call.context, job_id, Reasons(), on_log, give_up)
    job = view_of(call.context, save_output(call.context, ended) if backup else ended)
    warn(job.warnings)
    said = "\n".join([job.headline(), *next_steps(job)])
    if show_logs and not call.as_json:
        tell(said)
    else:
        call.show(job, said)
    raise Finished(exit_code_of(job))


def exit_code_of(job: JobView) -> int:
    """Only a success gives 0, whatever a cancelled job answered to TERM."""
    return 0 if job.state == "succeeded" else job.exit_code or OWN_FAILURE


def log_printer(call: Call, wanted: str) -> Callable[[str, bytes], None]:
    def show_log(stream: str, data: bytes) -> None:
        if wanted in ("both", stream):
            write(sys.stderr if call.as_json or (wanted, stream) == ("both", "stderr") else sys.stdout, data)

    return show_log


def watch_reader() -> Callable[[], bool]:
    """Tells whether whoever reads stdout has left, as after `| grep -m1 ready`."""
    pipe = select.poll()
    pipe.register(os.dup(sys.stdout.fileno()), 0)  # A copy, since `write` replaces a stdout that is broken.
    return lambda: any(events & (select.POLLERR | select.POLLHUP) for _, events in pipe.poll(0))


def next_steps(job: JobView) -> list[str]:
    steps = [f"Output and logs: {job.backup.address}"] if job.backup else []
    steps += [hit.advice() for hit in job.suggestions]
    if job.state in ("failed", "lost"):
        steps.append(f"Find the cause with: gpupool job diagnose {job.id}")
    return steps
