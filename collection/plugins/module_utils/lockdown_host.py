"""Locking this host down, keeping it so, and undoing that. All but `look` run as root."""

from __future__ import annotations

import os
import sys
import time
from typing import Any

from . import lockdown_boot, lockdown_consent, lockdown_devices, lockdown_files, lockdown_hold, lockdown_journal
from .errors import PoolError
from .lockdown_consent import NoConsent
from .lockdown_hold import FOLDER, HOLD
from .lockdown_journal import Entry, Journal


def look() -> dict[str, Any]:
    found: dict[str, Any] = {"hold": lockdown_hold.read(), "warnings": []}
    try:
        found.update(lockdown_consent.read(), has_consented=True)
    except NoConsent as error:
        found.update(has_consented=False, consent_problem=str(error))
    except PermissionError:
        found["consent_problem"] = f"only root can read {lockdown_consent.CONSENT}"
    found["devices"] = {path: lockdown_devices.is_closed(path) for path in lockdown_devices.nodes()}
    if os.path.lexists(FOLDER):
        try:
            journal = Journal()
            found["files"] = list(filter(os.path.lexists, journal.files))
            if os.path.exists(lockdown_boot.PYTHON):
                found["lasts_by"] = lockdown_boot.scheduler(found["files"])
            found["warnings"] = lockdown_devices.gaps(journal)
        except (PoolError, OSError) as error:
            found["warnings"] = [str(error)]
    return found


def lock(reason: str | None, agent: str, program: str, check: bool) -> dict[str, Any]:
    """Returns the host as it then is, with the `changes`. Without a `reason`, a standing lockdown keeps its own."""
    if sys.platform != "linux":
        raise PoolError("a lockdown needs a Linux host")
    if check:
        journal = Journal()
        hold, files, changes = _plan(journal, reason, agent, program)
        found = look()
        closed = {**found["devices"], **dict.fromkeys(lockdown_devices.to_close(journal), True)}
        planned = {"hold": hold, "files": list(files), "devices": closed, "warnings": lockdown_devices.gaps(journal)}
        return {**found, **planned, "lasts_by": lockdown_boot.scheduler(list(files)), "changes": changes}
    with lockdown_journal.opened() as journal:
        __, files, changes = _plan(journal, reason, agent, program)
        for path, entry in files.items():
            if not entry.is_at(path):
                journal.add(path, entry)
        lockdown_devices.close_all(journal)
        failure = lockdown_boot.start()
        found = look()
    found["warnings"] += [f"its timer starts only with the next boot ({failure})"] if failure else []
    return {**found, "changes": changes}


def unlock(check: bool) -> dict[str, Any]:
    """Needs no consent, and goes by the host's journal alone."""
    if not os.path.lexists(FOLDER):
        return {**look(), "changes": []}
    if check:
        return {**look(), "hold": None, "files": [], "lasts_by": None, "changes": _undoing(Journal())}
    with lockdown_journal.opened() as journal:
        changes = _undoing(journal)
        _undo(journal)
        return {**look(), "changes": changes}


def main(action: str) -> None:
    """What the `apply` and `unlock` scripts on the host run."""
    try:
        if os.geteuid() != 0:
            raise PoolError("this needs root")
        if action == "unlock":
            print("\n".join([*unlock(check=False)["changes"], "The lockdown is lifted."]))
        else:
            _apply_again()
    except (PoolError, OSError) as error:
        sys.exit(f"gpupool lockdown: {error}")
    sys.exit(0)


def _apply_again() -> None:
    with lockdown_journal.opened() as journal:
        hold = lockdown_hold.read()
        if hold is None:
            return
        _require_record(journal)
        try:
            owner = lockdown_consent.read()["owner"]
            if owner != hold.get("owner", owner):
                raise NoConsent("the consent now names another owner")
        except NoConsent as error:
            _undo(journal)
            print(f"The gpupool lockdown is lifted, since {error}.")
        else:
            lockdown_devices.close_all(journal)


def _plan(
    journal: Journal, reason: str | None, agent: str, program: str
) -> tuple[dict[str, str], dict[str, Entry], list[str]]:
    try:
        consent = lockdown_consent.read()
    except NoConsent as error:
        raise PoolError(
            f"its operator has not consented to a lockdown: {error}. "
            "Only the operator can give that, by hand, as docs/lockdown.md describes"
        ) from None
    _require_record(journal)
    new = {"agent": agent, "since": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()), "reason": ""}
    hold = {**new, **(lockdown_hold.read() or {}), **consent}
    if reason is not None and reason != hold["reason"]:
        hold.update(reason=reason, agent=agent)
    files = lockdown_files.wanted(hold, program)
    if foreign := [path for path in files if os.path.lexists(path) and path not in journal.files]:
        raise PoolError(f"a lockdown overwrites nothing, and it did not make {', '.join(foreign)}")
    changes = [f"write {path}" for path, entry in files.items() if not entry.is_at(path)]
    return hold, files, changes + [f"close {path}" for path in lockdown_devices.to_close(journal)]


def _require_record(journal: Journal) -> None:
    """Without it, the closed devices would pass for how they always were."""
    if os.path.lexists(HOLD) and HOLD not in journal.files:
        raise PoolError(f"{lockdown_journal.JOURNAL} is gone, so nothing was changed; docs/lockdown.md says what to do")


def _undoing(journal: Journal) -> list[str]:
    _require_record(journal)
    return [
        *(f"restore {path}" for path in journal.devices if os.path.lexists(path)),
        *(f"remove {path}" for path in [*reversed(journal.files), FOLDER] if os.path.lexists(path)),
    ]


def _undo(journal: Journal) -> None:
    """The program goes last, so that the operator can repeat an unlock that was cut off."""
    own = [path for path in journal.files if os.path.dirname(path) == FOLDER]
    journal.remove([path for path in reversed(journal.files) if path not in own])
    lockdown_boot.stop()
    lockdown_devices.restore_all(journal)
    journal.remove(own[::-1])
    journal.close()
