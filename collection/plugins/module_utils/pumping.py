"""The driving end of a transfer: it reads pieces in one place and has `filling` write them in another."""

from __future__ import annotations

import base64
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, Callable, Dict, Iterator, List, NamedTuple, Union

from . import filling
from .listing import Listing, Report, only

# Runs a function of `module_utils` in some place.
Call = Callable[..., Any]
Pieces = List[Dict[str, Any]]
# Text is base64, as it comes from a host or goes to one.
Read = Callable[[str, Pieces], Union[bytes, str]]

BATCH_BYTES = 8 << 20
_GROUP_BYTES = 1 << 30
_MOST_FILES = 2000
# Nothing is read ahead between groups.
_MOST_FILES_IF_QUICK = 20_000
# rsync checks each name against all that it asked for, which costs more than sending a file of this size.
_SMALL_BYTES = 64 << 10
# Login scripts print banners, so the bytes are found by this mark.
RAW_MARK = b"\ngpupool-bytes:"


class Moved(NamedTuple):
    copied: list[str]
    sent_bytes: int
    # These did not have the announced content when they were read.
    wrong: list[str]


def here(function: Callable[..., Any], *args: Any) -> Any:
    return function(*args)


def read(root: str, pieces: Pieces) -> bytes:
    """What cannot be read comes as zeros, which the receiver finds out by the hash."""
    data = []
    for piece in pieces:
        content = b""
        with suppress(OSError), open(os.path.join(root, piece["path"]), "rb") as file:
            file.seek(piece["offset"])
            content = file.read(piece["length"])
        data.append(content.ljust(piece["length"], b"\0"))
    return b"".join(data)


def read_as_text(root: str, pieces: Pieces) -> str:
    return base64.b64encode(read(root, pieces)).decode()


def print_raw(root: str, pieces: Pieces) -> None:
    sys.stdout.buffer.writelines([RAW_MARK, read(root, pieces)])


def pump(
    listing: Listing,
    source: Read,
    call: Call,
    folder: str,
    prefix: str = "",
    report: Report = lambda done, total: None,
    twins: dict[str, Any] | None = None,
    shortcut: Callable[[str, list[str], str], None] | None = None,
    is_quick: bool = False,
) -> Moved:
    """Bring the files to `folder`, in the listing's order. What a `shortcut` brings is verified too.

    A source that `is_quick` may be read from another thread, and gets the small files.
    """
    files = listing["files"]

    def begin(wanted: Listing, twins: dict[str, Any] | None) -> dict[str, int]:
        return dict(call(filling.begin, folder, prefix, {key: wanted[key] for key in ("files", "folders")}, twins))

    offsets = begin(listing, twins)
    total = sum(files[name]["size"] - offset for name, offset in offsets.items())
    done, wrong = 0, []
    unfinished = set(listing.get("unfinished", ()))
    for group in groups(files, list(offsets), _MOST_FILES_IF_QUICK if is_quick else _MOST_FILES):
        report(done, total)
        left = {name: offsets[name] for name in group}
        whole = [name for name in group if not (left[name] or name in listing["paths"] or name in unfinished)]
        whole = [name for name in whole if files[name]["size"] > _SMALL_BYTES] if is_quick else whole
        if shortcut and whole:
            shortcut(listing["root"], whole, os.path.join(folder, prefix))
            lacking = begin({"files": {name: files[name] for name in whole}, "folders": []}, None)
            for name in set(whole) - set(lacking):
                done += files[name]["size"]
                del left[name]
            left.update(lacking)
        for pieces, content in _read_ahead(partial(source, listing["root"]), list(_batches(listing, left)), is_quick):
            wrong += call(filling.write, folder, prefix, pieces, content)
            done += sum(piece["length"] for piece in pieces)
            report(done, total)
    return Moved(list(offsets), total, wrong)


def pump_whole(listing: Listing, source: Read, call: Call, folder: str, report: Report) -> Moved:
    """Tries a wrong file once more, since what an earlier transfer left of it may be to blame."""
    moved = pump(listing, source, call, folder, report=report)
    if moved.wrong:
        return moved._replace(wrong=pump(only(listing, moved.wrong), source, call, folder).wrong)
    return moved


def groups(files: dict[str, Any], names: list[str], most: int = _MOST_FILES) -> Iterator[list[str]]:
    """rsync and rclone choose their own order, so they get the files a few at a time."""
    group: list[str] = []
    size = 0
    for name in names:
        if group and (size + files[name]["size"] > _GROUP_BYTES or len(group) == most):
            yield group
            group, size = [], 0
        group.append(name)
        size += files[name]["size"]
    if group:
        yield group


def _read_ahead(
    fetch: Callable[[Pieces], bytes | str], batches: list[Pieces], may_use_thread: bool
) -> Iterator[tuple[Pieces, bytes | str]]:
    """Each batch with its content. The next one travels while the caller writes this one."""
    if not may_use_thread or len(batches) < 2:
        yield from ((pieces, fetch(pieces)) for pieces in batches)
        return
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(fetch, batches[0])
        for pieces, following in zip(batches, batches[1:]):
            content = coming.result()
            coming = reader.submit(fetch, following)
            yield pieces, content
        yield batches[-1], coming.result()


def _batches(listing: Listing, offsets: dict[str, int]) -> Iterator[Pieces]:
    batch: Pieces = []
    room = BATCH_BYTES
    for name, start in offsets.items():
        entry = listing["files"][name]
        about = {**entry, "name": name, "path": listing["paths"].get(name, name), "stat": listing["stats"].get(name)}
        for offset in range(start, max(entry["size"], start + 1), BATCH_BYTES):
            length = min(BATCH_BYTES, entry["size"] - offset)
            if length > room:
                yield batch
                batch, room = [], BATCH_BYTES
            batch.append({**about, "offset": offset, "length": length})
            room -= length
    if batch:
        yield batch
