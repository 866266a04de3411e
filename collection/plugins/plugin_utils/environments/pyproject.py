"""The dependencies that a pyproject.toml declares."""

from __future__ import annotations

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from ...module_utils.errors import BadInput
from .urls import mask

# tomllib's time and memory grow with the square of a dotted key's length.
_LONGEST_LINE = 10_000
_MOST_REFERENCES = 500


@dataclass(frozen=True)
class Dependency:
    origin: str
    text: str
    condition: Marker | None  # under which its extra applies


class Pyproject:
    def __init__(self, path: Path, text: str) -> None:
        self._path = path
        lines = text.split("\n")
        if long := next((number for number, line in enumerate(lines, 1) if len(line) > _LONGEST_LINE), None):
            raise BadInput(f"{path}:{long}: the line is over the limit of {_LONGEST_LINE:,} characters")
        self._lines = [(number, line) for number, line in enumerate(lines, 1) if line.lstrip()[:1] not in ("", "#")]
        self._references = 0
        try:
            document = tomllib.loads(text)
        except RecursionError:
            raise BadInput(f"{path}: this is nested too deeply for a pyproject.toml") from None
        except ValueError as error:
            raise BadInput(f"{path}: not valid TOML: {error}") from None
        project = document.get("project")
        if not isinstance(project, dict):
            raise BadInput(
                f"{path}: it has no [project] table. Export its dependencies to a requirements.txt, "
                "or install the project itself with --package ."
            )
        self._project: dict[str, Any] = project
        self._tools = document.get("tool", {})
        optional = project.get("optional-dependencies", {})
        if not isinstance(optional, dict):
            raise BadInput(f"{self._origin('optional-dependencies')}: optional-dependencies must be a table of lists")
        self.extras: dict[str, Any] = {canonicalize_name(extra): listed for extra, listed in optional.items()}

    def requires_python(self) -> SpecifierSet:
        try:
            return SpecifierSet(str(self._project.get("requires-python", "")))
        except ValueError as error:
            raise BadInput(f"{self._origin('requires-python')}: {error}") from None

    def warnings(self) -> list[str]:
        uv = self._tools.get("uv") if isinstance(self._tools, dict) else None
        if isinstance(uv, dict) and uv.get("sources"):
            return [f"{self._path}: [tool.uv.sources] is not read, so those packages come from the host's index"]
        return []

    def dependencies(self, extras: list[str]) -> Iterator[Dependency]:
        if "dependencies" in str(self._project.get("dynamic", "")).replace("optional-dependencies", ""):
            raise BadInput(
                f"{self._origin('dynamic')}: the dependencies are dynamic. Name the file that lists them, "
                "or install the project itself with --package ."
            )
        yield from self._expand("dependencies", self._project.get("dependencies", []), None, frozenset())
        for extra in extras:
            yield from self._expand(extra, self.extras[extra], None, frozenset({extra}))

    def _expand(self, key: str, listed: Any, condition: Marker | None, seen: frozenset[str]) -> Iterator[Dependency]:
        if not isinstance(listed, list) or not all(isinstance(text, str) for text in listed):
            raise BadInput(f"{self._origin(key)}: {key} must be a list of strings")
        for text in listed:
            origin = self._origin(f'"{text}"', f"'{text}'", text.partition(";")[0].strip())
            try:
                requirement = Requirement(text)
            except (ValueError, RecursionError) as error:
                raise BadInput(
                    f"{origin}: {mask(text)[:200]}: not a requirement ({str(error).splitlines()[0]})"
                ) from None
            if canonicalize_name(requirement.name) != canonicalize_name(str(self._project.get("name", ""))):
                yield Dependency(origin, text, condition)
                continue
            # An extra may name other extras of the same project, as in all = ["project[train,plot]"].
            for extra in sorted({canonicalize_name(extra) for extra in requirement.extras} - seen):
                if extra not in self.extras:
                    raise BadInput(f"{origin}: the project has no extra named {extra}")
                self._references += 1
                if self._references > _MOST_REFERENCES:
                    raise BadInput(f"{origin}: the extras refer to each other more than {_MOST_REFERENCES} times")
                yield from self._expand(extra, self.extras[extra], both(condition, requirement.marker), seen | {extra})

    def _origin(self, *spellings: str) -> str:
        """tomllib keeps no positions, so the line is found by its text."""
        for spelling in spellings:
            for number, line in self._lines:
                if spelling in line:
                    return f"{self._path}:{number}"
        return str(self._path)


def both(first: Marker | None, second: Marker | None) -> Marker | None:
    return Marker(f"({first}) and ({second})") if first and second else first or second
