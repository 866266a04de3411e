"""Where a job of this login could get a cgroup of its own. Nothing here changes the host."""

from __future__ import annotations

import os
from typing import Any

from .kernel import has_systemd, kernel_text
from .limit_cgroups import Tree, advisory, amount_at, trees, unmounted


def parent_for(tree: Tree) -> str:
    """Inside this login's own cgroup, so that its user's limit still holds. In version 2 it must be beside it."""
    own = tree.folder_of("self") or tree.mount
    return os.path.dirname(own) if tree.version == 2 and own != tree.mount else own


def hindrance(mounted: dict[str, Tree], resource: str) -> dict[str, Any] | None:
    if resource not in mounted:
        return unmounted(resource)
    tree = mounted[resource]
    if resource == "cards" and os.geteuid() != 0:
        return advisory("denying the other cards needs root, so only CUDA_VISIBLE_DEVICES hides them")
    if has_systemd():
        return _undelegated(tree) if os.geteuid() != 0 else None
    if resource == "cards" and tree.version == 2:
        return advisory("cgroup v2 denies devices only through systemd")
    parent, own = parent_for(tree), tree.folder_of("self") or tree.mount
    if parent != own and any(amount_at(each, own) for name, each in mounted.items() if name != "cards"):
        return advisory("a cgroup of its own would free the job from the limits of its login")
    if os.statvfs(parent).f_flag & os.ST_RDONLY:
        return advisory("the host's cgroups are read-only, as in most containers")
    if not os.access(parent, os.W_OK):
        return advisory("this account may not make cgroups; it may once root has set a limit for its user")
    return None


def outlook(resources: list[str]) -> dict[str, dict[str, Any]]:
    """What the next job can expect."""
    mounted, found = trees(), {}
    for resource in resources:
        by = "systemd" if has_systemd() or resource not in mounted else f"cgroup v{mounted[resource].version}"
        ready = {**advisory(f"set through {by} and read back as each job starts"), "standby": True}
        found[resource] = hindrance(mounted, resource) or ready
    return found


def _undelegated(tree: Tree) -> dict[str, Any] | None:
    """systemd delegates nothing in version 1, and in version 2 what Delegate= of user@.service names."""
    manager = f"{tree.mount}/user.slice/user-{os.geteuid()}.slice/user@{os.geteuid()}.service"
    if tree.controller in kernel_text(f"{manager}/cgroup.controllers").split():
        return None
    return advisory(f"systemd does not delegate the {tree.controller} controller to this account")
