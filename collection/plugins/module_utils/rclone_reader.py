"""Reading the pieces of a transfer from an rclone remote."""

from __future__ import annotations

import os
import subprocess
import tempfile
from contextlib import suppress
from typing import Any

from .errors import PoolError, certain
from .pumping import Pieces, read
from .rclone import Rclone
from .shelf_rclone import join, remote_name


class RcloneReader:
    """Small files come many at a time. A big one is streamed, so it needs no room on the way and can be resumed."""

    def __init__(self, rclone: Rclone) -> None:
        self._rclone = rclone
        self._stream: subprocess.Popen[bytes] | None = None
        self._position: tuple[str, int] | None = None

    def __call__(self, root: str, pieces: Pieces) -> bytes:
        pieces = [{**piece, "path": remote_name(piece["path"])} for piece in pieces]
        whole = {piece["path"] for piece in pieces if piece["length"] == piece["size"]}
        with tempfile.TemporaryDirectory() as view:
            if whole:
                self._rclone.run("copy", "--no-traverse", "--", root, view, names=sorted(whole))
            return b"".join(read(view, [each]) if each["path"] in whole else self._next(root, each) for each in pieces)

    def __enter__(self) -> RcloneReader:
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    def _next(self, root: str, piece: dict[str, Any]) -> bytes:
        if self._stream is None or self._position != (piece["path"], piece["offset"]):
            self._close()
            words = "cat", f"--offset={piece['offset']}", "--", join(root, piece["path"])
            self._stream = self._rclone.start(*words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        content: bytes = certain(self._stream.stdout).read(piece["length"])
        self._position = piece["path"], piece["offset"] + piece["length"]
        if len(content) < piece["length"]:
            self._position = None
            # 0 is a file that is too short, and 3 one that is gone: those are damage, which the hash shows.
            if self._stream.wait() not in (0, 3):
                raise PoolError(f"rclone stopped while reading {os.path.basename(piece['path'])}; repeat this to go on")
        return content.ljust(piece["length"], b"\0")

    def _close(self) -> None:
        if self._stream:
            with self._stream, suppress(ProcessLookupError):
                self._stream.kill()
        self._stream = None
