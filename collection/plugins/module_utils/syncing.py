"""Waiting until one file, or the names in one folder, are on the disk."""

from __future__ import annotations

import os


def sync_path(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
