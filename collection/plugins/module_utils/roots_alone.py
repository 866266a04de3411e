"""What root may rely on, since no other account can change it."""

from __future__ import annotations

import os
import stat
import subprocess
import sys
from pathlib import Path


def why_not_roots_alone(path: str) -> str | None:
    """An ACL that lets someone write shows in the group's bits."""
    for each in [*reversed(Path(path).parents), Path(path)]:
        found = each.lstat()
        if stat.S_ISLNK(found.st_mode):
            return f"{each} is a link"
        if found.st_uid != 0:
            return f"{each} does not belong to root"
        if found.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
            return f"{each} can be written by others than root"
    return None


def roots_python() -> str | None:
    """One that root can run unattended."""
    # The system's is called by its link, which outlasts an upgrade.
    for python in filter(os.path.exists, ["/usr/bin/python3", os.path.realpath(sys.executable)]):
        trial = [python, "-I", "-S", "-c", "import json, sys; sys.exit(sys.version_info < (3, 8))"]
        doubt = " " in python or why_not_roots_alone(os.path.realpath(python))  # PAM splits its lines at spaces.
        if not doubt and not subprocess.run(trial, input=b"", capture_output=True, check=False).returncode:
            return python
    return None
