"""What a shell by hand gets of a job's setting."""

from __future__ import annotations

import os

from .caches import cache_variables
from .errors import PoolError
from .gpu_pinning import variables_here


def variables(
    folder: str, data_root: str, programs: list[str], activation: dict[str, str], gpus: list[str]
) -> dict[str, str]:
    if not os.path.isdir(folder):
        raise PoolError(f"the folder {folder} is gone")
    path = os.pathsep.join([*programs, {**os.environ, **activation}.get("PATH", os.defpath)])
    return {**cache_variables(data_root), **activation, "PATH": path, **variables_here(gpus)}
