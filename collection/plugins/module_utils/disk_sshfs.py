"""Mounting by sshfs."""

from __future__ import annotations

import os
import shlex
import shutil
from typing import Any

from .disk_mount_point import vacant
from .disk_programs import attempt, find_system_program
from .errors import PoolError
from .peer_keys import ssh_command
from .programs import find_program

_SFTP_FOLDERS = ("/usr/lib/openssh", "/usr/libexec/openssh", "/usr/lib/ssh", "/usr/libexec", "/usr/lib")
# sshfs splits this option at spaces and knows no quoting, so the real command travels in a variable.
_SSH_OPTION = 'ssh_command=/bin/sh -c eval${IFS}"$GPUPOOL_SSH"'


def check_borrower() -> None:
    if not shutil.which("sshfs"):
        raise PoolError("sshfs is not installed; install it (apt-get install sshfs, or dnf install fuse-sshfs)")
    try:
        os.close(os.open("/dev/fuse", os.O_RDWR))
    except OSError as error:
        raise PoolError(
            f"sshfs cannot open /dev/fuse ({error.strerror}). A container must be started with --device /dev/fuse "
            "--cap-add SYS_ADMIN; on a machine, root runs: modprobe fuse; chmod 666 /dev/fuse"
        ) from error
    if os.geteuid() and not find_system_program("fusermount3", "fusermount"):
        raise PoolError("fusermount3 is not installed, and only root can mount without it; install fuse3")


def find_sftp_server() -> str | None:
    return find_program(["sftp-server"], _SFTP_FOLDERS)


def attach(
    point: str, source: str, folder: str, read_only: bool, keys: str, address: dict[str, Any], subsystem: bool
) -> str | None:
    """None once it is mounted, else what ssh and sshfs said."""
    *ssh, destination = ssh_command(keys, address)
    request = ["-s", destination, "sftp"] if subsystem else [destination, "sftp-server"]
    options = [_SSH_OPTION, f"fsname={source}", "reconnect", "idmap=user", "ro" if read_only else "rw"]
    # sshfs discards what ssh says, so that goes round it on descriptor 3.
    command = ["/bin/sh", "-c", 'exec sshfs "$@" 3>&2', "sh", f"peer:{folder}", point, "-o", ",".join(options)]
    variables = {"GPUPOOL_SSH": f"exec {shlex.join([*ssh, *request])} 2>&3"}
    try:
        with vacant(point, source, by_root=False) as wanted:
            if wanted:
                succeeded, said = attempt(command, variables)
                if not succeeded:
                    raise _Refused(said or "sshfs failed without a word")
    except _Refused as refusal:
        return str(refusal)
    return None


class _Refused(PoolError):
    pass
