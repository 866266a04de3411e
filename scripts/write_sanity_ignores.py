"""Writes ansible-test's ignore file for each supported ansible-core: `write_sanity_ignores.py COLLECTION`.

The `import` test loads every plugin with none of the collection's requirements installed, and takes its ignores one
file and one Python at a time. Those lines are worked out from the imports, and `tests/install` loads the same files
with the requirements. All other ignores are in tests/sanity/ignores.txt.
"""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

CONTROLLER_PYTHONS = {
    "2.19": ("3.11", "3.12", "3.13"),
    "2.20": ("3.12", "3.13", "3.14"),
    "2.21": ("3.12", "3.13", "3.14"),
    "2.22": ("3.13", "3.14", "3.15"),
}
_AVAILABLE_TO_THE_TEST = sys.stdlib_module_names | {"ansible", "jinja2", "markupsafe", "yaml"}
_COLLECTION = "ansible_collections.gpupool.core."


@cache
def imported_on_loading(collection: Path, path: Path) -> list[str]:
    package = _COLLECTION + ".".join(path.parent.relative_to(collection).parts)
    names = [package]
    for node in ast.parse(path.read_bytes(), path).body:
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            names += [source, *(f"{source}.{alias.name}" for alias in node.names)]
    return names


def libraries_needed_by(collection: Path, path: Path, files: dict[str, Path]) -> set[str]:
    names: set[str] = set()
    waiting = [path]
    while waiting:
        new = set(imported_on_loading(collection, waiting.pop())) - names
        names |= new
        waiting += [files[name] for name in new if name in files]
    return {name.partition(".")[0] for name in names if not name.startswith(_COLLECTION)} - _AVAILABLE_TO_THE_TEST


def files_that_need_libraries(collection: Path) -> Iterator[tuple[Path, set[str]]]:
    files = {
        _COLLECTION + ".".join(path.relative_to(collection).with_suffix("").parts).removesuffix(".__init__"): path
        for path in sorted(collection.glob("plugins/**/*.py"))
        # What runs on a host gets no such pardon.
        if not {"modules", "module_utils"} & set(path.relative_to(collection).parts)
    }
    for path in files.values():
        if libraries := libraries_needed_by(collection, path, files):
            yield path.relative_to(collection), libraries


def write_ignores(collection: Path) -> None:
    folder = collection / "tests/sanity"
    by_hand = (folder / "ignores.txt").read_text()
    needs = list(files_that_need_libraries(collection))
    for core, pythons in CONTROLLER_PYTHONS.items():
        lines = (
            f"{path} import-{python}!skip # Needs {', '.join(sorted(libraries))}, which this test does not install\n"
            for path, libraries in needs
            for python in pythons
        )
        (folder / f"ignore-{core}.txt").write_text(by_hand + "".join(lines))


if __name__ == "__main__":
    write_ignores(Path(sys.argv[1]))
