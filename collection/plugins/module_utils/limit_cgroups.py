"""Writing a limit into a cgroup of version 1 or 2, and reading back what the kernel really applies."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import Any, Iterable, NamedTuple

from .kernel import kernel_text
from .probe_system import lineage

# A host's amounts are `ram` in bytes, `cores`, and `cards`: the UUIDs of the GPUs that may be opened.
CONTROLLERS = {"ram": "memory", "cores": "cpu", "cards": "devices"}
_PERIOD = 100_000
# Version 1 shows "no limit" as a number near the largest.
_UNLIMITED = 1 << 62


class Tree(NamedTuple):
    """The mounted hierarchy that has one controller."""

    controller: str
    version: int
    root: str
    mount: str

    def folder_of(self, pid: int | str) -> str | None:
        """None for a process that has ended."""
        for line in kernel_text(f"/proc/{pid}/cgroup").splitlines():
            controllers, __, path = line.partition(":")[2].partition(":")
            if (self.controller if self.version == 1 else "") in controllers.split(","):
                return lineage(path, self.root, self.mount)[-1]
        return None

    def outside(self, folder: str, pids: Iterable[int]) -> list[int]:
        return [pid for pid in pids if not f"{self.folder_of(pid) or folder}/".startswith(f"{folder}/")]


def trees(mountinfo: str = "/proc/self/mountinfo") -> dict[str, Tree]:
    """By resource. One whose controller is not mounted is left out."""
    found: dict[str, Tree] = {}
    for line in kernel_text(mountinfo).splitlines():
        mount, is_cgroup, filesystem = line.partition(" - cgroup")
        if not is_cgroup:
            continue
        root, point = mount.split()[3:5]
        if not os.path.exists(f"{point}/cgroup.procs"):  # Another mount hides it.
            continue
        for resource, controller in CONTROLLERS.items():
            if not filesystem.startswith("2"):
                if controller in filesystem.split()[-1].split(","):
                    found[resource] = Tree(controller, 1, root, point)
            elif controller in ("devices", *kernel_text(f"{point}/cgroup.controllers").split()):
                found.setdefault(resource, Tree(controller, 2, root, point))
    return found


def put(folder: str, name: str, value: object) -> None:
    descriptor = os.open(os.path.join(folder, name), os.O_WRONLY | os.O_TRUNC)
    try:
        os.write(descriptor, str(value).encode())
    finally:
        os.close(descriptor)


def make(tree: Tree, folder: str) -> None:
    """Under a parent that exists."""
    parent = os.path.dirname(folder)
    if tree.version == 2 and tree.controller not in kernel_text(f"{parent}/cgroup.subtree_control").split():
        put(parent, "cgroup.subtree_control", f"+{tree.controller}")
    with suppress(FileExistsError):
        os.mkdir(folder)
        os.chmod(folder, 0o755)
        with suppress(OSError):  # Before Linux 5.11 a limit need not cover the cgroups below it.
            put(folder, "memory.use_hierarchy", 1)


def set_amount(tree: Tree, folder: str, amount: float | None) -> None:
    """Bytes or cores; None lifts the limit. Swap is no way around a limit on RAM."""
    if tree.controller == "cpu":
        _set_cores(tree, folder, amount and round(amount * _PERIOD))
    elif tree.version == 2:
        put(folder, "memory.max", amount or "max")
        with suppress(FileNotFoundError):
            put(folder, "memory.swap.max", 0 if amount else "max")
    else:
        # RAM plus swap may never be below RAM, so it goes first when raising and last when lowering.
        with suppress(OSError):
            put(folder, "memory.memsw.limit_in_bytes", amount or -1)
        put(folder, "memory.limit_in_bytes", amount or -1)
        with suppress(OSError):
            put(folder, "memory.memsw.limit_in_bytes", amount or -1)


def _set_cores(tree: Tree, folder: str, quota: float | None) -> None:
    if tree.version == 2:
        put(folder, "cpu.max", f"{quota or 'max'} {_PERIOD}")
        return
    # Version 1 refuses a quota below that of a cgroup inside.
    for inner, __, __ in os.walk(folder, topdown=False):
        if inner == folder or (quota and (amount_at(tree, inner) or 0) * _PERIOD > quota):
            put(inner, "cpu.cfs_period_us", _PERIOD)
            put(inner, "cpu.cfs_quota_us", quota or -1)


def amount_at(tree: Tree, folder: str) -> float | None:
    if tree.controller == "memory":
        text = kernel_text(f"{folder}/{'memory.max' if tree.version == 2 else 'memory.limit_in_bytes'}").strip()
        return int(text) if text.isdigit() and int(text) < _UNLIMITED else None
    names = ["cpu.max"] if tree.version == 2 else ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
    words = " ".join(kernel_text(f"{folder}/{name}") for name in names).split()
    return int(words[0]) / int(words[1]) if len(words) == 2 and words[0].isdigit() else None


def read_back(tree: Tree, folder: str, wanted: float, by: str) -> dict[str, Any]:
    """Whether the kernel holds the processes of `folder` to `wanted`."""
    levels = lineage("/" + os.path.relpath(folder, tree.mount), "/", tree.mount)
    amount = min(filter(None, (amount_at(tree, level) for level in levels)), default=None)
    if amount is None or not os.path.isdir(folder):
        return advisory(f"the kernel has no such limit in {folder}")
    if amount > wanted * 1.000001:
        return advisory(f"the kernel's limit in {folder} is {spelled(tree, amount)}")
    notes = [f"a lower limit of {spelled(tree, amount)} applies"] if amount < wanted * 0.99 else []
    if tree.controller == "memory" and _may_swap(tree, folder, wanted):
        notes.append("swap is not limited")
    return {"by": by, "why": "; ".join(notes)}


def _may_swap(tree: Tree, folder: str, wanted: float) -> bool:
    text = kernel_text(f"{folder}/{'memory.swap.max' if tree.version == 2 else 'memory.memsw.limit_in_bytes'}").strip()
    is_bounded = text.isdigit() and int(text) <= (0 if tree.version == 2 else wanted)
    return not is_bounded and len(kernel_text("/proc/swaps").splitlines()) > 1


def spelled(tree: Tree, amount: float) -> str:
    if tree.controller == "cpu":
        return f"{amount:g} core{'' if amount == 1 else 's'}"
    return f"{amount / (1 << 30):.1f} GiB" if amount >= 1 << 30 else f"{int(amount) >> 20} MiB"


def advisory(why: str) -> dict[str, Any]:
    return {"by": None, "why": why}


def unmounted(resource: str) -> dict[str, Any]:
    return advisory(f"the host has no {CONTROLLERS[resource]} cgroup")


def refusal(error: OSError) -> str:
    return f"the host refused a change of its cgroups ({error.strerror or error})"
