"""A job's first process: in a session of its own with two logs, or in the foreground of the supervisor's terminal."""

from __future__ import annotations

import os
import signal
import subprocess
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Any

from .job_setup import Begun
from .job_state import STREAMS, log_of

if TYPE_CHECKING:
    from .limit_job import Confinement


def has_terminal() -> bool:
    """False once it has been hung up."""
    with suppress(OSError):
        os.tcgetpgrp(0)
        return True
    return False


def launch(begun: Begun, on_terminal: bool, confinement: Confinement | None = None) -> subprocess.Popen[bytes]:
    job = begun.job

    def prepare() -> None:
        if confinement:
            confinement.enter()
        if on_terminal:
            _lead_terminal()

    with ExitStack() as opened:
        logs = {name: opened.enter_context(open(log_of(job["workspace"], job["id"], name), "ab")) for name in STREAMS}
        streams: dict[str, Any] = {} if job.get("interactive") else {**logs, "stdin": subprocess.DEVNULL}
        # The job inherits the locks, so they hold even if its supervisor is killed.
        return subprocess.Popen(
            [*(confinement.prefix if confinement else []), *job["command"]],
            cwd=begun.cwd,
            env=begun.variables,
            pass_fds=[begun.alive, *begun.environment, *(begun.hold.descriptors if begun.hold else [])],
            start_new_session=not on_terminal,
            preexec_fn=prepare if on_terminal or confinement else None,
            **streams,
        )


def complain(job: dict[str, Any], message: str) -> None:
    """Where the job's own errors go."""
    line = os.fsencode(f"gpupool: {message}\n")
    with suppress(OSError), open(log_of(job["workspace"], job["id"], "stderr"), "ab") as log:
        log.write(line)
        if job.get("interactive"):
            os.write(2, line)


def take_terminal() -> None:
    previous = signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    with suppress(OSError):
        os.tcsetpgrp(0, os.getpgrp())
    signal.signal(signal.SIGTTOU, previous)


def _lead_terminal() -> None:
    os.setpgid(0, 0)
    take_terminal()
    # Whatever started the supervisor may have ignored these, and the keys would then do nothing.
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU):
        signal.signal(number, signal.SIG_DFL)
