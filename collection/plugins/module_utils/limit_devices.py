"""Keeping a cgroup's processes from the device files of some NVIDIA cards."""

from __future__ import annotations

import os
import re
import time
from contextlib import suppress
from typing import Any, Dict, Sequence

from .limit_cgroups import advisory, put
from .probe_nvidia import find_program
from .probe_runner import is_stuck, run_together

# UUID -> the `path`, `major` and `minor` of its device file.
Devices = Dict[str, Dict[str, Any]]

_DRIVER_SECONDS = 20


def find_devices() -> Devices:
    """Empty unless every card has one. A card's index is not the N of /dev/nvidiaN; its minor number is."""
    program = find_program()
    if program is None or is_stuck(program):
        return {}
    (answer,) = run_together(program, [["-q", "-x"]], time.monotonic() + _DRIVER_SECONDS)
    devices = {}
    for card in answer["stdout"].split("<gpu id=")[1:]:
        uuid, minor = re.search(r"<uuid>(GPU-[\w-]+)<", card), re.search(r"<minor_number>(\d+)<", card)
        path = f"/dev/nvidia{minor[1]}" if minor else ""
        if not (uuid and os.path.exists(path)):
            return {}
        number = os.stat(path).st_rdev
        devices[uuid[1]] = {"path": path, "major": os.major(number), "minor": os.minor(number)}
    return devices


def refreshed(known: Devices) -> Devices:
    """A reboot can renumber the cards. One that is not seen, as from a login that is itself limited, stays known."""
    found = find_devices()
    taken = {device["path"] for device in found.values()}
    return {**{uuid: device for uuid, device in known.items() if device["path"] not in taken}, **found}


def unknown_devices(devices: Devices, allowed: Sequence[str]) -> dict[str, Any] | None:
    if devices and set(allowed) <= set(devices):
        return None
    return advisory("only whole NVIDIA cards with a /dev/nvidiaN can be kept apart, and not all of these are")


def allow_only(folder: str, devices: Devices, allowed: Sequence[str]) -> None:
    """In a cgroup of version 1. Every other device stays as it is."""
    for uuid, device in devices.items():
        rule = f"c {device['major']}:{device['minor']} rwm"
        if uuid not in allowed:
            put(folder, "devices.deny", rule)
        else:
            with suppress(PermissionError):  # A cgroup above denies it.
                put(folder, "devices.allow", rule)


def try_devices(folder: str, devices: Devices, allowed: Sequence[str], by: str) -> dict[str, Any]:
    """The kernel does not show what a cgroup denies, so a child joins it and asks for each card."""
    if os.geteuid() != 0:
        return advisory("only root can check which devices a cgroup denies")
    child = os.fork()
    if child == 0:
        try:
            put(folder, "cgroup.procs", 0)
            others = [device["path"] for uuid, device in devices.items() if uuid not in allowed]
            os._exit(any(os.access(path, os.R_OK) or os.access(path, os.W_OK) for path in others))
        finally:
            os._exit(1)
    if os.waitpid(child, 0)[1]:
        return advisory(f"the kernel does not deny the other cards in {folder}")
    return {"by": by, "why": ""}
