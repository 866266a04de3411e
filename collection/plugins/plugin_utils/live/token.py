"""The dashboard's token."""

from __future__ import annotations

import os
import re
import secrets
import stat
from contextlib import suppress
from pathlib import Path

from ...module_utils.errors import BadInput
from ..reading.text import read_text

_FORM = re.compile(r"[A-Za-z0-9_-]{16,256}")


def new_token() -> str:
    return secrets.token_urlsafe(32)


def kept_token(path: Path) -> str:
    """The file is made, private and with a new token, if it is missing."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(FileExistsError), open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
            file.write(new_token() + "\n")
        mode = path.stat().st_mode
        if not stat.S_ISREG(mode):
            raise BadInput(f"the token file {path} is not a plain file")
        if mode & 0o077:
            raise BadInput(f"others have access to the token file {path}; run: chmod 600 {path}")
        token = read_text(path, 1024, "one token; delete it for a new one").strip()
    except OSError as error:
        raise BadInput(f"cannot use the token file {path}: {error.strerror}") from error
    if not _FORM.fullmatch(token):
        raise BadInput(f"{path} must hold one token of 16 to 256 letters, digits, - and _; delete it for a new one")
    return token
