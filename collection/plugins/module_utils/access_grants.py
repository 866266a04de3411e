"""Guests' keys in authorized_keys. sshd enforces each one's `expiry-time`, so the file is the only record."""

from __future__ import annotations

import os
import re
import subprocess
import time
from typing import Any
from urllib.parse import quote, unquote

from . import authorized_keys
from .errors import BadInput, PoolError
from .programs import find_program

_BASE64 = rb"(?:[A-Za-z0-9+/]{4})+(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?"
_GRANT = re.compile(
    rb'expiry-time="\d{14}Z?" (?P<key>[!-~]+ ' + _BASE64 + rb") gpupool-grant:(?P<name>[!-~]+) "
    rb"until=(?P<until>\d{1,11}) term=(?P<term>[!-~]+) by=(?P<agent>[!-~]+)\s*"
)
_FIRST_WITH_EXPIRY = (7, 7)
_FIRST_WITH_UTC = (9, 1)


def grants() -> list[dict[str, Any]]:
    return [found for line in authorized_keys.read_lines(authorized_keys.location()) if (found := _parsed(line))]


def grant(name: str, key: str, seconds: float, term: str, agent: str, renew: bool, check: bool) -> dict[str, Any]:
    """`seconds` count on this host's clock. Unless `renew`, a live grant that was made for the same `term` stays."""
    until = int(time.time() + seconds)
    notes = " ".join(f"{label}={quote(text, '@:+')}" for label, text in (("term", term), ("by", agent)))
    wanted = f'expiry-time="{_timespec(until)}" {key} gpupool-grant:{quote(name)} until={until} {notes}\n'.encode()

    def edit(lines: list[bytes]) -> list[bytes]:
        _refuse_if_permanent(key, lines)
        live = [found for line in lines if (found := _parsed(line)) and found["seconds_left"] > 0]
        for each in live:
            if (each["name"], each["key"], each["term"]) == (name, key, term) and not renew:
                return lines
            if each["name"] == name and each["key"] != key:
                raise BadInput(f"another key is granted as {name}; revoke it, or choose another name")
        return authorized_keys.with_line([line for line in lines if not _gives_way(line, [key])], wanted)

    before = authorized_keys.read_lines(authorized_keys.location()) if check else authorized_keys.change(edit)
    old, new = (
        next((found for line in lines if (found := _parsed(line)) and found["key"] == key), None)
        for lines in (before, edit(before))
    )
    return {"before": old, "after": new, "changed": edit(before) != before}


def revoke(keys: list[str]) -> None:
    if grants():
        authorized_keys.change(lambda lines: [line for line in lines if not _gives_way(line, keys)])


def _gives_way(line: bytes, keys: list[str]) -> bool:
    found = _parsed(line)
    return bool(found and (found["key"] in keys or found["seconds_left"] <= 0))


def _parsed(line: bytes) -> dict[str, Any] | None:
    if not (match := _GRANT.fullmatch(line)):
        return None
    fields = {name: unquote(value.decode()) for name, value in match.groupdict().items()}
    return {**fields, "seconds_left": int(fields["until"]) - time.time()}


def _refuse_if_permanent(key: str, lines: list[bytes]) -> None:
    """sshd goes on to the next line when one has expired."""
    for line in [*lines, *authorized_keys.read_lines(authorized_keys.location() + "2")]:
        if key.split()[1].encode() in line.split() and not (line.lstrip().startswith(b"#") or _parsed(line)):
            raise BadInput("the account already accepts this key by another line, which no expiry would end")


def _timespec(until: int) -> str:
    if _sshd_version() >= _FIRST_WITH_UTC:
        return time.strftime("%Y%m%d%H%M%SZ", time.gmtime(until))
    # An older sshd reads it in the system's zone, and most builds ignore summer time. Standard time is never late.
    os.environ.pop("TZ", None)
    time.tzset()
    return time.strftime("%Y%m%d%H%M%S", time.gmtime(until - time.timezone))


def _sshd_version() -> tuple[int, ...]:
    sshd = find_program(["sshd"], ["/usr/sbin", "/usr/local/sbin"])
    # One that does not know -V gives its version with its usage.
    said = subprocess.run([sshd, "-V"], input=b"", capture_output=True, check=False) if sshd else None
    found = said and re.search(rb"OpenSSH_(\d+)\.(\d+)", said.stdout + said.stderr)
    if not found or (version := tuple(map(int, found.groups()))) < _FIRST_WITH_EXPIRY:
        raise PoolError("only the sshd of OpenSSH 7.7 or later can end a key on time, and this host has none")
    return version
