"""Which files of a source folder are synced."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ...module_utils.errors import BadInput
from ..reading.text import read_text

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_ALWAYS_IGNORED = [
    ".git",
    ".hg",
    "/.gpupool-projects/",
    "__pycache__/",
    ".venv/",
    ".ipynb_checkpoints/",
    ".mypy_cache/",
    ".DS_Store",
]
_IGNORE_FILES = (".gitignore", ".gpupoolignore")
_LARGEST_IGNORE_FILE = 1 << 20
_MOST_FILES = 100_000
_MOST_BYTES = 2 << 30

# A folder's path from the root, with the rules that apply below it.
_Rules = list[tuple[str, "GitIgnoreSpec"]]


def source_files(root: Path, exclude: Sequence[str] = ()) -> list[str]:
    """As in git, a deeper ignore file overrides a higher one; `exclude` overrides them all."""
    if not os.path.isdir(root):
        raise BadInput(f"the source {root} is not a folder")
    overriding = [("", _spec(exclude, "exclude"))]
    pending: list[tuple[str, _Rules]] = [("", [("", _spec(_ALWAYS_IGNORED, "defaults"))])]
    files, size = [], 0
    try:
        while pending:
            folder, rules = pending.pop()
            rules = rules + _rules_in(root, folder)
            for entry in os.scandir(root / folder):
                is_folder = entry.is_dir(follow_symlinks=False)
                path = folder + entry.name + ("/" if is_folder else "")
                if _ignored(path, rules + overriding):
                    continue
                if not is_folder:
                    files.append(path)
                    size += entry.stat(follow_symlinks=False).st_size
                elif not os.path.exists(os.path.join(entry.path, "pyvenv.cfg")):
                    pending.append((path, rules))
                if len(files) > _MOST_FILES or size > _MOST_BYTES:
                    raise BadInput(
                        f"the source {root} is over the limit of {_MOST_FILES:,} files and 2 GiB. "
                        "List data and outputs in .gpupoolignore, and register data as a dataset"
                    )
    except OSError as error:
        raise BadInput(f"cannot read the source: {error}") from error
    return sorted(files)


def _rules_in(root: Path, folder: str) -> _Rules:
    paths = filter(Path.is_file, (root / folder / name for name in _IGNORE_FILES))
    texts = {str(path): read_text(path, _LARGEST_IGNORE_FILE, "an ignore file") for path in paths}
    return [(folder, _spec(text.split("\n"), origin)) for origin, text in texts.items()]


def _spec(patterns: Sequence[str], origin: str) -> GitIgnoreSpec:
    from pathspec import GitIgnoreSpec  # Late, since a job without source needs none.

    try:
        return GitIgnoreSpec.from_lines(patterns)
    except (ValueError, re.error) as error:
        raise BadInput(f"{origin}: {error}") from error


def _ignored(path: str, rules: _Rules) -> bool:
    verdicts = (spec.check_file(path.removeprefix(folder)).include for folder, spec in reversed(rules))
    return next((verdict for verdict in verdicts if verdict is not None), False)
