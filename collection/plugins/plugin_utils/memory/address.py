"""`ssh://user@host:port/path`. No error shows the URL, since a mistyped one may hold a password."""

from __future__ import annotations

import posixpath
import re
from dataclasses import dataclass
from urllib.parse import quote, unquote

from ...module_utils.errors import BadInput

_FORM = "ssh://user@host:port/path, or ssh://host/~/path for a folder in the home"
# Neither can start with a dash, or hold what ssh would put into a ProxyCommand's shell line.
_USER = re.compile(r"\w[\w.@+\\$-]*", re.ASCII)
_ENDPOINT = re.compile(
    r"(?:\[(?P<ipv6>[\da-fA-F]*:[\da-fA-F:.]+(?:%[\w.-]+)?)\]|(?P<name>\w[\w.-]*))(?::(?P<port>[^:]*))?", re.ASCII
)


@dataclass(frozen=True)
class Address:
    user: str | None
    host: str
    port: int | None
    # Absolute, or starting with `~`.
    path: str

    @property
    def url(self) -> str:
        user = f"{quote(self.user, safe='')}@" if self.user else ""
        host = f"[{self.host.replace('%', '%25')}]" if ":" in self.host else self.host
        port = f":{self.port}" if self.port else ""
        return f"ssh://{user}{host}{port}/{quote(self.path.removeprefix('/'), errors='surrogateescape')}"


def parse_address(text: str) -> Address:
    text = text.strip()
    if text[:6].lower() != "ssh://":
        raise BadInput(f"a memory is a folder or {_FORM}")
    authority, __, path = text[6:].partition("/")
    login, at, endpoint = authority.rpartition("@")
    # A slash in a password ends the authority early.
    if ":" in login or (not at and ":" in authority.rpartition("]")[2] and "@" in path):
        raise BadInput(
            "leave the password out of the memory's URL: log in with an ssh agent or a key. "
            "(An @ in the path is written %40.)"
        )
    if at and not _USER.fullmatch(unquote(login)):
        raise BadInput(f"the memory's URL has no usable user name; write {_FORM}")
    found = _ENDPOINT.fullmatch(endpoint.replace("%25", "%"))
    if not found:
        raise BadInput(
            "the host in the memory's URL must be a name or ssh_config alias that starts with a letter or digit, "
            f"or an address (IPv6 in brackets); write {_FORM}"
        )
    port = found["port"]
    if port and not (len(port) <= 5 and port.isascii() and port.isdecimal() and 0 < int(port) < 65536):
        raise BadInput(f"the port in the memory's URL must be a number from 1 to 65535; write {_FORM}")
    return Address(unquote(login) or None, found["ipv6"] or found["name"], int(port) if port else None, _folder(path))


def _folder(text: str) -> str:
    path = unquote(text, errors="surrogateescape").lstrip("/")
    if re.search(r"[\x00-\x1f]", path):
        raise BadInput("the path in the memory's URL holds a control character")
    start, __, rest = path.partition("/") if path.startswith("~") else ("", "", path)
    rest = posixpath.normpath(rest.lstrip("/"))
    if rest == ".":
        raise BadInput(f"the memory's URL needs the path of a folder of its own; write {_FORM}")
    return f"{start}/{rest}"
