"""Reading a log from its end, so that recent entries cost the same however long it is."""

from __future__ import annotations

import os
from collections.abc import Iterator
from itertools import takewhile
from typing import Any, BinaryIO

from ...module_utils.memory_folder import damaged_line, entry_of

BLOCK_BYTES = 1 << 18


def newest_first(log: BinaryIO, path: str, containing: str) -> Iterator[dict[str, Any]]:
    """The entries of `parse_log` in reverse, of which only those lines are parsed that contain the text."""
    wanted = containing.encode()
    for offset, block in _blocks(log):
        # A line without its end is still being written.
        end = block.rfind(b"\n") + 1
        while end and (found := block.rfind(wanted, 0, end - 1)) >= 0:
            start, end = block.rfind(b"\n", 0, found) + 1, block.index(b"\n", found) + 1
            if line := block[start:end].strip():
                entry = entry_of(line, path)
                if entry is None:
                    raise damaged_line(path, _number_of_line(log, offset + start))
                yield entry
            end = start


def _blocks(log: BinaryIO) -> Iterator[tuple[int, bytes]]:
    """Each starts where a line does, and comes with its offset."""
    end, size = log.seek(0, os.SEEK_END), BLOCK_BYTES
    while end:
        start = log.seek(max(0, end - size))
        if start:
            start += len(log.readline(end - start))
        if start < end:
            yield start, log.read(end - start)
            end, size = start, BLOCK_BYTES
        else:
            size *= 2


def _number_of_line(log: BinaryIO, offset: int) -> int:
    log.seek(0)
    return 1 + sum(1 for __ in takewhile(lambda line: log.tell() <= offset, log))
