"""Users' limits under systemd: drop-ins for the slices that logind puts every login in."""

from __future__ import annotations

import glob
import pwd
import subprocess
from typing import Any

from .errors import PoolError
from .kernel import kernel_text
from .limit_cgroups import Tree
from .limit_devices import Devices, unknown_devices
from .limit_policy import Accounts, place

# One name for all: a slice's own drop-in replaces the one of that name for every user.
_DROP_IN = "/etc/systemd/system/user-{}.slice.d/60-gpupool-limits.conf"
_HEADING = "# Written by `gpupool limit`, which replaces it.\n[Slice]\n"


def folder_for(tree: Tree, uid: int) -> str:
    return f"{tree.mount}/user.slice/user-{uid}.slice"


def properties(amounts: dict[str, Any], devices: Devices) -> list[str]:
    """As systemd.resource-control(5) has them."""
    found = [f"MemoryMax={amounts['ram']}", "MemorySwapMax=0"] if "ram" in amounts else []
    if "cores" in amounts:
        found.append(f"CPUQuota={round(amounts['cores'] * 100)}%")
    if "cards" in amounts and not unknown_devices(devices, amounts["cards"]):
        allowed = [*_all_but_cards(devices), *(devices[uuid]["path"] for uuid in amounts["cards"])]
        found += ["DevicePolicy=closed", *(f"DeviceAllow={each} rwm" for each in allowed)]
    return found


def converge(accounts: Accounts, devices: Devices, reload: bool) -> None:
    wanted = {str(uid): accounts.amounts(uid) for uid in accounts.named}
    if accounts.each:
        exempt = {0, *(each.pw_uid for each in pwd.getpwall() if not accounts.is_person(each.pw_uid))}
        wanted = {**{str(uid): {} for uid in exempt}, **wanted, "": accounts.each}
    texts = {
        _DROP_IN.format(uid): _HEADING + "".join(f"{line}\n" for line in properties(amounts, devices))
        for uid, amounts in wanted.items()
    }
    # In this order root's exemption is there for as long as the drop-in for every user is.
    paths = [*texts, *sorted(set(glob.glob(_DROP_IN.format("*"))) - set(texts))]
    if sum(place(path, texts.get(path)) for path in paths) or reload:
        done = subprocess.run(["systemctl", "daemon-reload"], input="", capture_output=True, text=True, check=False)
        if done.returncode:
            raise PoolError(f"the drop-ins are in place, but systemctl daemon-reload failed: {done.stderr.strip()}")


def _all_but_cards(devices: Devices) -> list[str]:
    """systemd has no way to deny a device, so every other kind is allowed by name."""
    majors = {str(device["major"]) for device in devices.values()}
    rows = (line.split() for line in kernel_text("/proc/devices").partition("Block")[0].splitlines()[1:])
    kinds = {row[1] for row in rows if len(row) == 2 and row[0] not in majors} | {"nvidia-uvm", "nvidia-caps"}
    return ["block-*", *(f"char-{kind}" for kind in sorted(kinds)), "/dev/nvidiactl", "/dev/nvidia-modeset"]
