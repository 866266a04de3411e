"""Running the system's mount programs."""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile

from .errors import PoolError
from .programs import find_program

_SECONDS = 90


def find_system_program(*names: str) -> str | None:
    """An ordinary account's PATH often lacks the sbin folders."""
    return find_program(names, ["/usr/sbin", "/sbin"])


def attempt(command: list[str], variables: dict[str, str] | None = None, stdin: str = "") -> tuple[bool, str]:
    """Whether it succeeded, and what it said."""
    # A file and not a pipe, which a program that goes into the background would keep open.
    with tempfile.TemporaryFile("w+", errors="replace") as said:
        try:
            done = subprocess.run(
                command,
                input=stdin.encode(),
                stdout=said,
                stderr=said,
                cwd="/",
                env={**os.environ, "LC_ALL": "C", **(variables or {})},
                timeout=_SECONDS,
                start_new_session=True,
                check=False,
            )
        except subprocess.TimeoutExpired:
            return False, f"no answer within {_SECONDS} s"
        said.seek(0)
        return done.returncode == 0, said.read().strip()


def as_root(program: str, *arguments: str, stdin: str = "") -> str:
    sudo = ["sudo", "-n"] if os.geteuid() else []
    succeeded, said = attempt([*sudo, find_system_program(program) or program, *arguments], stdin=stdin)
    if not succeeded:
        raise PoolError(f"{program} failed: {said}")
    return said


def can_be_root() -> bool:
    return os.geteuid() == 0 or bool(shutil.which("sudo") and attempt(["sudo", "-n", "true"])[0])
