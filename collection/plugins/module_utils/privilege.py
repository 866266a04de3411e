"""Whether this login can act as root."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys


def way_to_root() -> str | None:
    """`root` for an account that is, `sudo` for one that gets there without a password."""
    if os.geteuid() == 0:
        return "root"
    trial = ["sudo", "-n", sys.executable, "-I", "-S", "-c", ""]
    is_allowed = (
        shutil.which("sudo") and not subprocess.run(trial, input=b"", capture_output=True, check=False).returncode
    )
    return "sudo" if is_allowed else None
