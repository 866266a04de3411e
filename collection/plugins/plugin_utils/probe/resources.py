"""CPU, RAM and disk as a job would get them: the machine's, within the tightest cgroup limit."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from .untrusted import mapping, mappings, number, text

_MIB = 1 << 20
_GIB = 1 << 30
# Version 1 spells "no limit" as a number just under 2**63.
_NO_LIMIT = 1 << 60


def cpu_cores(raw: dict[str, Any]) -> float | None:
    limits: list[float | None] = [number(raw.get("cpus"))]
    for level in mappings(raw.get("cgroups")):
        v2_quota, __, v2_period = text(level.get("cpu.max")).partition(" ")
        quota = number(v2_quota or level.get("cpu.cfs_quota_us"))
        period = number(v2_period or level.get("cpu.cfs_period_us"))
        if quota and period:
            limits.append(round(quota / period, 2))
    return min((float(limit) for limit in limits if limit), default=None)


def load_1m(raw: dict[str, Any]) -> float | None:
    match = re.match(r"[0-9]{1,9}\.[0-9]+", text(raw.get("loadavg")))
    return float(match[0]) if match else None


def ram_mib(raw: dict[str, Any]) -> tuple[int | None, int | None]:
    """Total and available."""
    machine = {name: kib * 1024 for name, kib in _counters(raw.get("meminfo")).items()}
    totals, headrooms = [machine.get("MemTotal")], [machine.get("MemAvailable")]
    for level in mappings(raw.get("cgroups")):
        stat = _counters(level.get("memory.stat"))
        limits = [number(level.get(name)) for name in ("memory.max", "memory.high", "memory.limit_in_bytes")]
        # The hierarchical limit includes ancestors that a container cannot see.
        limit = _least([*limits, stat.get("hierarchical_memory_limit")])
        if limit is not None and limit < _NO_LIMIT:
            totals.append(limit)
            usage = number(level.get("memory.current") or level.get("memory.usage_in_bytes"))
            if usage is None:
                headrooms.append(limit if machine.get("MemAvailable") is not None else None)
            else:
                headrooms.append(max(limit - max(usage - _reclaimable(stat), 0), 0))
    total, available = _least(totals), _least(headrooms)
    return (None if total is None else total // _MIB, None if available is None else available // _MIB)


def disk_gib(raw: dict[str, Any]) -> tuple[float | None, float | None]:
    """Total, and free to an ordinary account."""
    total, free = (number(mapping(raw.get("disk")).get(name)) for name in ("total_bytes", "free_bytes"))
    return (None if total is None else round(total / _GIB, 2), None if free is None else round(free / _GIB, 2))


def _reclaimable(stat: dict[str, int]) -> int:
    """File cache. In version 1 only the `total_` counters include child cgroups, as the usage does."""
    return sum(stat.get(f"total_{name}", stat.get(name, 0)) for name in ("active_file", "inactive_file"))


def _counters(listing: object) -> dict[str, int]:
    return {name: int(value) for name, value in re.findall(r"(?m)^(\w+):? +([0-9]{1,20})\b", text(listing))}


def _least(values: Iterable[int | None]) -> int | None:
    return min((value for value in values if value is not None), default=None)
