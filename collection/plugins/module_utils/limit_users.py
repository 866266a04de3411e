"""What the controller asks of a host about its users' limits: to change them, to keep them up, and how they stand."""

from __future__ import annotations

import os
from contextlib import contextmanager
from typing import Any, Iterator

from . import limit_direct, limit_login, limit_slices
from .errors import BadInput, Busy
from .kernel import has_systemd
from .limit_cgroups import Tree, advisory, read_back, trees, unmounted
from .limit_devices import Devices, refreshed, try_devices, unknown_devices
from .limit_policy import EACH_USER, Accounts, Limits, name_of, read_policy, uid_of, write_policy
from .limit_usage import cores_by_uid, pids_by_uid, processes, ram_of, sees_everyone
from .locks import wait_for_lock

_LOCK = "/run/gpupool-limits.lock"
_LOCK_SECONDS = 30


def check_account(name: str) -> None:
    uid = uid_of(name)
    if uid is None:
        raise BadInput(f"it has no account named {name!r}")
    if uid == 0:
        raise BadInput(f"{name} is root, which is never limited: it could lift the limit, and is needed to undo one")


def obstacle() -> str | None:
    """Why this login cannot enforce a user's limit here."""
    mounted = trees()
    if not mounted:
        return "the host has no cgroups"
    if os.geteuid() != 0:
        return "enforcing it needs root, or sudo without a password"
    if not any(os.access(tree.mount, os.W_OK) for tree in mounted.values()):
        return "the host's cgroups are read-only, as in most containers"
    return None


def change(user: str, amounts: dict[str, Any], login_program: str, limits: Limits) -> dict[str, Any]:
    """As root. No `amounts` removes the user's limit. Returns the `survey` of `limits`."""
    with _turn():
        policy = read_policy()
        policy["limits"] = {name: each for name, each in {**policy["limits"], user: amounts}.items() if each}
        refused = _converge(policy, reload=True)
        limit_login.install(login_program if policy["limits"] and not has_systemd() else None)
    return survey(limits, refused)


def keep_up(limits: Limits) -> dict[str, Any]:
    """As root, for what a reboot, a login or a new account has changed. It enforces only what the host already has."""
    with _turn():
        refused = _converge(read_policy(), reload=False)
    return survey(limits, refused)


def survey(limits: Limits, refused: dict[tuple[int, str], str] | None = None) -> dict[str, Any]:
    """Each named user and each other one who has a process: their use, and what holds them to `limits`."""
    policy, accounts, mounted = read_policy(), Accounts(limits), trees()
    installed = Accounts(policy["limits"])
    cores = cores_by_uid() if any("cores" in amounts for amounts in limits.values()) else {}
    table = processes()
    owned = pids_by_uid(table)
    hindrance = obstacle() or "it is not set up on the host; set it again"

    def judge(uid: int | None, resource: str, amount: Any) -> dict[str, Any]:
        there = installed.each if uid is None else installed.amounts(uid)
        if resource not in there:
            return advisory(hindrance)
        if resource not in mounted:
            return unmounted(resource)
        if why := (refused or {}).get((uid or 0, resource)):
            return advisory(why)
        return _verdict(mounted[resource], uid or 0, amount, owned.get(uid, []) if uid else [], policy["devices"])

    def describe(uid: int) -> dict[str, Any]:
        amounts, is_seen = accounts.amounts(uid), sees_everyone() or uid == os.geteuid()
        use = {"ram": ram_of(table, owned.get(uid, []), amounts.get("ram")), "cores": round(cores.get(uid, 0), 2)}
        verdicts = {resource: judge(uid, resource, amount) for resource, amount in amounts.items()}
        name = next((name for name in limits if uid_of(name) == uid), name_of(uid))
        return {"name": name, "is_person": accounts.is_person(uid), "use": use if is_seen else {}, "verdicts": verdicts}

    others = {uid for uid in owned if EACH_USER in limits and accounts.is_person(uid)}
    return {
        "users": [describe(uid) for uid in sorted({*accounts.named, *others})],
        "each_user": {resource: judge(None, resource, amount) for resource, amount in accounts.each.items()},
        "installed": policy["limits"],
        "obstacle": obstacle(),
    }


def _converge(policy: dict[str, Any], reload: bool) -> dict[tuple[int, str], str]:
    has_cards = any("cards" in amounts for amounts in policy["limits"].values())
    policy["devices"] = refreshed(policy["devices"]) if has_cards else {}
    write_policy(policy)
    accounts = Accounts(policy["limits"])
    if not has_systemd():
        return limit_direct.converge(accounts, policy["devices"])
    limit_slices.converge(accounts, policy["devices"], reload)
    return {}


def _verdict(tree: Tree, uid: int, amount: Any, pids: list[int], devices: Devices) -> dict[str, Any]:
    by, later = ("systemd", "") if has_systemd() else (f"cgroup v{tree.version}", limit_login.later_logins())
    folder = (limit_slices if has_systemd() else limit_direct).folder_for(tree, uid)
    if tree.controller == "devices":
        if tree.version == 2 and not has_systemd():
            return advisory("cgroup v2 denies devices only through systemd")
        if unknown := unknown_devices(devices, amount):
            return unknown
    if not pids:
        return {**advisory(f"set up through {by}, with no process to check; {later}".rstrip("; ")), "standby": True}
    if strays := tree.outside(folder, pids):
        return advisory(f"{len(strays)} of {len(pids)} processes are outside its cgroup; {later}".rstrip("; "))
    if tree.controller == "devices":
        verdict = try_devices(next(filter(None, map(tree.folder_of, pids)), folder), devices, amount, by)
    else:
        verdict = read_back(tree, folder, amount, by)
    return {**verdict, "why": "; ".join(filter(None, [verdict["why"], later]))}


@contextmanager
def _turn() -> Iterator[None]:
    descriptor = os.open(_LOCK, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        if not wait_for_lock(descriptor, _LOCK_SECONDS):
            raise Busy("someone else is changing its limits; try again")
        yield
    finally:
        os.close(descriptor)
