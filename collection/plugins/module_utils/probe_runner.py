"""Run a program that may hang beyond the reach of SIGKILL, as nvidia-smi does on a wedged driver.

Runs that are given up keep a lock on the program's own file, through a descriptor they inherited. It tells later
probes, of any account, not to start more; it needs no file of ours, and the kernel drops it when they end.
"""

from __future__ import annotations

import os
import select
import time
from contextlib import suppress
from typing import Any

from .locks import try_lock, unlock, wait_for_lock

_SIGKILL = 9  # `signal` and `subprocess` take longer to import than a probe takes to run
_OUTPUT_LIMIT = 4 << 20
_SECONDS_TO_DIE = 0.2


def find(name: str, *other_folders: str) -> str | None:
    for folder in [*os.get_exec_path(), *other_folders]:
        path = os.path.join(folder, name)
        if os.path.isfile(path) and os.access(path, os.X_OK):
            return path
    return None


def is_stuck(program: str) -> bool:
    """Whether a run that an earlier probe gave up is still there."""
    try:
        with open(program, "rb") as file:
            if not try_lock(file.fileno(), shared=True):
                return True
            unlock(file.fileno())
    except OSError:  # a file system without locks
        pass
    return False


def run_together(program: str, argument_lists: list[list[str]], deadline: float) -> list[dict[str, Any]]:
    """`status`, `stdout` and `stderr` of each run. The status is None where the deadline came first."""
    with open(program if os.access(program, os.R_OK) else os.devnull, "rb") as witness:
        os.set_inheritable(witness.fileno(), True)
        runs = [_Run(program, arguments) for arguments in argument_lists]
        _read_output(runs, deadline)
        late = [run for run in runs if not run.wait(deadline)]
        for run in late:
            with suppress(OSError):
                os.killpg(run.pid, _SIGKILL)
        results = [run.result() for run in runs]
        last_chance = time.monotonic() + _SECONDS_TO_DIE
        for run in late:
            run.wait(last_chance)
        if late and witness.name == program:
            with suppress(OSError):
                wait_for_lock(witness.fileno(), _SECONDS_TO_DIE)
    return results


class _Run:
    def __init__(self, program: str, arguments: list[str]) -> None:
        (stdout, stdout_end), (stderr, stderr_end) = os.pipe(), os.pipe()
        self.output = {stdout: bytearray(), stderr: bytearray()}
        self.status: int | None = None
        # It gets none of our own streams: holding one would keep the SSH channel open.
        streams: list[tuple[Any, ...]] = [
            (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
            (os.POSIX_SPAWN_DUP2, stdout_end, 1),
            (os.POSIX_SPAWN_DUP2, stderr_end, 2),
        ]
        try:
            self.pid = os.posix_spawn(program, [program, *arguments], os.environ, file_actions=streams, setpgroup=0)
        except OSError as error:
            self.status = 126
            self.output[stderr] += str(error).encode(errors="replace")
        os.close(stdout_end)
        os.close(stderr_end)

    def wait(self, deadline: float) -> bool:
        while self.status is None:
            ended, status = os.waitpid(self.pid, os.WNOHANG)
            if ended:
                self.status = os.WEXITSTATUS(status) if os.WIFEXITED(status) else 128 + os.WTERMSIG(status)
            elif time.monotonic() >= deadline:
                return False
            else:
                time.sleep(0.001)
        return True

    def result(self) -> dict[str, Any]:
        for descriptor in self.output:
            os.close(descriptor)
        stdout, stderr = (text.decode(errors="replace") for text in self.output.values())
        return {"status": self.status, "stdout": stdout, "stderr": stderr}


def _read_output(runs: list[_Run], deadline: float) -> None:
    unfinished = {descriptor: text for run in runs for descriptor, text in run.output.items()}
    while unfinished and time.monotonic() < deadline:
        for descriptor in select.select(list(unfinished), [], [], max(deadline - time.monotonic(), 0))[0]:
            chunk = os.read(descriptor, 1 << 16)
            unfinished[descriptor] += chunk
            if not chunk or len(unfinished[descriptor]) > _OUTPUT_LIMIT:
                del unfinished[descriptor]
