"""URLs of packages: keeping their secrets out of sight, and telling whether two name the same thing."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from ...module_utils.env_tools import Credential

_VARIABLE = re.compile(r"\$\{([A-Z0-9_]+)\}")
_QUERY = re.compile(r"(https?://[^\s?]+)\?[^\s#]+", re.IGNORECASE)
# Shorter values, such as cu121, are settings and would be masked wherever they happen to occur.
_SHORTEST_SECRET = 8


def mask(text: str) -> str:
    """Hides the user, password and query of every URL in the text."""
    text = re.sub(r"://[^\s/]+@", lambda found: found[0] if found[0] == "://git@" else "://****@", text)
    text = re.sub(r"://[^\s/:]+:(?!\d+/)\S*@", "://****@", text)  # a password with an unescaped slash
    return _QUERY.sub(r"\1?****", text)


@dataclass(repr=False)
class Secrets:
    """What was taken out of a request's lines or put into them. Its methods raise `ValueError`."""

    credentials: list[Credential] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)

    def expand(self, line: str) -> str:
        for name in _VARIABLE.findall(line):
            value = os.environ.get(name, "").strip()
            if not value:
                raise ValueError(f"the variable {name} is not set where gpupool runs")
            if len(value.splitlines()) > 1:
                raise ValueError(f"the variable {name} holds more than one line")
            self.variables[name] = value
        return _VARIABLE.sub(lambda found: self.variables[found[1]], line)

    def take_from(self, url: str) -> str:
        """The URL without its credentials."""
        try:
            parts = urlsplit(url)
            __ = parts.port
        except ValueError:
            raise ValueError("the URL is malformed; write a / in a password as %2F, # as %23 and ? as %3F") from None
        if parts.username is None or not parts.scheme.endswith(("http", "https")):
            return url
        bare = url.replace(parts.netloc, parts.netloc.rpartition("@")[2], 1)
        git = parts.scheme.startswith("git+")
        new = Credential(
            url=re.sub(r"@[^@]*$", "", bare.partition("#")[0]).removeprefix("git+") if git else "",
            host=parts.hostname or "",
            git=git,
            user=unquote(parts.username),
            password=unquote(parts.password or ""),
        )
        if new not in self.credentials:
            if any((known["host"], known["url"]) == (new["host"], new["url"]) for known in self.credentials):
                raise ValueError(f"{new['host']} is given two different logins; use one that can read all its URLs")
            self.credentials.append(new)
        return bare

    def redact(self, text: str) -> str:
        text = mask(text)
        hidden = {entry["password"] or entry["user"]: "****" for entry in self.credentials}
        hidden |= {value: f"${{{name}}}" for name, value in self.variables.items()}
        for secret in sorted(hidden, key=len, reverse=True):
            if len(secret) >= _SHORTEST_SECRET:
                text = text.replace(secret, hidden[secret])
        return text


@dataclass(frozen=True)
class Link:
    location: str  # without user, revision, fragment and .git
    subdirectory: str
    vcs: str | None
    revision: str | None
    sha256: str | None

    @property
    def filename(self) -> str:
        return self.location.partition("?")[0].rpartition("/")[2]

    def same_place(self, other: Link) -> bool:
        return (self.location, self.subdirectory) == (other.location, other.subdirectory)


def parse_link(url: str) -> Link:
    parts = urlsplit(url)
    vcs, __, scheme = parts.scheme.rpartition("+")
    path, revision = parts.path, None
    if vcs and "@" in path:
        path, __, revision = path.rpartition("@")
    path = unquote(path).rstrip("/")
    fragment = {key: values[0] for key, values in parse_qs(parts.fragment).items()}
    location = f"{scheme}://{parts.netloc.rpartition('@')[2].lower()}{path.removesuffix('.git') if vcs else path}"
    return Link(
        location + (f"?{parts.query}" if parts.query else ""),
        fragment.get("subdirectory", "").strip("/"),
        vcs or None,
        unquote(revision) if revision else None,
        fragment.get("sha256"),
    )


def recorded_url(origin: dict[str, Any]) -> str:
    """The URL that the content of a direct_url.json stands for."""
    url = str(origin.get("url", ""))
    if vcs := origin.get("vcs_info"):
        revision = vcs.get("requested_revision")
        url = f"{vcs['vcs']}+{url}" + (f"@{revision}" if revision else "")
    return url + (f"#subdirectory={origin['subdirectory']}" if origin.get("subdirectory") else "")


def recorded_sha256(origin: dict[str, Any]) -> str | None:
    archive = origin.get("archive_info", {})
    algorithm, __, digest = archive.get("hash", "").partition("=")
    return archive.get("hashes", {}).get("sha256") or (digest if algorithm == "sha256" else None)


def came_from(origin: dict[str, Any] | None, url: str) -> bool:
    """A branch that has moved on still counts, since finding that out would take the network."""
    if not origin:
        return False
    wanted, actual = parse_link(url), parse_link(recorded_url(origin))
    if not wanted.same_place(actual):
        return False
    if wanted.vcs:
        commit = origin.get("vcs_info", {}).get("commit_id", "")
        by_commit = wanted.revision is not None and len(wanted.revision) >= 7 and commit.startswith(wanted.revision)
        return by_commit or wanted.revision == actual.revision
    return wanted.sha256 is None or recorded_sha256(origin) in (None, wanted.sha256)


def checked_out(head: str, url: str) -> bool:
    """Whether a checkout's HEAD fits the URL's revision. It does not tell one tag from another."""
    revision = parse_link(url).revision
    if revision is None or not head:
        return True
    if head.startswith("ref:"):
        return head == f"ref: refs/heads/{revision}"
    return head.startswith(revision) or not re.fullmatch(r"[0-9a-f]{7,}", revision)
