"""Reads and checks a request on the controller. No host is needed."""

from __future__ import annotations

import hashlib
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from ...module_utils.errors import BadInput
from ..reading.text import read_text
from .conda_specs import CondaSpec, parse_conda_spec
from .entries import Entry, locate, parse_entry
from .models import EnvironmentRequest
from .pyproject import Pyproject, both
from .urls import Secrets, mask

MAX_FILE_BYTES = 4 * 2**20
MAX_FILES = 100
MAX_DEPTH = 10
MAX_REQUIREMENTS = 5000
# A line may have hundreds of hashes after its requirement.
MAX_LINE = 100_000
MAX_REQUIREMENT_LENGTH = 8192

_COMMENT = re.compile(r"(^|\s)#.*")
_SHORT = {"-r": "--requirement", "-c": "--constraint", "-e": "--editable", "-i": "--index-url", "-f": "--find-links"}
_SHORT |= {"-C": "--config-settings", "--pypi-url": "--index-url"}
_FLAGS = {"--no-index", "--pre", "--prefer-binary", "--require-hashes", "--no-require-hashes"}
_LOCATIONS = {"--index-url", "--extra-index-url", "--find-links"}
_WORDS = {"--no-binary", "--only-binary", "--trusted-host", "--use-feature", "--all-releases", "--only-final"}
_OF_ONE_REQUIREMENT = {"--hash", "--config-settings"}


@dataclass(frozen=True)
class Option:
    origin: str
    flag: str
    value: str = ""
    in_source: bool = False

    def line(self, source_dir: str) -> str:
        value = PurePosixPath(source_dir, self.value).as_uri() if self.in_source else self.value
        return f"{self.flag} {value}".rstrip()


@dataclass
class Wanted:
    """A request with its files read. Markers are evaluated later, for the host."""

    entries: list[Entry] = field(default_factory=list)
    constraints: list[Entry] = field(default_factory=list)
    options: list[Option] = field(default_factory=list)
    conda: list[CondaSpec] = field(default_factory=list)
    requires_python: SpecifierSet = field(default_factory=SpecifierSet)
    secrets: Secrets = field(default_factory=Secrets, repr=False)
    warnings: list[str] = field(default_factory=list)

    @property
    def source_uses(self) -> list[str]:
        """The lines that point into the source folder."""
        entries = [entry.origin for entry in self.entries + self.constraints if entry.path is not None]
        return entries + [option.origin for option in self.options if option.in_source]

    @property
    def isolated_name(self) -> str:
        """The same for the same requirements, whatever their order or file."""
        lines = [{entry.shown for entry in entries} for entries in (self.entries, self.constraints)]
        lines.append({spec.text for spec in self.conda})
        return "isolated-" + hashlib.sha256(repr([sorted(group) for group in lines]).encode()).hexdigest()[:8]


def read_request(request: EnvironmentRequest) -> Wanted:
    """Raises `BadInput`, naming file and line."""
    _check_choices(request)
    reader = _Reader(Path(os.path.abspath(request.source_root)) if request.source_root else None, request.copied_from)
    extras: list[str] = [canonicalize_name(extra) for extra in request.extras]
    for path in map(Path, request.requirements):
        if path.suffix.lower() == ".toml":
            reader.read_pyproject(path, extras)
        elif path.suffix.lower() in (".yml", ".yaml"):
            raise BadInput(f"{path}: conda environment files are not read; give their packages with --conda")
        else:
            reader.read_file(path, (), constraint=False)
    if unknown := [extra for extra in extras if extra not in reader.extras]:
        known = ", ".join(sorted(reader.extras)) or "none"
        raise BadInput(f"no pyproject.toml among the requirements has the extra {unknown[0]} (available: {known})")
    for number, package in enumerate(request.packages, 1):
        if len(package.strip().splitlines()) != 1:
            raise BadInput(f"requested package #{number}: give one requirement, on one line")
        reader.read_line(f"requested package #{number}", package.strip(), (), constraint=False)
    wanted = reader.wanted
    wanted.conda = [parse_conda_spec(text) for text in request.conda_packages]
    if wanted.source_uses and not (request.source_root or request.source_dir):
        raise BadInput(
            f"{wanted.source_uses[0]}: a relative path needs a source folder that is copied to the host (--src); "
            "or give an absolute path on the host"
        )
    return wanted


def _check_choices(request: EnvironmentRequest) -> None:
    if request.name is not None and not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}", request.name):
        raise BadInput(
            f"{request.name!r} cannot name an environment: use up to 64 letters, digits, dots, dashes and "
            "underscores, starting with a letter or digit"
        )
    if request.installer not in ("auto", "pip", "uv"):
        raise BadInput(f"the installer is auto, pip or uv, not {request.installer!r}")
    if request.on_conflict not in ("fail", "replace", "isolate"):
        raise BadInput(f"on_conflict is fail, replace or isolate, not {request.on_conflict!r}")


class _Reader:
    def __init__(self, source_root: Path | None, copied_from: Path | None) -> None:
        self.wanted = Wanted()
        self.extras: set[str] = set()
        self._source_root, self._copied_from = source_root, copied_from
        self._read: set[tuple[Path, bool]] = set()

    def read_pyproject(self, path: Path, extras: list[str]) -> None:
        project = Pyproject(path, _read_text(path, ""))
        self.extras |= project.extras.keys()
        self.wanted.requires_python &= project.requires_python()
        self.wanted.warnings += project.warnings()
        for dependency in project.dependencies([extra for extra in extras if extra in project.extras]):
            with self._reporting(dependency.origin, dependency.text):
                base = Entry(dependency.origin, mask(dependency.text.strip()))
                entry = self._parse(self.wanted.secrets.expand(dependency.text), base)
                self._add(replace(entry, marker=both(dependency.condition, entry.marker)), constraint=False)

    def read_file(self, path: Path, parents: tuple[Path, ...], constraint: bool, origin: str = "") -> None:
        real = Path(os.path.realpath(path))
        if real in [Path(os.path.realpath(parent)) for parent in parents]:
            raise ValueError("the includes form a cycle: " + " -> ".join(map(str, [*parents, path])))
        if (real, constraint) in self._read:
            return
        self._read.add((real, constraint))
        if len(parents) > MAX_DEPTH or len(self._read) > MAX_FILES:
            raise BadInput(f"{origin}{path}: at most {MAX_FILES} files are read, included {MAX_DEPTH} deep")
        lines = list(_logical_lines(_read_text(path, origin)))
        if not lines and not parents:
            self.wanted.warnings.append(f"{path} lists no requirements")
        for number, line in lines:
            self.read_line(f"{path}:{number}", line, (*parents, path), constraint)

    def read_line(self, origin: str, written: str, files: tuple[Path, ...], constraint: bool) -> None:
        if len(written) > MAX_LINE:
            raise BadInput(f"{origin}: the line is over the limit of {MAX_LINE:,} characters")
        with self._reporting(origin, written):
            # Only the options are split like a shell's words, which would break the quotes of a marker.
            text, rest = _split_before_options(self.wanted.secrets.expand(written))
            options = list(_parse_options(rest))
            own = tuple(f"{flag}={shlex.quote(value)}" for flag, value in options if flag in _OF_ONE_REQUIREMENT)
            editable = re.match(r"(?:-e|--editable)[\s=]*", text)
            if text:
                base = Entry(origin, mask(_split_before_options(written)[0]), editable=bool(editable), options=own)
                self._add(self._parse(text[editable.end() :].strip("\"'") if editable else text, base), constraint)
            for flag, value in options:
                if (flag in _OF_ONE_REQUIREMENT) != bool(text):
                    raise ValueError(f"{flag} belongs " + ("on a line of its own" if text else "after a requirement"))
                if not text:
                    self._read_option(origin, flag, value, files)

    def _read_option(self, origin: str, flag: str, value: str, files: tuple[Path, ...]) -> None:
        folder = files[-1].parent if files else self._source_root or Path()
        if flag in ("--requirement", "--constraint"):
            if "://" in value:
                raise ValueError("a file is not included from a URL; save it beside this one")
            self.read_file(folder / value, files, flag == "--constraint", f"{origin}: ")
            return
        option = Option(origin, flag, value)
        if flag in _LOCATIONS:
            # pip looks for a folder of links beside the file first, then in the working folder.
            beside = Path(os.path.abspath(folder / value))
            inside = self._source_root and beside.is_relative_to(self._source_root) and os.path.exists(beside)
            url, path = locate(
                str(beside) if inside else value, self.wanted.secrets, self._source_root, self._copied_from
            )
            option = Option(origin, flag, url or path or "", in_source=url is None)
        elif re.search(r"\s", value):
            raise ValueError(f"the value of {flag} cannot hold a space")
        self.wanted.options.append(option)
        if len(self.wanted.options) > MAX_REQUIREMENTS:
            raise ValueError(f"at most {MAX_REQUIREMENTS} options are read")

    def _parse(self, text: str, base: Entry) -> Entry:
        if len(text) > MAX_REQUIREMENT_LENGTH:
            raise ValueError(f"a requirement has up to {MAX_REQUIREMENT_LENGTH:,} characters")
        return parse_entry(text, base, self.wanted.secrets, self._source_root, self._copied_from)

    def _add(self, entry: Entry, constraint: bool) -> None:
        if constraint and (entry.editable or entry.extras or not entry.name):
            raise ValueError("a constraint has a name, no extras and no -e")
        (self.wanted.constraints if constraint else self.wanted.entries).append(entry)
        if len(self.wanted.entries) + len(self.wanted.constraints) > MAX_REQUIREMENTS:
            raise ValueError(f"at most {MAX_REQUIREMENTS} requirements and constraints are read")

    @contextmanager
    def _reporting(self, origin: str, written: str) -> Iterator[None]:
        try:
            yield
        except (ValueError, OSError, RecursionError) as error:
            reason = self.wanted.secrets.redact(str(error).splitlines()[0])
            raise BadInput(f"{origin}: {mask(written)[:200]!r}: {reason}") from None


def _read_text(path: Path, origin: str) -> str:
    try:
        return read_text(path, MAX_FILE_BYTES, "a file of requirements")
    except BadInput as error:
        raise BadInput(f"{origin}{error}") from None


def _logical_lines(text: str) -> Iterator[tuple[int, str]]:
    """Joins continued lines and drops comments. Each line has the number of its first part."""
    parts: list[str] = []
    for number, line in enumerate([*text.splitlines(), ""], 1):
        line = _COMMENT.sub("", line).rstrip()
        parts.append(line.removesuffix("\\"))
        if not line.endswith("\\"):
            if joined := "".join(parts).strip():
                yield number - len(parts) + 1, joined
            parts = []


def _split_before_options(line: str) -> tuple[str, str]:
    start = re.search(r"(^(?!-e|--editable)|\s)-", line)
    return (line[: start.start()].strip(), line[start.start() :]) if start else (line, "")


def _parse_options(text: str) -> Iterator[tuple[str, str]]:
    words = iter(shlex.split(text))
    for word in words:
        flag, __, value = word.partition("=") if word.startswith("--") else (word[:2], "", word[2:])
        flag = _SHORT.get(flag, flag)
        if flag in _FLAGS and not value:
            yield flag, ""
        elif flag in _LOCATIONS | _WORDS | _OF_ONE_REQUIREMENT | {"--requirement", "--constraint"}:
            if not (value := value or next(words, "")):
                raise ValueError(f"{flag} needs a value")
            if flag == "--hash" and not re.fullmatch(r"sha(256|384|512):[0-9a-fA-F]+", value):
                raise ValueError("a hash is written as --hash=sha256:DIGITS")
            yield flag, value
        else:
            raise ValueError(f"{word} is not an option of a requirements file")
