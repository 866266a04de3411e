"""An environment that the user made, found by its folder. Nothing is written."""

from __future__ import annotations

import os
from typing import Any

from .env_python import describe
from .errors import BadInput, PoolError


def activation(folder: str) -> dict[str, Any]:
    if not os.path.isdir(folder):
        raise BadInput(f"there is no environment at {folder}")
    scripts = os.path.join(folder, "bin")
    candidates = [os.path.join(scripts, name) for name in ("python", "python3")]
    python = next(filter(os.path.lexists, candidates), None)
    if python is None:
        raise BadInput(f"{folder} is no Python environment: it has no bin/python")
    if not os.path.exists(python):
        raise BadInput(
            f"the environment at {folder} does not work here: its Python is a link to {os.path.realpath(python)}, "
            "which this host does not have"
        )
    try:
        interpreter = describe(python) if os.access(python, os.X_OK) else None
    except (PoolError, OSError, ValueError, IndexError) as error:
        raise BadInput(f"the Python of the environment at {folder} does not start: {error}") from error
    if interpreter is None:
        raise BadInput(f"the Python of the environment at {folder} does not start: it is not executable")
    # A virtual environment that has lost its pyvenv.cfg starts, and is then the system's Python.
    if os.path.realpath(interpreter["prefix"]) != os.path.realpath(folder):
        raise BadInput(f"{folder} is no Python environment: its Python belongs to {interpreter['prefix']}")
    variables = {"VIRTUAL_ENV": folder} if interpreter["venv"] else {}
    if os.path.isdir(os.path.join(folder, "conda-meta")):
        variables["CONDA_PREFIX"] = folder
    return {"python": python, "bin": [scripts], "variables": variables, "interpreter": interpreter}
