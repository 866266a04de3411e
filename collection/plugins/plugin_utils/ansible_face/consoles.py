"""What AWX and Semaphore tell a playbook about its launch, and the answers to their surveys.

Semaphore passes both as plain extra variables, which Ansible would template. They are read here as they came.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .. import service


def launcher(variables: Mapping[str, Any]) -> str | None:
    """Who pressed the button; a schedule has nobody. Under either server this also declares the service."""
    # First, because Semaphore lets a launcher add any variable but this one.
    if isinstance(given := variables.get("semaphore_vars"), Mapping):
        service.declare("semaphore")
        return untemplated(given.get("task_details", {}).get("username"))
    if "awx_job_id" in variables or "awx_user_name" in variables:
        service.declare("awx")
        return untemplated(variables.get("awx_user_name"))
    if variables.get("gpupool_service"):
        service.declare(service.UNNAMED)
    return None


def untemplated(value: object) -> str | None:
    """Joining makes a new string, without Ansible's licence to be templated."""
    return None if value is None else "".join(list(str(value))).strip() or None
