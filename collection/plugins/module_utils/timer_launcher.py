"""The script that a scheduler starts. It holds every setting, so only its own path needs the scheduler's quoting."""

from __future__ import annotations

import json
import os
import shlex
import shutil
import subprocess
import sys
from typing import Any

from .errors import BadInput, PoolError

_LARGEST_LOG_BYTES = 1 << 20
_USUAL_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
_TOOLS = ("ssh", "rsync", "rclone")
# Places and limits, never secrets.
_PASSED_ON = (
    "HOME XDG_DATA_HOME XDG_CONFIG_HOME XDG_CACHE_HOME XDG_STATE_HOME RCLONE_CONFIG GPUPOOL_BACKUPS GPUPOOL_TIMEOUT"
)

_SCRIPT = """#!/bin/sh
# Written by `gpupool timer install`, which replaces it.
{exports}
log={log}
cd || exit
if [ -f "$log" ] && [ $(wc -c <"$log") -gt {largest} ]; then mv -f "$log" "$log.1"; fi
# A full disk must not stop the tick.
(: >>"$log") 2>/dev/null || log=/dev/null
exec {command} </dev/null >>"$log" 2>&1
"""


def script(program: str, options: list[str], log: str) -> str:
    exports = "\n".join(f"export {name}={shlex.quote(value)}" for name, value in _variables().items())
    command = shlex.join([program, "tick", *options])
    return _SCRIPT.format(exports=exports, log=shlex.quote(log), largest=_LARGEST_LOG_BYTES, command=command)


def find_program(given: str | None) -> str:
    usual = [os.path.join(os.path.dirname(sys.executable), "gpupool"), "gpupool", "~/.local/bin/gpupool"]
    for candidate in [given] if given else usual:
        found = shutil.which(os.path.expanduser(candidate))
        if found:
            return os.path.abspath(found)
    if given:
        raise BadInput(f"{given} is not a program")
    raise BadInput("gpupool is not installed there; install it, or give its path with --program")


def rehearse(program: str, options: list[str]) -> dict[str, Any]:
    """What a tick would reach with no more than a scheduler gives it: no ssh agent, and no passwords."""
    command = [program, "timer", "check", "--json", *options]
    done = subprocess.run(
        command, env=_variables(), cwd=os.path.expanduser("~"), input=b"", capture_output=True, check=False
    )
    try:
        return dict(json.loads(done.stdout))
    except (ValueError, TypeError) as error:
        said = done.stderr.decode(errors="replace").strip()[-400:]
        raise PoolError(f"{program} does not run in a scheduler's bare environment: {said}") from error


def _variables() -> dict[str, str]:
    """Not the whole PATH, which differs from one shell to the next."""
    tools = [os.path.dirname(os.path.abspath(found)) for found in map(shutil.which, _TOOLS) if found]
    path = os.pathsep.join([*dict.fromkeys(folder for folder in tools if folder not in _USUAL_PATH), *_USUAL_PATH])
    return {"PATH": path, **{name: os.environ[name] for name in _PASSED_ON.split() if os.environ.get(name)}}
