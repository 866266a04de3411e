"""What a Mac's own programs say, in place of /proc and a GPU tool."""

from __future__ import annotations

import re
import time
from typing import Any

from .probe_runner import find, run_together

GPU_QUERY = ["-r", "-d", "1", "-w", "0", "-c", "IOAccelerator"]
_QUERIES = {
    "vm_stat": [],
    "sysctl": ["hw.memsize", "hw.logicalcpu", "vm.loadavg", "machdep.cpu.brand_string"],
    "ioreg": GPU_QUERY,
}


def find_program(name: str) -> str | None:
    return find(name, "/usr/bin", "/usr/sbin")


def ask_system(timeout: float) -> dict[str, str] | None:
    """The output of each program. None on any other system, which has no vm_stat."""
    if find_program("vm_stat") is None:
        return None
    deadline = time.monotonic() + timeout
    found = {name: program for name in _QUERIES if (program := find_program(name))}
    answers: dict[str, Any] = {name: run_together(found[name], [_QUERIES[name]], deadline)[0] for name in found}
    return {name: answer["stdout"] for name, answer in answers.items() if answer["status"] is not None}


def gpu_use(ioreg: str) -> tuple[int | None, int | None]:
    """The GPU's utilisation, and the MiB of the shared memory that it uses."""
    busy, used = (
        re.search(f'"{key}"=([0-9]{{1,20}})', ioreg) for key in ("Device Utilization %", "In use system memory")
    )
    return int(busy.group(1)) if busy else None, int(used.group(1)) >> 20 if used else None
