"""What enrolment learns about the account on a host, and the one thing it may change there."""

from __future__ import annotations

import getpass
import os
import tempfile
from contextlib import suppress
from typing import Any

from . import authorized_keys
from .errors import BadInput

# Where AutoDL and RunPod keep what survives a stop.
_DATA_DISKS = ("~/autodl-tmp", "/workspace")


def describe(data_root: str) -> dict[str, Any]:
    home = os.path.expanduser("~")
    data_root = os.path.normpath(os.path.join(home, os.path.expanduser(data_root)))
    existing = data_root
    while not os.path.lexists(existing):
        existing = os.path.dirname(existing)
    try:
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        raise BadInput(f"the data root {data_root} cannot be used: this account cannot write in {existing}") from error
    return {
        "account": getpass.getuser(),
        "home": home,
        "data_root": data_root,
        "data_disks": [disk for disk in map(os.path.expanduser, _DATA_DISKS) if os.path.ismount(disk)],
    }


def authorize_key(public_key: str) -> bool:
    """Returns whether the key was added."""
    path = authorized_keys.location()
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    with open(os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600), "r+b") as file:
        present = file.read()
        if public_key.split()[1].encode() in present:
            return False
        separator = b"\n" if present and not present.endswith(b"\n") else b""
        file.write(separator + public_key.encode() + b"\n")
    return True


def withdraw_key(public_key: str) -> None:
    with suppress(FileNotFoundError), open(authorized_keys.location(), "r+b") as file:
        kept = [line for line in file if line.strip() != public_key.encode()]
        file.seek(0)
        file.writelines(kept)
        file.truncate()
