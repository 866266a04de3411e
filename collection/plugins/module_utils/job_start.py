"""Starting a plain job under a small detached supervisor, which lives exactly as long as the job."""

from __future__ import annotations

import os
from contextlib import ExitStack
from typing import Any

from .detaching import detach
from .job_setup import Begun, begin, first_turn, working_folder
from .job_state import folder_of, status
from .job_supervisor import Supervisor


def start(job: dict[str, Any]) -> dict[str, Any] | None:
    """Start the job unless it has ever been started or cancelled, and return its status."""
    workspace, job_id = job["workspace"], job["id"]
    if found := status(workspace, job_id):
        return found
    working_folder(job)
    with ExitStack() as opened:
        alive = first_turn(folder_of(workspace, job_id), opened)
        if alive is not None:
            begun = begin(job, alive, opened)
            launched, report_launch = os.pipe()
            opened.callback(os.close, launched)
            detach(_supervise, begun, report_launch)
            os.close(report_launch)
            os.read(launched, 1)
    return status(workspace, job_id)


def _supervise(begun: Begun, report_launch: int) -> None:
    # TERM is left to kill this process: it comes from a shutdown, after which the job is lost and not cancelled.
    Supervisor(begun).run(launched=lambda: os.close(report_launch))
