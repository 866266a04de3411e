"""The manifest that each backup carries, so that it can be verified, restored and indexed without the memory."""

from __future__ import annotations

import hashlib
import json
import re
from datetime import datetime
from typing import Any, Dict

from .errors import PoolError
from .listing import Listing, all_but, renamed, size_of

Manifest = Dict[str, Any]

FORMAT = 1
NAME = "manifest.json"
# Says what a copy that is under way will hold.
PENDING = "manifest.json.pending"
UNFINISHED = ".unfinished"
_ESCAPE = ".saved"
_LONGEST_NAME = 255
_NAMED_IN_INDEX = 10
# json indents several times more slowly than it writes one line.
_MOST_FILES_INDENTED = 1000


def parse(text: bytes, where: str) -> Manifest:
    try:
        content = json.loads(text)
        if content["format"] > FORMAT:
            raise PoolError(f"the backup in {where} has format {content['format']}; upgrade gpupool")
        blanks: Manifest = {"stats": {}, "md5": {}, "folders": [], "unfinished": [], "missing": [], "left_out": []}
        manifest = {**blanks, **content, "paths": {}}
        _check(manifest)
        return manifest
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise PoolError(f"the manifest of the backup in {where} is damaged: {error!r}") from error


def encode(manifest: Manifest) -> bytes:
    keys = ("backup", "files", "stats", "md5", "folders", "unfinished", "missing", "left_out")
    indent = 1 if len(manifest["files"]) <= _MOST_FILES_INDENTED else None
    return json.dumps({"format": FORMAT, **{key: manifest[key] for key in keys}}, indent=indent).encode()


def time_of(manifest: Manifest) -> float:
    return datetime.fromisoformat(manifest["backup"]["created_at"].replace("Z", "+00:00")).timestamp()


def content_prefix(backup: dict[str, Any]) -> str:
    """A dataset has a folder to itself, so that a peer can use it where it lies."""
    return "data/" if backup.get("dataset") else ""


def is_copy_of(name: str, folder_name: str) -> bool:
    return bool(re.fullmatch(re.escape(name) + r"(_bak-[0-9a-f]+)?", folder_name))


def torn_of(unfinished: list[str]) -> list[str]:
    """The unfinished files that are no use as they are. The beginning of a log is a log."""
    return [path for path in unfinished if not path.startswith("logs/")]


def as_stored(listing: Listing, is_dataset: bool) -> Listing:
    """A file that is being written must not pass for the finished one."""
    torn = set(listing["unfinished"] if is_dataset else torn_of(listing["unfinished"]))

    def name_of(path: str) -> str | None:
        if path.endswith(UNFINISHED) and path[: -len(UNFINISHED)] in torn:
            return None
        name = path + UNFINISHED if path in torn else path
        if len(name.rpartition("/")[2].encode(errors="replace")) > _LONGEST_NAME:
            return None
        if is_dataset or not name.startswith(NAME):
            return name
        return re.sub(r"^manifest\.json[^/]*", r"\g<0>" + _ESCAPE, name)

    return renamed(listing, name_of)


def as_restored(manifest: Manifest, root: str) -> Listing:
    def name_of(path: str) -> str:
        return re.sub(rf"^(manifest\.json[^/]*){re.escape(_ESCAPE)}(?=/|$)", r"\1", path)

    listing = {**manifest, "root": root, "paths": {}, "unfinished": []}
    return listing if manifest["backup"].get("dataset") else renamed(listing, name_of)


def without(manifest: Manifest, lost: list[str]) -> Manifest:
    kept = all_but(manifest, lost)
    return summed_up({**kept, "missing": sorted({*manifest["missing"], *lost})})


def summed_up(manifest: Manifest) -> Manifest:
    """With the index entry's figures taken from the files."""
    files = manifest["files"]
    figures = {
        "files": len(files),
        "size_bytes": size_of(files),
        "content_sha256": hashlib.sha256(json.dumps(files, sort_keys=True).encode()).hexdigest(),
        "status": "partial" if manifest["unfinished"] or manifest["missing"] else "complete",
        **{
            key: list(map(_as_text, sorted(manifest[key])[:_NAMED_IN_INDEX]))
            for key in ("unfinished", "missing", "left_out")
        },
    }
    return {**manifest, "backup": {**manifest["backup"], **figures}}


def contents_in_words(files: dict[str, Any]) -> str:
    results = [path for path in files if path.startswith("output/")] or list(files)
    largest = sorted(results, key=lambda path: -files[path].get("size", 0))[:3]
    return f"{len(files)} files" + (f", among them {', '.join(map(_as_text, largest))}" if largest else "")


def _check(manifest: Manifest) -> None:
    time_of(manifest)
    texts = [manifest["backup"][key] for key in ("id", "server_id", "workspace", "scope")]
    for entry in manifest["files"].values():
        texts.append(entry["link" if "link" in entry else "sha256"])
        if "link" not in entry:
            entry.update(size=int(entry["size"]), executable=bool(entry["executable"]))
            if entry["size"] < 0:
                raise ValueError("a size is negative")
    manifest["stats"] = {path: [float(time), int(mode)] for path, (time, mode) in manifest["stats"].items()}
    for key in ("folders", "unfinished", "missing", "left_out"):
        if not isinstance(manifest[key], list):
            raise TypeError(f"{key} is not a list")
        texts += manifest[key]
    texts += manifest["md5"].values()
    if not all(isinstance(text, str) for text in texts):
        raise TypeError("a name or a hash is not text")


def _as_text(path: str) -> str:
    return path.encode(errors="backslashreplace").decode()
