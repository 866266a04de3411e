"""The users' limits that a host enforces, kept in a root-owned file, and whom each applies to."""

from __future__ import annotations

import json
import os
import pwd
import re
import sys
from contextlib import suppress
from typing import Any, Dict

from .errors import PoolError
from .files import replace_file
from .kernel import kernel_text

# An account's name, or EACH_USER -> resource -> amount.
Limits = Dict[str, Dict[str, Any]]

EACH_USER = "*"
FOLDER = "/etc/gpupool-limits"
_FILE = f"{FOLDER}/limits.json"
_FORMAT = 1
# nobody, systemd's dynamic users, and the 32-bit nobody.
_RESERVED = (range(61184, 65536), range((1 << 32) - 2, 1 << 32))


def read_policy() -> dict[str, Any]:
    """`limits`, and the `devices` that were last found, so that a login need not ask the driver."""
    try:
        with open(_FILE, "rb") as file:
            policy = json.load(file)
        if policy["format"] > _FORMAT:
            raise PoolError(f"{_FILE} was written by a newer gpupool; upgrade this one")
        return {"limits": dict(policy["limits"]), "devices": dict(policy["devices"])}
    except FileNotFoundError:
        return {"limits": {}, "devices": {}}
    except (ValueError, TypeError, KeyError) as error:
        raise PoolError(f"{_FILE} is damaged; delete it, and set the limits again") from error


def write_policy(policy: dict[str, Any]) -> None:
    place(_FILE, json.dumps({"format": _FORMAT, **policy}, indent=1, sort_keys=True) if policy["limits"] else None)


def place(path: str, text: str | None) -> bool:
    """A file that all may read. None removes it, and its folder if that is then empty. Returns whether it changed."""
    if text is None:
        if not os.path.exists(path):
            return False
        os.unlink(path)
        with suppress(OSError):
            os.rmdir(os.path.dirname(path))
    elif kernel_text(path) == text:
        return False
    else:
        if not os.path.isdir(os.path.dirname(path)):
            os.makedirs(os.path.dirname(path))
            os.chmod(os.path.dirname(path), 0o755)
        replace_file(path, text.encode())
        os.chmod(path, 0o644)
    return True


def uid_of(name: str) -> int | None:
    with suppress(KeyError):
        return pwd.getpwnam(name).pw_uid
    return None


def name_of(uid: int) -> str:
    with suppress(KeyError):
        return pwd.getpwuid(uid).pw_name
    return str(uid)


class Accounts:
    def __init__(self, limits: Limits) -> None:
        self.each = limits.get(EACH_USER, {})
        # Root is never limited, under whatever name.
        self.named = {uid: amounts for name, amounts in limits.items() if (uid := uid_of(name))}
        found = re.search(r"(?m)^\s*UID_MIN\s+(\d+)", kernel_text("/etc/login.defs"))
        self._first = max(1, int(found[1])) if found else 501 if sys.platform == "darwin" else 1000

    def is_person(self, uid: int) -> bool:
        """An id without an account is a container's."""
        return uid >= self._first and not any(uid in reserved for reserved in _RESERVED) and name_of(uid) != str(uid)

    def amounts(self, uid: int) -> dict[str, Any]:
        """A named user's amount replaces that for each user, resource by resource."""
        return {**(self.each if self.is_person(uid) else {}), **self.named.get(uid, {})}
