"""A Mac's cores, memory and Apple GPU, from sysctl, vm_stat and ioreg."""

from __future__ import annotations

import re

from ...module_utils.gpu_variables import APPLE
from ...module_utils.probe_mac import gpu_use
from .observation import Gpu, Hardware
from .untrusted import label, mapping, number, text

# macOS lists no processes of a GPU, and its desktop always uses some of it.
_DESKTOP_PERCENT = 50
_DESKTOP_MEMORY_MIB = 2048
_DESKTOP_SHARE = 1 / 8


def parse_mac(raw: object) -> Hardware:
    """All but the disk. An Intel Mac has no GPU to claim."""
    report = mapping(raw)
    settings = dict(re.findall(r"(?m)^([\w.]+): (.*)$", text(report.get("sysctl"))))
    size, chip = number(settings.get("hw.memsize")), label(settings.get("machdep.cpu.brand_string"))
    total = None if size is None else size >> 20
    load = re.match(r"\{ ([0-9]{1,9})[.,]([0-9]{1,9})", settings.get("vm.loadavg", ""))
    return Hardware(
        gpus=[_gpu(chip, total, text(report.get("ioreg")))] if chip and chip.startswith("Apple") else [],
        gpu_error=None if chip else "sysctl did not name this Mac's chip",
        cpu_cores=number(settings.get("hw.logicalcpu")),
        load_1m=float(f"{load[1]}.{load[2]}") if load else None,
        ram_total_mib=total,
        ram_available_mib=_available_mib(text(report.get("vm_stat"))),
    )


def _gpu(chip: str, total: int | None, ioreg: str) -> Gpu:
    utilization, used = gpu_use(ioreg)
    desktop_mib = max(_DESKTOP_MEMORY_MIB, (total or 0) * _DESKTOP_SHARE)
    return Gpu(
        index=0,
        uuid=f"{APPLE}0",
        name=chip,
        memory_total_mib=total,
        memory_used_mib=used,
        utilization_percent=utilization,
        busy=used is None or used > desktop_mib or (utilization or 0) >= _DESKTOP_PERCENT,
    )


def _available_mib(vm_stat: str) -> int | None:
    """A page is 16 KiB on Apple silicon and 4 KiB on Intel."""
    page = re.search(r"page size of ([0-9]{1,9}) bytes", vm_stat)
    counts = dict(re.findall(r"(?m)^Pages (free|inactive|speculative): +([0-9]{1,15})", vm_stat))
    return sum(map(int, counts.values())) * int(page[1]) >> 20 if page and "free" in counts else None
