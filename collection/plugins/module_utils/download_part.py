"""A file on its way, with a ledger of which bytes it holds and which route brought them."""

from __future__ import annotations

import fcntl
import hashlib
import json
import os
import threading
import time
from contextlib import suppress

from .files import replace_file

# Joins the names of routes whose bytes cannot be told apart.
AND = " + "

_SAVE_SECONDS = 1.0
_HASHED_AT_ONCE = 64 << 20


class Part:
    """What an earlier run left is kept only if it was of the same `version`. Writers hold `lock`."""

    _hashed: int

    def __init__(self, path: str, version: str, size: int | None) -> None:
        self.path, self.size, self._version = path, size, f"{version} {size}"
        self.lock = threading.RLock()
        self.descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
        fcntl.flock(self.descriptor, fcntl.LOCK_EX)  # The aria2c of a killed run takes a moment to end.
        # (end, route) -> start
        self._spans: dict[tuple[int, str], int] = {}
        self._saved = time.monotonic()
        self._forget_hash()
        with suppress(OSError, ValueError), open(path + ".json", "rb") as file:
            saved, spans = json.load(file)
            length = os.fstat(self.descriptor).st_size
            if saved == self._version and size is not None:
                self._spans = {(end, route): start for start, end, route in spans if end <= length}
        if not self._spans:
            self.clear()

    def __enter__(self) -> Part:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self._save()
        finally:
            os.close(self.descriptor)

    def write(self, position: int, block: bytes, route: str) -> None:
        written = 0
        while written < len(block):
            written += os.pwrite(self.descriptor, block[written:], position + written)
        with self.lock:
            self._spans[position + written, route] = self._spans.pop((position, route), position)

    def adopt(self, spans: list[tuple[int, int]], route: str) -> None:
        """Another program wrote these, and they are all there is."""
        self._spans = {(end, route): start for start, end in spans}

    def keep_only(self, routes: set[str]) -> None:
        kept = {key: start for key, start in self._spans.items() if routes.issuperset(key[1].split(AND))}
        if kept != self._spans:
            self._spans = kept
            self._forget_hash()
            self.forget_aria2()

    def clear(self) -> None:
        self._spans = {}
        self._forget_hash()
        self.forget_aria2()
        with suppress(FileNotFoundError):
            os.unlink(self.path + ".json")
        os.ftruncate(self.descriptor, 0)

    def forget_aria2(self) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self.path + ".aria2")

    def spans(self) -> list[tuple[int, int, str]]:
        with self.lock:
            return sorted((start, end, route) for (end, route), start in self._spans.items())

    @property
    def held(self) -> int:
        return sum(end - start for start, end, __ in self.spans())

    def gaps(self) -> list[tuple[int, int]]:
        spans = self.spans()
        edges = zip([0, *(span[1] for span in spans)], [*(span[0] for span in spans), self.size or 0])
        return [(start, end) for start, end in edges if start < end]

    def tend(self) -> None:
        """Hash behind the writers, so that little is left for the end, and save the ledger now and then."""
        self._hash_up_to(self._hashed + _HASHED_AT_ONCE)
        if time.monotonic() - self._saved > _SAVE_SECONDS:
            self._save()

    def sha256(self) -> str:
        self._hash_up_to(self.held)
        return self._sha256.hexdigest()

    def git_sha1(self) -> str:
        size = self.held
        digest = hashlib.sha1(b"blob %d\0" % size)
        for position in range(0, size, 1 << 20):
            digest.update(os.pread(self.descriptor, 1 << 20, position))
        return digest.hexdigest()

    def _hash_up_to(self, limit: int) -> None:
        gaps = self.gaps()
        limit = min(limit, gaps[0][0] if gaps else self.held if self.size is None else self.size)
        for position in range(self._hashed, limit, 1 << 20):
            self._sha256.update(os.pread(self.descriptor, min(1 << 20, limit - position), position))
        self._hashed = max(self._hashed, limit)

    def _forget_hash(self) -> None:
        self._sha256, self._hashed = hashlib.sha256(), 0

    def _save(self) -> None:
        spans = self.spans()
        os.fsync(self.descriptor)  # The ledger never promises bytes that a power cut could take.
        replace_file(self.path + ".json", json.dumps([self._version, spans]).encode())
        self._saved = time.monotonic()
