"""A job's source as a package, which Ray unpacks on each node that runs one of its tasks."""

from __future__ import annotations

import hashlib
import io
import os
from typing import Any

from .errors import BadInput
from .ray_api import ask

# What Ray's dashboard takes in one request, less room for the archive's own records.
_MOST_BYTES = 95 << 20
_SKIPPED = {"__pycache__", ".git", ".gpupool-projects"}


def upload(api: dict[str, Any], src: str) -> str | None:
    """Its URI, which changes with its content since nodes cache by name. None for an empty source."""
    import zipfile

    sizes = _sizes(src)
    if not sizes:
        return None
    if sum(sizes.values()) > _MOST_BYTES:
        raise BadInput(
            f"{src} has {sum(sizes.values()) >> 20} MiB, and Ray ships at most {_MOST_BYTES >> 20} MiB to its nodes; "
            f"the largest file is {max(sizes, key=sizes.__getitem__)}. Keep data out of the source"
        )
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", strict_timestamps=False) as archive:
        for name in sorted(sizes):
            archive.write(os.path.join(src, name), name)
    package = f"_ray_pkg_{hashlib.sha256(packed.getbuffer()).hexdigest()[:32]}.zip"
    ask(api, "PUT", f"/api/packages/gcs/{package}", packed.getvalue())
    return f"gcs://{package}"


def _sizes(src: str) -> dict[str, int]:
    """Ray unpacks no links. One to a file of the source becomes a copy, and the others are left out."""
    inside = os.path.join(os.path.realpath(src), "")
    sizes = {}
    for folder, folders, names in os.walk(src):
        folders[:] = set(folders) - _SKIPPED
        for path in (os.path.join(folder, name) for name in names):
            name = os.path.relpath(path, src)
            # A zip file cannot hold a name that is not text.
            if name.isprintable() and os.path.isfile(path) and os.path.realpath(path).startswith(inside):
                sizes[name] = os.path.getsize(path)
    return sizes
