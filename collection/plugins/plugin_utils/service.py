"""Working for a service such as AWX or Semaphore, whose host name, home folder and files last for one job.

The settings are environment variables, since both servers can set those for jobs and for inventory updates.
"""

from __future__ import annotations

import os
from pathlib import Path

from ..module_utils.errors import BadInput

NAME = "GPUPOOL_SERVICE"
LOGIN = "GPUPOOL_LOGIN"
VOLUME = "GPUPOOL_VOLUME"
MEMORY_KEY = "GPUPOOL_MEMORY_KEY"
MEMORY_HOST_KEYS = "GPUPOOL_MEMORY_HOST_KEYS"

UNNAMED = "service"
WHERE_TO_SET = "in AWX's gpupool credential or Semaphore's gpupool environment"
# No host name has a colon.
_MARK = "@service:"


def setting(variable: str) -> str | None:
    """A form leaves a blank for what was not given."""
    return os.environ.get(variable, "").strip() or None


def name() -> str | None:
    return setting(NAME)


def declare(fallback_name: str) -> None:
    """From here on this process works for a service, even if the service's own settings did not reach it."""
    os.environ[NAME] = name() or fallback_name


def controller() -> str | None:
    """The same in every container. It says whose logins are used, so that other controllers can tell too."""
    login = setting(LOGIN)
    return f"{login}{_MARK}{name()}" if login and name() else None


def lender_of(controller: str) -> str | None:
    """The agent whose logins a service uses; None for any other controller."""
    return controller.rpartition(_MARK)[0] or None


def check_memory(location: str | None, is_remote: bool) -> str:
    if not location:
        raise BadInput(
            f"no memory is set, and a service never uses the one in its home folder; set GPUPOOL_MEMORY {WHERE_TO_SET}"
        )
    if not (is_remote or os.path.isabs(location)):
        raise BadInput(f"a service's memory is an ssh:// URL or the full path of a mounted folder, not {location!r}")
    return location


def volume() -> Path | None:
    """The folder that outlives a job. It is never made, since that would hide a missing mount."""
    folder = setting(VOLUME) if name() else None
    if folder and not (os.path.isabs(folder) and os.path.isdir(folder)):
        raise BadInput(f"{VOLUME} must be the full path of a folder that exists; is {folder} mounted?")
    return Path(folder) if folder else None


def outlives_job(folder: Path) -> bool:
    """Whether what is written there is still there for the next job."""
    if not name():
        return True
    lasting = (root for root in (volume(), setting("GPUPOOL_BACKUPS")) if root and os.path.isabs(root))
    return any(folder.resolve().is_relative_to(Path(root).resolve()) for root in lasting)
