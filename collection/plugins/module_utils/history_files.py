"""The files of the history, in a folder of their own inside the memory's, and their thinning.

A file holds one span of time at one step. A coarser file, once it is in place, supersedes the finer ones in its
span: so thinning that is killed halfway counts nothing twice, and readers need no lock.
"""

from __future__ import annotations

import json
import os
import re
import stat
import tempfile
from contextlib import suppress
from typing import Any, Iterator, NamedTuple

from . import memory_files
from .errors import PoolError, too_new
from .history_rows import Row, is_row, regroup, rounded
from .syncing import sync_path

FORMAT = 1
FOLDER = "history"
HOUR, DAY = 3600, 86400
MOST_BYTES = 256 << 20
_NAME = re.compile(r"([a-z]+)-(\d{1,12})\.rows")
_HEADER = b'{"format":%d}\n' % FORMAT


class Tier(NamedTuple):
    name: str
    step: int
    # The time in one file, and for how long that stays at this step at least.
    span: int
    kept: int


TIERS = (
    Tier("samples", 60, HOUR, 3 * HOUR),
    Tier("quarters", 900, 3 * HOUR, 3 * DAY),
    Tier("hours", HOUR, DAY, 31 * DAY),
    Tier("days", DAY, 7 * DAY, 3 * 366 * DAY),
)


class File(NamedTuple):
    level: int
    start: int

    @classmethod
    def holding(cls, level: int, moment: int) -> File:
        return cls(level, moment - moment % TIERS[level].span)

    @property
    def name(self) -> str:
        return f"{TIERS[self.level].name}-{self.start}.rows"

    @property
    def end(self) -> int:
        return self.start + TIERS[self.level].span

    def is_superseded(self, files: set[File]) -> bool:
        return any(File.holding(level, self.start) in files for level in range(self.level + 1, len(TIERS)))


def folder_in(memory: str) -> str:
    return os.path.join(os.path.expanduser(memory), FOLDER)


def make_folder(folder: str) -> None:
    """Renamed into place, so that no teammate finds it before it is as open as the memory's."""
    if os.path.isdir(folder):
        return
    parent = os.stat(os.path.dirname(folder))
    staged = tempfile.mkdtemp(".new", FOLDER + ".", os.path.dirname(folder))
    try:
        with suppress(PermissionError):  # The folder's owner need not be in its group.
            os.chown(staged, parent.st_uid if os.geteuid() == 0 else -1, parent.st_gid)
        os.chmod(staged, stat.S_IMODE(parent.st_mode))
        os.rename(staged, folder)
    except OSError:
        os.rmdir(staged)
        if not os.path.isdir(folder):
            raise


def list_files(folder: str) -> set[File]:
    levels = {tier.name: level for level, tier in enumerate(TIERS)}
    try:
        matches = list(map(_NAME.fullmatch, os.listdir(folder)))
    except FileNotFoundError:
        return set()
    return {File(levels[each[1]], int(each[2])) for each in matches if each and each[1] in levels}


def refuse_newer(path: str, header: Any) -> None:
    if isinstance(header, dict) and header.get("format", FORMAT) != FORMAT:
        raise PoolError(too_new(path, header["format"], FORMAT))


def read_rows(folder: str, file: File) -> list[Row]:
    """A damaged line is left out, and so becomes a gap."""
    path = os.path.join(folder, file.name)
    with open(path, "rb") as opened:
        lines = opened.read().splitlines()
    try:
        entries = json.loads(b"[" + b",".join(lines) + b"]")
    except ValueError:
        entries = list(map(_parse, lines))
    refuse_newer(path, entries[0] if entries else None)
    return list(filter(is_row, entries))


def rows_between(folder: str, start: int, end: int) -> Iterator[Row]:
    files = list_files(folder)
    for file in sorted(files, key=lambda each: each.start):
        if file.start < end and start < file.end and not file.is_superseded(files):
            yield from read_rows(folder, file)


def append(folder: str, file: File, rows: list[Row]) -> None:
    """The caller holds the lock."""
    path = os.path.join(folder, file.name)
    if not os.path.lexists(path):
        replace(folder, file.name, _HEADER + _lines(rows))
        return
    with open(os.open(path, os.O_RDWR | os.O_NOFOLLOW), "r+b") as opened:
        refuse_newer(path, _parse(opened.readline()))
        opened.seek(max(0, opened.seek(0, os.SEEK_END) - 1))
        is_torn = opened.read(1) != b"\n"
        opened.write(b"\n" * is_torn + _lines(rows))


def replace(folder: str, name: str, data: bytes) -> None:
    """The caller holds the lock, so one staging name serves, and a killed writer leaves one file at most."""
    memory_files.write_new(folder, "staged", data)
    os.replace(os.path.join(folder, "staged"), os.path.join(folder, name))


def thin(folder: str, now: int) -> None:
    """The caller holds the lock."""
    files = _without_superseded(folder, list_files(folder))
    for level, tier in enumerate(TIERS[:-1]):
        targets = {File.holding(level + 1, each.start) for each in files if each.level == level}
        for target in sorted(each for each in targets if each.end <= now - tier.kept):
            sources = sorted(each for each in files if each.level <= level and target.start <= each.start < target.end)
            rows = (row for source in sources for row in read_rows(folder, source))
            merged = regroup(rows, target.start, target.end, TIERS[target.level].step)
            replace(folder, target.name, _HEADER + _lines(merged))
            sync_path(folder)
            files = _without_superseded(folder, files | {target})
    sizes = {each: os.path.getsize(os.path.join(folder, each.name)) for each in files}
    total = sum(sizes.values())
    for oldest in sorted(files, key=lambda each: each.start):
        if total <= MOST_BYTES and oldest.end > now - TIERS[-1].kept:
            break
        read_rows(folder, oldest)  # One of a newer format is refused untouched.
        os.unlink(os.path.join(folder, oldest.name))
        total -= sizes[oldest]


def _without_superseded(folder: str, files: set[File]) -> set[File]:
    superseded = {each for each in files if each.is_superseded(files)}
    for each in superseded:
        os.unlink(os.path.join(folder, each.name))
    return files - superseded


def _lines(rows: list[Row]) -> bytes:
    return "".join(json.dumps(rounded(row), separators=(",", ":")) + "\n" for row in rows).encode()


def _parse(line: bytes) -> Any:
    try:
        return json.loads(line)
    except ValueError:
        return None
