"""Proxies as URIs. No error quotes the text, since it may hold a password."""

from __future__ import annotations

import base64
import ipaddress
import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import unquote

from ...module_utils.errors import BadInput
from .records import Kind

LONGEST_URI = 8192

_KINDS: dict[str, Kind] = {"socks5": "socks5", "socks5h": "socks5", "socks": "socks5", "http": "http"}
_NEEDS_A_CLIENT = re.compile(r"ssr?|vmess|vless|trojan(-go)?|hysteria2?|hy2|tuic|snell|wireguard|anytls|mieru")
_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+-]{1,11})://(.*)")
# People leave a password's @, # and / unescaped, so the login runs up to the last @ that an address follows.
_REST = re.compile(
    r"(?:(?P<login>.*)@)?(?P<host>\[[^\]@]++\]|[^\s:/?#@]++):(?P<port>\d+)"
    r"(?P<path>/[^?#]*)?(?P<query>\?[^#]*)?\s*(?:#(?P<name>.*))?"
)
_HOST_NAME = re.compile(r"\w[\w.-]{0,252}")


@dataclass(frozen=True)
class Address:
    kind: Kind
    host: str
    port: int
    username: str = field(default="", repr=False)
    password: str = field(default="", repr=False)


def kind_of(protocol: str) -> Kind:
    protocol = protocol.lower()
    if protocol in _KINDS:
        return _KINDS[protocol]
    if _NEEDS_A_CLIENT.fullmatch(protocol):
        raise BadInput(f"{protocol} needs a client of its own; run one, and add its local SOCKS5 or HTTP port")
    if protocol == "https":
        raise BadInput("a proxy that is itself behind TLS is not supported; for a plain one, write http://")
    known = protocol in ("socks4", "socks4a", "ssh", "direct", "dns")
    raise BadInput(f"{protocol if known else 'its type'} is neither SOCKS5 nor HTTP")


def checked_address(kind: Kind, host: str, port: str, username: str = "", password: str = "") -> Address:
    host = host.removeprefix("[").removesuffix("]").lower()
    try:
        host = host if _HOST_NAME.fullmatch(host) else str(ipaddress.IPv6Address(host))
    except ValueError:
        raise BadInput("its host is missing, or is neither a name nor an address") from None
    if not (port.isdecimal() and len(port) < 6 and 0 < int(port) < 65536):
        raise BadInput("its port is missing, or not between 1 and 65535")
    if re.search(r"[\x00-\x1f\ud800-\udfff]", username + password):
        raise BadInput("its login holds control characters, or bytes that are not UTF-8 text")
    if kind == "socks5" and max(len(username.encode()), len(password.encode())) > 255:
        raise BadInput("SOCKS5 allows 255 bytes for a user name or password")
    return Address(kind, host, int(port), username, password)


def parse_uri(text: str) -> Address:
    if len(text) > LONGEST_URI:
        raise BadInput(f"it is longer than {LONGEST_URI:,} characters")
    uri = _SCHEME.fullmatch(text.strip())
    if not uri:
        raise BadInput("it is no proxy URI; write socks5://HOST:PORT or http://HOST:PORT")
    kind = kind_of(uri[1])
    # v2rayN and Shadowrocket write socks:// with the login, or all before the name, in base64.
    packed = uri[1].lower() == "socks"
    parts = _REST.fullmatch(uri[2]) or (packed and _REST.fullmatch(from_base64(re.split("[?#]", uri[2])[0])))
    if not parts or parts["path"] not in (None, "/"):
        raise BadInput(f"it is not of the form {kind}://[USER@]HOST:PORT")
    login = parts["login"] or ""
    if packed and ":" not in login and ":" in (unpacked := from_base64(unquote(login))):
        username, __, password = unpacked.partition(":")
    else:
        username, __, password = map(unquote, login.partition(":"))
    return checked_address(kind, parts["host"], parts["port"], username, password)


def name_in_uri(text: str) -> str:
    """The label that a subscription gives an entry, of any protocol, if it can be told from the secrets."""
    uri = _SCHEME.fullmatch(text.strip()) if len(text) <= LONGEST_URI else None
    if not uri:
        return ""
    if parts := _REST.fullmatch(uri[2]):
        return unquote(parts["name"] or "")
    with suppress(ValueError, KeyError, TypeError, RecursionError):
        return str(json.loads(from_base64(uri[2]))["ps"])  # vmess
    body, __, name = uri[2].partition("#")
    return unquote(name) if "@" not in name and from_base64(body.partition("?")[0]) else ""


def from_base64(text: str) -> str:
    """Either alphabet, padded or not. Empty for anything else."""
    with suppress(ValueError):
        bare = "".join(text.split()).rstrip("=")
        return base64.b64decode(bare + "=" * (-len(bare) % 4), altchars=b"-_", validate=True).decode()
    return ""
