"""Whether this host is locked down. Every account can read that, and only root can write it."""

from __future__ import annotations

import json
import os
from typing import Any

from .errors import Held

FORMAT = 1
FOLDER = "/var/lib/gpupool-lockdown"
HOLD = f"{FOLDER}/hold.json"
_FIELDS = ("owner", "contact", "reason", "agent", "since")
_LARGEST = 32768


def read() -> dict[str, Any] | None:
    """A hold whose file cannot be understood still holds, and has no details."""
    if not os.path.lexists(HOLD):
        return None
    try:
        with open(HOLD, "rb") as file:
            found = json.loads(file.read(_LARGEST))
        return {key: found[key] for key in _FIELDS if isinstance(found[key], str)} if found["format"] == FORMAT else {}
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        return {}


def spell(hold: dict[str, Any]) -> str:
    parts = {"owner": " for {}", "reason": " ({})", "contact": "; contact {}"}
    return "locked down" + "".join(part.format(hold[key]) for key, part in parts.items() if hold.get(key))


def refuse_new_work() -> None:
    hold = read()
    if hold is not None:
        raise Held(f"it is {spell(hold)}")
