"""Getting a folder's files onto the disk, so that they outlast a power cut."""

from __future__ import annotations

import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from .syncing import sync_path

# From this many files on, it is worth waiting for what others have written to the same file system.
MANY_FILES = 1000
# A disk serves the flushes that wait together as one.
_AT_ONCE = 16
# syncfs(2) stands for an fsync of every file, but it reports errors only since Linux 5.8, and FUSE ignores it.
_FIRST_KERNEL = [5, 8]
_TRUSTED_TYPES = "ext4|xfs"


def flush_files(root: str, paths: list[str]) -> None:
    """The files, which are all under `root`, and their names."""
    if len(paths) >= MANY_FILES and _flush_file_system(root):
        return
    with ThreadPoolExecutor(_AT_ONCE) as workers:
        list(workers.map(sync_path, paths))
        list(workers.map(flush_names, set(map(os.path.dirname, paths))))


def flush_names(folder: str) -> None:
    with suppress(OSError):  # Mounted drives may not flush folders.
        sync_path(folder)


def _flush_file_system(folder: str) -> bool:
    """False also after an error, which may be about another's file."""
    kernel = list(map(int, re.findall(r"\d+", os.uname().release)[:2]))
    device = os.stat(folder).st_dev
    mount = rf"(?m)^\d+ \d+ {os.major(device)}:{os.minor(device)} .* - ({_TRUSTED_TYPES}) "
    with suppress(OSError), open("/proc/self/mountinfo", encoding="utf-8", errors="replace") as mounts:
        if kernel >= _FIRST_KERNEL and re.search(mount, mounts.read()):
            return subprocess.run(["sync", "-f", folder], capture_output=True, check=False).returncode == 0
    return False
