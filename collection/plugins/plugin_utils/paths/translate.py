"""Turning a controller's paths into a server's, and back."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..context import Context
from ..memory.records import Server
from .records import SharedPath

_PATH_WORD = re.compile(r"((?:[\w.+-]+=)?)(/.*)")
_LIST_OF_PATHS = re.compile(r"[:,;\s]/")
_SHELL = re.compile(r"(ba|da|z|k|a|fi|c|tc)?sh")
_PYTHON = re.compile(r"python[\d.]*")
_RUNS_TEXT = re.compile(r"-[A-Za-z]*c[A-Za-z]*")
# What these lead to depends on the process that asks: /dev/stdout may be a file in a shared folder.
_PER_PROCESS = ("/dev/", "/proc/")


@dataclass(frozen=True)
class Translator:
    shared: Sequence[SharedPath]
    # Only the controller that the paths belong to can follow their links.
    follows_links: bool = False

    def to_host(self, path: str) -> str | None:
        """None for a path that is in no shared folder."""
        pairs = [(local, each.remote) for each in self.shared for local in (each.local, each.resolved)]
        moved = _move(path, pairs)
        if moved is None and pairs and self.follows_links and path[:1] == "/" and not path.startswith(_PER_PROCESS):
            return _move(os.path.realpath(path) + "/" * path.endswith("/"), pairs)
        return moved

    def to_local(self, path: str) -> str | None:
        return _move(path, [(each.remote, each.local) for each in self.shared])

    def words(self, argv: Sequence[str]) -> list[str]:
        """Only `/path`, `--option=/path` and `key=/path` change, and never the program text of `sh -c`."""
        scripts = {_script_of(argv, index) for index in range(len(argv))}
        return [word if index in scripts else self._word(word) for index, word in enumerate(argv)]

    def _word(self, word: str) -> str:
        found = _PATH_WORD.fullmatch(word)
        moved = self.to_host(found[2]) if found and not _LIST_OF_PATHS.search(found[2]) else None
        return found[1] + moved if found and moved else word


def translator(context: Context, server: Server, controller: str) -> Translator:
    shared = context.state().all(SharedPath, server_id=server.id, controller=controller)
    return Translator(shared, follows_links=controller == context.controller)


def _move(path: str, pairs: Iterable[tuple[str, str]]) -> str | None:
    """The longest folder that holds the path is replaced, and the rest stays as it was typed."""
    if not path.startswith("/"):
        return None
    if ".." in path.split("/"):
        path = posixpath.normpath(path) + "/" * path.endswith("/")
    for source, target in sorted(pairs, key=lambda pair: len(pair[0]), reverse=True):
        prefix = source.rstrip("/")
        if path == source:
            return target
        if path.startswith(prefix + "/"):
            return target.rstrip("/") + path[len(prefix) :]
    return None


def _script_of(argv: Sequence[str], start: int) -> int | None:
    """Where the program text is, if the word at `start` is a shell or Python that is given one with -c."""
    program = posixpath.basename(argv[start])
    if not (_SHELL.fullmatch(program) or _PYTHON.fullmatch(program)):
        return None
    runs_text = False
    for index in range(start + 1, len(argv)):
        if argv[index].startswith(("-", "+")):
            runs_text |= bool(_RUNS_TEXT.fullmatch(argv[index]))
        elif not re.fullmatch(r"[-+][a-z]*[oO]|-[WX]", argv[index - 1]):  # as in `-euo pipefail`
            return index if runs_text else None
    return None
