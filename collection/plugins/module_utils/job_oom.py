"""Whether a job failed because the kernel killed one of its processes for lack of memory.

The kernel counts such kills without saying whose process it was, and neighbours may share the counter. So a kill is
the job's only if the job lost a process just then, and held a good part of the memory: the largest process is chosen.
"""

from __future__ import annotations

import os
import resource
import time
from typing import Any

from .job_family import Family
from .job_processes import Process
from .kernel import kernel_text, oom_kills
from .probe_system import cgroup_mounts, lineage

# The counter and the limit, by cgroup version 1 controller; "" stands for version 2.
_FILES = {"memory": ("memory.oom_control", "memory.limit_in_bytes"), "": ("memory.events", "memory.max")}
# torchrun gives its other workers 30 s after one has died.
_SECONDS_TO_FAIL = 60
_LIKELY_SHARE = 0.1
_SURE_SHARE = 0.5
_KILLED = 137


class OomWatch:
    """Made before the job starts."""

    def __init__(self, proc: str = "/proc") -> None:
        self._counter = f"{proc}/vmstat"
        self._in_cgroup = False
        self._limit_files: list[str] = []
        self._meminfo = f"{proc}/meminfo"
        for controller, folder in _own_cgroups(proc):
            counter, limit = (os.path.join(folder, name) for name in _FILES[controller])
            self._limit_files.append(limit)
            if "oom_kill " in kernel_text(counter):
                self._counter, self._in_cgroup = counter, True
        self._kills = oom_kills(self._counter)
        self._before: list[Process] = []
        self._ended_before = 0
        self._hit_at: float | None = None
        self._hit_first = False
        self._held_bytes = 0

    def note(self) -> dict[str, Any]:
        where = "in its cgroup" if self._in_cgroup else "on the host"
        return {"counter": self._counter, "kills": self._kills, "where": where}

    def saw(self, family: Family, processes: list[Process]) -> None:
        self._before, self._ended_before = processes, family.ended_count

    def check(self, family: Family) -> None:
        kills = oom_kills(self._counter)
        if kills <= self._kills:
            return
        self._kills = kills
        now = family.look()
        well = {each.pid: each.children_faults for each in now if not (each.is_zombie or each.is_exiting)}
        earlier = {each.pid: each.children_faults for each in self._before if not each.is_zombie}
        lost_one = any(well.get(pid) != earlier.get(pid, 0) for pid in {*earlier, *(each.pid for each in now)})
        if lost_one or family.ended_count > self._ended_before:
            self._hit_at, self._hit_first = time.monotonic(), family.first not in well
            self._held_bytes = max(sum(each.rss_bytes for each in seen) for seen in (self._before, now))
        self.saw(family, now)

    def verdict(self, family: Family) -> dict[str, str]:
        """The `reason` and `cause` of a job that has failed, as far as they are known."""
        killed = "it was killed by SIGKILL" if family.first_was_killed else ""
        hit = self._hit_at is not None and time.monotonic() - self._hit_at <= _SECONDS_TO_FAIL
        if not hit or (killed and not self._hit_first):
            return {"reason": killed} if killed else {}
        limit, described = self.limit()
        # A child's peak starts from that of the supervisor, which it was forked from.
        inherited = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss << 10
        share = max(self._held_bytes, family.ended_peak_bytes - inherited) / limit
        if share < _LIKELY_SHARE:
            doubt = "The kernel killed a process for lack of memory just then, but this job was seen to hold little"
            return (
                {"reason": f"{killed or 'it ended as after SIGKILL'}. {doubt}"} if family.exit_code == _KILLED else {}
            )
        if killed and self._in_cgroup and share >= _SURE_SHARE:
            reason = f"it ran out of memory, and the kernel killed it; {described}"
        else:
            when = "as it died" if killed else "as the job lost one, shortly before it failed"
            reason = f"it probably ran out of memory: the kernel killed a process {self.note()['where']} {when}; "
            reason += described
        return {"cause": "out_of_memory", "reason": reason}

    def limit(self) -> tuple[int, str]:
        total = int(kernel_text(self._meminfo).partition("MemTotal:")[2].split()[0]) << 10
        texts = (kernel_text(path).strip() for path in self._limit_files)
        limit = min([total, *(int(text) for text in texts if text.isdigit() and int(text))])
        size = f"{limit / (1 << 30):.1f} GiB" if limit >> 30 else f"{limit >> 20} MiB"
        return limit, f"the limit is {size}" if limit < total else f"the host has {size}"


def _own_cgroups(proc: str) -> list[tuple[str, str]]:
    """Controller and folder, from the outermost visible cgroup to this process's own."""
    memberships = {}
    for line in kernel_text(f"{proc}/self/cgroup").splitlines():
        controllers, __, path = line.partition(":")[2].partition(":")
        memberships.update(dict.fromkeys(controllers.split(","), path))
    return [
        (controller, folder)
        for controller, root, mount_point in cgroup_mounts(proc)
        if controller in _FILES
        for folder in lineage(memberships.get(controller, "/"), root, mount_point)
    ]
