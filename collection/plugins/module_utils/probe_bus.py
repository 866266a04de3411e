"""Signs of GPUs on a host that has no tool to read them, which must not pass for a host without any."""

from __future__ import annotations

import os
from contextlib import suppress

from .probe_system import is_whole_machine, read_text

_DEVICES = "/sys/bus/pci/devices"
_MAKERS = {"0x10de": "NVIDIA", "0x1002": "AMD"}
_SCREEN = "0x0300"
_COMPUTE = ("0x0302", "0x0380", "0x1200")


def makers_present() -> list[str]:
    found = set()
    with suppress(OSError):
        if any(name.startswith("nvidia") and name[6:].isdigit() for name in os.listdir("/dev")):
            found.add("NVIDIA")
    with suppress(OSError):
        for address in os.listdir(_DEVICES):
            maker = _MAKERS.get(read_text(f"{_DEVICES}/{address}/vendor").strip())
            if maker and _is_for_computing(f"{_DEVICES}/{address}", maker):
                found.add(maker)
    return sorted(found)


def _is_for_computing(device: str, maker: str) -> bool:
    kind = read_text(f"{device}/class")[:6]
    driver = os.path.basename(os.readlink(f"{device}/driver")) if os.path.islink(f"{device}/driver") else None
    # One that is lent to a virtual machine, or that works but was not given to this container.
    if driver == "vfio-pci" or (driver in ("nvidia", "amdgpu") and not is_whole_machine()):
        return False
    # A card that only drives a screen is no loss.
    return kind in _COMPUTE or (kind == _SCREEN and maker == "NVIDIA" and driver != "nouveau")
