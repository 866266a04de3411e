"""Closing the GPUs' device nodes to all but root, and giving them back.

A closed node has mode 0600, which also empties the mask of an ACL and leaves its entries. nvidia-modprobe, udev and
logind would set the mode back, so the node is then pinned: mounted read-only on itself, which makes their chmod fail.
"""

from __future__ import annotations

import glob
import os
import stat
import subprocess
from pathlib import Path
from typing import Any

from .errors import PoolError
from .kernel import BOOT_ID
from .lockdown_journal import Journal

_PATTERNS = ("/dev/nvidia*", "/dev/nvidia-caps*/*", "/dev/kfd", "/dev/dri/renderD*")
# That of nvidiactl and the cards. The driver's other nodes get a new one at each boot, and are useless without these.
_NVIDIA_MAJOR = 195
_CLOSED = 0o600


def nodes() -> list[str]:
    return sorted(path for pattern in _PATTERNS for path in glob.glob(pattern) if _is_node(path))


def is_closed(path: str) -> bool:
    found = os.lstat(path)
    return found.st_uid == 0 and not found.st_mode & (stat.S_IRWXG | stat.S_IRWXO)


def to_close(journal: Journal) -> list[str]:
    mounted = _mount_points()
    return [path for path in nodes() if not _is_lent(path, journal, mounted) and not _is_settled(path, journal)]


def close_all(journal: Journal) -> None:
    _make_missing(journal)
    for path in to_close(journal):
        before = journal.devices.get(path)
        # One that is closed already, as on a /dev that outlives a boot, no longer shows what it was.
        if before is None or not (is_closed(path) or before["identity"] == _identity(path)):
            found = os.lstat(path)
            before = {"mode": stat.S_IMODE(found.st_mode), "uid": found.st_uid, "device": found.st_rdev}
        record = journal.devices[path] = {**before, "identity": _identity(path), "pin_failure": None}
        journal.save()
        record["pin_failure"] = _close(path)
        if record["pin_failure"]:
            journal.save()


def restore_all(journal: Journal) -> None:
    mounted = _mount_points()
    for path, before in journal.devices.items():
        if not _is_node(path) or _is_lent(path, journal, mounted):
            continue
        # A node that was made anew and never closed is not ours to change.
        if before["identity"] == _identity(path) or is_closed(path):
            _unpin(path)
            if os.lstat(path).st_uid != before["uid"]:
                os.chown(path, before["uid"], -1)
            if stat.S_IMODE(os.lstat(path).st_mode) != before["mode"]:
                os.chmod(path, before["mode"])


def gaps(journal: Journal) -> list[str]:
    """A sentence for each way in which the devices are less closed than they should be."""
    mounted, found = _mount_points(), []
    for path in nodes():
        if _is_lent(path, journal, mounted):
            found.append(f"{path} is mounted in from the machine beneath, so it is left as it is")
        elif failure := journal.devices.get(path, {}).get("pin_failure"):
            state = "closed, but nvidia-modprobe or udev can open it again" if is_closed(path) else "still open"
            found.append(f"{path} is {state} ({failure})")
    return found


def _close(path: str) -> str | None:
    """Returns what went wrong. One node that resists must not leave the others open."""
    try:
        _unpin(path)
        os.chown(path, 0, -1)
        os.chmod(path, _CLOSED)
        _run("mount", "--bind", path, path)
        _run("mount", "-o", "remount,bind,ro", path)
    except (OSError, PoolError) as error:
        return str(error)
    return None


def _unpin(path: str) -> None:
    if path in _mount_points():
        _run("umount", "-l", path)  # Lazily, since root may have it open.


def _make_missing(journal: Journal) -> None:
    """NVIDIA's nodes appear at their first use, open to all. After a boot, these are there first."""
    for path, before in journal.devices.items():
        if os.major(before["device"]) == _NVIDIA_MAJOR and not os.path.lexists(path):
            os.mknod(path, stat.S_IFCHR | _CLOSED, before["device"])


def _is_settled(path: str, journal: Journal) -> bool:
    """Closed and pinned, or closed where pinning has been tried in vain."""
    record = journal.devices.get(path)
    if record is None or record["identity"] != _identity(path) or not is_closed(path):
        return False
    return bool(record["pin_failure"] or os.statvfs(path).f_flag & os.ST_RDONLY)


def _is_lent(path: str, journal: Journal, mounted: set[str]) -> bool:
    """A container's node can be the very file that other tenants use, and they have not consented."""
    return path in mounted and journal.devices.get(path, {}).get("identity") != _identity(path)


def _is_node(path: str) -> bool:
    return os.path.lexists(path) and stat.S_ISCHR(os.lstat(path).st_mode)


def _identity(path: str) -> list[Any]:
    return [Path(BOOT_ID).read_text().strip(), os.lstat(path).st_ino]


def _mount_points() -> set[str]:
    return {os.fsdecode(line.split()[4]) for line in Path("/proc/self/mountinfo").read_bytes().splitlines()}


def _run(*command: str) -> None:
    done = subprocess.run(command, input=b"", capture_output=True, check=False)
    if done.returncode:
        raise PoolError(done.stderr.decode(errors="replace").partition("\n")[0] or f"{command[0]} failed")
