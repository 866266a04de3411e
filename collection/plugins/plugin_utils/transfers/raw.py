"""Reading a host's files as plain bytes over OpenSSH, which spares both ends base64 and JSON."""

from __future__ import annotations

import os
import shlex
import subprocess

from ...module_utils import pumping
from ..hosts.bundle import as_request, request_reader
from ..hosts.connect_string import destination
from ..hosts.openssh import OpenSsh


def read_raw(ssh: OpenSsh, python: str, otherwise: pumping.Read, root: str, pieces: pumping.Pieces) -> bytes | str:
    """After any failure it reads `otherwise`, which knows how to try again and to name the cause."""
    wanted = [{key: piece[key] for key in ("path", "offset", "length")} for piece in pieces]
    ended = subprocess.run(
        [*ssh.batch_command(), "--", destination(ssh.route), shlex.join(request_reader(python))],
        input=as_request(pumping.print_raw, [root, wanted], {}),
        env=os.environ | ssh.variables(),
        capture_output=True,
        start_new_session=True,
        check=False,
    )
    size = sum(piece["length"] for piece in pieces)
    __, mark, rest = ended.stdout.partition(pumping.RAW_MARK)
    return rest[:size] if ended.returncode == 0 and mark and len(rest) >= size else otherwise(root, pieces)
