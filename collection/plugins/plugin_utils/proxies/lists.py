"""Reading proxies from a Clash file, a list of URIs, or such a list in base64."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import yaml
from yaml.composer import Composer

from ...module_utils.errors import BadInput
from .addresses import Address, checked_address, from_base64, kind_of, name_in_uri, parse_uri

LARGEST_FILE = 4 << 20
_CLASH = re.compile(r"""(?m)^[ \t]*["']?(proxies|Proxy|proxy-providers|mixed-port)["']?\s*:|\A\s*\{""")
_NULLS = ("~", "null", "Null", "NULL")


@dataclass(frozen=True)
class Entry:
    line: int
    name: str
    # Or why it cannot be used.
    address: Address | str


def read_file(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(LARGEST_FILE + 1)
    except OSError as error:
        if re.match(r"\w+:/", str(path)):  # A subscription's address holds its token.
            raise BadInput("give a file, not a URL: download the subscription first") from None
        raise BadInput(f"cannot read {path}: {error.strerror}") from error


def read_list(data: bytes, what: str) -> tuple[list[Entry], str | None]:
    """The entries, and the URL on which Clash itself would listen with this list. Errors call it `what`."""
    if len(data) > LARGEST_FILE:
        raise BadInput(f"{what} is larger than {LARGEST_FILE >> 20} MiB, the limit for a list of proxies")
    try:
        text = "\n".join(re.split(r"\r\n?|\n", data.decode("utf-8-sig")))
    except UnicodeDecodeError:
        raise BadInput(f"{what} is not UTF-8 text; save it as UTF-8") from None
    if _CLASH.search(text):
        return _read_clash(what, text)
    text = from_base64(text) or text
    if "://" not in text:
        raise BadInput(f"{what} is neither a Clash file with `proxies:` nor a list of URIs such as socks5://HOST:PORT")
    return list(_uri_entries(text)), None


def _uri_entries(text: str) -> Iterator[Entry]:
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line and not line.startswith("#"):
            try:
                yield Entry(number, name_in_uri(line), parse_uri(line))
            except BadInput as error:
                yield Entry(number, name_in_uri(line), str(error))


class _Nodes(Composer, yaml.CBaseLoader):
    """Leaves every value text, so that the password 0123 stays one. C's own composer would crash on deep nesting."""

    def __init__(self, text: str) -> None:
        yaml.CBaseLoader.__init__(self, text)
        Composer.__init__(self)


def _read_clash(what: str, text: str) -> tuple[list[Entry], str | None]:
    try:
        document = _Nodes(text).get_single_node()
        top = _fields(document)
        listed = top.get("proxies") or top.get("Proxy")
        if listed and (isinstance(listed, yaml.MappingNode) or _text(listed)):
            raise BadInput(f"{what}, line {_line(listed)}: `proxies` must be a list")
        entries = [_clash_entry(node) for node in listed.value] if isinstance(listed, yaml.SequenceNode) else []
        reason = "a provider is not followed; import the file that Clash saved for it"
        entries += [Entry(_line(node), name, reason) for name, node in _fields(top.get("proxy-providers")).items()]
    except yaml.YAMLError as error:
        # The parser's own words may quote a password.
        mark = getattr(error, "problem_mark", None)
        raise BadInput(
            f"{what}{f', line {mark.line + 1}' if mark else ''}: this is not one YAML document. "
            "Indent with plain spaces, and quote values that start with a sign"
        ) from None
    except RecursionError:
        raise BadInput(f"{what} is nested too deeply for a Clash file") from None
    finally:
        _fields.cache_clear()
    ports = (("mixed-port", "socks5"), ("socks-port", "socks5"), ("port", "http"))
    own = (
        f"{kind}://127.0.0.1:{port}" for key, kind in ports if re.fullmatch(r"[1-9]\d*", port := _text(top.get(key)))
    )
    return entries, next(own, None)


def _clash_entry(node: yaml.Node) -> Entry:
    values = {key: _text(value) for key, value in _fields(node).items()}
    try:
        if not values.get("type"):
            raise BadInput("it has no type")
        kind = kind_of(values["type"])
        if values.get("tls", "").lower() in ("true", "yes", "on"):
            raise BadInput("a proxy that is itself behind TLS is not supported")
        if values.get("dialer-proxy"):
            raise BadInput("it is reached through another proxy (dialer-proxy)")
        if _fields(_fields(node).get("headers")):
            raise BadInput("it needs headers of its own")
        host, port, username, password = (values.get(key, "") for key in ("server", "port", "username", "password"))
        return Entry(_line(node), values.get("name", ""), checked_address(kind, host, port, username, password))
    except BadInput as error:
        return Entry(_line(node), values.get("name", ""), str(error))


@cache  # Or merges of merges would take exponential time.
def _fields(node: yaml.Node | None) -> dict[str, yaml.Node]:
    if not isinstance(node, yaml.MappingNode):
        return {}
    fields = {_text(key): value for key, value in node.value}
    merged = fields.pop("<<", None)
    for defaults in merged.value if isinstance(merged, yaml.SequenceNode) else [merged]:
        fields = _fields(defaults) | fields
    return fields


def _text(node: yaml.Node | None) -> str:
    if not isinstance(node, yaml.ScalarNode) or (not node.style and node.value in _NULLS):
        return ""
    return str(node.value)


def _line(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1
