"""Finds datasets and models in the shared area and in Hugging Face caches. Writes nothing."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from pathlib import Path
from typing import Iterator, TypedDict

from .caches import hub_caches
from .dataset_measure import measure
from .errors import BadInput, PoolError

_REPOSITORY = re.compile(r"(model|dataset)s--(.+)")
_SHARD = re.compile(r"(.*)-\d{5}-of-(\d{5})(\.(?:safetensors|bin|gguf))")
_UNFINISHED = (".incomplete", ".aria2", ".gpupool-part", ".part", ".crdownload")


class Find(TypedDict):
    names: list[str]  # what it could be called, best first
    kind: str
    path: str
    known_as: str | None  # the registered name of the same place
    source: str | None
    size_bytes: int
    files: int
    problem: str | None


def scan(data_root: str, more_caches: list[str], registered: dict[str, str]) -> list[Find]:
    """`registered` maps names to paths. A place that is reached in several ways is listed once."""
    for cache in more_caches:
        if not os.path.isdir(cache):
            raise BadInput(f"{cache} is not a folder")
    caches = [*hub_caches(data_root), *more_caches, *(os.path.join(cache, "hub") for cache in more_caches)]
    known = {os.path.realpath(path): name for name, path in registered.items()}
    finds: dict[str, Find] = {}
    for find in [*_in_shared_area(data_root), *(each for cache in caches for each in _in_hub_cache(Path(cache)))]:
        real = os.path.realpath(find["path"])
        first = finds.setdefault(real, find)
        first["source"], first["problem"] = first["source"] or find["source"], first["problem"] or find["problem"]
        first["known_as"] = known.get(real)
    for find in finds.values():
        _measure(find)
    return list(finds.values())


def _find(names: list[str], kind: str, path: str, source: str | None, problem: str | None) -> Find:
    return Find(names=names, kind=kind, path=path, known_as=None, source=source, size_bytes=0, files=0, problem=problem)


def _measure(find: Find) -> None:
    try:
        found = measure(find["path"], content=False)
    except (OSError, PoolError) as error:
        find["problem"] = str(error)
        return
    if found:
        find["size_bytes"], find["files"] = found["size_bytes"], found["files"]
    if not find["files"]:
        find["problem"] = find["problem"] or ("it holds no file" if found else "it is a link to nothing")


def _in_shared_area(data_root: str) -> Iterator[Find]:
    for kind in ("dataset", "model"):
        for entry in sorted(Path(data_root, "shared", f"{kind}s").glob("[!.]*")):
            path = os.path.realpath(entry) if entry.is_symlink() else str(entry)
            yield _find([entry.name], kind, path, None, _unfinished(path))


def _in_hub_cache(cache: Path) -> Iterator[Find]:
    for folder in sorted(cache.glob("*s--*")):
        if not (named := _REPOSITORY.fullmatch(folder.name)):
            continue
        kind, words = named[1], named[2].split("--")
        names = [words[-1], named[2], f"{kind}--{named[2]}"]
        snapshots = {snapshot.name: snapshot for snapshot in folder.glob("snapshots/*")}
        if not snapshots:
            yield _find(names, kind, str(folder), None, "no file of it has finished downloading")
            continue
        reference = folder / "refs/main"
        main = reference.read_text(encoding="utf-8", errors="replace").strip() if os.access(reference, os.R_OK) else ""
        snapshot = snapshots.get(main) or max(snapshots.values(), key=lambda each: each.lstat().st_mtime)
        source = "hf://" + "datasets/" * (kind == "dataset") + "/".join(words)
        source += "" if snapshot.name == main else f"@{snapshot.name}"
        # The hub's client leaves only links in a snapshot, so a real file there was put in by someone else.
        added_to = any(not path.is_symlink() and path.is_file() for path in snapshot.rglob("*"))
        problem = _unfinished(str(snapshot)) or _unfinished_blob(folder / "blobs")
        yield _find(names, kind, str(snapshot), None if added_to else source, problem)


def _unfinished_blob(blobs: Path) -> str | None:
    for partial in blobs.glob("*.incomplete"):
        # A killed attempt can leave its file beside the blob that a later one finished.
        if not (blobs / partial.name.partition(".")[0]).exists():
            return f"a download has not finished: {partial}"
    return None


def _unfinished(path: str) -> str | None:
    if path.endswith(_UNFINISHED) or os.path.exists(path + ".aria2"):
        return "its download has not finished"
    shards: dict[tuple[str, ...], int] = defaultdict(int)
    for folder, __, names in os.walk(path):
        for name in names:
            full = os.path.join(folder, name)
            if name.endswith(_UNFINISHED):
                return f"a download has not finished: {full}"
            if not os.path.exists(full):
                return f"{full} is a link to nothing"
            if shard := _SHARD.fullmatch(full):
                shards[shard.groups()] += 1
    for (stem, total, ending), present in shards.items():
        if present < int(total):
            return f"it has {present} of the {int(total)} parts of {os.path.basename(stem)}{ending}"
    return None
