"""Running a program on a server with the user's terminal."""

from __future__ import annotations

import os
import shlex
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from ...module_utils.errors import BadInput, PoolError
from ..context import Context
from ..hosts.openssh import ssh_for
from ..memory.records import Server


def require_terminal() -> None:
    """For calling before anything is claimed."""
    if not (sys.stdin and sys.stdin.isatty()):
        raise BadInput("an interactive job needs a terminal, and standard input is none; leave out --interactive")


def attach(context: Context, server: Server, argv: list[str]) -> int:
    """Returns the program's exit code, as a shell gives it. 255 is also what ssh gives for a link that dropped."""
    require_terminal()
    ssh = ssh_for(server, context.login(server), context.timeout, context.proxies())
    command = ssh.terminal_command("exec " + shlex.join(argv)) if ssh else argv
    return hand_terminal_to(command, ssh.variables() if ssh else {})


def hand_terminal_to(command: list[str], variables: dict[str, str], without_input: bool = False) -> int:
    """`without_input` gives it an input that stays open and empty."""
    sys.stdout.flush()
    stdin = subprocess.PIPE if without_input else None
    with _keys_left_to_the_job():
        try:
            with subprocess.Popen(command, env={**os.environ, **variables}, stdin=stdin) as process:
                code = process.wait()
        except FileNotFoundError as error:
            raise PoolError(f"{command[0]} is not installed on this machine; see: gpupool doctor") from error
    return code if code >= 0 else 128 - code


@contextmanager
def _keys_left_to_the_job() -> Iterator[None]:
    """On a local server Ctrl-C reaches this process too. A handler, unlike SIG_IGN, is not inherited."""
    keys = (signal.SIGINT, signal.SIGQUIT) if threading.current_thread() is threading.main_thread() else ()
    before = {key: signal.signal(key, lambda *_: None) for key in keys}
    try:
        yield
    finally:
        for key, handler in before.items():
            signal.signal(key, handler)
