"""Which processes are proven to be a job's own, and ending them. A PID from a file or nvidia-smi proves nothing."""

from __future__ import annotations

import os
import signal
import subprocess
import time
from contextlib import suppress
from typing import Any, Callable, Iterable, NamedTuple

from .job_state import ALIVE, NOTES, boot, folder_of, read_hint

KILL_WAIT_SECONDS = 10
_PROC = "/proc"
_START_TOLERANCE_SECONDS = 3
_TICKS_A_SECOND = os.sysconf("SC_CLK_TCK")
_PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")
_PF_EXITING = 4
_KILL_PENDING = 1 << (signal.SIGKILL - 1)


class Process(NamedTuple):
    pid: int
    parent: int
    # Its session; where only `ps` can be asked, its process group.
    family: int
    # With the PID, this names a process for good.
    started: float
    is_zombie: bool
    # With that of the children it has waited for.
    cpu_seconds: float
    rss_bytes: int
    is_exiting: bool = False
    # Grows with every child that it has waited for, however short-lived.
    children_faults: int = 0


class JobProcesses:
    """Remembers what it has proven, since a process loses its parent when that ends."""

    def __init__(self, workspace: str, job_id: str, state: dict[str, Any]) -> None:
        folder = folder_of(workspace, job_id)
        self._marks = {os.fsencode(f"GPUPOOL_RUN={job_id}"), os.fsencode(f"GPUPOOL_WORKSPACE={workspace}")}
        self._lock = os.path.realpath(os.path.join(folder, ALIVE))
        notes = read_hint(folder, NOTES)
        self._proven = {tuple(each) for each in notes.get("processes", [])} if notes.get("boot") == boot() else set()
        self._has_proc = has_proc()
        self.supervisor: int | None = None
        self._first_pid = state.get("pid")
        first = next((process for process in self._table() if process.pid == self._first_pid), None)
        if first and self._has_proc:
            self.supervisor = first.parent if self._holds_lock(first.parent) else None
        if first and (self.supervisor or abs(first.started - state["started_at"]) <= _START_TOLERANCE_SECONDS):
            self._proven.add((first.pid, first.started))

    def alive(self) -> list[int]:
        return living(self.look())

    def look(self) -> list[Process]:
        table = [process for process in self._table() if process.pid not in (os.getpid(), self.supervisor)]
        own: set[Process] = set()
        is_marked = self._is_marked if self._has_proc else _marked_in_ps(self._marks).__contains__
        found = {each for each in table if (each.pid, each.started) in self._proven or is_marked(each.pid)}
        while found:
            own |= found
            parents = {each.pid for each in own}
            # No process can join another's session, so one that the job began holds only the job's.
            families = {each.family for each in own} & {*parents, self._first_pid}
            found = {each for each in table if each.parent in parents or each.family in families} - own
        self._proven |= {(each.pid, each.started) for each in own}
        return list(own)

    def _table(self) -> list[Process]:
        return from_proc(filter(str.isdigit, os.listdir(_PROC))) if self._has_proc else _from_ps()

    def _is_marked(self, pid: int) -> bool:
        """It has inherited the job's variables or its lock."""
        with suppress(OSError), open(f"{_PROC}/{pid}/environ", "rb") as file:
            if os.fstat(file.fileno()).st_uid == os.geteuid() and self._marks <= set(file.read().split(b"\0")):
                return True
        return self._holds_lock(pid)

    def _holds_lock(self, pid: int) -> bool:
        with suppress(OSError):
            for number in os.listdir(f"{_PROC}/{pid}/fd"):
                with suppress(OSError):
                    if os.readlink(f"{_PROC}/{pid}/fd/{number}") == self._lock:
                        # Whoever only looks at the job has the file open too, but not its exclusive lock.
                        with open(f"{_PROC}/{pid}/fdinfo/{number}", "rb") as details:
                            if any(line.startswith(b"lock:") and b"WRITE" in line for line in details):
                                return True
        return False


def has_proc() -> bool:
    return os.path.exists(f"{_PROC}/self/stat")


def living(processes: list[Process]) -> list[int]:
    return sorted(each.pid for each in processes if not each.is_zombie)


def end_all(alive: Callable[[], list[int]], grace: Callable[[], float], hang_up: bool = False) -> bool:
    """TERM once, then KILL after the grace, which may change meanwhile. Returns whether KILL was needed.

    An interactive shell ignores TERM and leaves on HUP. Whatever is still `alive` afterwards has outlived KILL.
    """
    began = time.monotonic()
    asked = alive()
    for number in (signal.SIGTERM, *([signal.SIGHUP] if hang_up else []), signal.SIGCONT):
        send(asked, number)
    killed_at = None
    pause = 0.005
    while True:
        # One look can miss a process that forks and ends while it is taken.
        left = alive() or alive()
        if not left or (killed_at and time.monotonic() - killed_at > KILL_WAIT_SECONDS):
            return killed_at is not None
        if time.monotonic() - began >= grace():
            pause = pause if killed_at else 0.005
            killed_at = killed_at or time.monotonic()
            send(left, signal.SIGKILL)
        time.sleep(pause)
        pause = min(pause * 2, 0.2)


def send(pids: list[int], number: int) -> None:
    for pid in pids:
        with suppress(ProcessLookupError, PermissionError):
            os.kill(pid, number)


def from_proc(pids: Iterable[str]) -> list[Process]:
    table = []
    for name in pids:
        with suppress(OSError, IndexError), open(f"{_PROC}/{name}/stat", "rb", buffering=0) as file:
            fields = file.read(4096).rpartition(b")")[2].split()
            # A process whose first thread has ended shows as a zombie while its other threads work.
            is_zombie = fields[0] in (b"Z", b"X") and int(fields[17]) <= 1
            table.append(
                Process(
                    pid=int(name),
                    parent=int(fields[1]),
                    family=int(fields[3]),
                    started=int(fields[19]),
                    is_zombie=is_zombie,
                    cpu_seconds=sum(map(int, fields[11:15])) / _TICKS_A_SECOND,
                    rss_bytes=int(fields[21]) * _PAGE_BYTES,
                    is_exiting=bool(int(fields[6]) & _PF_EXITING or int(fields[28]) & _KILL_PENDING),
                    children_faults=int(fields[8]),
                )
            )
    return table


def _ps(*arguments: str) -> bytes:
    # Without the job's variables, or it would find itself.
    variables = {"PATH": os.environ.get("PATH", os.defpath), "LC_ALL": "C"}
    return subprocess.run(["ps", *arguments], env=variables, capture_output=True, check=False).stdout


def _marked_in_ps(marks: set[bytes]) -> set[int]:
    """This account's processes with these variables. `e` prints them after the arguments, which prove nothing."""

    def showing(options: str) -> set[int]:
        rows = (line.split(None, 1) for line in _ps(options, "-opid=", "-ocommand=").split(b"\n"))
        numbered = (row for row in rows if len(row) == 2 and row[0].isdigit())
        return {int(pid) for pid, words in numbered if all(b" %s " % mark in words + b" " for mark in marks)}

    marked = showing("xwwe")
    return marked and marked - showing("xww")


def _from_ps() -> list[Process]:
    columns = [f"-o{name}=" for name in ("pid", "ppid", "pgid", "stat", "time", "rss", "lstart")]
    lines = _ps("-A", *columns).decode(errors="replace").splitlines()
    table = []
    for pid, parent, group, state, cpu, rss, start in (line.split(None, 6) for line in lines):
        started = time.mktime(time.strptime(start.strip()))
        parts = reversed(cpu.replace("-", ":").split(":"))
        seconds = sum(float(part) * unit for part, unit in zip(parts, (1, 60, 3600, 86400)))
        table.append(Process(int(pid), int(parent), int(group), started, state[0] == "Z", seconds, int(rss) << 10))
    return table
