"""A job's processes as its supervisor sees them. On Linux it adopts their orphans, so they are its descendants."""

from __future__ import annotations

import os
import signal
import sys
from contextlib import suppress
from typing import Any

from .job_processes import JobProcesses, Process, from_proc, has_proc, living, send

_PR_SET_CHILD_SUBREAPER = 36
_MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024


def adopt_orphans() -> bool:
    """False on a Mac, and in a Python that was built without ctypes."""
    if not has_proc():
        return False
    with suppress(ImportError, AttributeError, OSError):
        import ctypes

        return bool(ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0))) == 0)
    return False


class Family:
    def __init__(self, job: dict[str, Any], state: dict[str, Any], adopts: bool) -> None:
        self.first: int = state["pid"]
        self.exit_code: int | None = None
        self.first_was_killed = False
        # Of the processes that the supervisor has waited for, and those that they had.
        self.ended_count = 0
        self.ended_cpu_seconds = 0.0
        self.ended_peak_bytes = 0
        # The supervisor's own children, each in a session of its own, and their exit codes.
        self.helpers: dict[int, int | None] = {}
        self._has_terminal = bool(job.get("interactive"))
        self._by_proof = None if adopts else JobProcesses(job["workspace"], job["id"], state)
        self._strangers: set[tuple[str, int]] = set()

    def reap(self) -> None:
        with suppress(ChildProcessError):
            while True:
                pid, status, usage = os.wait4(-1, os.WNOHANG | os.WUNTRACED)
                if not pid:
                    return
                if os.WIFSTOPPED(status):
                    # No shell is there to bring it back from Ctrl-Z.
                    if self._has_terminal and pid == self.first and os.WSTOPSIG(status) == signal.SIGTSTP:
                        send([-pid], signal.SIGCONT)
                    continue
                code = os.WEXITSTATUS(status) if os.WIFEXITED(status) else 128 + os.WTERMSIG(status)
                if self.helpers.get(pid, code) is None:
                    self.helpers[pid] = code
                    continue
                self.ended_count += 1
                self.ended_cpu_seconds += usage.ru_utime + usage.ru_stime
                self.ended_peak_bytes = max(self.ended_peak_bytes, usage.ru_maxrss * _MAXRSS_UNIT)
                if pid == self.first and self.exit_code is None:
                    self.exit_code = code
                    self.first_was_killed = os.WIFSIGNALED(status) and os.WTERMSIG(status) == signal.SIGKILL

    def alive(self) -> list[int]:
        return living(self.look())

    def look(self) -> list[Process]:
        self.reap()
        if self._by_proof:
            return [each for each in self._by_proof.look() if each.family not in self.helpers]
        # A stranger never becomes a descendant, so it is read once. A reused PID gets another inode.
        with os.scandir("/proc") as entries:
            listed = {(entry.name, entry.inode()) for entry in entries if entry.name.isdigit()}
        self._strangers &= listed
        unsure = {int(name): (name, inode) for name, inode in listed - self._strangers}
        children: dict[int, list[Process]] = {}
        for process in from_proc(map(str, sorted(unsure))):
            children.setdefault(process.parent, []).append(process)
        own = _below(children, [os.getpid()])
        # A process whose parent ended during this look is below neither, and is read again next time.
        others = _below(children, [0, *(int(name) for name, __ in self._strangers)])
        self._strangers |= {unsure[each.pid] for each in others}
        return [each for each in own if each.family not in self.helpers]


def _below(children: dict[int, list[Process]], roots: list[int]) -> list[Process]:
    """Takes what it finds out of `children`."""
    found = [child for root in roots for child in children.pop(root, [])]
    for process in found:
        found.extend(children.pop(process.pid, []))
    return found
