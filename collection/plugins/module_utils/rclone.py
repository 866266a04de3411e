"""Running rclone."""

from __future__ import annotations

import json
import os
import subprocess
from contextlib import suppress
from typing import Any, Callable

from .errors import PoolError, certain
from .programs import find_program

_OPTIONS = (
    "--ask-password=false",
    "--contimeout=20s",
    "--timeout=1m",
    "--retries=1",
    "--low-level-retries=4",
    "--transfers=8",
)
_NOT_FOUND = (3, 4)
_ANSWER_SECONDS = 30


class Rclone:
    """`variables` may hold a remote's secrets, which is why they are not arguments."""

    def __init__(self, variables: dict[str, str] | None = None) -> None:
        program = find_program(["rclone"], map(os.path.expanduser, ("~/.local/bin", "~/bin")))
        if program is None:
            raise PoolError("rclone is not installed")
        self._command = [program, *_OPTIONS, "--use-json-log"]
        self._variables = {**os.environ, **(variables or {})}

    def run(
        self, *arguments: str, names: list[str] | None = None, may_be_absent: bool = False, at_once: bool = False
    ) -> bytes:
        """With `names`, rclone looks at those files alone. A small request is wanted `at_once`."""
        if names == []:
            return b""
        chosen = [] if names is None else ["--files-from-raw=-"]
        try:
            done = subprocess.run(
                [*self._command, *chosen, *arguments],
                input="".join(name + "\n" for name in names or ()).encode(),
                capture_output=True,
                env=self._variables,
                timeout=_ANSWER_SECONDS if at_once else None,
                check=False,
            )
        except subprocess.TimeoutExpired as error:
            raise PoolError(f"the drive did not answer within {_ANSWER_SECONDS} s") from error
        if done.returncode in _NOT_FOUND and may_be_absent:
            return b""
        if done.returncode:
            raise _failure(done.stderr.splitlines(), done.returncode)
        return done.stdout

    def json(self, *arguments: str, **settings: Any) -> Any:
        return json.loads(self.run(*arguments, **settings) or b"[]")

    def require_answer(self, remote: str) -> None:
        """On a drive that has gone silent, any other call would take minutes to fail."""
        self.run("lsjson", "--max-depth=1", "--files-only", "--", remote, may_be_absent=True, at_once=True)

    def upload(self, folder: str, destination: str, on_bytes: Callable[[int], None]) -> None:
        options = ["--copy-links", "--ignore-times", "--no-traverse", "--stats=1s", "--stats-log-level=NOTICE"]
        complaints = []
        with self.start("copy", *options, "--", folder, destination, stderr=subprocess.PIPE) as process:
            for line in certain(process.stderr):
                if "stats" in _entry(line):
                    on_bytes(_entry(line)["stats"]["bytes"])
                else:
                    complaints.append(line)
        if process.returncode:
            raise _failure(complaints, process.returncode)

    def start(self, *arguments: str, **streams: Any) -> subprocess.Popen[bytes]:
        return subprocess.Popen([*self._command, *arguments], stdin=subprocess.DEVNULL, env=self._variables, **streams)


def _entry(line: bytes) -> dict[str, Any]:
    with suppress(ValueError, TypeError):
        return dict(json.loads(line))
    return {"msg": line.decode(errors="replace")}


def _failure(lines: list[bytes], status: int) -> PoolError:
    said = " ".join(str(_entry(lines[-1]).get("msg")).split())[-300:] if lines else f"it ended with status {status}"
    return PoolError(f"rclone: {said}")
