"""Finding a program from a shell that read no start-up files."""

from __future__ import annotations

import os
import shutil
from typing import Iterable, Sequence


def find_program(names: Sequence[str], folders: Iterable[object]) -> str | None:
    """The first of `names` that is on the PATH or in one of `folders`."""
    path = os.pathsep.join([os.environ.get("PATH", os.defpath), *map(str, folders)])
    return next(filter(None, (shutil.which(name, path=path) for name in names)), None)
