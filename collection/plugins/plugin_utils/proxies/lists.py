"""Reading proxies from a Clash file, a list of URIs, or such a list in base64."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from ...module_utils.errors import BadInput
from ..reading.text import decoded, read_bytes, unfenced
from ..reading.yaml_values import Fields, Items, read_documents
from .addresses import Address, checked_address, from_base64, kind_of, name_in_uri, parse_uri

LARGEST_FILE = 4 << 20
_MOST_URIS = 50_000
_CLASH = re.compile(r"""(?m)^[ \t]*+["']?(proxies|Proxy|proxy-providers|mixed-port)["']?\s*+:|\A\s*+\{""")


@dataclass(frozen=True)
class Entry:
    line: int
    name: str
    # Or why it cannot be used.
    address: Address | str


def read_file(path: Path) -> bytes:
    if re.match(r"\w+:/", str(path)) and not os.path.exists(path):  # A subscription's address holds its token.
        raise BadInput("give a file, not a URL: download the subscription first")
    return read_bytes(path, LARGEST_FILE, "a list of proxies")


def read_list(data: bytes, what: str) -> tuple[list[Entry], str | None]:
    """The entries, and the URL on which Clash itself would listen with this list. Errors call it `what`."""
    if len(data) > LARGEST_FILE:
        raise BadInput(f"{what} is over the limit of {LARGEST_FILE >> 20} MiB for a list of proxies")
    text = unfenced(decoded(data, what))
    if _CLASH.search(text):
        try:
            return _read_clash(text)
        except BadInput as error:
            raise BadInput(f"{what}, {error}") from None
    text = from_base64(text) or text
    if "://" not in text:
        raise BadInput(f"{what} is neither a Clash file with `proxies:` nor a list of URIs such as socks5://HOST:PORT")
    entries = list(islice(_uri_entries(text), _MOST_URIS + 1))
    if len(entries) > _MOST_URIS:
        raise BadInput(f"{what} is over the limit of {_MOST_URIS:,} URIs")
    return entries, None


def _uri_entries(text: str) -> Iterator[Entry]:
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line and not line.startswith("#"):
            try:
                yield Entry(number, name_in_uri(line), parse_uri(line))
            except BadInput as error:
                yield Entry(number, name_in_uri(line), str(error))


def _read_clash(text: str) -> tuple[list[Entry], str | None]:
    documents = read_documents(text)
    if len(documents) != 1 or not isinstance(top := documents[0], Fields):
        raise BadInput("line 1: a Clash file is one YAML document, with `proxies:` at its top")
    key = "proxies" if "proxies" in top else "Proxy"
    entries: list[Entry] = []
    if isinstance(listed := top.get(key), Items):
        entries += map(_clash_entry, listed.lines, listed)
    elif listed:
        raise BadInput(f"line {top.lines[key]}: `proxies` must be a list")
    if isinstance(providers := top.get("proxy-providers"), Fields):
        reason = "a provider is not followed; import the file that Clash saved for it"
        entries += [Entry(line, name, reason) for name, line in providers.lines.items()]
    ports = (("mixed-port", "socks5"), ("socks-port", "socks5"), ("port", "http"))
    own = (
        f"{kind}://127.0.0.1:{port}" for key, kind in ports if re.fullmatch(r"[1-9]\d*", port := _text(top.get(key)))
    )
    return entries, next(own, None)


def _clash_entry(line: int, item: object) -> Entry:
    fields = item if isinstance(item, dict) else {}
    values = {key: _text(value) for key, value in fields.items()}
    try:
        if not values.get("type"):
            raise BadInput("it has no type")
        kind = kind_of(values["type"])
        if values.get("tls", "").lower() in ("true", "yes", "on"):
            raise BadInput("a proxy that is itself behind TLS is not supported")
        if values.get("dialer-proxy"):
            raise BadInput("it is reached through another proxy (dialer-proxy)")
        if fields.get("headers"):
            raise BadInput("it needs headers of its own")
        host, port, username, password = (values.get(key, "") for key in ("server", "port", "username", "password"))
        return Entry(line, values.get("name", ""), checked_address(kind, host, port, username, password))
    except BadInput as error:
        return Entry(line, values.get("name", ""), str(error))


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""
