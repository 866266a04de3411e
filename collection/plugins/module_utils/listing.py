"""Hashing the files of a `Tree`, and telling which of them are still being written."""

from __future__ import annotations

import glob
import hashlib
import json
import os
import stat
import time
from contextlib import suppress
from typing import Any, Callable, Dict, Iterable

from .files import digests, replace_file
from .job_state import streams_of_ended_jobs
from .trees import Tree

Listing = Dict[str, Any]
Report = Callable[..., None]

# A writer that closes the file between its writes shows only by changing it again.
_QUIET_SECONDS = 1.0


def list_item(item: dict[str, Any], cache_folder: str | None, with_md5: bool, report: Report) -> Listing:
    """`files` is a manifest, and `stats` has each file's time and mode. Unchanged files are not hashed again."""
    tree = Tree(item)
    cache_name = hashlib.sha256(os.fsencode(item["path"] + item["scope"])).hexdigest()[:16]
    cache_path = os.path.join(cache_folder, "hashes", cache_name) if cache_folder else ""
    known: dict[str, list[Any]] = {}
    with suppress(OSError, ValueError), open(cache_path, "rb") as file:
        known = json.load(file)
    looked_at = time.time()
    writing = _open_for_writing(tree.root)
    listing: Listing = {"root": tree.root, "files": {}, "stats": {}, "md5": {}, "missing": list(tree.unreadable)}
    hashed = {}
    done, total = 0, sum(found.st_size for found in tree.files.values())
    step, start = f"hashing {item['name']}", os.path.join(tree.root, "")
    for path, found in tree.files.items():
        full = start + path
        try:
            if stat.S_ISLNK(found.st_mode):
                listing["files"][path] = {"link": os.readlink(full)}
                continue
            version, *sums = known.get(path) or [None]
            if version != _version(found) or (with_md5 and len(sums) < 2):
                report(step, done, total)
                sums = digests(full, ("sha256", "md5") if with_md5 else ("sha256",), found.st_size)
        except FileNotFoundError:
            continue
        except OSError:
            listing["missing"].append(path)
            continue
        done += found.st_size
        hashed[path] = [_version(found), *sums]
        listing["files"][path] = {"size": found.st_size, "sha256": sums[0], "executable": bool(found.st_mode & 0o100)}
        listing["stats"][path] = [found.st_mtime, found.st_mode & 0o777]
        if with_md5:
            listing["md5"][path] = sums[1]

    # Whatever still writes to these inherited them from the job, and /proc has shown them open.
    never_reopened = streams_of_ended_jobs(tree.root) if os.path.isdir("/proc/self/fd") else set()
    newest = max((tree.files[path].st_mtime for path in hashed if path not in never_reopened), default=0)
    # The clock may have stepped back meanwhile.
    time.sleep(min(_QUIET_SECONDS, max(0, min(newest, looked_at) + _QUIET_SECONDS - time.time())))
    unfinished = [path for path in hashed if _is_changing(start + path, tree.files[path], writing)]
    for path in unfinished:
        del hashed[path]
    if cache_path and hashed != known:
        with suppress(OSError):  # A full disk is when a backup matters most.
            replace_file(cache_path, json.dumps(hashed).encode())
    facts = {"folders": tree.empty_folders, "left_out": tree.left_out, "single_file": tree.single_file}
    return {**listing, **facts, "unfinished": unfinished, "paths": {}}


def renamed(listing: Listing, rename: Callable[[str], str | None]) -> Listing:
    """The same files under other names, without those that get none. `paths` says where each is read from."""
    return _selected(listing, {path: name for path in listing["files"] if (name := rename(path))})


def only(listing: Listing, paths: Iterable[str]) -> Listing:
    return _selected(listing, {path: path for path in paths})


def all_but(listing: Listing, paths: Iterable[str]) -> Listing:
    unwanted = set(paths)
    return only(listing, (path for path in listing["files"] if path not in unwanted)) if unwanted else listing


def size_of(files: dict[str, Any]) -> int:
    return sum(entry.get("size", 0) for entry in files.values())


def _selected(listing: Listing, names: dict[str, str]) -> Listing:
    result = dict(listing)
    for key in ("files", "stats", "md5"):
        result[key] = {name: listing[key][path] for path, name in names.items() if path in listing.get(key, ())}
    sources = ((name, listing["paths"].get(path, path)) for path, name in names.items())
    result["paths"] = {name: source for name, source in sources if name != source}
    return result


def _version(found: os.stat_result) -> list[int]:
    return [found.st_size, found.st_mtime_ns, found.st_ctime_ns, found.st_ino]


def _is_changing(path: str, before: os.stat_result, writing: set[tuple[int, int]]) -> bool:
    try:
        now = os.stat(path)
    except OSError:
        return True
    return (before.st_dev, before.st_ino) in writing or _version(now)[:2] != _version(before)[:2]


def _open_for_writing(root: str) -> set[tuple[int, int]]:
    """As far as this account can see. On Linux, a descriptor's link is writable if the descriptor is."""
    # Other files are not looked at, since one on a dead mount would hang.
    roots = tuple(os.path.realpath(os.path.join(root, part)) + "/" for part in ("", "output", "logs"))
    found = set()
    for descriptor in glob.iglob("/proc/[0-9]*/fd/*"):
        with suppress(OSError):
            if os.lstat(descriptor).st_mode & stat.S_IWUSR and os.readlink(descriptor).startswith(roots):
                opened = os.stat(descriptor)
                found.add((opened.st_dev, opened.st_ino))
    return found
