"""A host that is about to go down takes no claim, whichever memory it comes from."""

from __future__ import annotations

import glob
import os
import time
from contextlib import suppress

from .errors import PoolError

# Only root writes here, every account reads, and a boot empties it.
RUN_FOLDER = "/var/run/gpupool-power"

# A command that was killed must not keep the host closed.
_SECONDS_CLOSED = 300


def close(token: str) -> None:
    os.umask(0o022)
    os.makedirs(RUN_FOLDER, exist_ok=True)
    open(f"{RUN_FOLDER}/{token}.closed", "w").close()


def reopen(token: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(f"{RUN_FOLDER}/{token}.closed")


def refuse_if_closed() -> None:
    """Under the lease folder's lock, so that a look at the leases after `close` misses none."""
    for path in glob.glob(RUN_FOLDER + "/*.closed"):
        with suppress(FileNotFoundError):
            if abs(time.time() - os.stat(path).st_mtime) < _SECONDS_CLOSED:
                raise PoolError("it is about to reboot or shut down")
