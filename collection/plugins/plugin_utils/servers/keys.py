"""The key that a password login installs, and fingerprints of pinned host keys."""

from __future__ import annotations

import base64
import hashlib
import os
import tempfile
from contextlib import suppress
from pathlib import Path

from ...module_utils.errors import PoolError
from ..hosts.local import run_process
from ..memory.store import data_folder
from ..reading.text import read_text

_LONGEST_PUBLIC_KEY = 16_384


def pool_key_path() -> Path:
    return data_folder() / "id_ed25519"


def ensure_pool_key() -> Path:
    path = pool_key_path()
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as staging:
            _keygen("-q", "-t", "ed25519", "-N", "", "-C", "gpupool", "-f", f"{staging}/key")
            with suppress(FileExistsError):  # Of two enrolments at once, the first one's key serves both.
                os.link(f"{staging}/key", path)
    return path


def public_half(key: str) -> str:
    beside = Path(key.removesuffix(".pub") + ".pub")
    if beside.exists():
        return read_text(beside, _LONGEST_PUBLIC_KEY, "a public key").strip()
    return _keygen("-y", "-P", "", "-f", key).strip()


def fingerprint(host_key: str) -> str:
    digest = hashlib.sha256(base64.b64decode(host_key.split()[1])).digest()
    return "SHA256:" + base64.b64encode(digest).decode().rstrip("=")


def _keygen(*arguments: str) -> str:
    output = run_process(["ssh-keygen", *arguments], timeout=60)
    if output.status:
        raise PoolError(f"ssh-keygen failed: {output.stderr.strip()}")
    return output.stdout
