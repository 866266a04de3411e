"""What is mounted and who holds it, learnt without touching a mount that may hang."""

from __future__ import annotations

import os
import pwd
import re
import subprocess
import sys
from contextlib import suppress
from typing import Any

from .errors import BadInput, PoolError

_MOST_LINKS = 40
_ASK_FOR_ROOM = """
import os, sys
try:
    found = os.statvfs(sys.argv[1])
except OSError as error:
    sys.exit(error.strerror)
print(found.f_bavail * found.f_frsize)
"""


def sources() -> dict[str, str]:
    """By mount point, the source of the topmost mount there."""
    return dict(mount_table())


def mount_table() -> list[tuple[str, str]]:
    if not os.path.exists("/proc/self/mountinfo"):
        raise PoolError("only a Linux server can mount a peer's disk")
    with open("/proc/self/mountinfo", "rb") as table:
        rows = [line.split(b" ") for line in table]
    return [(unescape(row[4]), unescape(row[row.index(b"-", 6) + 2])) for row in rows]


def unescape(field: bytes) -> str:
    """The mount table and the export table both write awkward bytes in octal."""
    return os.fsdecode(re.sub(rb"\\([0-3][0-7]{2})", lambda escape: bytes([int(escape[1], 8)]), field))


def mount_point_of(path: str) -> str:
    """As `realpath`, which would touch the mount."""
    mounted = sources()
    for __ in range(_MOST_LINKS):
        folder, name = os.path.split(os.path.normpath(path))
        point = os.path.join(os.path.realpath(folder), name)
        if point in mounted or not os.path.islink(point):
            return point
        path = os.path.join(os.path.dirname(point), os.readlink(point))
    raise BadInput(f"{path} is a loop of links")


def inspect(point: str, source: str, seconds: float) -> dict[str, Any]:
    there = sources().get(point)
    if there != source:
        return {"state": "gone", "problem": f"{there or 'nothing'} is mounted there"}
    return {**_ask_for_room(point, seconds), "holders": holders(point)}


def holders(point: str) -> list[dict[str, Any]]:
    """Only root sees the processes of other accounts."""
    found = []
    namespace = os.readlink("/proc/self/ns/mnt")
    for pid in sorted(int(name) for name in os.listdir("/proc") if name.isdigit()):
        with suppress(OSError):
            # In another namespace the same path is another folder.
            if os.readlink(f"/proc/{pid}/ns/mnt") != namespace:
                continue
            uses = [f"{how} {path}" for how, path in _paths_in_use(pid) if f"{path}/".startswith(f"{point}/")]
            if uses:
                with open(f"/proc/{pid}/cmdline", errors="replace") as file:
                    command = file.read(4096).replace("\0", " ").strip()
                uses = [os.fsencode(use).decode(errors="replace") for use in dict.fromkeys(uses)]
                found.append({"pid": pid, "user": _owner(pid), "command": command, "uses": uses})
    return found


def _paths_in_use(pid: int) -> list[tuple[str, str]]:
    links = [("cwd", "cwd"), ("root", "root"), *(("open", f"fd/{fd}") for fd in os.listdir(f"/proc/{pid}/fd"))]
    paths = []
    for how, link in links:
        with suppress(OSError):
            paths.append((how, os.readlink(f"/proc/{pid}/{link}")))
    with open(f"/proc/{pid}/maps", "rb") as maps:
        rows = [line.rstrip(b"\n").split(None, 5) for line in maps]
    return paths + [("mapped", os.fsdecode(row[5])) for row in rows if row[5:]]


def _owner(pid: int) -> str:
    uid = os.stat(f"/proc/{pid}").st_uid
    with suppress(KeyError):
        return pwd.getpwuid(uid).pw_name
    return str(uid)


def _ask_for_room(point: str, seconds: float) -> dict[str, Any]:
    """In a process of its own, since a call into a hung mount cannot be interrupted."""
    command = [sys.executable, "-I", "-S", "-c", _ASK_FOR_ROOM, point]
    process = subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, cwd="/"
    )
    try:
        said = process.communicate(timeout=seconds)[0].strip()
    except subprocess.TimeoutExpired:
        process.kill()  # Not waited for: it may outlive even this.
        return {"state": "dead", "problem": f"it does not answer within {seconds:g} s"}
    return {"state": "dead", "problem": said} if process.returncode else {"state": "mounted", "free_bytes": int(said)}
