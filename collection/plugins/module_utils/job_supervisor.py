"""The one process that watches a job on any engine: it holds its lease, stops it, samples it and records its end."""

from __future__ import annotations

import os
import select
import signal
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Callable, Sequence

from .errors import PoolError
from .job_family import Family, adopt_orphans
from .job_launch import complain, has_terminal, launch, take_terminal
from .job_oom import OomWatch
from .job_processes import Process, end_all
from .job_sampler import Sampler
from .job_samples import SAMPLE_SECONDS
from .job_setup import Begun
from .job_state import NOTES, STOP, folder_of, read_hint, record, was_asked_to_stop, write
from .locks import unlock

if TYPE_CHECKING:
    from .limit_job import Confinement

NOT_STARTED = 125
_TIMED_OUT = 124
# Keeps room for the record of its end, since a job may fail by filling the disk.
_SPARE = "spare"
_GRACE_SECONDS = 10
_TICK_SECONDS = 1
_LEASE_CHECK_SECONDS = 2
# A tree of thousands of processes is looked at less often, to stay within this share of a core.
_MOST_SPENT_LOOKING = 0.005


class Supervisor:
    def __init__(self, begun: Begun, stop_signals: Sequence[int] = ()) -> None:
        """`stop_signals` is filled by the caller's handlers."""
        self.begun = begun
        self.job = begun.job
        self.state = begun.state
        self.folder = folder_of(self.job["workspace"], self.job["id"])
        self._stop_signals = stop_signals
        self._on_terminal = bool(self.job.get("interactive")) and has_terminal()
        self._notes: dict[str, Any] = {}
        self._lease_check_at = self._look_at = 0.0
        self._oom = OomWatch()
        self._confinement: Confinement | None = None

    def run(self, launched: Callable[[], None] = lambda: None) -> int:
        """Returns the job's exit code, once its end is on record."""
        alarm = _alarm_on_signals()
        if self._is_cancelled():
            return self._finish({"state": "cancelled", "reason": "it was cancelled before it started"})
        adopts = adopt_orphans()
        if self.job.get("limits"):
            # Late, so that a job without limits does not pay for compiling it.
            from . import limit_job

            self._confinement = limit_job.Confinement(self.begun)
        try:
            process = launch(self.begun, self._on_terminal, self._confinement)
        except (OSError, ValueError) as error:
            reason = f"cannot run {self.job['command'][0]}: {getattr(error, 'strerror', error)}"
            program = os.path.join(self.begun.cwd, self.job["command"][0])
            if isinstance(error, FileNotFoundError) and "/" in self.job["command"][0] and os.path.isfile(program):
                reason += " (it is there, but its interpreter is not; check its #! line, also for Windows line ends)"
            complain(self.job, reason)
            code = 127 if isinstance(error, FileNotFoundError) else 126
            return self._finish({"state": "failed", "exit_code": code, "reason": reason})
        process.returncode = 0  # The family waits for it, and `subprocess` must not.
        self.state["pid"] = process.pid
        if self._confinement:
            self.state["enforcement"] = self._confinement.confirm(process.pid)
        with suppress(OSError):  # A full disk must not leave the job unsupervised.
            record(self.folder, self.state)
        launched()
        with suppress(OSError):
            write(self.folder, _SPARE, {"room": " " * 4000})
        self.family = Family(self.job, self.state, adopts)
        self._sampler = Sampler(self.begun, self.family)
        outcome = self._watch(alarm)
        self._sampler.close()
        return self._finish(outcome)

    def _watch(self, alarm: int) -> dict[str, Any]:
        limit = self.job.get("time_limit")
        deadline = time.monotonic() + (limit or float("inf"))
        self._look()
        while True:
            self.family.reap()
            self._oom.check(self.family)
            if self._is_cancelled():
                return {"state": "cancelled", **self._stop()}
            if (code := self.family.exit_code) is not None:
                self._note(self.family.look())
                if not code:
                    return {"state": "succeeded", "exit_code": code}
                self._oom.check(self.family)
                by_limit = self._confinement.verdict(code) if self._confinement else {}
                if by_limit:
                    complain(self.job, by_limit["reason"])
                return {"state": "failed", "exit_code": code, **(by_limit or self._oom.verdict(self.family))}
            if self._confinement:
                self._confinement.check()
            if time.monotonic() >= deadline:
                reason = f"it was stopped at its time limit of {_spelled(limit or 0)}"
                stopped = {**self._stop(), "exit_code": _TIMED_OUT}
                complain(self.job, reason)
                return {"state": "failed", **stopped, "cause": "time_limit", "reason": reason}
            self._keep_lease()
            if self._sampler.is_starting() or time.monotonic() >= self._look_at:
                self._look()
            self._sampler.carry_on()
            pause = min(deadline, self._look_at) - time.monotonic()
            if self.family.exit_code is None and select.select([alarm], [], [], max(0, min(_TICK_SECONDS, pause)))[0]:
                os.read(alarm, 4096)

    def _look(self) -> None:
        began = time.process_time()
        processes = self.family.look()
        # The first look reads every process of the host.
        spent = time.process_time() - began if self._look_at else 0
        self._look_at = time.monotonic() + max(SAMPLE_SECONDS, spent / _MOST_SPENT_LOOKING)
        self._oom.check(self.family)
        self._oom.saw(self.family, processes)
        self._sampler.take(processes)
        self._note(processes)

    def _is_cancelled(self) -> bool:
        hung_up = self._on_terminal and not has_terminal()
        return bool(self._stop_signals or hung_up or was_asked_to_stop(self.folder))

    def _stop(self) -> dict[str, Any]:
        def alive() -> list[int]:
            self._keep_lease()
            return self.family.alive()

        def grace() -> float:
            return float(read_hint(self.folder, STOP).get("grace", _GRACE_SECONDS))

        self._note(self.family.look())
        killed = end_all(alive, grace, hang_up=self._on_terminal)
        while alive():  # Stuck in the kernel, as on a wedged driver: its GPU is not free.
            end_all(alive, lambda: 0)
        self.family.reap()
        self._note([], killed=killed)
        return {"exit_code": self.family.exit_code}

    def _keep_lease(self) -> None:
        if self.begun.hold and time.monotonic() >= self._lease_check_at:
            self._lease_check_at = time.monotonic() + _LEASE_CHECK_SECONDS
            with suppress(PoolError, OSError):
                self.begun.hold.check()

    def _note(self, processes: list[Process], **more: Any) -> None:
        """Its own children are enough: the rest descend from them."""
        pids = {each.pid for each in processes}
        notes = {
            "boot": self.state["boot"],
            "processes": sorted([each.pid, each.started] for each in processes if each.parent not in pids),
            "lease": [self.job["lease_dir"], self.job["claim_id"]] if self.begun.hold else None,
            "oom": self._oom.note(),
            **more,
        }
        if notes != self._notes:
            with suppress(OSError):
                write(self.folder, NOTES, notes)
                self._notes = notes

    def _finish(self, outcome: dict[str, Any]) -> int:
        if self._on_terminal:
            take_terminal()
        if self._confinement:
            self._confinement.close()
        if self.begun.hold:
            with suppress(PoolError, OSError):
                self.begun.hold.finish()
        try:
            for lock in self.begun.environment:
                unlock(lock)
            with suppress(OSError):
                os.unlink(os.path.join(self.folder, _SPARE))
            record(self.folder, {**self.state, **outcome, "ended_at": time.time()})
        finally:
            unlock(self.begun.alive)
        return int(outcome.get("exit_code", NOT_STARTED))


def _alarm_on_signals() -> int:
    """Readable as soon as a child has ended, or a signal with a handler has come. CONT only wakes the supervisor."""
    alarm, ring = os.pipe()
    os.set_blocking(ring, False)
    signal.set_wakeup_fd(ring, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGCONT):
        signal.signal(number, lambda *_: None)
    return alarm


def _spelled(seconds: float) -> str:
    for unit, size in (("h", 3600), ("min", 60)):
        if seconds % size == 0:
            return f"{seconds / size:g} {unit}"
    return f"{seconds:g} s"
