"""One requirement, parsed from pip's syntax: a name with versions, a URL or a path."""

from __future__ import annotations

import hashlib
import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from urllib.parse import parse_qs, unquote, urlsplit

from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name, parse_wheel_filename

from .urls import Secrets, parse_link

_ARCHIVES = (".whl", ".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
_URL = re.compile(r"([a-z]+\+)?[a-z]+://|file:", re.IGNORECASE)
_NAMED = re.compile(r"([\w.-]+\s*(?:\[[^\]]*\])?)\s*@\s*(.+)")
_EXTRAS = re.compile(r"(.+?)\[([\w\s.,-]*)\]")


@dataclass(frozen=True)
class Entry:
    origin: str  # file and line
    shown: str  # as written, without secrets
    name: str | None = None  # a URL or a path need not say it
    extras: frozenset[str] = frozenset()
    specifier: SpecifierSet = field(default_factory=SpecifierSet)
    marker: Marker | None = None
    url: str | None = None
    path: str | None = None  # within the source folder; `within` makes a URL of it
    sha256: str | None = None  # of the file at that path
    editable: bool = False
    options: tuple[str, ...] = ()  # --hash and --config-settings

    @property
    def is_project(self) -> bool:
        """A folder of the source, as in `-e .`."""
        return self.path is not None and not self.path.endswith(_ARCHIVES)

    def within(self, source_dir: str) -> Entry:
        return self if self.path is None else replace(self, url=PurePosixPath(source_dir, self.path).as_uri())

    def line(self) -> str:
        """For the installer. The marker is left out: it has been evaluated."""
        extras = f"[{','.join(sorted(self.extras))}]" if self.extras else ""
        if self.url is None:
            text = f"{self.name}{extras}{self.specifier}"
        # pip 23 refuses NAME @ URL for a repository without a host, and newer ones refuse extras after egg=.
        elif self.name and not self.editable and (extras or "+file:///" not in self.url):
            text = f"{self.name}{extras} @ {self.url}"
        elif self.name and parse_link(self.url).vcs:
            text = f"{self.url}{'&' if '#' in self.url else '#'}egg={self.name}{extras}"
        else:
            text = self.url + extras
        return " ".join([*(["-e"] if self.editable else []), text, *self.options])


def parse_entry(
    text: str, base: Entry, secrets: Secrets, source_root: Path | None, copied_from: Path | None = None
) -> Entry:
    """Fills in `base`. Raises `ValueError`."""
    # As in pip, a URL may hold a semicolon, so there the marker's needs a space beside it.
    target, *marker = re.split(r"\s+;|;\s+" if "://" in text else ";", text.strip(), maxsplit=1)
    entry = replace(base, marker=Marker(marker[0]) if marker and marker[0].strip() else None)
    target = target.strip()
    if named := _NAMED.fullmatch(target):
        entry, target = _named(entry, named[1]), named[2]
    elif not (_URL.match(target) or "/" in target or target.startswith(".") or _bare(target).endswith(_ARCHIVES)):
        if entry.editable:
            raise ValueError(f"-e takes a folder or a repository's URL; write a folder as ./{target}")
        return _named(entry, target)
    if _URL.match(target):
        target, __, fragment = target.partition("#")
        egg = parse_qs(fragment).get("egg")
        entry = _named(entry, egg[0]) if egg and not entry.name else entry
        kept = "&".join(part for part in fragment.split("&") if part and not part.startswith("egg="))
        target += f"#{kept}" if kept else ""
    if with_extras := _EXTRAS.fullmatch(target):
        target, entry = with_extras[1], replace(entry, extras=_named(entry, f"x[{with_extras[2]}]").extras)
    url, path = locate(target, secrets, source_root, copied_from)
    entry = replace(entry, url=url, path=path)
    if path is not None and source_root is not None:
        entry = _checked_in_source(entry, source_root / path)
    filename = PurePosixPath(path).name if path is not None else parse_link(url or "").filename
    if filename.endswith(".whl"):
        name, version, *__ = parse_wheel_filename(filename)
        entry = replace(entry, name=name, specifier=SpecifierSet(f"=={version}"))
    return entry


def locate(target: str, secrets: Secrets, *source_roots: Path | None) -> tuple[str | None, str | None]:
    """Either a URL or a path within the source. Any other absolute path is one on the host."""
    if target.startswith("file:"):
        target = unquote(urlsplit(target).path)
    elif _URL.match(target):
        if re.search(r"\s", target):
            raise ValueError("a URL cannot hold a space; write it as %20")
        return secrets.take_from(target), None
    if target.startswith("~"):
        raise ValueError("~ is not expanded; write the full path on the host, or a path within the source")
    path = Path(os.path.normpath(target))
    if path.is_absolute():
        root = next((each for each in source_roots if each and path.is_relative_to(each)), None)
        if root is None:
            return path.as_uri(), None
        path = path.relative_to(root)
    if path.parts[:1] == ("..",):
        raise ValueError("the path leads out of the source folder, so it will not be on the host")
    return None, path.as_posix()


def _bare(target: str) -> str:
    return target.partition("[")[0]


def _named(entry: Entry, text: str) -> Entry:
    try:
        requirement = Requirement(text)
    except ValueError as error:
        hint = "; an exact version is written with ==" if re.search(r"[^=<>!~]=[^=]", text) else ""
        raise ValueError(f"not a requirement ({str(error).splitlines()[0]}){hint}") from None
    extras = frozenset(canonicalize_name(extra) for extra in requirement.extras)
    return replace(entry, name=canonicalize_name(requirement.name), extras=extras, specifier=requirement.specifier)


def _checked_in_source(entry: Entry, local: Path) -> Entry:
    if not local.exists():
        if entry.marker:  # It may be meant for another platform.
            return entry
        raise ValueError(f"{local} does not exist")
    if entry.is_project:
        if not any((local / name).is_file() for name in ("pyproject.toml", "setup.py")):
            raise ValueError(f"{local} is not a Python project: it has neither pyproject.toml nor setup.py")
        return entry
    with local.open("rb") as archive:
        return replace(entry, sha256=hashlib.file_digest(archive, "sha256").hexdigest())
