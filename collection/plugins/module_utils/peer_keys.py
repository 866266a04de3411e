"""Keys by which one host reaches another. The private half is made where it is used, and never leaves."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import tempfile
import time
from contextlib import suppress
from typing import Any

from . import authorized_keys
from .errors import BadInput, PoolError
from .files import replace_file

_KEY = "id_ed25519"
_KNOWN_HOSTS = "known_hosts"
_ALIAS = "gpupool-peer"
_OUR_LINE = re.compile(rb'restrict,command=".*" \S+ \S+ gpupool-peer:(?P<label>\S+)(?: until=(?P<until>\d+))?\s*')


def new_key(folder: str) -> str:
    """The public line of the key in `folder`, which is made if it is not there."""
    for program in ("ssh", "ssh-keygen"):
        if not shutil.which(program):
            raise PoolError(f"{program} is not installed; install the OpenSSH client (openssh-client)")
    os.makedirs(folder, mode=0o700, exist_ok=True)
    os.chmod(folder, 0o700)
    key = os.path.join(folder, _KEY)
    if not os.path.exists(key):
        with tempfile.TemporaryDirectory(dir=folder) as staging:
            _keygen("-q", "-t", "ed25519", "-N", "", "-C", "gpupool", "-f", os.path.join(staging, _KEY))
            # Of two calls at once, the first one's key serves both.
            with open(os.path.join(folder, "lock"), "ab") as lock:
                authorized_keys.take_lock(lock.fileno(), folder)
                if not os.path.exists(key):
                    os.rename(os.path.join(staging, _KEY), key)
    return " ".join(_keygen("-y", "-P", "", "-f", key).split()[:2])


def ssh_command(folder: str, address: dict[str, Any]) -> list[str]:
    """Ends with the destination. It uses only the key in `folder`, and trusts only the host keys in `address`."""
    if not re.fullmatch(r"[\w:][\w.:%-]*", address["host"]):
        raise BadInput(f"{address['host']!r} is not a host")
    known_hosts = os.path.join(folder, _KNOWN_HOSTS)
    pins = "".join(f"{_ALIAS} {key}\n" for key in address["host_keys"]).encode()
    if b"".join(authorized_keys.read_lines(known_hosts)) != pins:
        replace_file(known_hosts, pins)
    options = [
        f"IdentityFile={_ssh_path(os.path.join(folder, _KEY))}",
        "IdentitiesOnly=yes",
        "IdentityAgent=none",
        "PreferredAuthentications=publickey",
        "BatchMode=yes",
        f"UserKnownHostsFile={_ssh_path(known_hosts)}",
        "GlobalKnownHostsFile=/dev/null",
        f"HostKeyAlias={_ALIAS}",
        "StrictHostKeyChecking=yes",
        "UpdateHostKeys=no",
        "CheckHostIP=no",
        "ConnectTimeout=15",
        "ServerAliveInterval=15",
        "ServerAliveCountMax=4",
        "LogLevel=ERROR",
    ]
    login = ["-p", str(address["port"]), "-l", address["user"], address["host"]]
    return ["ssh", "-T", "-F", "/dev/null", *(f"-o{option}" for option in options), *login]


def drop_key(folder: str) -> None:
    """Other files in the folder stay, and then so does the folder."""
    for name in (_KEY, _KNOWN_HOSTS, "lock"):
        with suppress(FileNotFoundError):
            os.unlink(os.path.join(folder, name))
    with suppress(OSError):
        os.rmdir(folder)


def authorize(label: str, public_key: str, command: str, until: float | None = None) -> bool:
    """Let the key run `command` and nothing else. Returns whether the label's line changed.

    sshd obeys the first line that has a key, so each label needs a key of its own. `until` is a Unix time after which
    the next call here removes the line; sshd does not enforce it.
    """
    key = re.fullmatch(r"([\w@.-]+ [A-Za-z0-9+/]+=*)( .*)?", public_key.strip(), re.ASCII)
    if not key:
        raise BadInput("that is not one public key")
    if not re.fullmatch(r"[!#-~]+", label):
        raise BadInput(f"{label!r} cannot label a key: use ASCII without spaces or double quotes")
    if re.search(r"[\0\r\n]|\\\Z", command):
        raise BadInput("a key's command cannot hold a line break or end with a backslash")
    # To sshd a backslash is special only before a double quote.
    quoted = command.replace('"', '\\"')
    expiry = "" if until is None else f" until={int(until)}"
    return _set_line(label, os.fsencode(f'restrict,command="{quoted}" {key[1]} gpupool-peer:{label}{expiry}\n'))


def revoke(label: str) -> bool:
    """Returns whether the label had a line. Connections that are open stay open."""
    return os.path.exists(authorized_keys.location()) and _set_line(label, None)


def _set_line(label: str, wanted: bytes | None) -> bool:
    def is_labelled(line: bytes) -> bool:
        return bool((ours := _OUR_LINE.fullmatch(line)) and ours["label"] == label.encode())

    def has_lapsed(line: bytes) -> bool:
        return bool((ours := _OUR_LINE.fullmatch(line)) and ours["until"] and int(ours["until"]) < time.time())

    def edit(lines: list[bytes]) -> list[bytes]:
        kept: list[bytes] = []
        for line in lines:
            if (line == wanted and line not in kept) or not (is_labelled(line) or has_lapsed(line)):
                kept.append(line)
        return authorized_keys.with_line(kept, wanted) if wanted and wanted not in kept else kept

    return list(filter(is_labelled, authorized_keys.change(edit))) != ([wanted] if wanted else [])


def _ssh_path(path: str) -> str:
    return '"' + os.path.abspath(path).replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'


def _keygen(*arguments: str) -> str:
    done = subprocess.run(
        ["ssh-keygen", *arguments], stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise PoolError(f"ssh-keygen failed: {done.stderr.strip()}")
    return done.stdout
