"""What this account can read of a host's logins, and the host's boot. Nothing is written."""

from __future__ import annotations

import glob
import gzip
import json
import os
import shutil
import struct
import subprocess
import time
import zlib
from contextlib import closing, suppress
from datetime import datetime
from typing import Any, Callable, Iterator

from .errors import PoolError
from .kernel import BOOT_ID

MOST_ROWS = 5000
_MOST_BYTES = 32 << 20
_JOURNAL_SECONDS = 15
_ACCEPTED = b"Accepted "
# Type, terminal, user, origin, seconds and microseconds of glibc's record, whose times are wider on these machines.
_WIDE_TIMES = ("aarch64", "s390x", "loongarch64")
_UTMP = struct.Struct("=h6x32s4x32s256s" + ("12xqq40x" if os.uname().machine in _WIDE_TIMES else "8xIi36x"))
_UTMP_LOGIN, _WTMPDB_LOGIN = 7, 3


def look(since: dict[str, float]) -> dict[str, Any]:
    """Each source's rows from its time in `since`, or why there are none. Without a time it is only tried."""
    now = time.time()
    found: dict[str, Any] = {"now": now, "rows": {}, "unreadable": {}, "boot": None}
    found["asked_from"] = os.environ.get("SSH_CONNECTION", "").partition(" ")[0]
    for name, read in _SOURCES.items():
        start = since.get(name, now)
        try:
            found["rows"][name] = sorted(row for row in read(start) if row[0] >= start)[-MOST_ROWS:]
        except (PoolError, OSError, EOFError, zlib.error) as error:
            found["unreadable"][name] = _cause(error)
    try:
        found["boot"] = _boot()
    except (OSError, ValueError, IndexError) as error:
        found["unreadable"]["boot"] = _cause(error)
    return found


def _cause(error: Exception) -> str:
    return f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else str(error)


def _boot() -> list[Any]:
    with open(BOOT_ID) as boot, open("/proc/stat") as stat:
        return [boot.read().strip(), int(stat.read().partition("\nbtime ")[2].split()[0])]


def _files(patterns: list[str], since: float) -> list[str]:
    """The first is the log itself. Its rotated files count while they were written after `since`."""
    live = next(filter(os.path.exists, patterns), None)
    if live is None:
        raise PoolError(f"there is no {' or '.join(patterns)}")
    rotated = (path for ending in ("", ".gz") for path in glob.glob(f"{live}[.-]*[0-9]{ending}"))
    return [live, *(path for path in rotated if os.path.getmtime(path) >= since)]


def _end_of(path: str, record: int = 1) -> bytes:
    if path.endswith(".gz"):
        with gzip.open(path) as packed:
            return packed.read(_MOST_BYTES)
    with open(path, "rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _MOST_BYTES) // record * record)
        return file.read(_MOST_BYTES + record)


def _wtmp(since: float) -> Iterator[list[Any]]:
    for path in _files(["/var/log/wtmp"], since):
        data = _end_of(path, _UTMP.size)
        for kind, *texts, seconds, microseconds in _UTMP.iter_unpack(data[: len(data) - len(data) % _UTMP.size]):
            if kind == _UTMP_LOGIN:
                terminal, user, origin = (each.partition(b"\0")[0].decode(errors="replace") for each in texts)
                yield [seconds + microseconds / 1e6, user, origin, terminal]


def _wtmpdb(since: float) -> Iterator[list[Any]]:
    path = os.path.realpath(_files(["/var/lib/wtmpdb/wtmp.db", "/var/log/wtmp.db"], since)[0])
    try:
        import sqlite3
    except ImportError as error:
        raise PoolError("the host's Python has no sqlite3") from error
    query = "SELECT Login, User, RemoteHost, TTY FROM wtmp WHERE Type = ? AND Login >= ? ORDER BY Login DESC LIMIT ?"
    try:
        with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as database:
            database.text_factory = lambda data: data.decode(errors="replace")
            for microseconds, *texts in database.execute(query, (_WTMPDB_LOGIN, int(since * 1e6), MOST_ROWS)):
                yield [microseconds / 1e6, *(str(each or "") for each in texts)]
    except sqlite3.Error as error:
        raise PoolError(f"{path}: {error}") from error


def _journalctl(*words: str) -> bytes:
    program = shutil.which("journalctl")
    if program is None:
        raise PoolError("there is no journalctl")
    command, variables = [program, "--system", "--no-pager", *words], {**os.environ, "LC_ALL": "C"}
    try:
        done = subprocess.run(
            command, input=b"", capture_output=True, timeout=_JOURNAL_SECONDS, env=variables, check=False
        )
    except subprocess.TimeoutExpired as error:
        raise PoolError(f"journalctl did not answer in {_JOURNAL_SECONDS} s") from error
    complaint = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    if done.returncode or "No journal files" in complaint:
        raise PoolError(complaint or f"journalctl ended with {done.returncode}")
    return done.stdout


def _journal(since: float) -> Iterator[list[Any]]:
    _journalctl("--lines=1")  # Asked for JSON, it does not say that there is no journal.
    # Fields with an underscore are set by the journal itself, so no user can write such an entry.
    entries = _journalctl("-o", "json", f"--since=@{int(since)}", "_UID=0", "_COMM=sshd", "_COMM=sshd-session")
    for line in entries.splitlines():
        if _ACCEPTED in line:
            with suppress(ValueError, KeyError):
                entry = json.loads(line)
                yield [int(entry["__REALTIME_TIMESTAMP"]) / 1e6, str(entry["MESSAGE"])[:500]]


def _auth_log(since: float) -> Iterator[list[Any]]:
    for path in _files(["/var/log/auth.log", "/var/log/secure"], since):
        for line in _end_of(path).split(b"\n")[:-1]:
            if _ACCEPTED in line:
                with suppress(ValueError, OverflowError):
                    moment, rest = _split_time(line[:700].decode(errors="replace"))
                    __, program, message = rest.split(" ", 2)
                    if program.partition("[")[0].rstrip(":") in ("sshd", "sshd-session"):
                        yield [moment, message]


def _split_time(line: str) -> tuple[float, str]:
    """Done here, since syslog's older stamp has neither a year nor the host's zone."""
    if line[:1].isdigit():
        stamp, rest = line.split(" ", 1)
        shape = "%Y-%m-%dT%H:%M:%S.%f%z" if "." in stamp else "%Y-%m-%dT%H:%M:%S%z"
        return datetime.strptime(stamp, shape).timestamp(), rest
    year = time.localtime().tm_year
    for each in (year, year - 1):
        moment = datetime.strptime(f"{each} {line[:15]}", "%Y %b %d %H:%M:%S").timestamp()
        if moment < time.time() + 86400:
            break
    return moment, line[16:]


_SOURCES: dict[str, Callable[[float], Iterator[list[Any]]]] = {
    "wtmp": _wtmp,
    "wtmpdb": _wtmpdb,
    "journal": _journal,
    "auth.log": _auth_log,
}
SOURCES = tuple(_SOURCES)
