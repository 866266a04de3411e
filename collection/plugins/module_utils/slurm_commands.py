"""Finding and running Slurm's commands on a login node."""

from __future__ import annotations

import glob
import os
import shutil
import subprocess
from contextlib import suppress

from .errors import PoolError

_USUAL_FOLDERS = (
    "/usr/local/bin",
    "/opt/slurm/bin",
    "/opt/slurm/*/bin",
    "/usr/local/slurm/bin",
    "/cm/shared/apps/slurm/current/bin",
)
CLUSTER = "SLURM_CLUSTERS"
# Defaults for the user's own commands. They would filter or reshape an answer, or multiply or reroute a job.
_PERSONAL = ("SQUEUE_", "SCANCEL_", "SACCT_", "SCONTROL_", "SBATCH_ARRAY", "SBATCH_WAIT", "SBATCH_CLUSTERS", CLUSTER)
_SECONDS = 25


class NoAnswer(PoolError):
    """Slurm may or may not have done what it was asked."""


def locate() -> dict[str, str]:
    """The variables with which Slurm's commands work here: PATH, and SLURM_CONF if only a login shell sets it."""
    if shutil.which("sbatch"):
        return {"PATH": os.environ.get("PATH", os.defpath)}
    # Sites often add Slurm in /etc/profile.d or as a module, which a non-interactive shell never reads.
    with suppress(OSError, subprocess.TimeoutExpired):
        shell = [os.environ.get("SHELL") or "/bin/sh", "-l"]
        listed = subprocess.run(
            shell, input=b"echo; /usr/bin/env\n", capture_output=True, timeout=_SECONDS, check=False
        ).stdout
        pairs = (line.partition("=") for line in os.fsdecode(listed).splitlines())
        wanted = ("PATH", "LD_LIBRARY_PATH", "SLURM_CONF", "SLURM_CONF_SERVER")
        login = {name: value for name, __, value in pairs if name in wanted}
        if shutil.which("sbatch", path=login.get("PATH", "")):
            return login
    for folder in (found for pattern in _USUAL_FOLDERS for found in sorted(glob.glob(pattern), reverse=True)):
        if shutil.which("sbatch", path=folder):
            return {"PATH": os.environ.get("PATH", os.defpath) + os.pathsep + folder}
    raise PoolError("sbatch is neither on the PATH, nor on that of a login shell; is this a Slurm login node?")


def ask(where: dict[str, str], *argv: str, script: str = "", lock: int | None = None) -> tuple[bool, str]:
    """Whether the command succeeded, with its output or else its complaint. It inherits `lock`."""
    variables = {name: value for name, value in os.environ.items() if not name.startswith(_PERSONAL)}
    if argv[0] != "sbatch":  # Its variables become the job's.
        variables["SLURM_TIME_FORMAT"] = "%s"
    try:
        done = subprocess.run(
            argv,
            input=os.fsencode(script),
            env={**variables, **where},
            capture_output=True,
            timeout=_SECONDS,
            pass_fds=[] if lock is None else [lock],
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise NoAnswer(f"Slurm does not answer: {argv[0]} took more than {_SECONDS} s") from None
    if done.returncode < 0:
        raise NoAnswer(f"{argv[0]} was ended by signal {-done.returncode}")
    said = (done.stderr or done.stdout) if done.returncode else done.stdout
    return not done.returncode, said.decode(errors="replace").strip()
