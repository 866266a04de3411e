"""One host's connection to the `receiver` on another."""

from __future__ import annotations

import json
import subprocess
import tempfile
from contextlib import suppress
from typing import Any, Callable

from .dispatch import REPLY_MARK
from .errors import BY_KIND, PoolError, certain
from .peer_keys import ssh_command


class PeerLink:
    """A `Call`. `way` has the peer's `name` and `address`, and the `key_folder` on this host."""

    def __init__(self, way: dict[str, Any]) -> None:
        self._name = way["name"]
        self._complaints = tempfile.TemporaryFile()  # noqa: SIM115
        # The key's own command runs, whatever is asked for; naming one keeps the message of the day away.
        argv = [*ssh_command(way["key_folder"], way["address"]), "exit"]
        self._ssh = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._complaints)

    def __call__(self, operation: Callable[..., Any], *arguments: Any) -> Any:
        requests, replies = certain(self._ssh.stdin), certain(self._ssh.stdout)
        payload = arguments[-1] if isinstance(arguments[-1], bytes) else None
        plain = arguments if payload is None else arguments[:-1]
        request = json.dumps([operation.__name__, plain, None if payload is None else len(payload)])
        with suppress(BrokenPipeError):
            requests.writelines([request.encode(), b"\n", payload or b""])
            requests.flush()
        for line in replies:
            if line.startswith(REPLY_MARK.encode()) and line.endswith(b"\n"):
                reply = json.loads(line[len(REPLY_MARK) :])
                if "error" in reply:
                    raise BY_KIND.get(reply["kind"], PoolError)(f"{self._name}: {reply['error']}")
                return reply["result"]
        self._ssh.wait()
        self._complaints.seek(0)
        said = self._complaints.read().decode(errors="replace").strip().rpartition("\n")[2]
        raise PoolError(f"no connection to {self._name}: {said or 'it was closed'}")

    def __enter__(self) -> PeerLink:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(BrokenPipeError), self._complaints, self._ssh:
            self._ssh.terminate()
