"""Asking a host to reboot or shut down, at most once for an order and only in the boot that was seen."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from contextlib import suppress
from typing import Any

from .detaching import detach
from .errors import PoolError
from .kernel import BOOT_ID, stat_fields
from .power_closing import RUN_FOLDER, reopen
from .probe_runner import find

_SIGNS_OF_INIT = ("/run/systemd/system", "/run/initctl", "/dev/initctl", "/run/openrc")
_FLAGS = {"reboot": "-r", "shutdown": "-h"}
_SECONDS_FOR_REPLY = 1


def kernel_boot(_folder: str = "") -> str:
    """Containers share it with the machine that they run on. The argument is for a call beside the memory."""
    if sys.platform == "darwin":
        return subprocess.check_output(["/usr/sbin/sysctl", "-n", "kern.bootsessionuuid"], text=True).strip()
    with open(BOOT_ID) as file:
        return file.read().strip()


def boot() -> str:
    """A container starts again without its kernel, so there the start of its first process counts too."""
    if _has_init():
        return kernel_boot()
    started = "".join(stat_fields(1)[19:20])
    return f"{kernel_boot()}/{started}"


def look(token: str = "") -> dict[str, Any]:
    """`outcome` is None unless this boot has taken the order `token`, and then has any error of `shutdown`."""
    outcome = None
    with suppress(OSError), open(os.path.join(RUN_FOLDER, token), errors="replace") as file:
        outcome = file.read(2000)
    program = _find_shutdown()
    # Images ship systemd's link without running systemd.
    works = bool(program) and (_has_init() or os.path.basename(os.path.realpath(str(program))) != "systemctl")
    return {"kernel": kernel_boot(), "boot": boot(), "has_init": _has_init(), "has_program": works, "outcome": outcome}


def act(action: str, seen_boot: str, token: str) -> None:
    """Returns before the host goes down. A repeat finds either the order's mark or another boot."""
    if boot() != seen_boot:
        return
    program = _find_shutdown()
    if program is None:
        raise PoolError("it has no shutdown program")
    os.umask(0o022)
    os.makedirs(RUN_FOLDER, exist_ok=True)
    with suppress(FileExistsError):
        mark = os.open(os.path.join(RUN_FOLDER, token), os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644)
        detach(_run, [program, _FLAGS[action], "now"], mark, token)


def _find_shutdown() -> str | None:
    """The PATH of an SSH command often lacks the administrator's folders."""
    return find("shutdown", "/usr/sbin", "/sbin")


def _has_init() -> bool:
    return sys.platform == "darwin" or any(map(os.path.exists, _SIGNS_OF_INIT))


def _run(command: list[str], mark: int, token: str) -> None:
    time.sleep(_SECONDS_FOR_REPLY)
    # Through a shell, which also runs a provider's script that has no #! line.
    done = subprocess.run(
        ["/bin/sh", "-c", '"$@"', "sh", *command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False
    )
    if 0 < done.returncode < 128:  # A signal is the shutdown itself, ending every process.
        reopen(token)
        os.write(mark, b"shutdown ended with status %d: %s" % (done.returncode, done.stdout[-1000:]))
