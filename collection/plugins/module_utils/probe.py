"""Look at a host in one call. The result is raw text, which the controller parses."""

from __future__ import annotations

import os
import threading
import time
from contextlib import suppress
from typing import Any

from . import probe_nvidia, probe_system

_SHORTEST_DISK_WAIT = 2.0


def collect(data_root: str, gpu_timeout: float) -> dict[str, Any]:
    """`gpu_timeout` is for all runs of the GPU tools together. Nothing is written to the host."""
    deadline = time.monotonic() + max(gpu_timeout, _SHORTEST_DISK_WAIT)
    disk: dict[str, int] = {}
    # A dead network mount blocks whoever asks about it.
    measuring = threading.Thread(target=_measure_disk, args=(data_root, disk), daemon=True)
    measuring.start()
    gpus, pids = _ask_about_gpus(gpu_timeout)
    raw = {**gpus, "processes": probe_system.identify_processes(pids), **probe_system.read_resources()}
    measuring.join(max(deadline - time.monotonic(), 0))
    return {**raw, "disk": dict(disk)}


def _ask_about_gpus(timeout: float) -> tuple[dict[str, Any], set[int]]:
    """And the PIDs that the answers name. Where nvidia-smi knows of a card, nothing else is even imported."""
    deadline = time.monotonic() + timeout
    cpu_only = os.environ.get("GPUPOOL_CPU_ONLY") == "1"
    nvidia = None if cpu_only else probe_nvidia.ask_driver(timeout)
    if nvidia and any("GPU-" in answer["stdout"] for answer in nvidia["answers"]):
        return {"nvidia": nvidia}, probe_nvidia.reported_pids(nvidia["answers"])
    from . import amd_formats, probe_amd, probe_bus, probe_mac

    if cpu_only:
        return {"nvidia": None, "mac": probe_mac.ask_system(timeout), "cpu_only": True}, set()
    makers = probe_bus.makers_present()
    # An AMD processor's own graphics must not stand in for NVIDIA cards whose driver is broken.
    left = deadline - time.monotonic()
    amd = probe_amd.ask_driver(left) if left > 0 and "NVIDIA" not in makers else None
    cards = amd_formats.read_cards(probe_amd.outputs_of(amd["answers"])) if amd else []
    pids = {process["pid"] for card in cards for process in card["processes"] or [] if process["pid"]}
    return {"nvidia": nvidia, "amd": amd, "mac": probe_mac.ask_system(timeout), "makers": makers}, pids


def _measure_disk(data_root: str, result: dict[str, int]) -> None:
    """A data root that does not exist yet will be on the file system of its nearest ancestor."""
    with suppress(OSError):
        path = os.path.realpath(os.path.expanduser(data_root))
        while not os.path.exists(path):
            path = os.path.dirname(path)
        disk = os.statvfs(path)
        result.update(total_bytes=disk.f_blocks * disk.f_frsize, free_bytes=disk.f_bavail * disk.f_frsize)
