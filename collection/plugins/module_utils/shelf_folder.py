"""A shelf that is a folder: here, or wherever `call` runs its functions."""

from __future__ import annotations

import hashlib
import os
import time
from typing import Any

from . import shelf_files
from .errors import PoolError
from .listing import Report
from .manifests import Manifest, content_prefix
from .pumping import BATCH_BYTES, Call, Moved, pump
from .shelf import Source, twins, without_links


class FolderShelf:
    def __init__(self, call: Call, folder: str, holds_links: bool = True) -> None:
        self._call = call
        self._folder = folder
        self._holds_links = holds_links

    def manifests(self, item: str | None, pending: bool = False) -> list[Manifest]:
        return list(self._call(shelf_files.read_all, self._folder, item, pending))

    def manifest(self, name: str) -> Manifest:
        return dict(self._call(shelf_files.read_one, self._folder, name))

    def wants_md5(self) -> bool:
        return False

    def start(self, item: str, manifest: Manifest) -> Manifest:
        self._call(shelf_files.start, self._folder, item, manifest)
        return {**manifest, "name": shelf_files.staging_name(item)}

    def fill(self, manifest: Manifest, source: Source, earlier: list[Manifest], report: Report) -> Moved:
        inner = content_prefix(manifest["backup"])
        shared = {
            name: [f"{copy['name']}/{inner}{name}", copy["stats"].get(name, [None])[0]]
            for copy, names in twins(manifest, earlier)
            for name in names
        }
        listing = manifest if self._holds_links else without_links(manifest)
        prefix = f"{manifest['name']}/{inner}"
        ways = source.shortcut, source.is_quick
        return pump(listing, source.read, self._call, self._folder, prefix, report, shared, *ways)

    def finish(self, item: str, manifest: Manifest) -> dict[str, Any]:
        return dict(self._call(shelf_files.finish, self._folder, item, manifest))

    def damaged(self, manifest: Manifest, thorough: bool) -> list[str]:
        return list(self._call(shelf_files.damaged, self._folder, manifest, thorough))

    def remove(self, name: str) -> None:
        self._call(shelf_files.remove, self._folder, name)

    def free_bytes(self) -> int | None:
        return int(self._call(shelf_files.free_bytes, self._folder))

    def measure(self) -> float:
        sample, name = os.urandom(BATCH_BYTES), f".sample-{os.urandom(4).hex()}"
        entry = {"size": len(sample), "sha256": hashlib.sha256(sample).hexdigest(), "executable": False}
        listing = {"root": "", "files": {"sample": entry}, "folders": [], "stats": {}, "paths": {}}
        self.manifests(name)  # So that connecting is not counted.
        started = time.monotonic()
        try:
            if pump(listing, lambda root, pieces: sample, self._call, self._folder, name + "/").wrong:
                raise PoolError(f"{self._folder} does not keep what is written to it")
            return len(sample) / (time.monotonic() - started)
        finally:
            self.remove(name)
