"""The small detached process that evacuates a host on time while no controller is running.

Its folder has the `plan` that it follows, the `state` that it reports, and the lock that shows it is alive. Lent
credentials are in its memory alone.
"""

from __future__ import annotations

import glob
import json
import os
import signal
import time
import traceback
from contextlib import suppress
from functools import partial
from typing import Any

from . import evacuation, guard_state, peer_keys
from .detaching import detach
from .errors import PoolError
from .files import replace_file
from .locks import wait_for_lock
from .saving import save_from_host

_LOOK_SECONDS = 1
_RESIZE_SECONDS = 600
_REPEAT_SECONDS = 300
_LEAST_PAUSE_SECONDS = 10
# A provider may be late to reclaim the machine.
GRACE_SECONDS = 3600
_HANDOVER_SECONDS = 30


def ensure(folder: str, plan: dict[str, Any], seconds_left: float, secrets: dict[str, Any], restart: bool) -> bool:
    """Give the process its plan, and start it if it is not running. The expiry is kept by this host's clock."""
    running = guard_state.status(folder)["running"]
    known = guard_state.load(folder, "plan")
    generation = known["generation"] if running and not restart else os.urandom(8).hex()
    plan = {**plan, "expires_at": time.time() + seconds_left, "generation": generation}
    # Every tick comes here, and on a full disk the plan cannot be written.
    is_known = {**known, "expires_at": None} == {**plan, "expires_at": None}
    if not is_known or abs(known["expires_at"] - plan["expires_at"]) > _LEAST_PAUSE_SECONDS:
        os.makedirs(folder, mode=0o700, exist_ok=True)
        replace_file(os.path.join(folder, "plan"), json.dumps(plan).encode())
    if running and not restart:
        return False
    alive = os.open(os.path.join(folder, "alive"), os.O_RDWR | os.O_CREAT, 0o600)
    try:
        if not wait_for_lock(alive, _HANDOVER_SECONDS):
            if guard_state.load(folder, "state").get("generation") == generation:
                return False
            raise PoolError("its protecting process does not end; try again")
        _report(folder, phase="waiting", generation=generation, failures=[])
        detach(_watch, folder, plan, secrets, alive)
    finally:
        os.close(alive)
    return True


def stop(folder: str) -> None:
    """The process ends when it finds no plan."""
    with suppress(FileNotFoundError):
        os.unlink(os.path.join(folder, "plan"))
        with open(os.path.join(folder, "alive"), "rb") as alive:
            wait_for_lock(alive.fileno(), _HANDOVER_SECONDS, shared=True)
    for key_folder in glob.glob(os.path.join(glob.escape(folder), "key-*")):
        peer_keys.drop_key(key_folder)


def _watch(folder: str, plan: dict[str, Any], secrets: dict[str, Any], alive: int) -> None:
    """The work is done in children, so this process stays small and outlives their failures."""
    generation = plan["generation"]
    child, next_pass, seen = 0, 0.0, None
    while (plan := _current_plan(folder, plan)).get("generation") == generation:
        left = plan["expires_at"] - time.time()
        if seen is None or abs(plan["expires_at"] - seen) > _LEAST_PAUSE_SECONDS:
            seen, next_pass = plan["expires_at"], 0.0
        if child and os.waitpid(child, os.WNOHANG)[0]:
            child = 0
            state = guard_state.load(folder, "state")
            # A pass that began under another expiry decides nothing.
            if next_pass and (state.get("phase") == "done" or left < -GRACE_SECONDS):
                return
            lead = state.get("lead", evacuation.LAST_HOUR)
            next_pass = next_pass and time.time() + _pause(plan["expires_at"] - next_pass, left, lead)
        elif not child and time.time() >= next_pass:
            next_pass = time.time()
            child = _start_pass(folder, plan, secrets, alive)
        time.sleep(_LOOK_SECONDS)
    if child:
        os.killpg(child, signal.SIGKILL)


def _pause(left_at_start: float, left: float, lead: float) -> float:
    """Passes come closer together towards the end, so that little is lost."""
    # A pass that began too early may have saved nothing, even if it ended after the time to start.
    if left_at_start > lead:
        return max(0, min(left - lead, _RESIZE_SECONDS))
    return max(_LEAST_PAUSE_SECONDS, min(_REPEAT_SECONDS, abs(left) / 3))


def _current_plan(folder: str, last: dict[str, Any]) -> dict[str, Any]:
    """A network home that fails for a moment is no order to stop."""
    try:
        with open(os.path.join(folder, "plan"), "rb") as file:
            return dict(json.load(file))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError):
        return last


def _start_pass(folder: str, plan: dict[str, Any], secrets: dict[str, Any], alive: int) -> int:
    if child := os.fork():
        with suppress(OSError):
            os.setpgid(child, child)
        return child
    try:
        os.close(alive)
        os.setpgid(0, 0)
        _one_pass(folder, plan, secrets)
    except Exception:
        _report(folder, phase="watching", failures=[traceback.format_exc(limit=-1)])
    finally:
        os._exit(0)


def _one_pass(folder: str, plan: dict[str, Any], secrets: dict[str, Any]) -> None:
    was_busy = is_busy(plan["stock"])
    found = evacuation.plan(plan["stock"])
    lead = evacuation.lead_seconds(sum(item["size_bytes"] for item in found["items"]), plan["bytes_per_second"] or 1)
    if plan["expires_at"] - time.time() > lead:
        _report(folder, phase="waiting", lead=lead)
        return
    _report(folder, phase="saving", lead=lead, has_saved=True)

    def save(target: dict[str, Any], item: dict[str, Any]) -> dict[str, Any]:
        place = {**target["place"], "variables": secrets.get(target["fields"]["target"])}
        return save_from_host(place, {**item, **plan["series"]}, target["fields"], plan["state_folder"], None)

    targets = [(target["fields"]["target"], partial(save, target)) for target in plan["targets"]]
    outcome = evacuation.carry_out(found["items"], lambda: targets)
    failures = found["problems"] + outcome["failures"]
    own = [each["backup"] for each in outcome["saved"] if not each["backup"]["item"].startswith("held-")]
    is_whole = not failures and all(backup["status"] == "complete" for backup in own)
    is_settled = is_whole and not was_busy and not is_busy(plan["stock"])
    # After an early start there is still time for new work.
    in_last_hour = plan["expires_at"] - time.time() <= evacuation.LAST_HOUR
    _report(
        folder,
        phase="done" if is_settled and in_last_hour else "watching",
        failures=failures,
    )


def is_busy(stock: dict[str, Any]) -> bool:
    """Whether a job runs, or any other process is at work in a workspace."""
    paths = [path for root in stock["data_roots"] for path in evacuation.workspaces(root)]
    if any(job["state"] == "running" for path in paths for job in evacuation.jobs_in(path).values()):
        return True
    inside = tuple(os.path.realpath(path) + "/" for path in paths)
    for link in glob.iglob("/proc/[0-9]*/cwd"):
        with suppress(OSError):
            if (os.readlink(link) + "/").startswith(inside):
                return True
    return False


def _report(folder: str, **news: Any) -> None:
    with suppress(OSError):  # On a full disk the work goes on unreported.
        replace_file(os.path.join(folder, "state"), json.dumps({**guard_state.load(folder, "state"), **news}).encode())
