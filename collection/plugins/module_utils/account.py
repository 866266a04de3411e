"""What enrolment learns about the account on a host, and the one thing it may change there."""

from __future__ import annotations

import getpass
import os
import tempfile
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

    def lacks_it(lines: list[bytes]) -> bool:
        return public_key.split()[1].encode() not in b"".join(lines)

    def edit(lines: list[bytes]) -> list[bytes]:
        return authorized_keys.with_line(lines, public_key.encode() + b"\n") if lacks_it(lines) else lines

    return lacks_it(authorized_keys.change(edit))


def withdraw_key(public_key: str) -> None:
    authorized_keys.change(lambda lines: [line for line in lines if line.strip() != public_key.encode()])
