"""Running the measuring program on one card."""

from __future__ import annotations

import os
import subprocess
from typing import Any

from .errors import PoolError
from .gpu_pinning import variables_here


def run(
    python: str, program: str, uuid: str, seconds: float, variables: dict[str, str], limit: float
) -> dict[str, Any]:
    """The program travels on stdin and starts in /, so nothing is left behind and no folder shadows torch."""
    try:
        done = subprocess.run(
            [python, "-", "cuda", str(seconds)],
            input=program.encode(),
            capture_output=True,
            cwd="/",
            env={**os.environ, **variables, **variables_here([uuid])},
            timeout=limit,
            check=False,
        )
    except subprocess.TimeoutExpired as error:
        raise PoolError(f"the measurement did not end in {limit:.0f} s") from error
    stdout, stderr = (text[-4000:].decode(errors="replace") for text in (done.stdout, done.stderr))
    return {"status": done.returncode, "stdout": stdout, "stderr": stderr}
