"""What Linux says of itself in /proc, /sys and /run."""

from __future__ import annotations

import os
from contextlib import suppress

BOOT_ID = "/proc/sys/kernel/random/boot_id"


def kernel_text(path: str) -> str:
    """Empty where this system has no such file, or hides it."""
    with suppress(OSError), open(path, "rb", buffering=0) as file:
        return file.read().decode(errors="replace")
    return ""


def stat_fields(pid: int) -> list[str]:
    """Of /proc/PID/stat, from the state on: the name before it may hold anything. Empty once the process is gone."""
    return kernel_text(f"/proc/{pid}/stat").rpartition(")")[2].split()


def oom_kills(counter: str) -> int:
    """From a cgroup's memory.events or memory.oom_control, or from /proc/vmstat."""
    return int(kernel_text(counter).partition("\noom_kill ")[2].partition("\n")[0] or 0)


def has_systemd() -> bool:
    return os.path.isdir("/run/systemd/system")
