"""What a shell by hand gets of a job's setting."""

from __future__ import annotations

import os

from .caches import cache_variables
from .errors import PoolError


def variables(folder: str, data_root: str, programs: list[str]) -> dict[str, str]:
    if not os.path.isdir(folder):
        raise PoolError(f"the folder {folder} is gone")
    return {**cache_variables(data_root), "PATH": os.pathsep.join([*programs, os.environ.get("PATH", os.defpath)])}
