"""Each Unix account's processes, and the RAM and CPU that they use."""

from __future__ import annotations

import os
import re
import subprocess
import time
from typing import Iterable, NamedTuple

from .kernel import kernel_text, stat_fields

_SAMPLE_SECONDS = 0.5


class Use(NamedTuple):
    uid: int
    # Without files' pages, which the kernel can drop.
    ram: int
    cpu_seconds: float


def sees_everyone() -> bool:
    """False where /proc is mounted with hidepid."""
    return os.path.exists("/proc/1/status") or not os.path.exists("/proc/self/status")


def processes() -> dict[int, Use]:
    if not os.path.exists("/proc/self/status"):
        return _from_ps()
    found, ticks = {}, os.sysconf("SC_CLK_TCK")
    for name in filter(str.isdigit, os.listdir("/proc")):
        status, stat = kernel_text(f"/proc/{name}/status"), stat_fields(int(name))
        if "\nUid:" in status and stat and (stat[0] not in "ZX" or int(stat[17]) > 1):
            uid = int(status.partition("\nUid:")[2].split()[0])
            found[int(name)] = Use(uid, _bytes(status, "Rss") or 0, (int(stat[11]) + int(stat[12])) / ticks)
    return found


def pids_by_uid(table: dict[int, Use]) -> dict[int, list[int]]:
    found: dict[int, list[int]] = {}
    for pid, use in table.items():
        found.setdefault(use.uid, []).append(pid)
    return found


def ram_of(table: dict[int, Use], pids: Iterable[int], limit: int | None) -> int:
    """Forked workers share pages. Counting those once is slow, and is done only where it decides something."""
    each = {pid: table[pid].ram for pid in pids}
    if limit and sum(each.values()) > limit:
        each = {pid: _bytes(kernel_text(f"/proc/{pid}/smaps_rollup"), "Pss_") or ram for pid, ram in each.items()}
    return sum(each.values())


def cores_by_uid() -> dict[int, float]:
    """Takes half a second."""
    before, began = processes(), time.monotonic()
    time.sleep(_SAMPLE_SECONDS)
    after, seconds = processes(), time.monotonic() - began
    cores: dict[int, float] = {}
    for pid, use in after.items():
        spent = use.cpu_seconds - (before[pid].cpu_seconds if pid in before else 0)
        cores[use.uid] = cores.get(use.uid, 0) + max(0, spent) / seconds
    return cores


def _bytes(text: str, prefix: str) -> int | None:
    sizes = re.findall(rf"(?m)^{prefix}(?:Anon|Shmem):\s+(\d+)", text)
    return sum(map(int, sizes)) << 10 if sizes else None


def _from_ps() -> dict[int, Use]:
    columns = [f"-o{name}=" for name in ("pid", "ruid", "rss", "time")]
    listing = subprocess.run(
        ["ps", "-A", *columns], env={**os.environ, "LC_ALL": "C"}, capture_output=True, text=True, check=False
    )
    found = {}
    for pid, uid, rss, cpu in map(str.split, listing.stdout.splitlines()):
        parts = reversed(cpu.replace("-", ":").split(":"))
        seconds = sum(float(part) * unit for part, unit in zip(parts, (1, 60, 3600, 86400)))
        found[int(pid)] = Use(int(uid), int(rss) << 10, seconds)
    return found
