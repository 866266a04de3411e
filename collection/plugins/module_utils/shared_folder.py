"""The server's side of a shared path."""

from __future__ import annotations

import os

from .errors import BadInput


def require(folder: str) -> None:
    if not os.path.isdir(folder):
        raise BadInput(f"{folder} is not a folder there; if it is a mount, mount it first")
