"""What the kernel says about CPU, RAM, their cgroup limits, and processes."""

from __future__ import annotations

import os
import pwd
from contextlib import suppress
from typing import Any, Iterable

# By cgroup version 1 controller; "" stands for version 2. The rest is read only where the first file exists.
_CGROUP_FILES = {
    "": (("memory.max", "memory.high", "memory.current", "memory.stat"), ("cpu.max",)),
    "memory": (("memory.limit_in_bytes", "memory.usage_in_bytes", "memory.stat"),),
    "cpu": (("cpu.cfs_quota_us", "cpu.cfs_period_us"),),
}
# The kernel gives its first PID namespace this fixed number. The driver reports PIDs as seen from there.
_MACHINE_PID_NAMESPACE = "pid:[4026531836]"


def read_resources(proc: str = "/proc") -> dict[str, Any]:
    affinity = getattr(os, "sched_getaffinity", None)  # which a cpuset narrows too
    return {
        "cpus": len(affinity(0)) if affinity is not None else os.cpu_count(),
        "loadavg": read_text(f"{proc}/loadavg"),
        "meminfo": read_text(f"{proc}/meminfo"),
        "cgroups": _read_cgroups(proc),
    }


def identify_processes(pids: Iterable[int], proc: str = "/proc") -> dict[str, dict[str, str]]:
    """Owner and program of those PIDs from the GPU driver that can be taken as local ones."""
    same_numbering = is_whole_machine(proc)
    found = {}
    for pid in pids:
        with suppress(OSError, IndexError):
            if same_numbering or _has_gpu_open(f"{proc}/{pid}/fd"):
                uid = int(read_text(f"{proc}/{pid}/status").partition("\nUid:")[2].split()[0])
                # The arguments may hold secrets, and stay here.
                program = read_text(f"{proc}/{pid}/cmdline").partition("\0")[0]
                found[str(pid)] = {"owner": _account_name(uid), "program": program}
    return found


def is_whole_machine(proc: str = "/proc") -> bool:
    """False in a container."""
    return _link(f"{proc}/self/ns/pid") == _MACHINE_PID_NAMESPACE


def _has_gpu_open(descriptors: str) -> bool:
    opened = (_link(f"{descriptors}/{number}") for number in os.listdir(descriptors))
    return any(path.startswith(("/dev/nvidia", "/dev/kfd")) for path in opened)


def _account_name(uid: int) -> str:
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return str(uid)


def _read_cgroups(proc: str) -> list[dict[str, str]]:
    """The limit files of this process's cgroups and of every visible ancestor."""
    memberships = {}
    for line in read_text(f"{proc}/self/cgroup").splitlines():
        controllers, __, path = line.partition(":")[2].partition(":")
        memberships.update(dict.fromkeys(controllers.split(","), path))
    levels = []
    for controller, root, mount_point in cgroup_mounts(proc):
        for folder in lineage(memberships.get(controller, "/"), root, mount_point):
            for names in _CGROUP_FILES[controller]:
                if os.path.exists(f"{folder}/{names[0]}"):
                    levels.append({name: read_text(f"{folder}/{name}") for name in names})
    return levels


def cgroup_mounts(proc: str) -> list[tuple[str, str, str]]:
    """Controller, the cgroup that is mounted, and where."""
    mounts = []
    for line in read_text(f"{proc}/self/mountinfo").splitlines():
        mount, found, filesystem = line.partition(" - cgroup")
        if found:
            root, mount_point = mount.split()[3:5]
            controllers = [""] if filesystem.startswith("2") else filesystem.split()[-1].split(",")
            mounts += [(controller, root, mount_point) for controller in controllers if controller in _CGROUP_FILES]
    return mounts


def lineage(cgroup: str, root: str, mount_point: str) -> list[str]:
    # A container mounts only its own branch, while the cgroup may still be named from the machine's root.
    steps = os.path.relpath(cgroup, root).split("/")
    if steps[0] in (".", ".."):
        return [mount_point]
    return [os.path.join(mount_point, *steps[:depth]) for depth in range(len(steps) + 1)]


def read_text(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return file.read().decode(errors="replace")
    except OSError:
        return ""


def _link(path: str) -> str:
    try:
        return os.readlink(path)
    except OSError:
        return ""
