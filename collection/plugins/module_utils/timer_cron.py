"""One marked line in the account's crontab. Every other byte of it is kept."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess

from .errors import PoolError

NAME = "cron"


def obstacle() -> str | None:
    if not shutil.which("crontab"):
        return "there is no crontab program"
    try:
        _read()
    except PoolError as error:
        return str(error)
    return None


def doubt() -> str | None:
    """Only a doubt: other accounts' processes can be hidden."""
    listing = subprocess.run(
        "ps -A -o comm= || cat /proc/[0-9]*/comm", shell=True, capture_output=True, check=False
    ).stdout
    if {b"cron", b"crond", b"fcron"}.isdisjoint(map(os.path.basename, listing.split())):
        return "no cron daemon is seen running, and without one the entry does nothing"
    return None


def wanted(name: str, launcher: str, minutes: int) -> dict[str, str]:
    # Most crons end the command at a bare %, even in quotes. Outside them, \% also suits those that do not.
    path = "\\%".join(map(shlex.quote, launcher.split("%")))
    return {"crontab": f"*/{minutes} * * * * /bin/sh {path} # {name}\n"}


def present(name: str) -> dict[str, str]:
    own = [line for line in _read() if _is_own(line, name)]
    return {"crontab": os.fsdecode(b"".join(own))} if own else {}


def is_active(name: str) -> bool:
    return bool(present(name))


def apply(name: str, entries: dict[str, str]) -> None:
    kept = [line for line in _read() if not _is_own(line, name)]
    done = _crontab("-", b"".join([*kept, *map(os.fsencode, entries.values())]))
    if done.returncode:
        raise PoolError(f"crontab refused the entry: {done.stderr.decode(errors='replace').strip()}")


def _is_own(line: bytes, name: str) -> bool:
    return line.rstrip().endswith(f" # {name}".encode()) and not line.lstrip().startswith(b"#")


def _read() -> list[bytes]:
    done = _crontab("-l", b"")
    said = done.stderr.decode(errors="replace").strip()
    # Taking any other failure for an empty crontab would overwrite the user's own. The second is BusyBox's wording.
    if done.returncode and "no crontab" not in said and not ("can't open" in said and "No such file" in said):
        raise PoolError(f"crontab cannot be read: {said}")
    text = done.stdout[:-1] if done.stdout.endswith(b"\n") else done.stdout
    return [line + b"\n" for line in text.split(b"\n")] if done.stdout else []


def _crontab(argument: str, stdin: bytes) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(
        ["crontab", argument], input=stdin, capture_output=True, env={**os.environ, "LC_ALL": "C"}, check=False
    )
