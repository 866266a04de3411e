"""What this controller has learnt about the ways to one address. It is a cache: a race finds it all again."""

from __future__ import annotations

import glob
import json
import os
import threading
from contextlib import suppress
from typing import Any

DIRECT = "direct"
CLOSED = "the connection was closed"
# ssh discards the stderr of a shared connection's ProxyCommand, but it quotes a banner that it cannot read.
NO_WAY = "SSH-none: unreachable, directly and by proxy; see gpupool proxy check"


def recall(path: str) -> dict[str, Any]:
    """`via` is the way last taken, `order` has proxies' ids with the best first, and `failure` says why none worked."""
    known: dict[str, Any] = {"via": DIRECT, "order": [], "failure": ""}
    with suppress(OSError, ValueError), open(path, "rb") as file:
        known |= json.load(file)
    return known


def remember(path: str, **news: object) -> None:
    known = recall(path)
    if known | news != known:
        staged = f"{path}.{os.getpid()}.{threading.get_ident()}"
        with suppress(OSError):
            with open(staged, "w", encoding="utf-8") as file:
                json.dump(known | news, file)
            os.replace(staged, path)


def retire_masters(sockets: str) -> None:
    """Sessions under way go on, and the next one chooses its way anew."""
    import subprocess

    for path in glob.glob(glob.escape(sockets) + "-*"):
        with suppress(subprocess.TimeoutExpired):
            argv = ["ssh", "-F", os.devnull, "-S", path, "-O", "stop", "master"]
            subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=5, check=False)
