"""Finding the first real error in a job's logs, in bounded memory and time."""

from __future__ import annotations

import os
import re
import time
from collections import deque
from functools import lru_cache
from typing import Any, BinaryIO

from . import log_lines
from .errors import PoolError
from .job_state import log_of
from .log_errors import ErrorReader, Found, likelihood

_BLOCK_BYTES = 256 << 10
# Read even when time is up.
_END_BYTES = 1 << 20
_LONGEST_LINE = 2000
_LINES_OF_A_QUIET_BLOCK = 8
_LAST_LINES = 5
# How much later progress in one stream must be than the other's last write, to show that the job went on.
_CLEARLY_LATER_SECONDS = 5
_SAME_DIGITS = bytes.maketrans(b"123456789\r", b"000000000\n")
_CUES = [cue.encode() for cue in log_lines.CUES]


def scan(workspace: str, job_id: str, seconds: float) -> dict[str, Any]:
    """`error` is the likeliest cause, and `last_error` a different one that the same log ends with."""
    deadline = time.monotonic() + seconds
    logs = {}
    for stream, spared in (("stderr", seconds / 2), ("stdout", 0)):
        path = log_of(workspace, job_id, stream)
        try:
            with open(path, "rb") as file:
                logs[stream] = _Log(file, stream, deadline - spared)
        except FileNotFoundError:
            continue
        except OSError as error:
            raise PoolError(f"cannot read {path}: {error.strerror}") from error
    for log in logs.values():
        if any(other.shows_progress_after(log) for other in logs.values()):
            for found in log.candidates:
                found["went_on"] = True
    candidates = [found for log in logs.values() for found in log.candidates]
    first = min(candidates, key=lambda each: (likelihood(each), each["stream"], each["line"]), default=None)
    last = logs[first["stream"]].reader.last if first else None
    is_other = first and last and last["line"] > first["line"] and _shape(last["text"]) != _shape(first["text"])
    return {
        "has_logs": bool(logs),
        "error": first and logs[first["stream"]].placed(first),
        "last_error": logs[first["stream"]].placed(last) if first and last and is_other else None,
        "last_lines": next((list(log.last_lines) for log in logs.values() if log.last_lines), []),
        "skipped_bytes": sum(log.skipped for log in logs.values()),
    }


class _Log:
    def __init__(self, file: BinaryIO, stream: str, deadline: float) -> None:
        self.reader, self.stream = ErrorReader(), stream
        self.number, self.skipped, self.numbered_until = 1, 0, float("inf")
        self.last_lines: deque[str] = deque(maxlen=_LAST_LINES)
        found = os.fstat(file.fileno())
        self.written_at = found.st_mtime
        rest = b""
        # Only as far as it went at the start: a running job may write faster than this reads.
        while block := file.read(max(0, min(_BLOCK_BYTES, found.st_size - file.tell()))):
            block = rest + block
            end = max(block.rfind(b"\n"), block.rfind(b"\r")) + 1 or max(0, len(block) - _LONGEST_LINE)
            self._read(block[:end])
            rest = block[end:]
            if time.monotonic() > deadline and file.tell() < found.st_size - _END_BYTES:
                self.skipped, self.numbered_until = found.st_size - _END_BYTES - file.tell(), self.number
                file.seek(self.skipped, os.SEEK_CUR)
                file.readline(_BLOCK_BYTES)
                rest = b""
        self._read(rest)
        self.candidates = self.reader.candidates()
        for candidate in self.candidates:
            candidate["stream"] = stream

    def placed(self, found: Found) -> Found:
        """Lines beyond a part that was skipped have no known number."""
        return {**found, "stream": self.stream, "line": found["line"] if found["line"] < self.numbered_until else None}

    def shows_progress_after(self, other: _Log) -> bool:
        ends_in_progress = self.reader.progress_at and self.number - self.reader.progress_at <= 10
        return bool(ends_in_progress and self.written_at > other.written_at + _CLEARLY_LATER_SECONDS)

    def _read(self, block: bytes) -> None:
        if self.reader.is_within_error(self.number) or _may_hold_error(block):
            lines = block.split(b"\n")
        else:
            # Its end is enough to tell whether the job made progress.
            lines = block.rsplit(b"\n", _LINES_OF_A_QUIET_BLOCK)[-_LINES_OF_A_QUIET_BLOCK:]
            lines = [b"\r".join(line.split(b"\r")[-_LINES_OF_A_QUIET_BLOCK:]) for line in lines]
        self.number += block.count(b"\n")
        for number, line in enumerate(lines, self.number - len(lines) + 1):
            for text in map(_text_of, filter(bytes.strip, line.split(b"\r"))):
                self.reader.read(number, text)
                self.last_lines.append(text)


def _may_hold_error(block: bytes) -> bool:
    """Most lines of a long log differ only in their digits."""
    shapes = set(block.translate(_SAME_DIGITS).split(b"\n"))
    lowered = b"\n".join(shapes).lower()
    cues = [cue for cue in _CUES if cue in lowered]
    cued = re.compile(b"|".join(map(re.escape, cues)))
    return bool(cues) and any(_is_error(_text_of(shape)) for shape in shapes if cued.search(shape.lower()))


@lru_cache(maxsize=1024)
def _is_error(line: str) -> bool:
    return log_lines.TRACEBACK in line or log_lines.kind_of(log_lines.split_source(line)[1]) is not None


def _text_of(line: bytes) -> str:
    """Of a long line, the whole words around its first cue: half a secret would not be recognised and masked."""
    if len(line) > _LONGEST_LINE:
        lowered = line.lower()
        cue = min((lowered.find(cue) for cue in _CUES if cue in lowered), default=0)
        start = 0 if cue < 300 else line.find(b" ", cue - 300, cue) + 1 or cue
        line = line[start : start + _LONGEST_LINE]
    return line.decode("utf-8-sig", errors="replace")


def _shape(text: str) -> str:
    return re.sub(r"\d+", "", text)
