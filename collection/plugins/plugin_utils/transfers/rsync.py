"""rsync as a shortcut from a host to the controller."""

from __future__ import annotations

import os
import shlex
import shutil

from ...module_utils.files import Confined
from ..hosts.connect_string import destination
from ..hosts.local import run_process
from ..hosts.openssh import OpenSsh


def download_with_rsync(ssh: OpenSsh, remote_root: str, paths: list[str], local_root: str) -> None:
    """Best effort, as a banner from a login script is enough to break rsync: the caller verifies what came."""
    if shutil.which("rsync") is None:
        return
    confined = Confined(local_root)
    for path in paths:  # A link from the host may have been placed since they were last checked.
        confined.path(path)
    os.makedirs(local_root, exist_ok=True)
    # rsync splits its -e argument itself, and inside quotes it takes a doubled quote for one.
    shell = " ".join("'" + word.replace("'", "''") + "'" for word in ssh.batch_command())
    # Versions of rsync quote remote paths differently, so the remote shell enters the folder instead.
    remote_rsync = f"cd {shlex.quote(remote_root)} && rsync"
    host = f"[{ssh.route.host}]" if ":" in str(ssh.route.host) else ssh.route.host
    source = destination(ssh.route.model_copy(update={"host": host})) + ":./"
    options = ["--times", "--executability", "--copy-links", "--ignore-times", "--partial", "--from0", "--files-from=-"]
    argv = ["rsync", *options, "-e", shell, f"--rsync-path={remote_rsync}", source, os.path.join(local_root, "")]
    run_process(argv, b"".join(os.fsencode(path) + b"\0" for path in paths), variables=ssh.variables())
