"""Which files of a workspace or dataset are saved, and in what order. Only their locations decide."""

from __future__ import annotations

import os
import re
import stat
from typing import Any, Iterator

from .errors import PoolError
from .files import STAGING_SUFFIX, is_followed

RESULTS = ("output", "logs")
# The rest of a workspace counts as its configuration, up to these limits.
LARGEST_CONFIGURATION_FILE = 1 << 20
_MOST_CONFIGURATION_BYTES = 100 << 20
_MOST_CONFIGURATION_FILES = 10_000
_DATA_FOLDERS = ("data", "datasets", "models")
_LINK_FOLDERS = ("datasets", "models")


class Tree:
    """What is to be saved of an item: `files` has each path's stat, those to save first coming first.

    An item has a `path`, a `scope`, the paths to `skip`, and a `dataset` if it is one.
    """

    def __init__(self, item: dict[str, Any]) -> None:
        self.root: str = item["path"]
        self.single_file: str | None = None
        self.empty_folders: list[str] = []
        self.unreadable: list[str] = []
        self.left_out: list[str] = []
        self._is_workspace = not item.get("dataset")
        self._skipped = set(map(os.path.realpath, item.get("skip", ())))
        if not self._is_workspace and os.path.isfile(self.root):
            self.root, self.single_file = os.path.split(self.root)
            found = {self.single_file: os.stat(item["path"])}
        elif os.path.isdir(self.root):
            found = dict(self._walk("", (os.path.realpath(self.root),)))
        else:
            raise PoolError(f"{self.root} is gone")
        if self._is_workspace and item["scope"] == "outputs":
            if not any(os.path.isdir(os.path.join(self.root, part)) for part in RESULTS):
                raise PoolError(f"the output of {self.root} is gone: it has neither output nor logs")
            found = self._without_bulk(found)
        self.files = dict(sorted(found.items(), key=lambda pair: (self._is_rest(pair[0]), -pair[1].st_mtime)))

    def _is_rest(self, path: str) -> bool:
        return self._is_workspace and path.partition("/")[0] not in RESULTS

    def _walk(self, folder: str, ancestors: tuple[str, ...]) -> Iterator[tuple[str, os.stat_result]]:
        try:
            names = sorted(os.listdir(os.path.join(self.root, folder)))
        except FileNotFoundError:
            return
        except OSError:
            if not folder:
                raise
            self.unreadable.append(folder)
            return
        if folder and not names:
            self.empty_folders.append(folder)
        if self._is_rest(folder) and folder not in ("", "src") and {"pyvenv.cfg", "conda-meta"}.intersection(names):
            return  # An environment works only where it was made.
        start, real_start = os.path.join(folder, ""), os.path.join(ancestors[-1], "")
        for name in names:
            path = start + name
            try:
                real, found = self._look(path, real_start + name, ancestors)
            except FileNotFoundError:
                continue
            except OSError:
                self.unreadable.append(path)
                continue
            if self._is_passed_over(path, real, found):
                continue
            if stat.S_ISDIR(found.st_mode):
                yield from self._walk(path, (*ancestors, real))
            elif stat.S_ISREG(found.st_mode) or stat.S_ISLNK(found.st_mode):
                yield path, found

    def _look(self, path: str, place: str, ancestors: tuple[str, ...]) -> tuple[str, os.stat_result]:
        found = os.lstat(place)
        # A Hugging Face snapshot is nothing but links to files outside it.
        may_follow = path in RESULTS or not self._is_workspace
        if may_follow and stat.S_ISLNK(found.st_mode) and os.path.exists(place) and is_followed(place, ancestors):
            return os.path.realpath(place), os.stat(place)
        return place, found

    def _is_passed_over(self, path: str, real: str, found: os.stat_result) -> bool:
        folder, __, name = path.rpartition("/")
        if name.endswith(STAGING_SUFFIX):
            return True
        if not self._is_rest(path):
            return False
        is_shared = folder in _LINK_FOLDERS and stat.S_ISLNK(found.st_mode)
        return is_shared or real in self._skipped or path == ".gpupool" or name == "__pycache__"

    def _without_bulk(self, found: dict[str, os.stat_result]) -> dict[str, os.stat_result]:
        kept = {path: each for path, each in found.items() if not self._is_rest(path)}
        rest = [path for path in found if path not in kept and not re.match(f"({'|'.join(_DATA_FOLDERS)})/", path)]
        room = _MOST_CONFIGURATION_BYTES
        for number, path in enumerate(sorted(rest, key=lambda path: path.count("/"))):
            size = found[path].st_size
            if size > min(room, LARGEST_CONFIGURATION_FILE) or number >= _MOST_CONFIGURATION_FILES:
                self.left_out.append(path)
            else:
                kept[path] = found[path]
                room -= size
        return kept
