"""Users' limits on a host without systemd: a cgroup for each user, into which their processes are moved."""

from __future__ import annotations

import errno
import glob
import os
from contextlib import suppress
from typing import Any

from .kernel import kernel_text
from .limit_cgroups import Tree, make, put, refusal, set_amount, trees
from .limit_devices import Devices, allow_only, unknown_devices
from .limit_policy import Accounts
from .limit_usage import pids_by_uid, processes

_TOP = "gpupool-users"
# Processes fork while they are being moved.
_PASSES = 5


def folder_for(tree: Tree, uid: int | str) -> str:
    return f"{tree.mount}/{_TOP}/user-{uid}"


def converge(accounts: Accounts, devices: Devices) -> dict[tuple[int, str], str]:
    """What the host refused, by user and resource."""
    mounted = trees()
    uids = {uid for uid in {*accounts.named, *pids_by_uid(processes())} if accounts.amounts(uid)}
    for tree in mounted.values():
        for folder in glob.glob(folder_for(tree, "[0-9]*")):
            uid = int(folder.rpartition("-")[2])
            amounts = accounts.amounts(uid)
            if amounts and (tree.controller != "devices" or tree.version == 2 or "cards" in amounts):
                uids.add(uid)
            else:
                _dissolve(tree, folder)
        with suppress(OSError):
            os.rmdir(f"{tree.mount}/{_TOP}")
    refused: dict[tuple[int, str], str] = {}
    entrances = {uid: prepare(mounted, uid, accounts.amounts(uid), devices, refused) for uid in uids}
    for __ in range(_PASSES):
        owned = pids_by_uid(processes())
        if not sum(gather(tree, leaf, owned.get(uid, [])) for uid in uids for tree, leaf in entrances[uid]):
            break
    return refused


def prepare(
    mounted: dict[str, Tree], uid: int, amounts: dict[str, Any], devices: Devices, refused: dict[tuple[int, str], str]
) -> list[tuple[Tree, str]]:
    """Makes the user's cgroups, and returns those that their processes belong in."""
    entrances = []
    for resource, tree in mounted.items():
        folder, amount = folder_for(tree, uid), amounts.get(resource)
        if resource == "cards" and (amount is None or tree.version == 2 or unknown_devices(devices, amount)):
            continue
        # In version 2, a cgroup that has others inside holds no process itself.
        leaf = f"{folder}/logins" if tree.version == 2 else folder
        try:
            for each in dict.fromkeys([os.path.dirname(folder), folder, leaf]):
                make(tree, each)
            entrances.append((tree, leaf))
            if resource == "cards":
                allow_only(folder, devices, amounts[resource])
            else:
                _delegate(tree, folder, uid)
                set_amount(tree, folder, amount)
        except OSError as error:
            is_held = resource == "ram" and error.errno == errno.EBUSY and (tree, leaf) in entrances
            held = "cgroup v1 takes no limit below what the user holds; each tick tries again"
            refused[uid, resource] = held if is_held else refusal(error)
    return entrances


def gather(tree: Tree, leaf: str, pids: list[int], beside: int | str = "self") -> int:
    """A process that Slurm, a container or anything else has confined stays there, since moving it would free it.

    `beside` is a process in the cgroup where logins start.
    """
    unconfined = {tree.mount, tree.folder_of(1), tree.folder_of(beside)} - {leaf}
    moved = 0
    for pid in pids:
        with suppress(OSError):
            if tree.folder_of(pid) in unconfined:
                put(leaf, "cgroup.procs", pid)
                moved += 1
    return moved


def _delegate(tree: Tree, folder: str, uid: int) -> None:
    """Lets the user make cgroups for jobs inside theirs. The files with their own limits stay root's."""
    for name in ["", *(["cgroup.procs", "cgroup.subtree_control"] if tree.version == 2 else [])]:
        os.chown(os.path.join(folder, name), uid, -1)


def _dissolve(tree: Tree, folder: str) -> None:
    """A running job keeps its own cgroup, and so the one around it, which is emptied and lifted."""
    with suppress(OSError):
        if tree.controller != "devices":
            set_amount(tree, folder, None)
    for inner, _folders, _files in os.walk(folder, topdown=False):
        is_job = os.path.basename(inner).startswith("gpupool-job-") and tree.controller != "devices"
        for __ in range(0 if is_job else _PASSES):
            for pid in kernel_text(f"{inner}/cgroup.procs").split():
                with suppress(OSError):
                    put(tree.folder_of(1) or tree.mount, "cgroup.procs", pid)
        with suppress(OSError):
            os.rmdir(inner)
